package driver

import (
	"cmp"
	"context"
	"reflect"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/refs"
	"github.com/keyferry/keyferry/internal/spec/schema"
)

// Settings are a Description applied to one store's spec, for code that does not know the provider.
type Settings interface {
	// Store returns the whole spec, with the defaults of a provider that is typed in it.
	Store() *esv1.SecretStoreSpec
	// UnknownFields lists the fields that were ignored.
	UnknownFields() []schema.Problem
	References() []refs.Reference
	Check(clusterStore bool) error
	Service() Service
	PerNamespace() bool
	Exposure() Exposure
	// Audit returns what the guard on the operator's identity would say to a login, and makes none.
	Audit(ctx context.Context, config Config) error
	// Resolve always gives the Place a Name and an Address.
	Resolve(key string) (Place, error)
	MarkedElsewhere(key string) bool
	// Equal reports whether other means the same, defaults aside.
	Equal(other Settings) bool
	// CommandLine returns the provider's hooks, which change these settings.
	CommandLine() Adapter
}

// Adapter is a CommandLine applied to one store's spec. What the provider lacks is nil.
type Adapter struct {
	Login      *Login
	AsCaller   func(token *esv1.SecretKeySelector)
	Address    *string
	OwnCluster *esv1.KubernetesServer
}

type settings[Spec any] struct {
	description *Description[Spec]
	// spec points into store, unless it is opaque there.
	store   *esv1.SecretStoreSpec
	spec    *Spec
	unknown []schema.Problem
}

func (s *settings[Spec]) path() string                    { return "spec.provider." + s.description.Field }
func (s *settings[Spec]) Store() *esv1.SecretStoreSpec    { return s.store }
func (s *settings[Spec]) UnknownFields() []schema.Problem { return s.unknown }
func (s *settings[Spec]) References() []refs.Reference    { return refs.Collect(s.path(), s.spec) }

func (s *settings[Spec]) Check(clusterStore bool) error {
	if s.description.Check != nil {
		if err := s.description.Check(s.spec, clusterStore); err != nil {
			return err
		}
	}
	if !clusterStore || !s.description.NeedsNamespaces {
		return nil
	}
	for _, reference := range refs.Collect(s.description.Field, s.spec) {
		if reference.Namespace == nil {
			return fault.New(fault.Invalid, "%s needs a namespace in a ClusterSecretStore", reference.Field)
		}
	}
	return nil
}

func (s *settings[Spec]) Service() Service {
	if s.description.ServiceOf == nil {
		return s.description.Services[0]
	}
	return s.description.Services[s.description.ServiceOf(s.spec)]
}

func (s *settings[Spec]) PerNamespace() bool {
	return s.description.PerNamespace != nil && s.description.PerNamespace(s.spec)
}

func (s *settings[Spec]) Exposure() Exposure {
	return ExposureOf(s.spec, s.description.Servers, s.description.UsesOperatorIdentity)
}

func (s *settings[Spec]) Audit(ctx context.Context, config Config) error {
	if err := config.OperatorIdentity.Admit(s.Exposure()); err != nil || s.description.Audit == nil {
		return err
	}
	return s.description.Audit(ctx, s.spec, config)
}

func (s *settings[Spec]) Resolve(key string) (place Place, err error) {
	if s.description.Resolve != nil {
		place, err = s.description.Resolve(s.spec, key)
	}
	place.Name = cmp.Or(place.Name, key)
	place.Address = cmp.Or(place.Address, place.Name)
	return place, err
}

func (s *settings[Spec]) MarkedElsewhere(key string) bool {
	return s.description.MarkedElsewhere != nil && s.description.MarkedElsewhere(s.spec, key)
}

func (s *settings[Spec]) Equal(other Settings) bool {
	same, ok := other.(*settings[Spec])
	return ok && reflect.DeepEqual(s.spec, same.spec)
}

func (s *settings[Spec]) CommandLine() (adapter Adapter) {
	hooks := s.description.CommandLine
	if hooks.Login != nil {
		adapter.Login = new(hooks.Login())
	}
	if hooks.AsCaller != nil {
		adapter.AsCaller = func(token *esv1.SecretKeySelector) { hooks.AsCaller(s.spec, token) }
	}
	if hooks.Address != nil {
		adapter.Address = hooks.Address(s.spec)
	}
	if hooks.OwnCluster != nil {
		adapter.OwnCluster = hooks.OwnCluster(s.spec)
	}
	return adapter
}
