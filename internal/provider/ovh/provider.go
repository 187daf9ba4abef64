// Package ovh is the provider for OVHcloud Secret Manager.
package ovh

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/refs"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// Spec is spec.provider.ovh.
type Spec struct {
	// Server is the region's endpoint, such as https://eu-west-rbx.okms.ovh.net.
	Server string `json:"server" required:"true"`
	// OKMSID is the UUID of the OKMS domain.
	OKMSID string `json:"okmsid" required:"true"`
	// Auth is how the store logs in.
	Auth Auth `json:"auth" required:"true" oneOf:"true"`
	// CASRequired makes each update carry the version that was read.
	CASRequired bool `json:"casRequired"`
	// OKMSTimeout is how many seconds one call may take.
	OKMSTimeout int32 `json:"okmsTimeout" default:"30" min:"1"`
}

// Auth holds exactly one way to log in.
type Auth struct {
	// Token logs in with a bearer token.
	Token *TokenAuth `json:"token"`
	// MTLS logs in with an access certificate.
	MTLS *CertificateAuth `json:"mtls"`
}

// TokenAuth is a login with a bearer token.
type TokenAuth struct {
	// TokenSecretRef holds the token.
	TokenSecretRef esv1.SecretKeySelector `json:"tokenSecretRef" required:"true"`
}

// CertificateAuth is a login with an access certificate.
type CertificateAuth struct {
	// CertSecretRef holds the certificate in PEM.
	CertSecretRef esv1.SecretKeySelector `json:"certSecretRef" required:"true"`
	// KeySecretRef holds its private key in PEM.
	KeySecretRef esv1.SecretKeySelector `json:"keySecretRef" required:"true"`
	// CABundle holds PEM certificates to trust. It wins over caProvider.
	CABundle []byte `json:"caBundle"`
	// CAProvider names PEM certificates to trust.
	CAProvider *esv1.CAProvider `json:"caProvider"`
}

// Provider returns the provider for spec.provider.ovh.
func Provider() driver.Provider {
	return driver.Describe(driver.Description[Spec]{
		Field: "ovh",
		Services: []driver.Service{{
			Title: "OVHcloud Secret Manager", Page: "ovh.md", Tested: driver.ComparedWithESO,
			Pull: true, Push: true, Versions: true, FindByName: true,
			Properties: "Yes", CompareAndSwap: "With `casRequired`",
		}},
		Check:                check,
		Servers:              func(spec *Spec) []driver.Server { return []driver.Server{driver.ServerAt(spec.Server)} },
		UsesOperatorIdentity: driver.OwnIdentity[Spec],
		Resolve:              resolve,
		Open:                 open,
	})
}

// domain is the id with its dashes, in lower case.
func (s *Spec) domain() string { return strings.ToLower(s.OKMSID) }

func check(spec *Spec, _ bool) error {
	if id, err := hex.DecodeString(strings.ReplaceAll(spec.OKMSID, "-", "")); err != nil || len(id) != 16 {
		return fault.New(fault.Invalid, "ovh.okmsid is not a UUID")
	}
	return nil
}

func hasEmptySegment(path string) bool { return slices.Contains(strings.Split(path, "/"), "") }

func resolve(_ *Spec, key string) (driver.Place, error) {
	return driver.Place{
		// The service may drop a stray slash.
		Uncertain: hasEmptySegment(key),
		Found: func(query driver.Query) bool {
			folder := strings.TrimSuffix(query.Path, "/")
			return (folder == "" || strings.HasPrefix(key, folder+"/")) && query.MatchesName(key)
		},
	}, nil
}

type session struct {
	spec   *Spec
	client *httpapi.Client
}

var _ interface {
	driver.Lister
	driver.Writer
} = (*session)(nil)

func open(ctx context.Context, spec *Spec, config driver.Config) (driver.Driver, error) {
	options := httpapi.Options{
		URL: strings.TrimRight(spec.Server, "/") + "/api/" + spec.domain(), URLField: "ovh.server",
		Service: "OVHcloud/SecretManager", Calls: config.Calls, Timeout: time.Duration(spec.OKMSTimeout) * time.Second,
	}
	if err := addLogin(ctx, &options, spec.Auth, config.Refs); err != nil {
		return nil, err
	}
	client, err := httpapi.New(options)
	if err != nil {
		return nil, err
	}
	return &session{spec: spec, client: client}, nil
}

func addLogin(ctx context.Context, options *httpapi.Options, auth Auth, resolver refs.Resolver) (err error) {
	if auth.Token != nil {
		token, err := resolver.SecretKey(ctx, auth.Token.TokenSecretRef)
		options.Header = http.Header{"Authorization": {"Bearer " + strings.TrimSpace(string(token))}}
		return err
	}
	options.HasCAField = true
	options.Certificate, err = resolver.SecretKey(ctx, auth.MTLS.CertSecretRef)
	if err == nil {
		options.Key, err = resolver.SecretKey(ctx, auth.MTLS.KeySecretRef)
	}
	if err == nil {
		options.Roots, err = resolver.CAPool(ctx, auth.MTLS.CABundle, auth.MTLS.CAProvider)
	}
	return err
}

func (s *session) Traits() driver.Traits {
	return driver.Traits{
		Endpoint: s.spec.Server + " " + s.spec.domain(), Shape: value.Map, Lookup: value.PathOnly, Members: value.Reencoded,
		Find: driver.FindTraits{Tags: driver.TagsRefused}, Push: driver.PushTraits{SecretKeyIsProperty: true},
		Arrange: arrange,
	}
}

func (s *session) Classify(error) *fault.Error { return nil }
func (s *session) Close(context.Context) error { s.client.Close(); return nil }

func (s *session) Validate(ctx context.Context) error {
	_, err := httpapi.JSON[json.RawMessage](ctx, s.client, httpapi.Request{Call: "ListSecrets", Path: "/v2/secret"})
	return err
}
