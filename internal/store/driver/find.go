package driver

import (
	"context"
	"iter"
	"regexp"
)

// Lister is a Driver that serves dataFrom.find.
type Lister interface {
	// List yields the secrets under query.Path, across all pages, and stops when told.
	// It may yield more than match: the Store filters by name and tags, and reads them.
	List(ctx context.Context, query Query) iter.Seq2[Listed, error]
}

// Query is a find after FindTraits have been applied.
type Query struct {
	Path string
	// Name is nil when names do not matter.
	Name *regexp.Regexp
	// Tags must all be equal.
	Tags map[string]string
}

// Matches reports whether a listed secret is wanted.
func (q Query) Matches(listed Listed) bool {
	for name, wanted := range q.Tags {
		if actual, ok := listed.Tags[name]; !ok || actual != wanted {
			return false
		}
	}
	return q.Name == nil || q.Name.MatchString(listed.Name)
}

// Listed is one secret of a listing.
type Listed struct {
	// Name is what the regexp sees and what the result is called.
	Name string
	// Key is what Get needs to read it.
	Key string
	// Tags are needed only when the query has some.
	Tags map[string]string
	// Secret is set if the listing brought the value along.
	Secret *Secret
}

// FindTraits say how a provider combines the filters of a find.
type FindTraits struct {
	Precedence Precedence
	// NeedsFilter refuses a find that has neither a name nor tags.
	NeedsFilter bool
	// ConvertsFirst applies conversionStrategy before rewrite, and not in its place.
	ConvertsFirst bool
}

// Precedence says what happens when a find has both a name and tags.
type Precedence uint8

// The precedences.
const (
	NameAndTags Precedence = iota
	NameWins
	TagsWin
)
