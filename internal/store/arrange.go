package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// propertyIn returns what a PushSecret's property stands for in a service.
func propertyIn(traits driver.PushTraits, written string) string {
	if traits.IgnoresProperty {
		return ""
	}
	return cmp.Or(written, traits.DefaultProperty)
}

// Overlap reports whether writing one property, as a PushSecret spells it, can change the other.
func (p Plan) Overlap(a, b string) bool {
	return value.Overlap(propertyIn(p.traits, a), propertyIn(p.traits, b), p.before.Shape())
}

// Overlaps reports whether the removal would change a property, as a PushSecret spells it.
func (d Doomed) Overlaps(property string) bool {
	return value.Overlap(propertyIn(d.traits, property), d.Property, d.Shape)
}

// arrange moves the entries of a change to where the provider's PushTraits put them.
func (s *session) arrange(ctx context.Context, change Change) (Change, error) {
	described, err := s.describe(ctx, call{long: true})
	if err == nil && described.traits.Arrange != nil {
		change.Entries = slices.Clone(change.Entries)
		err = described.traits.Arrange(change.Entries)
	}
	if err != nil || described.traits.Push == (driver.PushTraits{}) {
		return change, err
	}
	traits, arranged := described.traits.Push, change
	arranged.Entries, err = arrangeEntries(traits, change.Entries)
	ignored := traits.IgnoresProperty &&
		slices.ContainsFunc(change.Entries, func(entry Entry) bool { return entry.Property != "" })
	arranged.Approve = func(ctx context.Context, plan Plan) error {
		if ignored && plan.Writes && hasProperties(plan.before) && !hasProperties(plan.after) {
			return fault.New(fault.Invalid, "this provider ignores property, so the push would replace a whole JSON object").
				Remedy("push to another remoteKey, or leave property out to replace it")
		}
		plan.traits = traits
		return change.approve(ctx, plan)
	}
	if change.Done != nil {
		arranged.Done = func(plan Plan) {
			plan.traits = traits
			change.Done(plan)
		}
	}
	return arranged, err
}

func arrangeEntries(traits driver.PushTraits, written []Entry) ([]Entry, error) {
	entries, placed := slices.Clone(written), map[string]value.Value{}
	for i := range entries {
		entry := &entries[i]
		entry.EscapesHTML = traits.EscapesHTML
		switch {
		case entry.SecretKey == "" && traits.NeedsSecretKey:
			return nil, fault.New(fault.Invalid, "this provider cannot store a whole Secret").Remedy("set match.secretKey")
		case entry.Property == "" && traits.SecretKeyIsProperty:
			entry.Property = entry.SecretKey
		case entry.SecretKey == "" && traits.WholeIgnoresProperty:
			entry.Property = ""
		case entry.SecretKey != "" || traits.IgnoresProperty:
			entry.Property = propertyIn(traits, entry.Property)
		}
		if other, taken := placed[entry.Property]; taken && !value.Equal(other, entry.Content) {
			return nil, fault.New(fault.Invalid, "two entries would put different values in one place of this provider").
				Remedy("give each a remoteKey of its own")
		}
		placed[entry.Property] = entry.Content
	}
	return entries, nil
}

// arrangeRemoval is arrange for a removal.
func (s *session) arrangeRemoval(ctx context.Context, removal Removal) (Removal, error) {
	described, err := s.describe(ctx, call{long: true, cleanup: true})
	if err != nil {
		return removal, err
	}
	traits, arranged := described.traits.Push, removal
	arranged.Properties = make([]string, len(removal.Properties))
	for i, property := range removal.Properties {
		if !traits.WholeIgnoresProperty || !slices.Contains(removal.WholeSecrets, property) {
			arranged.Properties[i] = propertyIn(traits, property)
		}
	}
	if removal.Allow != nil {
		arranged.Allow = func(doomed Doomed) bool {
			doomed.traits = traits
			return removal.Allow(doomed)
		}
	}
	return arranged, nil
}
