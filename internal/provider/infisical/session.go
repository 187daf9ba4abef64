package infisical

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

type session struct {
	driver.Expiry
	spec   *Spec
	client *httpapi.Client
	// obtained is the token of a login that the session made.
	obtained string
}

var _ interface {
	driver.Bundler
	driver.Writer
	driver.Validator
	driver.Renewer
	driver.Closer
} = (*session)(nil)

func open(ctx context.Context, spec *Spec, config driver.Config) (driver.Driver, error) {
	roots, err := config.Refs.CAPool(ctx, spec.CABundle, spec.CAProvider)
	if err != nil {
		return nil, err
	}
	client, err := httpapi.New(httpapi.Options{
		URL: spec.HostAPI, URLField: "infisical.hostAPI", Service: "Infisical", Calls: config.Calls,
		Roots: roots, HasCAField: true, Explain: explain,
	})
	if err != nil {
		return nil, err
	}
	opened := &session{spec: spec, client: client}
	token, err := opened.logIn(ctx, config)
	if err != nil {
		client.Close()
		return nil, err
	}
	opened.client = client.With("Authorization", "Bearer "+token)
	return opened, nil
}

func (s *session) logIn(ctx context.Context, config driver.Config) (string, error) {
	how := s.spec.Auth.method()
	if how.name == "" {
		return readText(ctx, config, s.spec.Auth.Token.AccessToken)
	}
	body, err := how.body(ctx, config)
	if err != nil {
		return "", err
	}
	if organization := s.spec.Scope.Organization; organization != "" {
		body["organizationSlug"] = organization
	}
	granted, err := httpapi.JSON[struct {
		AccessToken string
		ExpiresIn   int32
	}](ctx, s.client, httpapi.Request{
		Call: "Login", Method: http.MethodPost, Path: "/v1/auth/" + how.name + "-auth/login", JSON: body,
	})
	if err == nil && granted.AccessToken == "" {
		err = httpapi.ErrMalformedReply
	}
	if granted.ExpiresIn > 0 {
		s.Expiry = driver.ExpiresAt(time.Now().Add(time.Duration(granted.ExpiresIn) * time.Second))
	}
	s.obtained = granted.AccessToken
	return granted.AccessToken, fault.Wrap(err, "logging in to Infisical with %s auth", how.name)
}

type refusal struct{ Error, Message string }

func refusalIn(reply httpapi.Reply, status int) (found refusal) {
	if reply.Status == status {
		found, _ = httpapi.Decode[refusal](reply)
	}
	return found
}

func isMissing(reply httpapi.Reply) bool {
	return strings.HasPrefix(refusalIn(reply, http.StatusNotFound).Message, "Secret with name '")
}

var errNoFolder = fault.New(fault.Invalid, "the folder or the environment does not exist").
	Remedy("check the key, secretsPath and environmentSlug; a push creates no folder")

func explain(reply httpapi.Reply) *fault.Error {
	switch {
	case refusalIn(reply, http.StatusForbidden).Error == "TokenError":
		return fault.New(fault.Unauthenticated, "the access token has expired or is malformed")
	case strings.HasPrefix(refusalIn(reply, http.StatusNotFound).Message, "Folder with path"):
		return errNoFolder
	}
	return nil
}

func (s *session) Traits() driver.Traits {
	scope := s.spec.Scope
	return driver.Traits{
		Endpoint: strings.Join([]string{s.spec.HostAPI, scope.Organization, scope.Project, scope.Environment}, " "),
		Lookup:   value.PathOnly,
		Find:     driver.FindTraits{Tags: driver.TagsRefused},
		Push:     driver.PushTraits{EscapesHTML: true},
		Arrange:  trim,
	}
}

// Classify has nothing to add: httpapi returns only faults.
func (s *session) Classify(error) *fault.Error { return nil }

func (s *session) Validate(ctx context.Context) error {
	_, err := s.list(ctx, s.spec.Scope.Path, false)
	return err
}

// Close revokes a token that the session obtained, and never one that it was given.
func (s *session) Close(ctx context.Context) (err error) {
	defer s.client.Close()
	if s.obtained != "" {
		_, err = s.client.Do(ctx, httpapi.Request{
			Call: "Revoke", Method: http.MethodPost, Path: "/v1/auth/token/revoke",
			JSON: map[string]string{"accessToken": s.obtained},
		})
	}
	return err
}
