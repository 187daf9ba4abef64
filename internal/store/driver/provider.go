package driver

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/spec/schema"
)

// Description is all that is known of a provider. Only Open and Audit do I/O.
//
// Spec is the provider's type in api/ if it has one. Otherwise it is a struct in the provider's own folder, whose
// tags (see schema.Of) and comments give its rules and its field reference. References in it must be of the
// types in api/, such as SecretKeySelector, which is how they are watched and kept to their namespace.
type Description[Spec any] struct {
	// Field is the provider's name under spec.provider.
	Field string
	// Services holds what the provider can do: one entry, unless a spec chooses among several.
	Services []Service
	// ServiceOf returns the index of the one that a spec chooses. Optional.
	ServiceOf func(spec *Spec) int
	// Defaults fills in what tags cannot. Optional.
	Defaults func(spec *Spec)
	// Check applies the rules that tags cannot. What follows is given only specs that have passed. Optional.
	Check func(spec *Spec, clusterStore bool) error
	// NeedsNamespaces says that a ClusterSecretStore may not take credentials from its consumer's namespace.
	NeedsNamespaces bool
	// PerNamespace reports whether the driver depends on Config.Namespace even though
	// all references name their namespace. Optional.
	PerNamespace func(spec *Spec) bool
	// Servers lists every server that is sent a credential, the one with the secrets first.
	Servers func(spec *Spec) []Server
	// UsesOperatorIdentity reports whether the login proves who the operator is: with its token, its
	// files, its environment or its node. If so, Open runs only once the guard has admitted Servers.
	UsesOperatorIdentity func(spec *Spec) bool
	// Audit is for a provider whose Secrets, too, can call on the operator's identity. It reads them and asks
	// config.OperatorIdentity what Open would, but calls no server. Optional.
	Audit func(ctx context.Context, spec *Spec, config Config) error
	// Resolve says where a key leads, or why it cannot be used. The Store calls it before any use
	// of a key, and passes on the key as written. Optional: without it every key is its own name.
	Resolve func(spec *Spec, key string) (Place, error)
	// MarkedElsewhere reports whether ESO put the ownership marker of this key in the wrong place. Optional.
	MarkedElsewhere func(spec *Spec, key string) bool
	// Doubled is the path, within the spec, of a field that v1alpha1 held in a member of the same name. Optional.
	Doubled string
	// CommandLine adapts a store to the person who runs render or diff. Optional.
	CommandLine CommandLine[Spec]
	// Open reads the credentials and logs in. The driver outlives ctx and must not keep it.
	// Open returns fault errors, since there is no driver yet to classify them.
	Open func(ctx context.Context, spec *Spec, config Config) (Driver, error)
}

// CommandLine holds the changes that let a store be used from outside its cluster. Each is optional.
type CommandLine[Spec any] struct {
	// Login returns what the service's own command would use.
	Login func() Login
	// AsCaller drops the store's credentials for the caller's. token leads to that of Login.
	AsCaller func(spec *Spec, token *esv1.SecretKeySelector)
	// Address returns the field that --via may replace.
	Address func(spec *Spec) *string
	// OwnCluster returns the field that names the store's own cluster, if one does.
	OwnCluster func(spec *Spec) *esv1.KubernetesServer
}

// Login is a person's token and the server that it is for.
type Login struct {
	Address, Token string
	// Variable is the environment variable that sets Address.
	Variable string
}

// Provider is one row of the table of providers. Describe makes it.
type Provider struct {
	Field    string
	Services []Service
	// SpecType is the type of its settings, and Opaque says that the CRD does not list their fields.
	SpecType reflect.Type
	Opaque   bool
	Doubled  string
	// Open applies the guard on the operator's identity, and logs in.
	Open func(ctx context.Context, config Config) (Driver, error)

	read func(store *esv1.SecretStoreSpec) (Settings, error)
}

// Describe returns the row of a provider.
func Describe[Spec any](description Description[Spec]) Provider {
	index, opaque := fieldOf(description.Field)
	specSchema := sync.OnceValue(func() *schema.Props { return new(schema.Of(reflect.TypeFor[Spec](), nil)) })
	read := func(store *esv1.SecretStoreSpec) (_ Settings, err error) {
		own := &settings[Spec]{description: &description, store: store.DeepCopy(), spec: new(Spec)}
		switch written := reflect.ValueOf(own.store.Provider).Field(index).Interface().(type) {
		case *runtime.RawExtension:
			own.unknown, err = schema.Decode(own.path(), written.Raw, specSchema(), own.spec)
		default:
			own.spec = written.(*Spec)
		}
		if err == nil && description.Defaults != nil {
			description.Defaults(own.spec)
		}
		return own, err
	}
	open := func(ctx context.Context, config Config) (_ Driver, err error) {
		if config.Settings == nil {
			config.Settings, err = read(config.Spec)
			if err != nil {
				return nil, err
			}
		}
		own := config.Settings.(*settings[Spec])
		if err := config.OperatorIdentity.Admit(own.Exposure()); err != nil {
			return nil, err
		}
		config.Spec = own.Store()
		return description.Open(ctx, own.spec, config)
	}
	return Provider{
		Field: description.Field, Services: description.Services, SpecType: reflect.TypeFor[Spec](), Opaque: opaque,
		Doubled: description.Doubled, Open: open, read: read,
	}
}

// Removed returns the row of a provider that ESO has removed. Its stores are kept, and refused.
func Removed(field string) Provider { return Provider{Field: field} }

// IsRemoved reports whether Removed made the row.
func (p Provider) IsRemoved() bool { return p.read == nil }

// Read returns the settings of a store of this provider, in a copy of their own. With an
// error, they are good for nothing but UnknownFields.
func (p Provider) Read(store *esv1.SecretStoreSpec) (Settings, error) { return p.read(store) }

// Wrapped returns the row with each driver that it opens passed through wrap. A wrapper hides
// the optional interfaces that it does not pass on.
func (p Provider) Wrapped(wrap func(opened Driver, config Config) Driver) Provider {
	open := p.Open
	p.Open = func(ctx context.Context, config Config) (Driver, error) {
		opened, err := open(ctx, config)
		if err != nil {
			return nil, err
		}
		return wrap(opened, config), nil
	}
	return p
}

// Find returns the row with this name under spec.provider, or says why there is none.
func Find(table []Provider, field string) (Provider, error) {
	index := slices.IndexFunc(table, func(provider Provider) bool { return provider.Field == field })
	switch {
	case index < 0:
		return Provider{}, fault.New(fault.Unsupported, "provider %q is not built into keyferry", field).
			Remedy("use one that docs/providers lists, or set spec.controller to hand this store to another operator")
	case table[index].IsRemoved():
		return Provider{}, fault.New(fault.Unsupported,
			"provider %q was removed from External Secrets Operator, and is not built into keyferry", field).
			Remedy("move the secrets to another provider, or set spec.controller to hand this store to an older ESO")
	}
	return table[index], nil
}

func fieldOf(name string) (index int, opaque bool) {
	for field := range reflect.TypeFor[esv1.SecretStoreProvider]().Fields() {
		if strings.HasPrefix(field.Tag.Get("json"), name+",") {
			return field.Index[0], field.Type == reflect.TypeFor[*runtime.RawExtension]()
		}
	}
	panic("spec.provider has no field " + name)
}
