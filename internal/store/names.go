package store

import (
	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// Names compares the keys of one store, with no I/O and no session. The zero value takes keys literally.
type Names struct {
	spec   *esv1.SecretStoreSpec
	locate func(spec *esv1.SecretStoreSpec, key string) driver.Place
}

// Names returns the Names of a store. Those of an invalid store take keys literally.
func (p *Pool) Names(definition Definition) Names {
	p.mu.Lock()
	known := p.backends[definition.ID]
	p.mu.Unlock()
	// A store that was read from a file has no UID to be told by.
	if known == nil || known.UID == "" || known.UID != definition.UID || known.Generation != definition.Generation {
		known = p.newBackend(definition)
	}
	if known.invalid != nil {
		return Names{}
	}
	return Names{spec: known.Spec, locate: known.provider.Locate}
}

// Canonical returns a name that is equal for every spelling of one remote secret.
func (n Names) Canonical(key string) string { return n.Possible(key)[0] }

// Possible returns the canonical name, and then any other that an ambiguous key may stand for.
func (n Names) Possible(key string) []string { return n.place(key).Names }

// Covers reports whether a find could match a key. Tags cannot be known, so they count as matching.
func (n Names) Covers(find esv1.Find, key string) bool { return n.Covering(find)(key) }

// Covering is Covers for many keys.
func (n Names) Covering(find esv1.Find) func(key string) bool {
	query, err := queryOf(find, driver.FindTraits{})
	return func(key string) bool {
		if found := n.place(key).Found; found != nil {
			return err == nil && found(query)
		}
		return err == nil && query.MatchesName(key)
	}
}

func (n Names) place(key string) (place driver.Place) {
	if n.locate != nil {
		place = n.locate(n.spec, key)
	}
	if len(place.Names) == 0 {
		place.Names = []string{key}
	}
	return place
}
