package marks

import (
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	managerPrefix    = "externalsecrets.external-secrets.io/"
	maxManagerLength = 63
)

// StatusManager is the field manager of all that the operator writes to its own kinds.
const StatusManager = "keyferry"

// FieldManager is the name under which an ExternalSecret writes its target.
func FieldManager(name string) string {
	if len(managerPrefix+name) > maxManagerLength {
		return hashedManager(name)
	}
	return managerPrefix + name
}

func hashedManager(name string) string { return managerPrefix + "sha3/" + Hash([]byte(name)) }

// Held lists what an ExternalSecret has written to a target.
type Held struct {
	Data, Labels, Annotations []string
	// Fields has all of it as paths, such as data.password. A list counts as one field.
	Fields sets.Set[string]
}

// IsManagerOf reports whether a field manager is that of an ExternalSecret, under either form of its name.
func IsManagerOf(name, manager string) bool {
	return manager == managerPrefix+name || manager == hashedManager(name)
}

// HeldBy reads that from the target's managedFields.
func HeldBy(name string, target metav1.Object) Held {
	held, hashed := Held{Fields: sets.New[string]()}, hashedManager(name)
	for _, entry := range target.GetManagedFields() {
		if entry.Manager == managerPrefix+name || entry.Manager == hashed {
			held.Fields.Insert(FieldsIn(entry)...)
		}
	}
	below := func(prefix string) (names []string) {
		for field := range held.Fields {
			if name, ok := strings.CutPrefix(field, prefix); ok {
				names = append(names, name)
			}
		}
		return names
	}
	held.Data, held.Labels, held.Annotations = below("data."), below("metadata.labels."), below("metadata.annotations.")
	return held
}

// FieldsIn lists the paths in one entry of managedFields.
func FieldsIn(entry metav1.ManagedFieldsEntry) []string {
	var tree fieldTree
	if entry.FieldsV1 == nil {
		return nil
	}
	if text, err := entry.FieldsV1.MarshalJSON(); err != nil || json.Unmarshal(text, &tree) != nil {
		return nil
	}
	return tree.appendPaths(nil, "")
}

type fieldTree map[string]fieldTree

func (t fieldTree) appendPaths(paths []string, prefix string) []string {
	for member, below := range t {
		if name, ok := strings.CutPrefix(member, "f:"); ok {
			before := len(paths)
			paths = below.appendPaths(paths, prefix+name+".")
			if len(paths) == before {
				paths = append(paths, prefix+name)
			}
		}
	}
	return paths
}
