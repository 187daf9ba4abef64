package value

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/keyferry/keyferry/internal/fault"
)

var errNotObject = fault.New(fault.Invalid, "the value is not a JSON object")

const (
	escapeHTML = true
	keepHTML   = false
)

// decode parses free-form JSON and keeps the text of its numbers.
func decode(text []byte) (any, bool) {
	if !json.Valid(text) {
		return nil, false
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var parsed any
	return parsed, decoder.Decode(&parsed) == nil
}

func decodeObject(text []byte) (map[string]any, error) {
	parsed, _ := decode(text)
	members, ok := parsed.(map[string]any)
	if !ok {
		return nil, errNotObject
	}
	return members, nil
}

// encode writes compact JSON with sorted keys. It is only given what JSON can hold.
func encode(parsed any, html bool) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(html)
	_ = encoder.Encode(parsed)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// render turns a JSON value into the value of a Secret key.
func render(parsed any) []byte {
	switch typed := parsed.(type) {
	case nil:
		return []byte{}
	case string:
		return []byte(typed)
	case float64:
		return strconv.AppendFloat(nil, typed, 'f', -1, 64)
	}
	return encode(parsed, escapeHTML)
}

// shortenNumbers gives every number its shortest form. Integers keep all their digits.
func shortenNumbers(parsed any) any {
	switch typed := parsed.(type) {
	case json.Number:
		if short, err := typed.Float64(); err == nil && strings.ContainsAny(typed.String(), ".eE") {
			return short
		}
	case []any:
		for i, item := range typed {
			typed[i] = shortenNumbers(item)
		}
	case map[string]any:
		for name, member := range typed {
			typed[name] = shortenNumbers(member)
		}
	}
	return parsed
}

// EqualJSON reports whether two texts mean the same, whatever their spacing, order,
// escapes and spelling of numbers. Text that is not JSON equals only itself.
func EqualJSON(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	left, leftOK := decode(a)
	right, rightOK := decode(b)
	return leftOK && rightOK && equalParsed(left, right)
}

func equalParsed(a, b any) bool {
	switch left := a.(type) {
	case map[string]any:
		right, ok := b.(map[string]any)
		return ok && maps.EqualFunc(left, right, equalParsed)
	case []any:
		right, ok := b.([]any)
		return ok && slices.EqualFunc(left, right, equalParsed)
	case json.Number:
		right, ok := b.(json.Number)
		return ok && canonicalNumber(left.String()) == canonicalNumber(right.String())
	}
	return a == b
}

// canonicalNumber spells a JSON number as significant digits and an exponent, with no rounding.
func canonicalNumber(text string) string {
	mantissa, exponentText, hasExponent := strings.Cut(strings.ToLower(text), "e")
	exponent, err := strconv.ParseInt(exponentText, 10, 32)
	if hasExponent && err != nil {
		return text
	}
	unsigned, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return "0"
	}
	exponent += int64(len(digits) - len(significant) - len(fraction))
	if negative {
		significant = "-" + significant
	}
	return significant + "e" + strconv.FormatInt(exponent, 10)
}

// SurvivesFloat64 reports whether every number in a JSON text keeps its meaning
// in a service that parses numbers as 64-bit floats.
func SurvivesFloat64(text []byte) bool {
	var rounded any
	return json.Unmarshal(text, &rounded) == nil && EqualJSON(text, encode(rounded, keepHTML))
}

// Merger joins JSON objects one level deep.
type Merger struct{ members map[string]any }

// Add lays the members of one object over those so far, and returns the names it replaced.
func (m *Merger) Add(text []byte) (replaced []string, err error) {
	members, err := decodeObject(text)
	if err != nil {
		return nil, err
	}
	if m.members == nil {
		m.members = map[string]any{}
	}
	for name, member := range members {
		if _, taken := m.members[name]; taken {
			replaced = append(replaced, name)
		}
		m.members[name] = shortenNumbers(member)
	}
	slices.Sort(replaced)
	return replaced, nil
}

// Members returns the merged members as Secret values.
func (m *Merger) Members() map[string][]byte { return renderMembers(m.members) }

// JSON returns the merged object as compact text.
func (m *Merger) JSON() []byte {
	if m.members == nil {
		return []byte("{}")
	}
	return encode(m.members, keepHTML)
}

func renderMembers(members map[string]any) map[string][]byte {
	rendered := make(map[string][]byte, len(members))
	for name, member := range members {
		rendered[name] = render(shortenNumbers(member))
	}
	return rendered
}
