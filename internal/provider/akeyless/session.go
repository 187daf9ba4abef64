package akeyless

import (
	"bytes"
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// loginLifetime is short because Akeyless does not say reliably when a token ends, nor that one has.
const loginLifetime = 5 * time.Minute

// body is the JSON of a request.
type body map[string]any

type session struct {
	driver.Expiry
	spec   *Spec
	client *httpapi.Client
	token  string
	// static holds the names that were static secrets when they were last described.
	static sync.Map
}

var _ interface {
	driver.Lister
	driver.Writer
	driver.Renewer
	driver.Closer
} = (*session)(nil)

func open(ctx context.Context, spec *Spec, config driver.Config) (driver.Driver, error) {
	credentials, err := loginBody(ctx, spec, config)
	if err != nil {
		return nil, err
	}
	client, err := connect(ctx, spec, config)
	if err != nil {
		return nil, err
	}
	granted, err := httpapi.JSON[struct{ Token string }](ctx, client,
		httpapi.Request{Call: "Auth", Method: http.MethodPost, Path: "/auth", JSON: credentials})
	if err == nil && granted.Token == "" {
		err = httpapi.ErrMalformedReply
	}
	if err != nil {
		client.Close()
		return nil, fault.Wrap(err, "logging in to Akeyless")
	}
	expiry := driver.ExpiresAt(time.Now().Add(loginLifetime))
	return &session{Expiry: expiry, spec: spec, client: client, token: granted.Token}, nil
}

// connect finds the API, which a gateway has either at the URL itself or at /v2.
func connect(ctx context.Context, spec *Spec, config driver.Config) (*httpapi.Client, error) {
	roots, err := config.Refs.CAPool(ctx, spec.CABundle, spec.CAProvider)
	if err != nil {
		return nil, err
	}
	options := httpapi.Options{
		URL: spec.URL, URLField: urlField, Service: "Akeyless", Roots: roots, HasCAField: true,
		Explain: explain,
	}
	if spec.URL != vendorURL && !strings.HasSuffix(spec.URL, "/v2") {
		probe, err := httpapi.New(options)
		if err != nil {
			return nil, err
		}
		defer probe.Close()
		switch reply, err := probe.Do(ctx, httpapi.Request{Method: http.MethodPost}); {
		case bytes.Contains(reply.Body, []byte("unknown command")):
		case reply.Status == 0:
			return nil, err
		default:
			options.URL = driver.Origin(spec.URL) + "/v2"
		}
	}
	options.Calls = config.Calls
	return httpapi.New(options)
}

func refusalSays(reply httpapi.Reply, status int, word string) bool {
	if reply.Status != status {
		return false
	}
	refusal, _ := httpapi.Decode[struct{ Error string }](reply)
	return strings.Contains(refusal.Error, word)
}

func isMissing(reply httpapi.Reply) bool { return refusalSays(reply, http.StatusNotFound, "NotFound") }

func explain(reply httpapi.Reply) *fault.Error {
	if refusalSays(reply, http.StatusUnauthorized, "UnauthorizedAccess") {
		return fault.New(fault.Denied, "Akeyless denied it").Remedy("check the access role's rules for this path")
	}
	return nil
}

// request adds the token, which goes in the body.
func (s *session) request(call, path string, content body) httpapi.Request {
	if strings.HasPrefix(s.token, "u-") {
		content["uid-token"] = s.token
	} else {
		content["token"] = s.token
	}
	return httpapi.Request{Call: call, Method: http.MethodPost, Path: path, JSON: content}
}

func (s *session) Traits() driver.Traits {
	return driver.Traits{
		Endpoint: s.spec.URL, Shape: value.Object, Lookup: value.NameThenPath, Marks: true,
		Find: driver.FindTraits{Precedence: driver.NameWins, Tags: driver.AnyValueIsTag, NeedsFilter: true},
		Push: driver.PushTraits{SecretKeyIsProperty: true}, Arrange: mergeWholeSecrets,
	}
}

// Classify has nothing to add: httpapi returns only faults.
func (s *session) Classify(error) *fault.Error { return nil }

func (s *session) Close(context.Context) error {
	s.client.Close()
	return nil
}
