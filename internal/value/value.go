// Package value reads and edits the content of remote secrets: properties,
// members, merging and equality, the same way for every provider.
package value

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"unicode/utf8"

	"github.com/keyferry/keyferry/internal/fault"
)

// Shape is what a service stores under one key.
type Shape uint8

// The shapes of a Value.
const (
	// Bytes is one opaque payload, which may happen to be JSON.
	Bytes Shape = iota
	// Object is a JSON object, as in Vault.
	Object
	// Map is a map of binary values, as in Kubernetes.
	Map
)

// Value is the immutable content of one remote secret. The zero Value is empty Bytes.
type Value struct {
	shape   Shape
	raw     []byte
	entries map[string][]byte
}

// FromBytes wraps a payload.
func FromBytes(payload []byte) Value { return Value{shape: Bytes, raw: payload} }

// FromObject wraps the JSON text of an object.
func FromObject(text []byte) Value { return Value{shape: Object, raw: text} }

// FromMap wraps a binary map.
func FromMap(entries map[string][]byte) Value { return Value{shape: Map, entries: entries} }

// FromStrings makes an Object of plain strings, such as tags.
func FromStrings(members map[string]string) Value {
	if members == nil {
		members = map[string]string{}
	}
	return FromObject(encode(members, keepHTML))
}

// Empty returns a Value of the given shape that holds nothing.
func Empty(shape Shape) Value {
	if shape == Object {
		return FromObject([]byte("{}"))
	}
	return Value{shape: shape}
}

// Shape returns the shape that v was made with.
func (v Value) Shape() Shape { return v.shape }

// Raw returns the payload of Bytes or the JSON text of an Object. Do not modify it.
func (v Value) Raw() []byte { return v.raw }

// Entries returns a copy of the entries of a Map.
func (v Value) Entries() map[string][]byte { return maps.Clone(v.entries) }

// Size is the number of bytes that v holds.
func (v Value) Size() int {
	size := len(v.raw)
	for name, entry := range v.entries {
		size += len(name) + len(entry)
	}
	return size
}

// Format keeps a Value out of any message that it is printed in by mistake.
func (Value) Format(state fmt.State, _ rune) { _, _ = state.Write([]byte("<redacted>")) }

// Whole renders all of v as the value of one Secret key.
func (v Value) Whole() ([]byte, error) {
	switch v.shape {
	case Object:
		members, err := decodeObject(v.raw)
		if err != nil {
			return nil, err
		}
		return encode(members, escapeHTML), nil
	case Map:
		return mapAsJSON(v.entries)
	}
	return v.raw, nil
}

// RequireText refuses bytes that a service which stores text would corrupt.
func RequireText(payload []byte) error {
	if utf8.Valid(payload) {
		return nil
	}
	return fault.New(fault.Invalid, "the value is not valid UTF-8, and storing it as text would corrupt it").
		Remedy("set encoding: Base64 on the PushSecret entry, and pull it with decodingStrategy: Base64")
}

// Equal reports whether two values are the same: Objects by meaning, the others byte for byte.
func Equal(a, b Value) bool {
	switch {
	case a.shape != b.shape:
		return false
	case a.shape == Object:
		return EqualJSON(a.raw, b.raw)
	case a.shape == Map:
		return maps.EqualFunc(a.entries, b.entries, bytes.Equal)
	}
	return bytes.Equal(a.raw, b.raw)
}

func mapAsJSON(entries map[string][]byte) ([]byte, error) {
	members := make(map[string]string, len(entries))
	for name, entry := range entries {
		if !utf8.Valid(entry) {
			return nil, fault.New(fault.Invalid, "key %q is not valid UTF-8, so it cannot go into a JSON object", name).
				Remedy("ask for it as a property, or use dataFrom.extract")
		}
		members[name] = string(entry)
	}
	return FromStrings(members).raw, nil
}

func rawMembers(text []byte) (map[string]json.RawMessage, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(text, &members); err != nil || members == nil {
		return nil, errNotObject
	}
	return members, nil
}
