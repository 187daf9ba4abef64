// Package memory is a secret service in a map, for tests of the layers above the drivers.
// It has markers, compare-and-swap and, if asked to, recovery of deleted secrets.
package memory

import (
	"context"
	"strconv"
	"strings"
	"sync"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// Secret is what the service holds under a key.
type Secret struct {
	Text string
	// Versions counts the writes. With none the secret exists but has no value.
	Versions        int
	Marked, Deleted bool
}

// Call is one call of a driver.
type Call struct {
	// Action is open, close, get, observe, put, delete or recover.
	Action string
	// Server is the URL that the store names.
	Server string
	// Login counts the sessions from 1.
	Login int
	// Key is set for a get.
	Key string
}

// Service is reached by every store of its Provider, under any URL. The zero value is ready.
type Service struct {
	// Recovers keeps a deleted secret until a push recovers it.
	Recovers bool
	// BatchSize goes into the row. A test that sets it wraps the driver in a BatchReader.
	BatchSize int
	// Adjust, if set, may change each observation.
	Adjust func(call Call, key string, seen *driver.Observation)

	mu      sync.Mutex
	secrets map[string]Secret
	counts  map[string]int
	hook    func(context.Context, Call) error
}

// Spec returns the spec of a store that reaches the service under a URL, with the token in Secret "token".
func Spec(server string) *esv1.SecretStoreSpec {
	spec := &esv1.SecretStoreSpec{}
	spec.Provider.Vault = &esv1.VaultProvider{
		Server: server, Auth: &esv1.VaultAuth{TokenSecretRef: &esv1.SecretKeySelector{Name: "token", Key: "token"}},
	}
	return spec
}

// Provider stands in for the vault provider. Keys that differ by a leading slash are the same.
func (s *Service) Provider() driver.Provider {
	return driver.Describe(driver.Description[esv1.VaultProvider]{
		Field: "vault",
		Services: []driver.Service{
			{Pull: true, Push: true, FindByName: true, Marker: "Flag", BatchSize: s.BatchSize},
		},
		UsesOperatorIdentity: driver.OwnIdentity[esv1.VaultProvider],
		Resolve: func(_ *esv1.VaultProvider, key string) (driver.Place, error) {
			return driver.Place{Address: nameOf(key)}, nil
		},
		Open: func(ctx context.Context, spec *esv1.VaultProvider, _ driver.Config) (driver.Driver, error) {
			opened := &session{service: s, server: spec.Server, login: s.Count("open") + 1}
			return opened, opened.call(ctx, "open")
		},
	})
}

func nameOf(key string) string { return strings.TrimPrefix(key, "/") }

// Intercept has hook see each call before it takes effect, and fail it if it likes. Nil ends that.
func (s *Service) Intercept(hook func(context.Context, Call) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

// Fail makes every call of one action fail.
func (s *Service) Fail(action string, kind fault.Kind) {
	s.Intercept(func(_ context.Context, call Call) error {
		if call.Action == action {
			return fault.New(kind, "the %s failed", action)
		}
		return nil
	})
}

// Count returns how often an action was called.
func (s *Service) Count(action string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts[action]
}

// Secret returns what a key holds, which is zero if it is absent.
func (s *Service) Secret(key string) Secret {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.secrets[key]
}

// Set writes behind the drivers' backs.
func (s *Service) Set(key string, secret Secret) { s.edit(key, func(held *Secret) { *held = secret }) }

func (s *Service) edit(key string, change func(*Secret)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.secrets == nil {
		s.secrets = map[string]Secret{}
	}
	secret := s.secrets[key]
	change(&secret)
	s.secrets[key] = secret
}

type session struct {
	service *Service
	server  string
	login   int
}

func (s *session) call(ctx context.Context, action string) error { return s.callOn(ctx, action, "") }

func (s *session) callOn(ctx context.Context, action, key string) error {
	s.service.mu.Lock()
	if s.service.counts == nil {
		s.service.counts = map[string]int{}
	}
	s.service.counts[action]++
	hook := s.service.hook
	s.service.mu.Unlock()
	if hook == nil {
		return nil
	}
	return hook(ctx, Call{Action: action, Server: s.server, Login: s.login, Key: key})
}

func (s *session) Traits() driver.Traits {
	return driver.Traits{Endpoint: s.server, Lookup: value.NameThenPath, Marks: true}
}

func (*session) Classify(error) *fault.Error       { return nil }
func (s *session) Close(ctx context.Context) error { return s.call(ctx, "close") }

func (s *session) Get(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	key := nameOf(ref.Key)
	held := s.service.Secret(key)
	if err := s.callOn(ctx, "get", key); err != nil {
		return driver.Secret{}, err
	}
	if held.Versions == 0 || held.Deleted {
		return driver.Secret{}, fault.New(fault.NotFound, "the secret does not exist")
	}
	return driver.Secret{Value: value.FromBytes([]byte(held.Text)), Version: strconv.Itoa(held.Versions)}, nil
}

// Observe reads before it calls the hook, so that a hook that waits makes the observation stale.
func (s *session) Observe(ctx context.Context, target driver.Target) (driver.Remote, error) {
	key := nameOf(target.Key)
	observed := &remote{session: s, key: key, held: s.service.Secret(key)}
	if s.service.Recovers {
		return recoverable{observed}, s.call(ctx, "observe")
	}
	return observed, s.call(ctx, "observe")
}

type remote struct {
	*session
	key  string
	held Secret
}

func (r *remote) Observation() driver.Observation {
	seen := driver.Observation{Identity: r.key, Marked: r.held.Marked}
	switch {
	case r.held.Deleted:
		seen.State = driver.Deleted
	case r.held.Versions > 0:
		seen.State, seen.Value = driver.Live, value.FromBytes([]byte(r.held.Text))
	case r.held.Marked:
		seen.State = driver.Empty
	}
	if r.service.Adjust != nil {
		r.service.Adjust(Call{Action: "observe", Server: r.server, Login: r.login}, r.key, &seen)
	}
	return seen
}

func (r *remote) Put(ctx context.Context, content value.Value) (written driver.Written, err error) {
	if err := r.call(ctx, "put"); err != nil {
		return written, err
	}
	r.service.edit(r.key, func(held *Secret) {
		if *held == r.held {
			*held = Secret{Text: string(content.Raw()), Versions: held.Versions + 1, Marked: true}
		} else {
			err = fault.New(fault.Conflict, "the secret has changed")
		}
	})
	return driver.Written{Identity: r.Observation().Identity}, err
}

func (r *remote) Delete(ctx context.Context) error {
	if err := r.call(ctx, "delete"); err != nil {
		return err
	}
	r.service.edit(r.key, func(held *Secret) {
		held.Deleted = true
		if !r.service.Recovers {
			*held = Secret{}
		}
	})
	return nil
}

type recoverable struct{ *remote }

func (r recoverable) Recover(ctx context.Context) error {
	if err := r.call(ctx, "recover"); err != nil {
		return err
	}
	r.service.edit(r.key, func(held *Secret) { held.Deleted = false })
	return nil
}
