package notifications

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// writePause is the least time between two writes to one store's status.
const writePause = 200 * time.Millisecond

// inbox merges the notifications for one store: the first is written at once,
// and all that arrive until the pause after it has ended share the next write.
type inbox struct {
	write func(keys []string) error

	mu      sync.Mutex
	open    *batch
	writing bool
}

type batch struct {
	keys    map[string]struct{}
	size    int
	written chan struct{}
	err     error
}

// record returns once the keys are written.
func (i *inbox) record(ctx context.Context, keys []string) error {
	joined := i.join(keys)
	select {
	case <-joined.written:
		return joined.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (i *inbox) join(keys []string) *batch {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.open == nil {
		i.open = &batch{keys: map[string]struct{}{}, written: make(chan struct{})}
	}
	for _, key := range keys {
		// Once it is over the limit, the entry stands for all keys anyway.
		if _, known := i.open.keys[key]; !known && i.open.size <= maxEntryBytes {
			i.open.keys[key] = struct{}{}
			i.open.size += sizeOf([]string{key})
		}
	}
	if !i.writing {
		i.writing = true
		go i.drain()
	}
	return i.open
}

func (i *inbox) drain() {
	for taken := i.take(); taken != nil; taken = i.take() {
		taken.err = i.write(slices.Sorted(maps.Keys(taken.keys)))
		close(taken.written)
		time.Sleep(writePause)
	}
}

func (i *inbox) take() (taken *batch) {
	i.mu.Lock()
	defer i.mu.Unlock()
	taken, i.open = i.open, nil
	i.writing = taken != nil
	return taken
}
