// Package pulumi is the provider for Pulumi ESC. A store is one environment.
package pulumi

import (
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
)

const urlField = "pulumi.apiUrl"

// Provider returns the provider for spec.provider.pulumi.
func Provider() driver.Provider {
	return driver.Describe(driver.Description[Spec]{
		Field: "pulumi",
		Services: []driver.Service{{
			Title: "Pulumi ESC", Page: "pulumi.md", Tested: driver.ComparedWithESO, CompareAndSwap: "Yes",
			Pull: true, Push: true, ReadsWhole: true, NeverMissingInESO: true,
		}},
		Check:           check,
		NeedsNamespaces: true,
		Servers: func(spec *Spec) []driver.Server {
			return []driver.Server{driver.ServerAt(spec.APIURL, "https://api.pulumi.com")}
		},
		UsesOperatorIdentity: driver.OwnIdentity[Spec],
		Resolve: func(_ *Spec, key string) (driver.Place, error) {
			steps, err := parsePath(key)
			return driver.Place{Name: steps.String(), Found: driver.NeverFound}, err
		},
		Open: open,
	})
}

func check(spec *Spec, _ bool) error {
	if (spec.Auth == nil) == (spec.AccessToken == nil) {
		return fault.New(fault.Invalid, "pulumi needs exactly one of auth and accessToken")
	}
	_, err := httpapi.ParseURL(urlField, spec.APIURL)
	return err
}
