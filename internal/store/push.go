package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// Change is everything that one sync pushes to one remote key.
type Change struct {
	// Target's Partial and Pusher.Cluster are set by Push.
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

// ErrPostponed is for an Approve that only puts a write off. It does not count against the store.
var ErrPostponed = fault.New(fault.Unresolved, "the write was put off")

// Entry is one part of a Change.
type Entry = driver.Entry

// Plan is what a push does.
type Plan struct {
	// Identity is an opaque name for the remote secret. Before it exists it may be Provisional.
	Identity    string
	Provisional bool
	// Creates says that the secret is absent, and that whatever a failed write leaves there has the marker.
	Creates bool
	// Writes says whether a new value is written.
	Writes bool
	// Skipped says, for each entry, whether IfNotExists left it out.
	Skipped []bool
	// Differing lists the skipped entries whose place is known to hold another value.
	Differing []int
	// Guessed says that nothing is known of what the store holds, so that Alters assumes the worst.
	Guessed bool

	// blind is set for a store that cannot be observed. Its values are then digests of what was sent.
	blind bool
	// recovers is set while the secret is still deleted, and what it will bring back is unknown.
	recovers bool

	before, after value.Value
	traits        driver.PushTraits
}

// Alters reports whether the plan changes a property, or anything if property is empty.
func (p Plan) Alters(property string) bool {
	if p.blind {
		return p.Writes && !value.Equal(p.before, p.after)
	}
	property = propertyIn(p.traits, property)
	if !p.Writes || property == "" || p.recovers {
		return p.Writes
	}
	before, had := p.before.Written(property)
	after, has := p.after.Written(property)
	return had != has || !bytes.Equal(before, after)
}

// Push makes a remote key hold a change, in at most one write. It returns what it did.
func (s *Store) Push(ctx context.Context, change Change) (done Plan, err error) {
	change, err = s.arrange(ctx, change)
	if err != nil {
		return done, err
	}
	change.Target.Partial = !slices.ContainsFunc(change.Entries, func(entry Entry) bool { return entry.Property == "" })
	change.Target.Pusher.Cluster = s.pool.options.ClusterName
	finish := func(plan Plan, err error) error {
		done = plan
		if err == nil && change.Done != nil {
			change.Done(plan)
		}
		return err
	}
	err = s.atKey(ctx, change.Target, func(ctx context.Context, current *login, at site) error {
		if sender, ok := current.driver.(driver.Sender); ok {
			return finish(s.send(ctx, current, sender, at, change))
		}
		return s.observeAlone(ctx, current, at, func(remote driver.Remote) error {
			return finish(s.write(ctx, current, at, remote, change))
		})
	})
	return done, err
}

func (c Change) approve(ctx context.Context, plan Plan) error {
	if c.Approve == nil {
		return nil
	}
	return c.Approve(ctx, plan)
}

func (s *Store) write(ctx context.Context, current *login, at site, remote driver.Remote, change Change) (Plan, error) {
	plan, err := s.plan(ctx, current.traits, at, remote, change, compose)
	if err == nil && plan.recovers {
		// Only a push that was approved brings a secret back, and then it merges with what that holds.
		remote, err = s.recover(ctx, current, at, remote.(driver.Recoverer))
		if err == nil {
			plan, err = s.plan(ctx, current.traits, at, remote, change, composeRecovered)
		}
	}
	if err != nil {
		return plan, err
	}
	seen := remote.Observation()
	if plan.Writes {
		ctx, done := lingering(ctx)
		defer done()
		written, err := remote.Put(ctx, plan.after)
		if written.Identity != "" {
			seen.Identity = written.Identity
			plan.Identity = s.identify(at, seen)
		}
		plan.Provisional = false
		return plan, err
	}
	if configurer, ok := remote.(driver.Configurer); ok && !plan.idle() &&
		(seen.Misconfigured || s.isForeign(seen, current.traits)) {
		return plan, configurer.Configure(ctx)
	}
	return plan, nil
}

type composer func(driver.Observation, value.Shape, Change) (Plan, error)

// plan works out what to write, and has it approved.
func (s *Store) plan(
	ctx context.Context, traits driver.Traits, at site, remote driver.Remote, change Change, merge composer,
) (Plan, error) {
	seen := remote.Observation()
	plan, err := merge(seen, traits.Shape, change)
	plan.Identity, plan.Provisional = s.identify(at, seen), seen.Identity == "" && seen.State == driver.Absent
	plan.Creates, plan.recovers = traits.Marks && seen.State == driver.Absent, awaitsRecovery(remote)
	if err != nil || !plan.idle() {
		err = cmp.Or(s.mayOverwrite(seen, traits), err)
	}
	if err != nil {
		return plan, err
	}
	return plan, change.approve(ctx, plan)
}

// idle reports whether IfNotExists left every entry out.
func (p Plan) idle() bool { return !slices.Contains(p.Skipped, false) }

func awaitsRecovery(remote driver.Remote) bool {
	_, recoverable := remote.(driver.Recoverer)
	return recoverable && remote.Observation().State == driver.Deleted
}

func (s *Store) recover(ctx context.Context, current *login, at site, deleted driver.Recoverer) (driver.Remote, error) {
	if err := deleted.Recover(ctx); err != nil {
		return nil, fault.Wrap(current.classify(err), "recovering the deleted secret")
	}
	return s.observe(ctx, current, at.target)
}

// composeRecovered keeps the properties that came back. Any other value was deleted, and
// is in the way of nothing.
func composeRecovered(seen driver.Observation, shape value.Shape, change Change) (Plan, error) {
	if seen.State != driver.Live || hasProperties(seen.Value) {
		return compose(seen, shape, change)
	}
	blank := seen
	blank.State = driver.Empty
	plan, err := compose(blank, shape, change)
	plan.Writes = plan.Writes && !holds(seen, plan.after)
	return plan, err
}

func hasProperties(content value.Value) bool {
	var members map[string]json.RawMessage
	return len(content.Entries()) > 0 || (json.Unmarshal(content.Raw(), &members) == nil && len(members) > 0)
}

func (s *Store) mayOverwrite(seen driver.Observation, traits driver.Traits) error {
	switch {
	case s.backend.Spec.AdoptExisting || !s.isForeign(seen, traits):
		return nil
	case traits.Marks && !seen.Marked:
		return errNotManaged(seen.State)
	}
	return fault.New(fault.NotOwned, "the secret is pushed from cluster %.63q, and this one is %q",
		seen.Cluster, s.pool.options.ClusterName).
		Remedy("push to another key, or set spec.adoptExisting: true on the store to take it over")
}

func errNotManaged(state driver.State) error {
	what := "it exists"
	if state == driver.Deleted {
		what = "it was deleted but still has a history"
	}
	return fault.New(fault.NotOwned, "secret not managed by external-secrets: %s, and lacks the marker %s=%s",
		what, driver.MarkerKey, driver.MarkerValue).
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
		if seen.Base64Members && piece.Content.Shape() == value.Map && !change.Entries[i].Encoded {
			piece.Content = piece.Content.Base64()
		}
		plan.Skipped[i] = (change.IfNotExists || change.Entries[i].IfNotExists) && isTaken(seen, piece.Property)
		if plan.Skipped[i] {
			if wanted, err := plan.before.With(piece); err != nil || !holds(seen, wanted) {
				plan.Differing = append(plan.Differing, i)
			}
			continue
		}
		switch {
		case piece.Property == "":
			mergeable = true
		case seen.Holds != nil:
			return plan, fault.New(fault.Invalid, "this kind of remote object has no properties").
				Remedy("leave remoteRef.property out")
		case !mergeable:
			return plan, fault.New(fault.Disabled,
				"the remote secret's current version cannot be read, so writing property %q would lose its others",
				piece.Property).Remedy("enable that version, or add one that can be read")
		}
		merged, err := plan.after.With(piece)
		if err != nil {
			return plan, aboutEntry(err, change.Entries[i])
		}
		plan.after = merged
	}
	plan.Writes = !plan.idle() && !holds(seen, plan.after)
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
