// Package nebius is the provider for Nebius MysteryBox.
package nebius

import (
	"cmp"
	"context"
	"crypto/x509"
	"strings"

	"google.golang.org/grpc"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/cloud/grpcapi"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// Spec is spec.provider.nebiusmysterybox.
type Spec struct {
	// APIDomain is the domain of the API's hosts, with an optional port, such as api.nebius.cloud:443.
	APIDomain string `json:"apiDomain" required:"true"`
	// Auth is how the store logs in.
	Auth Auth `json:"auth" required:"true" oneOf:"true"`
	// CAProvider names certificates to trust in place of the system's.
	CAProvider *CAProvider `json:"caProvider"`
}

// Auth holds exactly one way to log in.
type Auth struct {
	// TokenSecretRef holds an IAM token.
	TokenSecretRef *esv1.SecretKeySelector `json:"tokenSecretRef"`
	// ServiceAccountCredsSecretRef holds the credentials file of a service account, which is JSON.
	ServiceAccountCredsSecretRef *esv1.SecretKeySelector `json:"serviceAccountCredsSecretRef"`
}

// CAProvider names certificates to trust.
type CAProvider struct {
	// CertSecretRef holds them in PEM.
	CertSecretRef *esv1.SecretKeySelector `json:"certSecretRef"`
}

// The subdomains of the two services.
const (
	payloadHost = "dpl.mysterybox."
	tokenHost   = "tokens.iam."
)

func (s *Spec) address(subdomain string) string {
	if strings.Contains(s.APIDomain, ":") {
		return subdomain + s.APIDomain
	}
	return subdomain + s.APIDomain + ":443"
}

// Provider returns the provider for spec.provider.nebiusmysterybox.
func Provider() driver.Provider { return providerVia(grpcapi.Dial) }

type dialer func(grpcapi.Options) (*grpc.ClientConn, error)

func providerVia(dial dialer) driver.Provider {
	return driver.Describe(driver.Description[Spec]{
		Field: "nebiusmysterybox",
		Services: []driver.Service{{
			Title: "Nebius MysteryBox", Page: "nebius-mysterybox.md", Tested: driver.ComparedWithESO,
			Pull: true, Versions: true, Properties: "Pull",
		}},
		Check:           check,
		NeedsNamespaces: true,
		Servers: func(spec *Spec) (servers []driver.Server) {
			for _, host := range []string{payloadHost, tokenHost} {
				servers = append(servers, driver.GRPCServerAt(spec.address(host), host+"api.nebius.cloud:443"))
			}
			return servers
		},
		UsesOperatorIdentity: driver.OwnIdentity[Spec],
		// A key is an id.
		Resolve: func(*Spec, string) (driver.Place, error) { return driver.Place{Uncertain: true}, nil },
		Open: func(ctx context.Context, spec *Spec, config driver.Config) (driver.Driver, error) {
			return open(ctx, spec, config, dial)
		},
	})
}

var domainPattern = driver.Pattern(`^(?i)([a-z0-9-]+\.)+[a-z0-9-]*[a-z][a-z0-9-]*(:\d{1,5})?$`)

func check(spec *Spec, _ bool) error {
	if !domainPattern().MatchString(spec.APIDomain) {
		return fault.New(fault.Invalid, "nebiusmysterybox.apiDomain is not a domain name with an optional port").
			Remedy("write it as api.nebius.cloud:443")
	}
	return nil
}

type session struct {
	driver.Expiry
	endpoint, token string
	conn            *grpc.ClientConn
}

func open(ctx context.Context, spec *Spec, config driver.Config, dial dialer) (_ driver.Driver, err error) {
	options := grpcapi.Options{Address: spec.address(tokenHost), Service: "Nebius/Mysterybox", Calls: config.Calls}
	if spec.CAProvider != nil && spec.CAProvider.CertSecretRef != nil {
		bundle, err := config.Refs.SecretKey(ctx, *spec.CAProvider.CertSecretRef)
		if err != nil {
			return nil, err
		}
		options.Roots = x509.NewCertPool()
		if !options.Roots.AppendCertsFromPEM(bundle) {
			return nil, fault.New(fault.Invalid, "caProvider.certSecretRef holds no PEM certificate")
		}
	}
	ref := cmp.Or(spec.Auth.TokenSecretRef, spec.Auth.ServiceAccountCredsSecretRef)
	credential, err := config.Refs.SecretKey(ctx, *ref)
	if err != nil {
		return nil, err
	}
	opened := &session{endpoint: spec.address(payloadHost), token: strings.TrimSpace(string(credential))}
	if spec.Auth.TokenSecretRef == nil {
		opened.token, opened.Expiry, err = exchange(ctx, dial, options, credential)
		if err != nil {
			return nil, fault.Wrap(err, "logging in with auth.serviceAccountCredsSecretRef")
		}
	}
	options.Address = opened.endpoint
	opened.conn, err = dial(options)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

func (s *session) Traits() driver.Traits {
	return driver.Traits{Endpoint: s.endpoint, Lookup: value.Ignored, NoPropertyIsMissing: true}
}

func (s *session) Classify(error) *fault.Error { return nil }
func (s *session) Close(context.Context) error { return s.conn.Close() }
