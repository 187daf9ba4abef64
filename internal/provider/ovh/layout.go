package ovh

import (
	"bytes"
	"encoding/json"
	"maps"

	"github.com/tidwall/gjson"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// encode writes compact JSON with sorted keys. It is only given what JSON can hold.
func encode[T any](content T) []byte {
	text, _ := json.Marshal(content)
	return text
}

// embed returns the member that stores a value. JSON is stored as JSON, unless that would
// change more than its layout: 1.10, null, "quoted" and a 20-digit number all stay strings.
func embed(text []byte) json.RawMessage {
	var rounded, exact any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if json.Unmarshal(text, &rounded) == nil && decoder.Decode(&exact) == nil {
		stored := encode(rounded)
		switch rounded.(type) {
		case map[string]any, []any:
			if bytes.Equal(stored, encode(exact)) {
				return stored
			}
		case bool, float64:
			if string(text) == gjson.ParseBytes(stored).String() && bytes.Equal(stored, text) {
				return stored
			}
		}
	}
	return encode(string(text))
}

// textOf is the reverse of embed, by which a push is compared with what is there.
func textOf(member json.RawMessage) []byte {
	if parsed := gjson.ParseBytes(member); parsed.Type == gjson.String {
		return []byte(parsed.Str)
	}
	return textOfEmbedded(member)
}

// textOfEmbedded gives JSON the layout that it has once it is stored, and leaves other text alone.
func textOfEmbedded(text []byte) []byte {
	if member := embed(text); member[0] != '"' {
		return member
	}
	return text
}

func embedAll(entries map[string][]byte) (map[string]json.RawMessage, error) {
	members := make(map[string]json.RawMessage, len(entries))
	for name, text := range entries {
		if err := value.RequireText(text); err != nil {
			return nil, fault.Wrap(err, "key %q", name)
		}
		members[name] = embed(text)
	}
	return members, nil
}

// arrange puts each key of the source under its own name: at the top, or in the object that property names.
func arrange(entries []driver.Entry) error {
	nested := map[string]map[string][]byte{}
	for i, entry := range entries {
		keys := entry.Content.Entries()
		if entry.SecretKey != "" {
			keys = map[string][]byte{entry.SecretKey: entry.Content.Raw()}
		}
		if len(keys) == 0 {
			return fault.New(fault.Invalid, "the source has no keys, and an empty secret could not be read")
		}
		for name, text := range keys {
			keys[name] = textOfEmbedded(text)
		}
		switch {
		case entry.Property != "" && nested[entry.Property] == nil:
			nested[entry.Property] = keys
		case entry.Property != "":
			maps.Copy(nested[entry.Property], keys)
		case entry.SecretKey != "":
			entries[i].Content = value.FromBytes(keys[entry.SecretKey])
		default:
			entries[i].Content = value.FromMap(keys)
		}
	}
	objects := map[string]value.Value{}
	for property, keys := range nested {
		members, err := embedAll(keys)
		if err != nil {
			return err
		}
		objects[property] = value.FromBytes(encode(members))
	}
	for i, entry := range entries {
		if entry.Property != "" {
			entries[i].Content = objects[entry.Property]
		}
	}
	return nil
}
