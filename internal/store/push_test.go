package store_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/test/emulator/memory"
)

func TestAPushThatLosesARaceStartsOver(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.Intercept(func(_ context.Context, call memory.Call) error {
			if call.Action == "put" && f.Count("put") == 1 {
				f.seed(`{"theirs":"1"}`)
			}
			return nil
		})
		f.ok(f.push(change("ours", "2")))
		f.holds(`{"theirs":"1","ours":"2"}`)
	})
}

func TestAPushThatAlwaysLosesGivesUp(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.Fail("put", fault.Conflict)
		f.fails(f.push(change("a", "1")), fault.Conflict)
		f.called("put", 12)
	})
}

func TestALostReplyAddsNoSecondVersion(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.Intercept(func(_ context.Context, call memory.Call) error {
			if call.Action != "put" {
				return nil
			}
			f.seed(`{"a":"1"}`)
			return fault.New(fault.Unavailable, "the reply was lost")
		})
		f.ok(f.push(change("a", "1")))
		f.called("put", 1)
	})
}

func TestRemovingAPropertyDeletesASecretThatNeverGotItsValue(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.Set(key, memory.Secret{Marked: true})
		f.ok(f.store.Remove(f.Context(), store.Removal{
			Target: driver.Target{Key: key}, Properties: []string{"a"},
			Allow: func(doomed store.Doomed) bool { return doomed.Property == "a" },
		}))
		f.called("delete", 0)
		f.ok(f.remove("a"))
		f.called("delete", 1)
	})
}

func TestAPushDoesNotTrustWhatARemovalThroughAnotherURLHasOvertaken(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.seed("wanted")
		release := f.hold("observe", "second")
		pushed := start(func() error {
			_, err := f.open(define("second")).Push(f.Context(), change("", "wanted"))
			return err
		})
		f.ok(f.remove(""))
		release()
		f.ok(<-pushed)
		f.holds("wanted")
	})
}

func TestARemovalThroughAnotherURLWaitsForAPush(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.seed("old")
		var claimed atomic.Bool
		release, push := f.hold("put", "first"), change("", "new")
		push.Done = func(store.Plan) { claimed.Store(true) }
		pushed := start(func() error { return f.push(push) })
		removed := start(func() error {
			return f.open(define("second")).Remove(f.Context(), store.Removal{
				Target: driver.Target{Key: key}, Properties: []string{""},
				Allow: func(store.Doomed) bool { return !claimed.Load() },
			})
		})
		release()
		f.ok(<-pushed)
		f.ok(<-removed)
		f.holds("new")
		f.called("delete", 0)
	})
}

// Were it cut off, it could land after the clean-up has looked.
func TestACancelledPushAwaitsItsWriteForAMoment(t *testing.T) {
	inBubble(t, func(f *fixture) {
		for _, answers := range []bool{true, false} {
			release := f.hold("put", "first")
			ctx, cancel := context.WithCancel(f.Context())
			pushed := start(func() error {
				_, err := f.store.Push(ctx, change("", fmt.Sprint(answers)))
				return err
			})
			cancel()
			cancelled := time.Now()
			if time.Sleep(time.Second); answers {
				release()
			}
			if err := <-pushed; (err == nil) != answers || time.Since(cancelled) > 3*time.Second {
				f.Errorf("an answer: %t; it ended after %v with %v", answers, time.Since(cancelled), err)
			}
		}
		f.holds("true")
	})
}
