package webhook

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

type session struct {
	client              *Client
	endpoint, namespace string
}

var _ interface {
	driver.Sender
	driver.Validator
	driver.Closer
} = (*session)(nil)

func (s *session) Traits() driver.Traits {
	return driver.Traits{Endpoint: s.endpoint, Lookup: value.Ignored, Members: value.Reencoded}
}

// Classify has nothing to add: a Client returns only faults.
func (s *session) Classify(error) *fault.Error { return nil }

func (s *session) Validate(ctx context.Context) error { return s.client.probe(ctx) }

func (s *session) Close(context.Context) error {
	s.client.Close()
	return nil
}

func (s *session) Get(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	fields := map[string]string{"key": ref.Key, "version": ref.Version, "property": ref.Property, "namespace": s.namespace}
	text, err := s.client.render(ctx, pathField, s.client.spec.Result.JSONPath, fields)
	if err != nil {
		return driver.Secret{}, err
	}
	path, err := ParsePath(text)
	if err != nil {
		return driver.Secret{}, err
	}
	body, err := s.client.Fetch(ctx, fields)
	if err != nil {
		return driver.Secret{}, err
	}
	return Result(ctx, body, path)
}

// Result finds the secret in the body of a reply. A nil path means all of it.
func Result(ctx context.Context, body []byte, path *Path) (driver.Secret, error) {
	if path != nil {
		selected, err := path.selectFrom(ctx, body)
		return driver.Secret{Value: value.FromBytes(selected)}, err
	}
	secret := driver.Secret{Value: value.FromBytes(body)}
	// A body that is a JSON string is read as it is, but an extract looks for an object inside it.
	if quoted := ""; json.Unmarshal(body, &quoted) == nil {
		secret.Members, _ = value.FromBytes([]byte(quoted)).Members("", value.Ignored, value.Reencoded)
	}
	return secret, nil
}

func (s *session) Send(ctx context.Context, message driver.Message) error {
	spec := s.client.spec
	fields := map[string]string{"remoteKey": message.Key, "secretKey": message.SecretKey, "namespace": s.namespace}
	// The value is offered under the key's own name, and must not pass for one of the fields.
	if _, taken := fields[message.Key]; !taken {
		fields[message.Key] = string(message.Payload)
	} else if spec.Body != "" || looksUpValue(spec.URL) || looksUpValue(slices.Collect(maps.Values(spec.Headers))...) {
		return fault.New(fault.Invalid,
			"the value cannot be offered as .remoteRef.%s, which has a meaning of its own", message.Key).
			Remedy("choose another remoteKey")
	}
	_, err := s.client.do(ctx, request{
		method: cmp.Or(spec.Method, http.MethodPost), fields: fields, bodyTemplate: spec.Body, body: message.Payload,
	})
	if fault.Is(err, fault.NotFound) {
		return fault.FromHTTPStatus(http.StatusNotFound, nil).
			Remedy("check that url suits a push, which offers .remoteRef.remoteKey")
	}
	return err
}

var valueLookup = driver.Pattern(`\b(index|get)\s+\$?\.remoteRef\s+\$?\.remoteRef\.remoteKey`)

func looksUpValue(templates ...string) bool {
	return slices.ContainsFunc(templates, valueLookup().MatchString)
}

func (s *session) Unsend(ctx context.Context, key string) error {
	if strings.Trim(key, "/") == "" {
		return fault.New(fault.Invalid, "the key names no secret")
	}
	fields := map[string]string{"remoteKey": key, "namespace": s.namespace}
	_, err := s.client.do(ctx, request{method: http.MethodDelete, fields: fields, keepSlashes: true})
	if fault.Is(err, fault.NotFound) {
		return nil
	}
	return err
}
