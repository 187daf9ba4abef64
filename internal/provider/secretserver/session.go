package secretserver

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

type session struct {
	driver.Expiry
	// options are those of client. On the Platform their URL is that of its vault.
	options httpapi.Options
	client  *httpapi.Client
	ids     driver.IDs
}

var _ interface {
	driver.Bundler
	driver.Writer
	driver.Placer
	driver.Validator
	driver.Renewer
	driver.Closer
} = (*session)(nil)

func open(ctx context.Context, spec *Spec, config driver.Config) (driver.Driver, error) {
	roots, err := config.Refs.CAPool(ctx, spec.CABundle, spec.CAProvider)
	if err != nil {
		return nil, err
	}
	opened := &session{options: httpapi.Options{
		URL: strings.TrimRight(spec.ServerURL, "/"), URLField: urlField, Roots: roots, HasCAField: true,
		Service: "SecretServer", Calls: config.Calls, Explain: explain,
	}}
	var token string
	if spec.Token != nil {
		token, err = config.Refs.Credential(ctx, *spec.Token)
	} else {
		token, err = opened.logIn(ctx, spec, config)
	}
	if err != nil {
		return nil, err
	}
	opened.options.Header = http.Header{"Authorization": {"Bearer " + strings.TrimSpace(token)}}
	opened.client, err = httpapi.New(opened.options)
	return opened, err
}

func (s *session) logIn(ctx context.Context, spec *Spec, config driver.Config) (token string, err error) {
	username, err := config.Refs.Credential(ctx, *spec.Username)
	if err != nil {
		return "", err
	}
	password, err := config.Refs.Credential(ctx, *spec.Password)
	if err != nil {
		return "", err
	}
	client, err := httpapi.New(s.options)
	if err != nil {
		return "", err
	}
	defer client.Close()
	request := httpapi.Request{
		Call: "Login", Method: http.MethodPost, Path: "/oauth2/token",
		Form: url.Values{"grant_type": {"password"}, "username": {username}, "password": {password}},
	}
	if spec.Domain != "" {
		request.Form.Set("domain", spec.Domain)
	}
	notSecretServer := probe(ctx, client, "/api/v1/healthcheck")
	if notSecretServer != nil {
		if probe(ctx, client, "/health") != nil {
			return "", fault.Wrap(notSecretServer, "neither Secret Server nor the Platform says that it is healthy")
		}
		request.Path, request.Form = "/identity/api/oauth2/token/xpmplatform", url.Values{
			"grant_type": {"client_credentials"}, "client_id": {username}, "client_secret": {password},
			"scope": {"xpmheadless"},
		}
	}
	granted, err := httpapi.JSON[struct {
		Token     string `json:"access_token"`
		ExpiresIn int64  `json:"expires_in"`
	}](ctx, client, request)
	if err != nil || granted.Token == "" {
		return "", fault.Wrap(cmp.Or[error](err, httpapi.ErrMalformedReply), "logging in")
	}
	if granted.ExpiresIn > 0 {
		s.Expiry = driver.ExpiresAt(time.Now().Add(time.Duration(granted.ExpiresIn) * time.Second))
	}
	if notSecretServer != nil {
		err = s.findVault(ctx, client.With("Authorization", "Bearer "+granted.Token))
	}
	return granted.Token, err
}

func probe(ctx context.Context, client *httpapi.Client, path string) error {
	reply, err := client.Do(ctx, httpapi.Request{Call: "HealthCheck", Path: path})
	if err != nil {
		return err
	}
	health, err := httpapi.Decode[struct{ Healthy bool }](reply)
	if health.Healthy || (err != nil && bytes.Contains(reply.Body, []byte("Healthy"))) {
		return nil
	}
	return cmp.Or[error](err, httpapi.ErrMalformedReply)
}

// findVault asks the Platform where its Secret Server is.
func (s *session) findVault(ctx context.Context, platform *httpapi.Client) error {
	reply, err := httpapi.JSON[struct {
		Vaults []struct {
			IsDefault, IsActive bool
			Connection          struct{ URL string }
		}
	}](ctx, platform, httpapi.Request{Call: "ListVaults", Path: "/vaultbroker/api/vaults"})
	if err != nil {
		return err
	}
	encrypted := func(address string) bool { return strings.HasPrefix(driver.Origin(address), "https:") }
	for _, vault := range reply.Vaults {
		if !vault.IsDefault || !vault.IsActive {
			continue
		}
		if encrypted(s.options.URL) && !encrypted(vault.Connection.URL) {
			return fault.New(fault.Invalid, "the Platform's default vault has no HTTPS URL, so the token is not sent there")
		}
		s.options.URL, s.options.URLField = strings.TrimRight(vault.Connection.URL, "/"), "the Platform's default vault"
		return nil
	}
	return fault.New(fault.Invalid, "the Platform has no vault that is both default and active")
}

func explain(reply httpapi.Reply) *fault.Error {
	if reply.Status != http.StatusBadRequest && reply.Status != http.StatusForbidden {
		return nil
	}
	refusal, _ := httpapi.Decode[struct{ ErrorCode, Error, Message string }](reply)
	switch {
	case refusal.ErrorCode == "API_AccessDenied":
		return fault.New(fault.Denied, "access is denied, which Secret Server also says of what does not exist")
	case refusal.Error != "" || strings.Contains(refusal.Message, "expired token"):
		return fault.New(fault.Unauthenticated, "the server refused the credentials")
	}
	return nil
}

func (s *session) Traits() driver.Traits {
	return driver.Traits{
		Endpoint: strings.ToLower(s.options.URL),
		Shape:    value.Map,
		Lookup:   value.Ignored,
		Members:  value.Reencoded,
		Push:     driver.PushTraits{DefaultProperty: firstField},
		Arrange:  intoFields,

		NoPropertyIsMissing: true,
	}
}

func (s *session) Classify(error) *fault.Error { return nil }

func (s *session) Validate(ctx context.Context) error {
	_, err := s.search(ctx, locator{name: "keyferry validation"})
	return err
}

func (s *session) Close(context.Context) error {
	s.client.Close()
	return nil
}
