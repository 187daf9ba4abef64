// Package keeper is the provider for Keeper Secrets Manager.
package keeper

import (
	"context"
	"encoding/base64"
	"strings"

	"github.com/keyferry/keyferry/internal/store/driver"
)

const uidBytes = 16

// Provider returns the provider for spec.provider.keepersecurity.
func Provider() driver.Provider { return describe(service{publicKey: vendorKey}) }

func describe(keeper service) driver.Provider {
	return driver.Describe(driver.Description[Spec]{
		Field: "keepersecurity",
		Services: []driver.Service{{
			Title: "Keeper Secrets Manager", Page: "keeper.md", Tested: driver.MakersSDK,
			Pull: true, Push: true, FindByName: true, ReadsWhole: true, NeverMissingInESO: true,
		}},
		// The credential names the server.
		NeedsNamespaces:      true,
		Servers:              func(*Spec) []driver.Server { return []driver.Server{{}} },
		UsesOperatorIdentity: driver.OwnIdentity[Spec],
		Resolve:              resolve,
		Open: func(ctx context.Context, spec *Spec, config driver.Config) (driver.Driver, error) {
			return open(ctx, spec, config, keeper)
		},
	})
}

func resolve(spec *Spec, key string) (driver.Place, error) {
	raw, err := base64.RawURLEncoding.Strict().DecodeString(key)
	title, _, pushed := strings.Cut(key, "/")
	place := driver.Place{Uncertain: (err == nil && len(raw) == uidBytes) || (!spec.GetByTitleFallback && !pushed)}
	place.Found = func(query driver.Query) bool {
		return place.Uncertain || query.MatchesName(key) || query.MatchesName(title)
	}
	if pushed {
		place.Aliases = []string{title}
	}
	return place, nil
}
