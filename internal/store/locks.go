package store

import (
	"context"
	"sync"

	"github.com/keyferry/keyferry/internal/fault"
)

// keyLocks lets one push at a time work on a remote key, through whichever store.
type keyLocks struct {
	mu   sync.Mutex
	held map[string]*keyLock
}

type keyLock struct {
	turn  chan struct{}
	users int
}

func (l *keyLocks) lock(ctx context.Context, address string) (unlock func(), err error) {
	l.mu.Lock()
	if l.held == nil {
		l.held = map[string]*keyLock{}
	}
	lock := l.held[address]
	if lock == nil {
		lock = &keyLock{turn: make(chan struct{}, 1)}
		l.held[address] = lock
	}
	lock.users++
	l.mu.Unlock()

	leave := func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if lock.users--; lock.users == 0 {
			delete(l.held, address)
		}
	}
	select {
	case lock.turn <- struct{}{}:
		return func() { <-lock.turn; leave() }, nil
	case <-ctx.Done():
		leave()
		return nil, fault.From(ctx.Err())
	}
}
