// Package onboardbase is the provider for Onboardbase. A store is one environment of a project.
package onboardbase

import (
	"context"
	"net/url"
	"strings"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/refs"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

const vendorURL = "https://public.onboardbase.com"

// Spec is spec.provider.onboardbase.
type Spec struct {
	// APIHost is the API's URL.
	APIHost string `json:"apiHost" default:"https://public.onboardbase.com/api/v1/"`
	// Project is the project.
	Project string `json:"project" default:"development"`
	// Environment is the environment within the project.
	Environment string `json:"environment" default:"development"`
	// Auth is how the store logs in and decrypts.
	Auth Auth `json:"auth" required:"true"`
}

// Auth is an API key with its passcode.
type Auth struct {
	// APIKeyRef holds the API key.
	APIKeyRef esv1.SecretKeySelector `json:"apiKeyRef" required:"true"`
	// PasscodeRef holds the passcode that decrypts what the key is sent.
	PasscodeRef esv1.SecretKeySelector `json:"passcodeRef" required:"true"`
}

// Provider returns the provider for spec.provider.onboardbase.
func Provider() driver.Provider {
	return driver.Describe(driver.Description[Spec]{
		Field: "onboardbase",
		Services: []driver.Service{{
			Title: "Onboardbase", Page: "onboardbase.md", Tested: driver.EmulatorOnly,
			Pull: true, FindByName: true, ReadsWhole: true, NeverMissingInESO: true, Properties: "Pull",
		}},
		NeedsNamespaces: true,
		Servers: func(spec *Spec) []driver.Server {
			return []driver.Server{driver.ServerAt(spec.APIHost, vendorURL)}
		},
		UsesOperatorIdentity: driver.OwnIdentity[Spec],
		Resolve: func(_ *Spec, key string) (driver.Place, error) {
			return driver.Place{Found: func(query driver.Query) bool {
				return strings.HasPrefix(key, query.Path) && query.MatchesName(key)
			}}, nil
		},
		Open: open,
	})
}

type session struct {
	spec     *Spec
	client   *httpapi.Client
	passcode []byte
}

func open(ctx context.Context, spec *Spec, config driver.Config) (driver.Driver, error) {
	key, err := config.Refs.SecretKey(ctx, spec.Auth.APIKeyRef)
	if err != nil {
		return nil, err
	}
	passcode, err := readPasscode(ctx, spec.Auth, config.Refs)
	if err != nil {
		return nil, err
	}
	client, err := httpapi.New(httpapi.Options{
		URL: spec.APIHost, URLField: "onboardbase.apiHost", Service: "Onboardbase", Calls: config.Calls,
	})
	if err != nil {
		return nil, err
	}
	return &session{spec: spec, passcode: passcode, client: client.With("api_key", strings.TrimSpace(string(key)))}, nil
}

// readPasscode falls back to the API key's Secret, which is the only one that ESO reads.
func readPasscode(ctx context.Context, auth Auth, resolver refs.Resolver) ([]byte, error) {
	passcode, err := resolver.SecretKey(ctx, auth.PasscodeRef)
	if !fault.Is(err, fault.Unresolved) {
		return passcode, err
	}
	beside := auth.APIKeyRef
	beside.Key = auth.PasscodeRef.Key
	if passcode, failure := resolver.SecretKey(ctx, beside); failure == nil {
		return passcode, nil
	}
	return nil, err
}

func (s *session) scope() url.Values {
	return url.Values{"project": {s.spec.Project}, "environment": {s.spec.Environment}}
}

func (s *session) Traits() driver.Traits {
	return driver.Traits{
		Endpoint: s.spec.APIHost + "?" + s.scope().Encode(), Lookup: value.Ignored,
		Find: driver.FindTraits{Tags: driver.TagsRefused},
	}
}

func (s *session) Classify(error) *fault.Error { return nil }
func (s *session) Close(context.Context) error { s.client.Close(); return nil }

func (s *session) Validate(ctx context.Context) error {
	_, err := s.client.Do(ctx, httpapi.Request{Call: "ListTeamMembers", Path: "/team/members"})
	return err
}
