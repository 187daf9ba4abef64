package driver

// Place is where a key leads, as far as a store's spec alone can tell.
type Place struct {
	// Names holds the canonical name, which is equal for every spelling of one remote
	// secret, and then any other that an ambiguous key may stand for.
	Names []string
	// Found reports whether a find could give this secret. It must take the tags to match.
	// If it is nil, the query's name alone decides.
	Found func(query Query) bool
}

// MatchesName reports whether the query's name, if it has one, matches.
func (q Query) MatchesName(name string) bool { return q.Name == nil || q.Name.MatchString(name) }
