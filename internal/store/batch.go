package store

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/budget"
	"github.com/keyferry/keyferry/internal/store/driver"
)

const (
	// fillFor is how long a batch that is not full waits for the keys of other syncs.
	fillFor = 250 * time.Millisecond
	// sharedBatchTimeout bounds how long a key that hangs can hold up the others in its batch.
	sharedBatchTimeout = 5 * time.Second
)

// ShareBatches lets Prefetch wait a moment, to read in one call with other syncs of the same login.
func (r *Reader) ShareBatches() { r.unhurried = true }

// Prefetch reads several keys in fewer calls where the provider can. Whatever it
// does not get is read, and any failure reported, when it is asked for.
func (r *Reader) Prefetch(ctx context.Context, refs []esv1.RemoteRef) {
	if len(refs) < 2 && !r.unhurried {
		return
	}
	described, err := r.describe(ctx)
	if err != nil {
		return
	}
	if _, ok := described.driver.(driver.BatchReader); !ok {
		return
	}
	var found map[string]driver.Secret
	keys := r.plainKeys(described, refs)
	if size := described.settings.Service().BatchSize; r.unhurried && len(keys) > 0 && len(keys) < size {
		found = described.batches.read(ctx, keys, size, r.store.getMany)
	} else {
		found = r.store.getMany(ctx, keys)
	}
	// A shared batch holds the keys of others too.
	for _, key := range keys {
		if secret, ok := found[key]; ok && budget.Keep(ctx, secret.Value.Size()) == nil {
			r.remember(described, key, secret)
		}
	}
}

// plainKeys returns the keys in scope whose current value is wanted and has not been read.
func (r *Reader) plainKeys(described *login, refs []esv1.RemoteRef) (keys []string) {
	wanted := map[readKey]bool{}
	for _, ref := range refs {
		single, err := r.requestFor(described, r.selectionOf(described, ref, false))
		key := single.key
		if _, seen := r.seen[key]; err == nil && !seen && !wanted[key] && key == (readKey{name: key.name}) {
			wanted[key] = true
			keys = append(keys, ref.Key)
		}
	}
	return keys
}

// getMany leaves one key alone to a read, which needs no further permission and can be shared.
func (s *Store) getMany(ctx context.Context, keys []string) (found map[string]driver.Secret) {
	if len(keys) < 2 {
		return nil
	}
	_ = s.attempt(ctx, call{key: "batch from " + keys[0], long: true}, func(ctx context.Context, at *login) (err error) {
		if reader, ok := at.driver.(driver.BatchReader); ok {
			found, err = reader.GetMany(ctx, keys)
		}
		return err
	})
	return found
}

// sharedBatches gathers the keys of one login's syncs. A batch begins after all its syncs have joined it.
type sharedBatches struct {
	mu      sync.Mutex
	filling *batch
}

type batch struct {
	// keys is guarded by sharedBatches.mu until full is closed.
	keys       map[string]bool
	full, done chan struct{}
	found      map[string]driver.Secret
}

type getManyFunc func(context.Context, []string) map[string]driver.Secret

func (s *sharedBatches) read(ctx context.Context, keys []string, size int, get getManyFunc) map[string]driver.Secret {
	joined, leads := s.join(keys, size)
	expectWait(ctx, fillFor)
	if leads {
		return s.lead(ctx, joined, get)
	}
	select {
	case <-joined.done:
		return joined.found
	case <-ctx.Done():
		return nil
	}
}

func (s *sharedBatches) join(keys []string, size int) (joined *batch, leads bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.filling != nil && len(s.filling.keys)+len(keys) > size {
		s.seal(s.filling)
	}
	if s.filling == nil {
		s.filling, leads = &batch{keys: map[string]bool{}, full: make(chan struct{}), done: make(chan struct{})}, true
	}
	joined = s.filling
	for _, key := range keys {
		joined.keys[key] = true
	}
	if len(joined.keys) == size {
		s.seal(joined)
	}
	return joined, leads
}

// seal is called with the lock held.
func (s *sharedBatches) seal(sealed *batch) {
	if s.filling == sealed {
		s.filling = nil
		close(sealed.full)
	}
}

// lead makes the call. If that is given up, each sync reads its own keys.
func (s *sharedBatches) lead(ctx context.Context, led *batch, get getManyFunc) map[string]driver.Secret {
	var ending sync.Once
	abandon := func() { ending.Do(func() { close(led.done) }) }
	defer abandon()
	select {
	case <-led.full:
	case <-time.After(fillFor):
	case <-ctx.Done():
	}
	s.mu.Lock()
	s.seal(led)
	s.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, sharedBatchTimeout)
	defer cancel()
	// The memory that this sync would wait for may be held by one that waits for this batch.
	found := get(budget.OnWait(ctx, abandon), slices.Sorted(maps.Keys(led.keys)))
	ending.Do(func() {
		led.found = found
		close(led.done)
	})
	return found
}
