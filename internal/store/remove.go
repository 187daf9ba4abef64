package store

import (
	"context"
	"slices"

	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// Removal is everything that one sync removes from one remote key.
type Removal struct {
	// Target's Removing and Partial are set by Remove.
	Target driver.Target
	// Properties are what to remove; the empty one is the whole secret.
	Properties []string
	// Allow, if set, is asked about each property while the key is locked, and can spare it.
	Allow func(Doomed) bool
}

// Doomed is a property that is about to be removed.
type Doomed struct {
	// Identity is as in Plan.
	Identity string
	// Property is empty if the whole secret is at stake, as it always is in a store without properties.
	Property string
	Shape    value.Shape
}

// Remove takes properties out of a remote secret in one write, or deletes the secret
// if nothing is left. One that is absent or lacks the marker is left alone.
func (s *Store) Remove(ctx context.Context, removal Removal) error {
	removal.Target.Removing, removal.Target.Partial = true, !slices.Contains(removal.Properties, "")
	return s.atKey(ctx, removal.Target, func(ctx context.Context, current *login, at site) error {
		if sender, ok := current.driver.(driver.Sender); ok {
			return s.unsend(ctx, sender, at, removal)
		}
		remote, err := s.observe(ctx, current, removal.Target)
		if err != nil {
			return err
		}
		seen := remote.Observation()
		// A deleted secret that can be recovered is already where a deletion would put it.
		_, recoverable := remote.(driver.Recoverer)
		if seen.State == driver.Absent || isForeign(seen, current.traits) || (seen.State == driver.Deleted && recoverable) {
			return nil
		}
		doomed := removal.allowed(Doomed{Identity: s.identify(at, seen.Identity), Shape: current.traits.Shape}, removal.Properties)
		return removeFrom(ctx, remote, doomed)
	})
}

func (r Removal) allowed(doomed Doomed, properties []string) (allowed []string) {
	for _, doomed.Property = range properties {
		if r.Allow == nil || r.Allow(doomed) {
			allowed = append(allowed, doomed.Property)
		}
	}
	return allowed
}

func (s *Store) unsend(ctx context.Context, sender driver.Sender, at site, removal Removal) error {
	wholes := make([]string, len(removal.Properties))
	if len(removal.allowed(Doomed{Identity: s.identify(at, "")}, wholes)) == 0 {
		return nil
	}
	s.sent.forget(at.address)
	return sender.Unsend(ctx, at.target.Key)
}

func removeFrom(ctx context.Context, remote driver.Remote, properties []string) error {
	if slices.Contains(properties, "") {
		return remote.Delete(ctx)
	}
	seen := remote.Observation()
	if seen.State != driver.Live {
		return nil
	}
	rest := seen.Value
	for _, property := range properties {
		var err error
		if rest, err = rest.Without(property); err != nil {
			return err
		}
	}
	switch {
	case value.Equal(rest, seen.Value):
		return nil
	case rest.HasNoMembers():
		return remote.Delete(ctx)
	}
	_, err := remote.Put(ctx, rest)
	return err
}
