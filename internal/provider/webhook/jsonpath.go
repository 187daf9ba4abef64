package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

const (
	maxPathLength   = 1024
	maxFilterCommas = 4
	maxSearchSteps  = 5_000_000
)

// Path is a parsed JSONPath.
type Path struct{ segments []*spec.Segment }

// ParsePath parses a JSONPath, whose leading $. may be left out. It returns nil for empty text.
func ParsePath(text string) (*Path, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, nil
	}
	if len(text) > maxPathLength {
		return nil, fault.New(fault.Invalid, "%s is over the limit of %d characters", pathField, maxPathLength)
	}
	if text[0] != '$' {
		text = "$." + text
	}
	parsed, err := jsonpath.Parse(text)
	if err != nil {
		return nil, fault.New(fault.Invalid, "%s is not a JSONPath", pathField).Because(err).
			Remedy(`write it as $.a.b, with a name that has other characters than letters, digits and _ as $["a-b"]`)
	}
	path := &Path{segments: parsed.Query().Segments()}
	for _, segment := range path.segments {
		if slices.ContainsFunc(segment.Selectors(), isCostlyFilter) {
			return nil, fault.New(fault.Invalid, "a filter in %s may not hold $, .., another filter or more than %d commas",
				pathField, maxFilterCommas)
		}
	}
	return path, nil
}

var quotedText = driver.Pattern(`"(?:[^"\\]|\\.)*"`)

// isCostlyFilter spots what can multiply the work of a filter, which cannot be interrupted.
func isCostlyFilter(selector spec.Selector) bool {
	filter, ok := selector.(*spec.FilterSelector)
	if !ok {
		return false
	}
	syntax := quotedText().ReplaceAllString(strings.TrimPrefix(filter.String(), "?"), "")
	return strings.ContainsAny(syntax, "$?") || strings.Contains(syntax, "..") ||
		strings.Count(syntax, ",") > maxFilterCommas
}

func (p *Path) selectFrom(ctx context.Context, body []byte) ([]byte, error) {
	var document any
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if !json.Valid(body) || decoder.Decode(&document) != nil {
		return nil, fault.New(fault.Invalid, "the reply is not JSON").Remedy("leave result.jsonPath out to read it whole")
	}
	walk := search{ctx: ctx}
	if !walk.visit(document, p.segments) {
		return nil, fault.New(fault.NoProperty, "%s matches nothing in the reply", pathField)
	}
	if walk.err != nil {
		return nil, walk.err
	}
	text, err := asText(walk.found)
	if !utf8.Valid(body) && bytes.ContainsRune(text, utf8.RuneError) {
		return nil, fault.New(fault.Invalid,
			"the value in the reply is not valid UTF-8, and reading it as JSON would corrupt it").
			Remedy("leave result.jsonPath out to read the reply whole")
	}
	return text, err
}

// search finds the first match. The library's own evaluation builds all matches, with
// no bound, and takes the members of an object in an order that changes between runs.
type search struct {
	ctx   context.Context
	steps int
	found any
	err   error
}

// visit reports whether the search is over, with a match or an error.
func (s *search) visit(node any, segments []*spec.Segment) bool {
	if len(segments) == 0 {
		s.found = node
		return true
	}
	for _, selector := range segments[0].Selectors() {
		filter, filtered := selector.(*spec.FilterSelector)
		for _, child := range candidates(node, selector) {
			if s.exhausted() || ((!filtered || filter.Eval(child, nil)) && s.visit(child, segments[1:])) {
				return true
			}
		}
	}
	if segments[0].IsDescendant() {
		for _, child := range children(node) {
			if s.exhausted() || s.visit(child, segments) {
				return true
			}
		}
	}
	return false
}

func candidates(node any, selector spec.Selector) []any {
	switch selector.(type) {
	case spec.WildcardSelector, *spec.FilterSelector:
		return children(node)
	}
	return selector.Select(node, nil)
}

// exhausted counts a step and reports whether the search has to give up.
func (s *search) exhausted() bool {
	if s.steps++; s.steps > maxSearchSteps {
		s.err = fault.New(fault.Invalid, "%s is over the limit of %d steps", pathField, maxSearchSteps).
			Remedy("name the value more directly")
	} else if err := s.ctx.Err(); err != nil {
		s.err = fault.From(err)
	}
	return s.err != nil
}

func children(node any) []any {
	members, isObject := node.(map[string]any)
	items, _ := node.([]any)
	if isObject {
		for _, name := range slices.Sorted(maps.Keys(members)) {
			items = append(items, members[name])
		}
	}
	return items
}

func asText(node any) ([]byte, error) {
	switch typed := node.(type) {
	case nil:
		return []byte{}, nil
	case string:
		return []byte(typed), nil
	case []any:
		if len(typed) == 0 {
			return nil, fault.New(fault.NoProperty, "%s matches an empty list", pathField)
		}
		return asText(typed[0])
	}
	exact, err := json.Marshal(node)
	if err != nil {
		return nil, fault.From(err)
	}
	// Numbers take their shortest form, unless that would round one.
	members, _ := value.FromBytes(slices.Concat([]byte(`{"node":`), exact, []byte("}"))).
		Members("", value.NameOnly, value.Reencoded)
	if short := members["node"]; value.EqualJSON(short, exact) {
		return short, nil
	}
	return exact, nil
}
