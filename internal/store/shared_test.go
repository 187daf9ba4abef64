package store_test

import (
	"context"
	"testing"
	"time"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store"
)

func (f *fixture) value(reader *store.Reader, ref esv1.RemoteRef, want string) {
	f.Helper()
	got, err := reader.Value(f.Context(), ref)
	if f.ok(err); string(got) != want {
		f.Fatalf("read %q, want %q", got, want)
	}
}

func TestThePropertiesOfOneSyncComeFromOneVersion(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.seed(`{"a":"old","b":"old"}`)
		reader := f.store.Reader(time.Now())
		f.value(reader, esv1.RemoteRef{Key: key, Property: "a"}, "old")
		f.seed(`{"a":"new","b":"new"}`)
		time.Sleep(time.Minute)
		f.value(reader, esv1.RemoteRef{Key: "/" + key, Property: "b"}, "old")
		f.called("get", 1)
	})
}

func TestAReadIsSharedOnlyIfItBeganAfterTheReasonAndInTheSameSession(t *testing.T) {
	inBubble(t, func(f *fixture) {
		ref, reason := esv1.RemoteRef{Key: key}, time.Now()
		f.seed("old")
		time.Sleep(time.Millisecond)
		f.value(f.store.Reader(reason), ref, "old")
		f.seed("new")
		f.value(f.store.Reader(reason), ref, "old")
		f.called("get", 1)
		f.value(f.open(define("second")).Reader(reason), ref, "new")
		f.value(f.store.Reader(time.Now()), ref, "new")

		f.seed("newest")
		time.Sleep(3 * time.Second)
		f.value(f.store.Reader(reason), ref, "newest")
	})
}

func TestACancelledReadDoesNotFailThoseWhoJoinedIt(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.seed("value")
		release, reason := f.hold("get", "first"), time.Now().Add(-time.Second)
		read := func(ctx context.Context) <-chan error {
			return start(func() error {
				_, err := f.store.Reader(reason).Value(ctx, esv1.RemoteRef{Key: key})
				return err
			})
		}
		ctx, cancel := context.WithCancel(f.Context())
		leader, follower := read(ctx), read(f.Context())
		f.called("get", 1)
		cancel()
		f.fails(<-leader, fault.Unavailable)
		release()
		f.ok(<-follower)
		f.called("get", 2)
	})
}
