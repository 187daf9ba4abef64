// Package doppler is the provider for Doppler. A store is one config.
package doppler

import (
	"cmp"
	"os"
	"strings"

	"github.com/keyferry/keyferry/internal/store/driver"
)

const urlVariable = "DOPPLER_BASE_URL"

// Provider returns the provider for spec.provider.doppler.
func Provider() driver.Provider {
	return driver.Describe(driver.Description[Spec]{
		Field: "doppler",
		Services: []driver.Service{{
			Title: "Doppler", Page: "doppler.md", Tested: driver.ComparedWithESO,
			Pull: true, Push: true, FindByName: true, ReadsWhole: true, NeverMissingInESO: true,
		}},
		NeedsNamespaces:      true,
		Servers:              driver.FixedServers[Spec],
		UsesOperatorIdentity: driver.OwnIdentity[Spec],
		Resolve:              resolve,
		Open:                 open,
	})
}

// baseURL is the operator's to choose: no field of a store moves it.
func baseURL() string { return cmp.Or(os.Getenv(urlVariable), "https://api.doppler.com") }

func resolve(spec *Spec, key string) (driver.Place, error) {
	return driver.Place{Found: func(query driver.Query) bool {
		return spec.reshapesFinds() || (strings.HasPrefix(key, query.Path) && query.MatchesName(key))
	}}, nil
}

// reshapesFinds reports whether a find sees other names than those of the secrets.
func (s *Spec) reshapesFinds() bool { return s.NameTransformer != "" || s.Format != "" }
