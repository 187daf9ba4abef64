package drivertest

import (
	"context"

	"github.com/keyferry/keyferry/internal/store/driver"
)

// Plain returns a provider whose properties and members are those of the whole value, by the usual rules. It is for
// a Bundler that renders them in a way of its own, which the provider's own tests must then cover.
func Plain(provider driver.Provider) driver.Provider {
	return provider.Wrapped(func(opened driver.Driver, _ driver.Config) driver.Driver {
		return plainDriver{opened.(bundlingLister)}
	})
}

type bundlingLister interface {
	driver.Driver
	driver.Bundler
	driver.Lister
	driver.Closer
}

type plainDriver struct{ bundlingLister }

func (d plainDriver) Get(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	secret, err := d.bundlingLister.Get(ctx, ref)
	if err != nil {
		return secret, err
	}
	whole, err := secret.Bundle.Pick(driver.Selection{Key: ref.Key})
	return driver.Secret{Value: whole.Value}, err
}
