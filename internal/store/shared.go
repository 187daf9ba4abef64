package store

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keyferry/keyferry/internal/budget"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
)

const (
	// shareFor is how long a finished read stays in memory for syncs that were already waiting.
	shareFor = 2 * time.Second
	// maxRetained bounds the bytes of those reads, which are on no sync's budget.
	maxRetained = 4 << 20
	// The next read of a key waits this long for each sync that the last one served, so
	// that a key in demand gathers its syncs into a few reads and a quiet one waits for nothing.
	gatherPerSync = 60 * time.Millisecond
	maxGather     = 1500 * time.Millisecond
)

// readKey is what makes two reads the same.
type readKey struct {
	name, version, property string
	metadata                bool
}

// sharedReads lets the syncs of one login share a read that began after their reason arose.
type sharedReads struct {
	mu       sync.Mutex
	flights  map[readKey]*flight
	retained atomic.Int64
}

type flight struct {
	// began is in the future while the flight gathers.
	began time.Time
	// served is guarded by sharedReads.mu.
	served int
	done   chan struct{}
	// shareable is false if the read was given up, which says nothing about the store.
	shareable bool
	result    driver.Secret
	err       error
}

type fetchFunc func(context.Context) (driver.Secret, error)

func (r *sharedReads) read(
	ctx context.Context, key readKey, since time.Time, gathers bool, fetch fetchFunc,
) (driver.Secret, error) {
	for {
		joined, leads := r.join(key, since, gathers)
		expectWait(ctx, time.Until(joined.began))
		if leads {
			return r.lead(ctx, key, joined, fetch)
		}
		select {
		case <-joined.done:
		case <-ctx.Done():
			return driver.Secret{}, fault.From(ctx.Err())
		}
		if joined.shareable {
			return joined.result, joined.err
		}
	}
}

func (r *sharedReads) lead(ctx context.Context, key readKey, led *flight, fetch fetchFunc) (driver.Secret, error) {
	var ending sync.Once
	abandon := func() { ending.Do(func() { r.land(key, led) }) }
	defer abandon()
	if err := sleep(ctx, time.Until(led.began)); err != nil {
		return driver.Secret{}, err
	}
	// The memory that this sync would wait for may be held by one that waits for this read.
	result, err := fetch(budget.OnWait(ctx, abandon))
	ending.Do(func() {
		led.result, led.err, led.shareable = result, err, ctx.Err() == nil
		r.land(key, led)
	})
	return result, err
}

func (r *sharedReads) join(key readKey, since time.Time, gathers bool) (joined *flight, leads bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	began, known := time.Now(), r.flights[key]
	if known != nil && known.began.After(since) {
		known.served++
		return known, false
	}
	if known != nil && gathers {
		earliest := known.began.Add(min(maxGather, time.Duration(known.served)*gatherPerSync))
		began = began.Add(max(0, earliest.Sub(began)))
	}
	if r.flights == nil {
		r.flights = map[readKey]*flight{}
	}
	r.flights[key] = &flight{began: began, served: 1, done: make(chan struct{})}
	return r.flights[key], true
}

func (r *sharedReads) land(key readKey, landed *flight) {
	size := int64(landed.result.Size())
	drop := func() {
		r.retained.Add(-size)
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.flights[key] == landed {
			delete(r.flights, key)
		}
	}
	retained := r.retained.Add(size)
	if landed.shareable && retained <= maxRetained {
		time.AfterFunc(shareFor, drop)
	} else {
		drop()
	}
	close(landed.done)
}
