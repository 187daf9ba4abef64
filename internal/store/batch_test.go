package store_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
	"github.com/keyferry/keyferry/test/emulator/memory"
)

const batchSize = 20

// batches is a fixture whose drivers read in batches. A batch with the key "hangs" is never answered.
type batches struct {
	*fixture
	mu    sync.Mutex
	sizes []int
}

type batchReader struct {
	driver.Driver
	*batches
}

func (b batchReader) GetMany(ctx context.Context, keys []string) (map[string]driver.Secret, error) {
	b.mu.Lock()
	b.sizes = append(b.sizes, len(keys))
	b.mu.Unlock()
	if slices.Contains(keys, "hangs") {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	found := map[string]driver.Secret{}
	for _, name := range keys {
		if held := b.Secret(name); held.Versions > 0 {
			found[name] = driver.Secret{Value: value.FromBytes([]byte(held.Text))}
		}
	}
	return found, nil
}

func withBatches(t *testing.T, test func(*batches)) {
	inBubbleOn(t, &memory.Service{BatchSize: batchSize}, func(f *fixture) {
		b := &batches{fixture: f}
		f.wrap = func(opened driver.Driver) driver.Driver { return batchReader{opened, b} }
		test(b)
	})
}

// refresh starts a timer's sync of one key, which holds its own name unless it is "absent".
func (b *batches) refresh(ctx context.Context, from *store.Store, name string) <-chan error {
	if name != "absent" {
		b.Set(name, memory.Secret{Text: name, Versions: 1})
	}
	return start(func() error {
		reader, ref := from.Reader(time.Now()), esv1.RemoteRef{Key: name}
		reader.ShareBatches()
		reader.Prefetch(ctx, []esv1.RemoteRef{ref})
		got, err := reader.Value(ctx, ref)
		if err == nil && (string(got) != name || len(reader.Held()) != 1) {
			return fmt.Errorf("read %q for %q, and holds %v", got, name, reader.Held())
		}
		return err
	})
}

func (b *batches) wantSizes(want ...int) {
	b.Helper()
	synctest.Wait()
	if !slices.Equal(b.sizes, want) {
		b.Fatalf("the batches had %v keys, want %v", b.sizes, want)
	}
}

func TestRefreshesShareBatchesAndAMissingKeyFailsAlone(t *testing.T) {
	withBatches(t, func(b *batches) {
		missing := b.refresh(b.Context(), b.store, "absent")
		var others []<-chan error
		for i := range 2*batchSize + 4 {
			others = append(others, b.refresh(b.Context(), b.store, fmt.Sprint(i)))
		}
		b.wantSizes(batchSize, batchSize)
		b.fails(<-missing, fault.NotFound)
		for _, result := range others {
			b.ok(<-result)
		}
		b.wantSizes(batchSize, batchSize, 5)
		b.called("get", 1)
	})
}

func TestABatchHoldsTheKeysOfOneLoginOnly(t *testing.T) {
	withBatches(t, func(b *batches) {
		ours, theirs := b.refresh(b.Context(), b.store, "a"), b.refresh(b.Context(), b.open(define("second")), "b")
		b.ok(<-ours)
		b.ok(<-theirs)
		b.wantSizes()
		b.called("get", 2)
	})
}

func TestASyncThatSomeoneWaitsForJoinsNoBatch(t *testing.T) {
	withBatches(t, func(b *batches) {
		b.seed("value")
		timer, began := b.refresh(b.Context(), b.store, "a"), time.Now()
		reader, ref := b.store.Reader(began), esv1.RemoteRef{Key: key}
		reader.Prefetch(b.Context(), []esv1.RemoteRef{ref})
		b.value(reader, ref, "value")
		if waited := time.Since(began); waited != 0 {
			t.Errorf("it waited for %s", waited)
		}
		b.ok(<-timer)
		b.wantSizes()
	})
}

func TestABatchThatHangsOrLosesItsLeaderFailsNobodyElse(t *testing.T) {
	withBatches(t, func(b *batches) {
		began := time.Now()
		hung, other := b.refresh(b.Context(), b.store, "hangs"), b.refresh(b.Context(), b.store, "a")
		b.ok(<-other)
		b.ok(<-hung)
		if waited := time.Since(began); waited > 6*time.Second {
			t.Errorf("it waited for %s", waited)
		}

		ctx, cancel := context.WithCancel(b.Context())
		leader, follower := b.refresh(ctx, b.store, "b"), b.refresh(b.Context(), b.store, "c")
		cancel()
		b.ok(<-leader)
		b.ok(<-follower)
	})
}
