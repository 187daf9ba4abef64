package drivertest

import (
	"context"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// Field leads each key of the suite to one field of a secret. It is for a service that is pushed to and read from
// under different spellings, or whose fields are fixed. The provider's own tests must cover the other fields.
type Field struct {
	// Property is what a read asks for.
	Property string
	// Target, if set, adapts a push. Member names the field where the driver observes a value.Map.
	Target func(driver.Target) driver.Target
	Member string
}

// Of returns a provider that shows the field as a plain secret. Its driver must be a Bundler and a Writer.
func (f Field) Of(provider driver.Provider) driver.Provider {
	return provider.Wrapped(func(opened driver.Driver, _ driver.Config) driver.Driver {
		return fieldDriver{opened.(bundlingWriter), f}
	})
}

type bundlingWriter interface {
	driver.Driver
	driver.Bundler
	driver.Writer
	driver.Closer
}

type fieldDriver struct {
	bundlingWriter
	field Field
}

func (d fieldDriver) Traits() driver.Traits {
	traits := d.bundlingWriter.Traits()
	traits.Shape, traits.Arrange = value.Bytes, nil
	traits.Push = driver.PushTraits{IgnoresProperty: true, NeedsSecretKey: traits.Push.NeedsSecretKey}
	return traits
}

func (d fieldDriver) Get(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	secret, err := d.bundlingWriter.Get(ctx, ref)
	if err != nil {
		return secret, err
	}
	pick := secret.Bundle.Pick
	secret.Bundle.Pick = func(selection driver.Selection) (driver.Secret, error) {
		return pick(driver.Selection{Key: selection.Key, Property: d.field.Property})
	}
	return secret, nil
}

func (d fieldDriver) Observe(ctx context.Context, target driver.Target) (driver.Remote, error) {
	if d.field.Target != nil {
		target = d.field.Target(target)
	}
	remote, err := d.bundlingWriter.Observe(ctx, target)
	if err != nil || d.field.Member == "" {
		return remote, err
	}
	return member{remote, d.field.Member}, nil
}

type member struct {
	driver.Remote
	name string
}

func (m member) Observation() driver.Observation {
	seen := m.Remote.Observation()
	seen.Value = value.FromBytes(seen.Value.Entries()[m.name])
	return seen
}

func (m member) Put(ctx context.Context, content value.Value) (driver.Written, error) {
	whole := value.FromMap(m.Remote.Observation().Value.Entries())
	whole, err := whole.With(value.Piece{Property: m.name, Content: content})
	if err != nil {
		return driver.Written{}, fault.From(err)
	}
	return m.Remote.Put(ctx, whole)
}
