// Package gitlab is the provider for the CI/CD variables of a GitLab project and its groups.
package gitlab

import (
	"cmp"
	"strings"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
)

const vendorURL = "https://gitlab.com"

// Provider returns the provider for spec.provider.gitlab.
func Provider() driver.Provider {
	return driver.Describe(driver.Description[Spec]{
		Field: "gitlab",
		Services: []driver.Service{{
			Title: "GitLab variables", Page: "gitlab.md", Tested: driver.ComparedWithESO,
			Pull: true, FindByName: true, ReadsWhole: true, NeverMissingInESO: true,
		}},
		Check:           check,
		NeedsNamespaces: true,
		Servers: func(spec *Spec) []driver.Server {
			return []driver.Server{driver.ServerAt(spec.api(), vendorURL)}
		},
		UsesOperatorIdentity: driver.OwnIdentity[Spec],
		Resolve: func(_ *Spec, key string) (driver.Place, error) {
			name := nameOf(key)
			return driver.Place{Name: name, Found: func(query driver.Query) bool { return query.MatchesName(name) }}, nil
		},
		Open: open,
	})
}

func check(spec *Spec, _ bool) error {
	switch {
	case spec.ProjectID == "" && len(spec.GroupIDs) == 0:
		return fault.New(fault.Invalid, "gitlab needs projectID or groupIDs")
	case spec.InheritFromGroups && len(spec.GroupIDs) > 0:
		return fault.New(fault.Invalid, "gitlab cannot have both groupIDs and inheritFromGroups")
	}
	_, err := httpapi.ParseURL("gitlab.url", spec.api())
	return err
}

// api returns the URL of the REST API.
func (s *Spec) api() string {
	return strings.TrimSuffix(strings.TrimRight(cmp.Or(s.URL, vendorURL), "/"), "/api/v4") + "/api/v4"
}

// nameOf returns the variable that a key stands for.
func nameOf(key string) string { return strings.ReplaceAll(key, "-", "_") }
