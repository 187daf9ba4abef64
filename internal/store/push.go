package store

import (
	"bytes"
	"context"
	"slices"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// Change is everything that one sync pushes to one remote key.
type Change struct {
	// Target's Partial is worked out from Entries.
	Target  driver.Target
	Entries []Entry
	// IfNotExists leaves out each entry whose place is taken.
	IfNotExists bool
	// Resend sends an unchanged value again to a store that cannot be observed.
	Resend bool
	// Approve, if set, may refuse a Plan before anything is written.
	// Done, if set, is told the Plan that was carried out. The key is locked during both.
	Approve func(context.Context, Plan) error
	Done    func(Plan)
}

// Entry is one part of a Change.
type Entry struct {
	value.Piece
	// SecretKey is the source key, or empty for a whole Secret.
	SecretKey string
}

// Plan is what a push does.
type Plan struct {
	// Identity is an opaque name for the remote secret. Before it exists it may be Provisional.
	Identity    string
	Provisional bool
	// Writes says whether a new value is written.
	Writes bool
	// Skipped says, for each entry, whether IfNotExists left it out.
	Skipped []bool
	// Guessed says that nothing is known of what the store holds, so that Alters assumes the worst.
	Guessed bool

	// blind is set for a store that cannot be observed. Its values are then digests of what was sent.
	blind bool

	before, after value.Value
}

// Alters reports whether the plan changes a property, or anything if property is empty.
func (p Plan) Alters(property string) bool {
	if p.blind {
		return p.Writes && !value.Equal(p.before, p.after)
	}
	if !p.Writes || property == "" {
		return p.Writes
	}
	before, had := p.before.Written(property)
	after, has := p.after.Written(property)
	return had != has || !bytes.Equal(before, after)
}

// Shape is the shape of the remote value.
func (p Plan) Shape() value.Shape { return p.before.Shape() }

// Push makes a remote key hold a change, in at most one write. It returns what it did.
func (s *Store) Push(ctx context.Context, change Change) (done Plan, err error) {
	change.Target.Partial = !slices.ContainsFunc(change.Entries, func(entry Entry) bool { return entry.Property == "" })
	err = s.atKey(ctx, change.Target, func(ctx context.Context, current *login, at site) (err error) {
		if sender, ok := current.driver.(driver.Sender); ok {
			done, err = s.send(ctx, current, sender, at, change)
		} else {
			done, err = s.write(ctx, current, at, change)
		}
		if err == nil && change.Done != nil {
			change.Done(done)
		}
		return err
	})
	return done, err
}

func (c Change) approve(ctx context.Context, plan Plan) error {
	if c.Approve == nil {
		return nil
	}
	return c.Approve(ctx, plan)
}

func (s *Store) write(ctx context.Context, current *login, at site, change Change) (Plan, error) {
	remote, err := s.observeForWrite(ctx, current, change.Target)
	if err != nil {
		return Plan{}, err
	}
	seen := remote.Observation()
	plan, err := compose(seen, current.traits.Shape, change)
	plan.Identity, plan.Provisional = s.identify(at, seen.Identity), seen.Identity == "" && seen.State == driver.Absent
	idle := err == nil && !slices.Contains(plan.Skipped, false)
	if !idle && s.refuses(seen, current.traits) {
		return plan, errNotManaged(seen.State)
	}
	if err != nil {
		return plan, err
	}
	if err := change.approve(ctx, plan); err != nil {
		return plan, err
	}
	if plan.Writes {
		written, err := remote.Put(ctx, plan.after)
		if written.Identity != "" {
			plan.Identity = s.identify(at, written.Identity)
		}
		plan.Provisional = false
		return plan, err
	}
	if configurer, ok := remote.(driver.Configurer); ok && !idle && (seen.Misconfigured || isForeign(seen, current.traits)) {
		return plan, configurer.Configure(ctx)
	}
	return plan, nil
}

// observeForWrite brings a deleted secret of ours back first, so that the merge sees what it held.
func (s *Store) observeForWrite(ctx context.Context, current *login, target driver.Target) (driver.Remote, error) {
	remote, err := s.observe(ctx, current, target)
	if err != nil {
		return nil, err
	}
	recoverer, recoverable := remote.(driver.Recoverer)
	if seen := remote.Observation(); !recoverable || seen.State != driver.Deleted || s.refuses(seen, current.traits) {
		return remote, nil
	}
	if err := recoverer.Recover(ctx); err != nil {
		return nil, fault.Wrap(current.classify(err), "recovering the deleted secret")
	}
	return s.observe(ctx, current, target)
}

func (s *Store) refuses(seen driver.Observation, traits driver.Traits) bool {
	return isForeign(seen, traits) && !s.backend.Spec.AdoptExisting
}

func errNotManaged(state driver.State) error {
	what := "it exists"
	if state == driver.Deleted {
		what = "it was deleted but still has a history"
	}
	return fault.New(fault.NotOwned, "secret not managed by external-secrets: %s, and lacks the marker %s=%s", what, driver.MarkerKey, driver.MarkerValue).
		Remedy("its owner can add that marker, or set spec.adoptExisting: true on the store")
}

// compose merges a change into what was observed.
func compose(seen driver.Observation, shape value.Shape, change Change) (Plan, error) {
	plan := Plan{before: value.Empty(shape), Skipped: make([]bool, len(change.Entries))}
	if seen.State == driver.Live {
		plan.before = seen.Value
	}
	plan.after = plan.before
	mergeable := seen.State != driver.Unreadable
	for _, i := range wholeFirst(change.Entries) {
		piece := change.Entries[i].Piece
		if plan.Skipped[i] = change.IfNotExists && isTaken(seen, piece.Property); plan.Skipped[i] {
			continue
		}
		switch {
		case piece.Property == "":
			mergeable = true
		case seen.Holds != nil:
			return plan, fault.New(fault.Invalid, "this kind of remote object has no properties").Remedy("leave remoteRef.property out")
		case !mergeable:
			return plan, fault.New(fault.Disabled, "the remote secret's current version cannot be read, so writing property %q would lose its others", piece.Property).
				Remedy("enable that version, or add one that can be read")
		}
		if seen.Base64Members && piece.Content.Shape() == value.Map {
			piece.Content = piece.Content.Base64()
		}
		var err error
		if plan.after, err = plan.after.With(piece); err != nil {
			return plan, aboutEntry(err, change.Entries[i])
		}
	}
	plan.Writes = slices.Contains(plan.Skipped, false) && !holds(seen, plan.after)
	return plan, nil
}

func aboutEntry(err error, entry Entry) error {
	if entry.SecretKey == "" {
		return err
	}
	return fault.Wrap(err, "key %q", entry.SecretKey)
}

// wholeFirst orders entries so that one that replaces the value does not undo those that set a property.
func wholeFirst(entries []Entry) []int {
	var whole, partial []int
	for i, entry := range entries {
		if entry.Property == "" {
			whole = append(whole, i)
		} else {
			partial = append(partial, i)
		}
	}
	return append(whole, partial...)
}

func isTaken(seen driver.Observation, property string) bool {
	if seen.State != driver.Live || property == "" {
		return seen.State == driver.Live || seen.State == driver.Unreadable
	}
	_, taken := seen.Value.Written(property)
	return taken
}

func holds(seen driver.Observation, content value.Value) bool {
	if seen.State == driver.Live && seen.Holds != nil {
		return seen.Holds(content)
	}
	return seen.State == driver.Live && value.Equal(seen.Value, content)
}
