package migrate

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/keyferry/keyferry/internal/store/driver"
)

const (
	group   = "external-secrets.io"
	groupV1 = group + "/v1"
)

// hasOldVersion reports whether a type has a v1 and is not at it. PushSecrets and generators have none.
func hasOldVersion(apiVersion, kind string) bool {
	return (apiVersion == group+"/v1alpha1" || apiVersion == group+"/v1beta1") && hasV1(kind)
}

func hasV1(kind string) bool {
	return slices.Contains([]string{"ExternalSecret", "ClusterExternalSecret", "SecretStore", "ClusterSecretStore"}, kind)
}

// shapes says where an object is spelt in a way that only v1alpha1 had.
type shapes struct {
	// implicitEngine is a template that relies on v1alpha1's default.
	implicitEngine bool
	// flatEntries are the indexes in dataFrom that lack the extract around them.
	flatEntries []int
	// doubled is the path of a provider's field that holds only a member of its own name.
	doubled []string
}

func shapesOf(object map[string]any, providers []driver.Provider) shapes {
	var found shapes
	if template := mapAt(object, "spec", "target", "template"); template != nil &&
		object["apiVersion"] == group+"/v1alpha1" {
		found.implicitEngine = template["engineVersion"] == nil
	}
	for i, entry := range dataFromOf(object) {
		if entry, _ := entry.(map[string]any); entry["key"] != nil && entry["extract"] == nil && entry["find"] == nil &&
			entry["sourceRef"] == nil {
			found.flatEntries = append(found.flatEntries, i)
		}
	}
	for _, provider := range providers {
		if provider.Doubled == "" {
			continue
		}
		path := strings.Split("spec.provider."+provider.Field+"."+provider.Doubled, ".")
		if outer := mapAt(object, path...); len(outer) == 1 && mapAt(outer, path[len(path)-1]) != nil {
			found.doubled = path
		}
	}
	return found
}

func (s shapes) isOld() bool { return s.implicitEngine || len(s.flatEntries) > 0 || s.doubled != nil }

// lift changes an object as the edits to its text are meant to.
func (s shapes) lift(object map[string]any) {
	object["apiVersion"] = groupV1
	if s.implicitEngine {
		mapAt(object, "spec", "target", "template")["engineVersion"] = "v1"
	}
	entries := dataFromOf(object)
	for _, i := range s.flatEntries {
		entries[i] = map[string]any{"extract": entries[i]}
	}
	if last := len(s.doubled) - 1; last >= 0 {
		holder, name := mapAt(object, s.doubled[:last]...), s.doubled[last]
		holder[name] = mapAt(holder, name, name)
	}
}

func dataFromOf(object map[string]any) []any {
	entries, _ := mapAt(object, "spec")["dataFrom"].([]any)
	return entries
}

// mapAt returns the map at a path, not a copy of it, or nil.
func mapAt(object map[string]any, path ...string) map[string]any {
	field, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	found, _ := field.(map[string]any)
	return found
}
