// Package driver is the contract between the Store and a provider.
//
// A driver authenticates, calls its service and classifies the errors. Properties,
// merging, ownership, filtering, retries, deadlines and sharing are the Store's.
// A driver is used from many goroutines at once.
package driver

import (
	"context"
	"time"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/value"
)

// Driver is one session with a service, under one identity.
type Driver interface {
	Traits() Traits
	// Get reads one remote secret. An absent one is fault.NotFound, a deleted one
	// fault.Deleted and an unreadable one fault.Disabled; nothing else may be those.
	Get(ctx context.Context, ref Ref) (Secret, error)
	// Classify turns an error of the service or its SDK into a fault, with none of
	// its text. It is not given fault errors, and returns nil for what it does not know.
	// After fault.Unauthenticated the Store opens a new session and tries once more.
	Classify(err error) *fault.Error
}

// Traits are the real differences between services, as data.
type Traits struct {
	// Endpoint names the service as this session addresses it. It is never shown.
	Endpoint string
	// Shape is what the service stores under a key.
	Shape value.Shape
	// Lookup finds a property. With value.Ignored the driver gets it in Ref.Property.
	Lookup value.Lookup
	// Members renders the members of an extract.
	Members value.Rendering
	// NoPropertyIsMissing makes an absent property count as an absent secret.
	NoPropertyIsMissing bool
	// Find says how a find's filters combine.
	Find FindTraits
	// Push says where a push puts its entries.
	Push PushTraits
	// Arrange, if set, first rewrites or refuses the entries, in a way that is the service's alone. It does no I/O.
	Arrange func(entries []Entry) error
	// Marks says that the service carries the ownership marker. Without one, whatever exists is ours.
	Marks bool
	// MaxRetriesIsTotal says that retrySettings.maxRetries counts the first attempt too.
	MaxRetriesIsTotal bool
}

// Ref names what to read.
type Ref struct {
	// Key is as the user wrote it.
	Key string
	// Version is the user's selector; empty means the current one.
	Version string
	// Property is set only for value.Ignored.
	Property string
}

// Secret is one version of a remote secret.
type Secret struct {
	Value value.Value
	// Version names the version that was read, for status. It is never derived from the value.
	Version string
	// Opaque makes a property give the whole value, as for a certificate.
	Opaque bool
	// Members, if set, is what an extract gives in place of the members of Value.
	Members map[string][]byte
	// Bundle is for a Bundler's Get, and for Metadata.
	Bundle *Bundle
	// Fetch stands for all of the above where a Bundle or a listing leaves the value to another call,
	// as for an attached file. The Store calls it only if the value is wanted.
	Fetch func(ctx context.Context) (Secret, error)
}

// Size is about how many bytes the secret holds.
func (s Secret) Size() int {
	if s.Bundle != nil {
		return s.Bundle.Size
	}
	return s.Value.Size()
}

// Validator is a Driver that can check its session. Without it, opening is the check.
type Validator interface {
	// Validate returns a fault.Unsupported error if it cannot tell.
	Validate(ctx context.Context) error
}

// Renewer is a Driver whose login runs out. See Expiry for one that cannot be extended.
type Renewer interface {
	// RenewAt is when Renew is due; the zero time means never.
	RenewAt() time.Time
	// Renew extends the login. After an error the Store opens a new session.
	Renew(ctx context.Context) error
}

// Closer is a Driver with something to revoke or release.
type Closer interface {
	Close(ctx context.Context) error
}

// MetadataReader is a Driver that serves metadataPolicy: Fetch.
type MetadataReader interface {
	// Metadata returns a description of the secret. Properties are found in it by value.NameThenInside.
	Metadata(ctx context.Context, ref Ref) (Secret, error)
}

// BatchReader is a Driver that can read the current version of many keys in fewer calls.
type BatchReader interface {
	// GetMany returns what it could read, by key as written. The Store reads each
	// key that is left out with Get, so a refused batch is an empty map and no error.
	GetMany(ctx context.Context, keys []string) (map[string]Secret, error)
}
