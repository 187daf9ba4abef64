package store

import (
	"context"
	"sync"

	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// Verb is what a push would do to a remote secret.
type Verb uint8

// The verbs.
const (
	Creates Verb = iota
	Updates
	Deletes
	// Configures changes the marker or a setting, and not the value.
	Configures
	// Sends is a write to a store that cannot be observed, so it may change nothing.
	Sends
)

// Effect is one write that a Rehearsal held back.
type Effect struct {
	Store ID
	Key   string
	Verb  Verb
	// Before and After are empty where there is no value.
	Before, After value.Value
}

// Rehearsal lets pushes and removals run as they always do, up to the write. Its drivers
// only observe: no method that changes a store can be reached through them.
type Rehearsal struct {
	mu      sync.Mutex
	effects []Effect
	// after holds what the writes so far would have left, so that a later push builds on it.
	after map[string]driver.Observation
}

// Take returns the effects since it was last called.
func (r *Rehearsal) Take() []Effect {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := r.effects
	r.effects = nil
	return taken
}

// Of returns a provider that is fit only for pushing, and writes nothing.
func (r *Rehearsal) Of(provider driver.Provider) driver.Provider {
	return provider.Wrapped(func(opened driver.Driver, config driver.Config) driver.Driver {
		stand := standIn{Driver: opened, settings: config.Settings, rehearsal: r, store: ID{Name: config.StoreName}}
		if config.StoreKind != string(stand.store.Kind()) {
			stand.store.Namespace = config.Namespace
		}
		switch opened := opened.(type) {
		case driver.Sender:
			return standInSender{stand}
		case driver.Writer:
			return standInWriter{stand, opened}
		}
		return stand
	})
}

type standIn struct {
	driver.Driver
	settings  driver.Settings
	rehearsal *Rehearsal
	store     ID
}

func (s standIn) Place(target driver.Target) (string, error) {
	return (&login{driver: s.Driver, settings: s.settings}).place(target)
}

func (s standIn) Close(ctx context.Context) error {
	if closer, ok := s.Driver.(driver.Closer); ok {
		return closer.Close(ctx)
	}
	return nil
}

func (s standIn) note(effect Effect) {
	s.rehearsal.mu.Lock()
	defer s.rehearsal.mu.Unlock()
	effect.Store = s.store
	s.rehearsal.effects = append(s.rehearsal.effects, effect)
}

type standInSender struct{ standIn }

func (s standInSender) Send(_ context.Context, message driver.Message) error {
	s.note(Effect{Key: message.Key, Verb: Sends})
	return nil
}

func (s standInSender) Unsend(_ context.Context, key string) error {
	s.note(Effect{Key: key, Verb: Deletes})
	return nil
}

type standInWriter struct {
	standIn
	writer driver.Writer
}

func (s standInWriter) Observe(ctx context.Context, target driver.Target) (driver.Remote, error) {
	name, err := s.Place(target)
	if err != nil {
		return nil, err
	}
	actual, err := s.writer.Observe(ctx, target)
	if err != nil {
		return nil, err
	}
	remote := standInRemote{
		standIn: s.standIn, key: target.Key, address: s.Traits().Endpoint + "\x00" + name, seen: actual.Observation(),
	}
	s.rehearsal.mu.Lock()
	defer s.rehearsal.mu.Unlock()
	if seen, written := s.rehearsal.after[remote.address]; written {
		remote.seen = seen
	}
	return remote, nil
}

type standInRemote struct {
	standIn
	key, address string
	seen         driver.Observation
}

func (r standInRemote) Observation() driver.Observation { return r.seen }

func (r standInRemote) Put(_ context.Context, content value.Value) (driver.Written, error) {
	effect := Effect{Key: r.key, Verb: Updates, Before: r.seen.Value, After: content}
	if r.seen.State == driver.Absent || r.seen.State == driver.Deleted {
		effect.Verb = Creates
	}
	r.note(effect)
	r.seen.State, r.seen.Value, r.seen.Holds = driver.Live, content, nil
	r.leave()
	return driver.Written{}, nil
}

func (r standInRemote) Configure(context.Context) error {
	r.note(Effect{Key: r.key, Verb: Configures})
	r.leave()
	return nil
}

func (r standInRemote) Delete(context.Context) error {
	if r.seen.State != driver.Deleted {
		r.note(Effect{Key: r.key, Verb: Deletes, Before: r.seen.Value})
	}
	r.seen = driver.Observation{}
	r.leave()
	return nil
}

func (r standInRemote) leave() {
	r.rehearsal.mu.Lock()
	defer r.rehearsal.mu.Unlock()
	if r.rehearsal.after == nil {
		r.rehearsal.after = map[string]driver.Observation{}
	}
	r.seen.Marked, r.seen.Misconfigured, r.seen.Cluster = true, false, ""
	r.rehearsal.after[r.address] = r.seen
}
