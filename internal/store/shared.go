package store

import (
	"context"
	"sync"
	"time"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// shareFor is how long a finished read stays in memory for syncs that were already waiting.
const shareFor = 2 * time.Second

// readKey is what makes two reads the same.
type readKey struct {
	name, version, property string
	metadata                bool
}

// sharedReads lets the syncs of one login share a read that began after their reason arose.
type sharedReads struct {
	mu      sync.Mutex
	flights map[readKey]*flight
}

type flight struct {
	began time.Time
	done  chan struct{}
	// shareable is false if the read was given up, which says nothing about the store.
	shareable bool
	result    driver.Metadata
	err       error
}

func (r *sharedReads) read(ctx context.Context, key readKey, since time.Time, fetch func() (driver.Metadata, error)) (driver.Metadata, error) {
	for {
		joined, leads := r.join(key, since)
		if leads {
			defer r.land(key, joined)
			joined.result, joined.err = fetch()
			joined.shareable = ctx.Err() == nil
			return joined.result, joined.err
		}
		select {
		case <-joined.done:
		case <-ctx.Done():
			return driver.Metadata{}, fault.From(ctx.Err())
		}
		if joined.shareable {
			return joined.result, joined.err
		}
	}
}

func (r *sharedReads) join(key readKey, since time.Time) (joined *flight, leads bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.flights[key]; known != nil && known.began.After(since) {
		return known, false
	}
	if r.flights == nil {
		r.flights = map[readKey]*flight{}
	}
	r.flights[key] = &flight{began: time.Now(), done: make(chan struct{})}
	return r.flights[key], true
}

func (r *sharedReads) land(key readKey, landed *flight) {
	drop := func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.flights[key] == landed {
			delete(r.flights, key)
		}
	}
	if landed.shareable {
		time.AfterFunc(shareFor, drop)
	} else {
		drop()
	}
	close(landed.done)
}
