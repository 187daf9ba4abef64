// Package onepassword holds the two providers for 1Password: one for a Connect server, one for service accounts.
package onepassword

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// ConnectProvider returns the provider for spec.provider.onepassword.
func ConnectProvider() driver.Provider {
	return driver.Describe(driver.Description[ConnectSpec]{
		Field: "onepassword",
		Services: []driver.Service{{
			Title: "1Password Connect", Page: "onepassword.md", Tested: driver.ComparedWithESO, Properties: "Fields",
			Pull: true, Push: true, FindByName: true, FindByTags: true, NeverMissingInESO: true,
		}},
		Check:                checkConnect,
		NeedsNamespaces:      true,
		Servers:              func(spec *ConnectSpec) []driver.Server { return []driver.Server{{URL: spec.ConnectHost}} },
		UsesOperatorIdentity: driver.OwnIdentity[ConnectSpec],
		Resolve:              resolveItem,
		Open:                 openConnect,
	})
}

func checkConnect(spec *ConnectSpec, _ bool) error {
	ranks := slices.Sorted(maps.Values(spec.Vaults))
	if len(ranks) == 0 || len(slices.Compact(ranks)) < len(spec.Vaults) {
		return fault.New(fault.Invalid, "onepassword.vaults needs at least one vault, and a different number for each")
	}
	_, err := httpapi.ParseURL("onepassword.connectHost", spec.ConnectHost)
	return err
}

func resolveItem(_ *ConnectSpec, key string) (driver.Place, error) {
	return driver.Place{Uncertain: isID(key), Found: func(query driver.Query) bool {
		return query.Path == "" || len(query.Tags) > 0 || isID(key) || strings.EqualFold(query.Path, key)
	}}, nil
}

// SDKProvider returns the provider for spec.provider.onepasswordSDK.
func SDKProvider() driver.Provider { return describeSDK(logIn) }

func describeSDK(logIn sdkLogin) driver.Provider {
	return driver.Describe(driver.Description[SDKSpec]{
		Field: "onepasswordSDK",
		Services: []driver.Service{{
			Title: "1Password vaults", Page: "onepassword-sdk.md", Properties: "Fields",
			Tested: driver.EmulatorOnly, TestedAgainst: "doubles of the SDK",
			Pull: true, Push: true, FindByName: true, FindByTags: true, NeverMissingInESO: true,
		}, {
			Title: "1Password environments", Page: "onepassword-sdk.md",
			Tested: driver.EmulatorOnly, TestedAgainst: "doubles of the SDK",
			Pull: true, FindsAll: true, ReadsWhole: true, NeverMissingInESO: true,
		}},
		ServiceOf: func(spec *SDKSpec) int {
			if spec.Environment != "" {
				return 1
			}
			return 0
		},
		Defaults: func(spec *SDKSpec) {
			spec.IntegrationInfo = cmp.Or(spec.IntegrationInfo, &IntegrationInfo{Name: "1Password SDK", Version: "v1.0.0"})
		},
		Check:                checkSDK,
		NeedsNamespaces:      true,
		Servers:              driver.FixedServers[SDKSpec],
		UsesOperatorIdentity: driver.OwnIdentity[SDKSpec],
		Resolve:              resolveReference,
		Open: func(ctx context.Context, spec *SDKSpec, config driver.Config) (driver.Driver, error) {
			return openSDK(ctx, spec, config, logIn)
		},
	})
}

func checkSDK(spec *SDKSpec, _ bool) error {
	if (spec.Vault == "") == (spec.Environment == "") {
		return fault.New(fault.Invalid, "onepasswordSDK needs exactly one of vault and environment")
	}
	return nil
}

// resolveReference cannot tell a reference from a title with slashes, so it leaves the key as it is.
func resolveReference(spec *SDKSpec, key string) (driver.Place, error) {
	place := driver.Place{Found: func(driver.Query) bool { return true }}
	if spec.Environment != "" {
		return place, nil
	}
	title, _, _ := strings.Cut(strings.TrimPrefix(key, "/"), "/")
	place.Uncertain = isID(strings.ToLower(title)) || strings.HasPrefix(key, "/")
	if title != key {
		place.Aliases = []string{title}
	}
	return place, nil
}
