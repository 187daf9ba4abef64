package store

import (
	"context"
	"time"
)

type waitingKey struct{}

// OnWait returns a context under which a Store calls stepAside before it waits on
// purpose, so that the caller can let other work go first.
func OnWait(ctx context.Context, stepAside func()) context.Context {
	return context.WithValue(ctx, waitingKey{}, stepAside)
}

func expectWait(ctx context.Context, wait time.Duration) {
	if stepAside, ok := ctx.Value(waitingKey{}).(func()); ok && wait > 0 {
		stepAside()
	}
}
