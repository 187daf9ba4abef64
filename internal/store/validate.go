package store

import (
	"context"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// Validation is what a check of a store found.
type Validation struct {
	Capabilities esv1.Capabilities
	// Opened says that there was a session to check.
	Opened bool
	// Doubt says why the provider could not tell, if it could not.
	Doubt error
}

// Validate logs in and checks the session. A store whose identity depends on the
// consumer has only its spec checked.
func (p *Pool) Validate(ctx context.Context, definition Definition) (Validation, error) {
	session, err := p.session(definition, "")
	if err != nil {
		return Validation{}, err
	}
	found := Validation{Capabilities: esv1.CapabilitiesReadWrite}
	if session.backend.provider.ReadOnly {
		found.Capabilities = esv1.CapabilitiesReadOnly
	}
	if session.backend.perNamespace {
		return found, nil
	}
	err = session.attempt(ctx, call{quiet: true}, func(ctx context.Context, login *login) error {
		validator, ok := login.driver.(driver.Validator)
		if !ok {
			return nil
		}
		err := login.classify(validator.Validate(ctx))
		if fault.Is(err, fault.Unsupported) {
			found.Doubt = err
			return nil
		}
		return err
	})
	found.Opened = session.loggedIn()
	return found, err
}
