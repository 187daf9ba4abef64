package drivertest

import (
	"context"

	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// ThroughProperty returns a provider whose secrets are one property of the real ones, or their whole value if that
// is empty. It is for a read-only service whose fields are fixed, or whose extract does not give plain members.
// Seed must put its JSON there, and the provider's own tests must cover the rest. The driver must be a Closer.
func ThroughProperty(provider driver.Provider, property string) driver.Provider {
	return provider.Wrapped(func(opened driver.Driver, _ driver.Config) driver.Driver {
		plain := propertyDriver{opened, opened.(driver.Closer), property}
		if lister, ok := opened.(driver.Lister); ok {
			return struct {
				propertyDriver
				driver.Lister
			}{plain, lister}
		}
		return plain
	})
}

type propertyDriver struct {
	driver.Driver
	driver.Closer
	property string
}

func (d propertyDriver) Traits() driver.Traits {
	traits := d.Driver.Traits()
	traits.Lookup = value.NameOnly
	return traits
}

func (d propertyDriver) Get(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	secret, err := d.Driver.Get(ctx, ref)
	if err == nil && secret.Bundle != nil {
		secret, err = secret.Bundle.Pick(driver.Selection{Key: ref.Key, Property: d.property})
	}
	if err != nil {
		return driver.Secret{}, err
	}
	text, err := secret.Value.Property(d.property, d.Driver.Traits().Lookup)
	return driver.Secret{Value: value.FromBytes(text)}, err
}
