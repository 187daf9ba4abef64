package store

import (
	"cmp"
	"context"
	"maps"
	"time"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/budget"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// Reader reads for one sync. It reads each remote key once, so that all its
// properties come from one version. It is not safe for concurrent use.
type Reader struct {
	store *Store
	since time.Time
	seen  map[readKey]outcome
	held  []Held
	pins  Pins
	// unhurried says that nobody waits for this sync.
	unhurried bool

	described  *login
	loginError error
}

type outcome struct {
	result driver.Secret
	err    error
}

// Held names a version of a remote secret that a Reader has given out.
type Held struct{ Key, Version string }

// Reader returns a Reader that shares only reads that began after since.
func (s *Store) Reader(since time.Time) *Reader {
	return &Reader{store: s, since: since, seen: map[readKey]outcome{}}
}

// Scope returns the keys that the Reader may use.
func (r *Reader) Scope() *Scope { return r.store.scope }

// Held lists what has been read, in order, with repeats.
func (r *Reader) Held() []Held { return r.held }

func (r *Reader) describe(ctx context.Context) (*login, error) {
	if r.described == nil && r.loginError == nil {
		r.described, r.loginError = r.store.describe(ctx, call{})
	}
	return r.described, r.loginError
}

// Value returns the value, or the property, that ref names.
func (r *Reader) Value(ctx context.Context, ref esv1.RemoteRef) ([]byte, error) {
	found, traits, err := r.read(ctx, ref, false)
	if err != nil {
		return nil, err
	}
	text, err := found.Value.Property(ref.Property, traits.Lookup)
	return text, missingIfNoProperty(err, traits)
}

// Members returns the members of the object that ref names.
func (r *Reader) Members(ctx context.Context, ref esv1.RemoteRef) (map[string][]byte, error) {
	found, traits, err := r.read(ctx, ref, true)
	switch {
	case err != nil:
		return nil, err
	case found.Members != nil:
		return maps.Clone(found.Members), nil
	case found.Opaque:
		return nil, fault.New(fault.Invalid, "this kind of remote object has no members").Remedy("read it with spec.data")
	}
	members, err := found.Value.Members(ref.Property, traits.Lookup, traits.Members)
	return members, missingIfNoProperty(err, traits)
}

func missingIfNoProperty(err error, traits driver.Traits) error {
	if traits.NoPropertyIsMissing && fault.Is(err, fault.NoProperty) {
		return fault.From(err).WithKind(fault.NotFound)
	}
	return err
}

// read also returns the traits with the lookup that suits what was found.
func (r *Reader) read(ctx context.Context, ref esv1.RemoteRef, extract bool) (driver.Secret, driver.Traits, error) {
	described, err := r.describe(ctx)
	if err != nil {
		return driver.Secret{}, driver.Traits{}, err
	}
	traits, selection := described.traits, r.selectionOf(described, ref, extract)
	wanted, err := r.requestFor(described, selection)
	if err != nil {
		return driver.Secret{}, traits, err
	}
	found, err := r.once(ctx, described, wanted)
	if err == nil && found.Bundle != nil {
		selection.Scoped = r.store.scope.forFind() != nil
		found, err = found.Bundle.Pick(selection)
		err = missingIfNoProperty(described.classify(err), traits)
	}
	if err == nil {
		found, err = r.complete(ctx, wanted.key.name, found)
	}
	if err == nil {
		r.held = append(r.held, Held{Key: ref.Key, Version: found.Version})
	}
	switch {
	case found.Opaque:
		traits.Lookup = value.Ignored
	case wanted.key.metadata:
		traits.Lookup = value.NameThenInside
	}
	return found, traits, err
}

// complete makes the further call that a secret's value may need.
func (r *Reader) complete(ctx context.Context, name string, secret driver.Secret) (driver.Secret, error) {
	fetch := secret.Fetch
	if fetch == nil {
		return secret, nil
	}
	err := r.store.do(ctx, call{key: name}, func(ctx context.Context, _ *login) (err error) {
		secret, err = fetch(ctx)
		return cmp.Or(err, budget.Keep(ctx, secret.Size()))
	})
	return secret, err
}

// request is what a driver is asked, and the key under which the answer is shared.
type request struct {
	ref driver.Ref
	key readKey
}

// requestFor is on the way of every read of a key, and so enforces the scope.
func (r *Reader) requestFor(described *login, selection driver.Selection) (request, error) {
	if err := r.store.scope.checkSelection(selection, described.traits); err != nil {
		return request{}, err
	}
	name, err := described.name(selection.Key)
	if err != nil {
		return request{}, err
	}
	ref := driver.Ref{Key: selection.Key, Version: selection.Version}
	if described.traits.Lookup == value.Ignored {
		ref.Property = selection.Property
	}
	key := readKey{name: name, version: ref.Version, property: ref.Property}
	_, hasMetadata := described.driver.(driver.MetadataReader)
	if hasMetadata && selection.Metadata {
		// The members of a description may be named after the key as it was written.
		key.name, key.metadata = ref.Key, true
	} else if bundler, ok := described.driver.(driver.Bundler); ok {
		return requestForBundle(described, bundler, selection)
	}
	return request{ref: ref, key: key}, nil
}

func requestForBundle(described *login, bundler driver.Bundler, selection driver.Selection) (request, error) {
	ref, err := bundler.BundleOf(selection)
	key := readKey{name: ref.Key, version: ref.Version, property: ref.Property}
	return request{ref: ref, key: key}, described.classify(err)
}

// once gives the same answer for as long as the Reader lives.
func (r *Reader) once(ctx context.Context, described *login, wanted request) (driver.Secret, error) {
	known, ok := r.seen[wanted.key]
	if !ok {
		known.result, known.err = r.fetch(ctx, described, wanted)
		r.seen[wanted.key] = known
	}
	return known.result, known.err
}

func (r *Reader) fetch(ctx context.Context, described *login, wanted request) (driver.Secret, error) {
	ref, key := wanted.ref, wanted.key
	var called bool
	var tooMuch error
	get := func(ctx context.Context) (found driver.Secret, err error) {
		called = true
		err = r.store.do(ctx, call{key: key.name}, func(ctx context.Context, current *login) (err error) {
			if reader, ok := current.driver.(driver.MetadataReader); ok && key.metadata {
				found, err = reader.Metadata(ctx, ref)
			} else {
				found, err = current.driver.Get(ctx, ref)
			}
			// The value is counted before its reply is given back, or another sync would take that room.
			tooMuch = budget.Keep(ctx, found.Size())
			return err
		})
		return found, err
	}
	found, err := described.reads.read(ctx, key, r.since, !r.store.pool.options.NoGathering, get)
	if !called {
		// A shared value is about to be copied, which has to wait for room like a reply.
		tooMuch = cmp.Or(budget.Keep(ctx, found.Size()), budget.Charge(ctx, 0))
	}
	return found, cmp.Or(err, tooMuch)
}

// remember keeps a secret that came along with another call, unless that key was already read.
func (r *Reader) remember(described *login, written string, secret driver.Secret) {
	wanted, err := r.requestFor(described, driver.Selection{Key: written})
	if _, seen := r.seen[wanted.key]; err == nil && !seen {
		r.seen[wanted.key] = outcome{result: secret}
	}
}
