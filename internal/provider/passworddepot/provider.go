// Package passworddepot is the provider for Password Depot Enterprise Server. A store is one database.
package passworddepot

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

const (
	defaultPort = "8714"
	// The server does not say how long a login lasts, nor how it refuses one that has ended.
	loginLifetime = 10 * time.Minute
)

// Spec is spec.provider.passworddepot.
type Spec struct {
	// Host is the server's name or address, with a port unless that is 8714.
	Host string `json:"host" required:"true"`
	// Database is the database's name, or a part of it that no other has.
	Database string `json:"database" required:"true"`
	// Auth is how the store logs in.
	Auth Auth `json:"auth" required:"true"`
}

// Auth is how a store logs in.
type Auth struct {
	// SecretRef logs in as a user.
	SecretRef UserAuth `json:"secretRef" required:"true"`
}

// UserAuth is a login as a user.
type UserAuth struct {
	// Credentials is a Secret with the keys username and password. Its own key plays no part.
	Credentials esv1.SecretKeySelector `json:"credentials" required:"true"`
}

func (s *Spec) url() string {
	address := s.Host
	if _, _, err := net.SplitHostPort(address); err != nil {
		address = net.JoinHostPort(strings.Trim(address, "[]"), defaultPort)
	}
	return "https://" + address + "/v1.0"
}

// Provider returns the provider for spec.provider.passworddepot.
func Provider() driver.Provider {
	return driver.Describe(driver.Description[Spec]{
		Field: "passworddepot",
		Services: []driver.Service{{
			Title: "Password Depot", Page: "password-depot.md", Tested: driver.ComparedWithESO,
			Pull: true, NeverMissingInESO: true, Properties: "Pull",
		}},
		Check:                check,
		NeedsNamespaces:      true,
		Servers:              func(spec *Spec) []driver.Server { return []driver.Server{driver.ServerAt(spec.url())} },
		UsesOperatorIdentity: driver.OwnIdentity[Spec],
		Resolve:              resolve,
		Open:                 open,
	})
}

func check(spec *Spec, _ bool) error {
	if strings.ContainsAny(spec.Host, "/@?#") {
		return fault.New(fault.Invalid, "passworddepot.host is not a host").Remedy("write host[:port], with no scheme")
	}
	return nil
}

func resolve(_ *Spec, key string) (driver.Place, error) {
	if slices.Contains(strings.Split(key, "."), "") {
		return driver.Place{}, fault.New(fault.Invalid, "the key has an empty part").Remedy("write folder.entry")
	}
	// Each part may be a piece of a longer name.
	return driver.Place{Uncertain: true}, nil
}

type session struct {
	driver.Expiry
	endpoint string
	client   *httpapi.Client
	// database is a fingerprint.
	database string
}

func open(ctx context.Context, spec *Spec, config driver.Config) (driver.Driver, error) {
	header := http.Header{}
	for name, key := range map[string]string{"user": "username", "pass": "password"} {
		ref := spec.Auth.SecretRef.Credentials
		ref.Key = key
		text, err := config.Refs.SecretKey(ctx, ref)
		if err != nil {
			return nil, err
		}
		header.Set(name, string(text))
	}
	client, err := httpapi.New(httpapi.Options{
		URL: spec.url(), URLField: "passworddepot.host", Service: "PasswordDepot", Calls: config.Calls,
	})
	if err != nil {
		return nil, err
	}
	opened := &session{
		Expiry: driver.ExpiresAt(time.Now().Add(loginLifetime)), endpoint: spec.url() + " " + spec.Database, client: client,
	}
	if err := opened.logIn(ctx, header, spec.Database); err != nil {
		client.Close()
		return nil, err
	}
	return opened, nil
}

func (s *session) logIn(ctx context.Context, credentials http.Header, database string) error {
	granted, err := httpapi.JSON[struct {
		Token  string `json:"access_token"`
		Client string `json:"client_id"`
	}](ctx, s.client, httpapi.Request{Call: "Login", Path: "/login", Header: credentials})
	if err != nil || granted.Token == "" {
		return fault.Wrap(cmp.Or[error](err, httpapi.ErrMalformedReply), "logging in")
	}
	s.client = s.client.With("access_token", granted.Token).With("client_id", granted.Client)
	listing, err := httpapi.JSON[struct{ Databases []item }](ctx, s.client,
		httpapi.Request{Call: "ListDatabases", Path: "/list"})
	if err != nil {
		return err
	}
	s.database, err = fingerprintOf(database, listing.Databases)
	if fault.IsMissing(err) {
		return fault.New(fault.Invalid, "the user sees no database %q", database).Remedy("check passworddepot.database")
	}
	return err
}

func (s *session) Traits() driver.Traits {
	return driver.Traits{Endpoint: s.endpoint, Lookup: value.Ignored}
}
func (s *session) Classify(error) *fault.Error { return nil }
func (s *session) Close(context.Context) error { s.client.Close(); return nil }
