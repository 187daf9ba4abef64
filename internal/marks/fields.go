package marks

import (
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	managerPrefix    = "externalsecrets.external-secrets.io/"
	maxManagerLength = 63
)

// FieldManager is the name under which an ExternalSecret writes its target.
func FieldManager(name string) string {
	if len(managerPrefix+name) > maxManagerLength {
		return hashedManager(name)
	}
	return managerPrefix + name
}

func hashedManager(name string) string { return managerPrefix + "sha3/" + Hash([]byte(name)) }

// Held lists what an ExternalSecret has written to a target.
type Held struct{ Data, Labels, Annotations []string }

// HeldBy reads that from the target's managedFields, under either form of the manager's name.
func HeldBy(name string, target metav1.Object) Held {
	var held Held
	for _, entry := range target.GetManagedFields() {
		if entry.FieldsV1 == nil || (entry.Manager != managerPrefix+name && entry.Manager != hashedManager(name)) {
			continue
		}
		var fields struct {
			Data     fieldSet `json:"f:data"`
			Metadata struct {
				Labels      fieldSet `json:"f:labels"`
				Annotations fieldSet `json:"f:annotations"`
			} `json:"f:metadata"`
		}
		if text, err := entry.FieldsV1.MarshalJSON(); err == nil && json.Unmarshal(text, &fields) == nil {
			held.Data = fields.Data.appendTo(held.Data)
			held.Labels = fields.Metadata.Labels.appendTo(held.Labels)
			held.Annotations = fields.Metadata.Annotations.appendTo(held.Annotations)
		}
	}
	return held
}

type fieldSet map[string]struct{}

func (s fieldSet) appendTo(names []string) []string {
	for field := range s {
		if name, ok := strings.CutPrefix(field, "f:"); ok {
			names = append(names, name)
		}
	}
	return names
}
