package store_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/refs"
	"github.com/keyferry/keyferry/internal/store"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
	"github.com/keyferry/keyferry/test/emulator/memory"
)

const (
	namespace = "team"
	key       = "key"
)

// fixture is a Pool over a service in memory. Its clock is synctest's, so a sleep takes no time.
type fixture struct {
	*testing.T
	*memory.Service
	pool  *store.Pool
	store *store.Store
	// rotations is the version of every credential.
	rotations, troubles atomic.Int32
	// wrap, if set, is put around each driver.
	wrap func(driver.Driver) driver.Driver
	// outdated, if set, tells the definitions that the cluster no longer has.
	outdated func(store.Definition) bool
}

func inBubble(t *testing.T, test func(*fixture)) { inBubbleOn(t, &memory.Service{}, test) }

func inBubbleOn(t *testing.T, service *memory.Service, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{T: t, Service: service}
		provider := f.Provider()
		open := provider.Open
		provider.Open = func(ctx context.Context, config driver.Config) (driver.Driver, error) {
			opened, err := open(ctx, config)
			if f.wrap != nil {
				opened = f.wrap(opened)
			}
			return opened, err
		}
		f.pool = store.NewPool(store.Options{
			Providers: []driver.Provider{provider},
			Cluster:   &refs.Static{},
			Version:   func(refs.Object) string { return string('0' + f.rotations.Load()) },
			Troubled:  func(store.ID) { f.troubles.Add(1) },
			Outdated:  func(d store.Definition) bool { return f.outdated != nil && f.outdated(d) },
		})
		defer f.pool.Close(context.Background())
		f.store = f.open(define("first"))
		test(f)
	})
}

func define(name string) store.Definition {
	return store.Definition{
		ID: store.ID{Namespace: namespace, Name: name}, Generation: 1,
		Spec: memory.Spec("https://" + name + ".example.com"),
	}
}

func (f *fixture) open(definition store.Definition) *store.Store {
	f.Helper()
	opened, err := f.pool.Open(definition, store.Consumer{Namespace: namespace})
	f.ok(err)
	return opened
}

func (f *fixture) seed(text string) { f.Set(key, memory.Secret{Text: text, Versions: 1, Marked: true}) }

func (f *fixture) readFrom(from *store.Store) error {
	_, err := from.Reader(time.Now()).Value(f.Context(), esv1.RemoteRef{Key: key})
	return err
}

func (f *fixture) read() error { return f.readFrom(f.store) }

func change(property, text string) store.Change {
	return store.Change{
		Target: driver.Target{Key: key},
		Entries: []store.Entry{
			{SecretKey: "source", Piece: value.Piece{Property: property, Content: value.FromBytes([]byte(text))}},
		},
	}
}

func (f *fixture) push(change store.Change) error {
	_, err := f.store.Push(f.Context(), change)
	return err
}

func (f *fixture) remove(properties ...string) error {
	return f.store.Remove(f.Context(), store.Removal{Target: driver.Target{Key: key}, Properties: properties})
}

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) fails(err error, kind fault.Kind) {
	f.Helper()
	if !fault.Is(err, kind) {
		f.Fatalf("got %v (%s), want a fault of kind %s", err, fault.KindOf(err), kind)
	}
}

func (f *fixture) holds(text string) {
	f.Helper()
	if held := f.Secret(key); held.Text != text || held.Deleted {
		f.Fatalf("the service holds %+v, want %s", held, text)
	}
}

func (f *fixture) called(action string, times int) {
	f.Helper()
	synctest.Wait()
	if got := f.Count(action); got != times {
		f.Fatalf("%s was called %d times, want %d", action, got, times)
	}
}

// hold makes the calls of an action through one store wait until the result is called.
func (f *fixture) hold(action, storeName string) (release func()) {
	released := make(chan struct{})
	f.Intercept(func(ctx context.Context, call memory.Call) error {
		if call.Action != action || call.Server != define(storeName).Spec.Provider.Vault.Server {
			return nil
		}
		select {
		case <-released:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	return func() { close(released) }
}

// start runs work until it ends or waits.
func start(work func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- work() }()
	synctest.Wait()
	return result
}
