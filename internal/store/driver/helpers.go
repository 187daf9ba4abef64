package driver

import (
	"context"
	"regexp"
	"sync"
	"time"

	"github.com/keyferry/keyferry/internal/fault"
)

var (
	// ErrMissing is for a secret that a sound listing or bundle lacks.
	ErrMissing = fault.New(fault.NotFound, "the secret does not exist")
	// ErrWriteOnly is what Get returns for a service that never gives a value back.
	ErrWriteOnly = fault.New(fault.Unsupported, "this service never gives a value back").
			Remedy("use the store only in a PushSecret")
)

// Only returns the one secret of a name, where names need not be unique. It never guesses.
func Only[T any](matches []T) (only T, err error) {
	switch len(matches) {
	case 0:
		return only, ErrMissing
	case 1:
		return matches[0], nil
	}
	return only, fault.New(fault.Invalid, "%d secrets have this name", len(matches)).
		Remedy("rename all but one, or use its id")
}

// IDs remembers the id of each name for a session. The zero value is ready.
type IDs struct{ byName sync.Map }

// WithID calls use with the id of a name, which resolve looks up the first time. If use says that the secret
// is missing, as it also must when that id now has another name, a remembered id is looked up again.
func WithID[T any](
	ids *IDs, name string, resolve func() (string, error), use func(id string) (T, error),
) (none T, err error) {
	if remembered, known := ids.byName.Load(name); known {
		result, err := use(remembered.(string))
		if !fault.IsMissing(err) {
			return result, err
		}
		ids.byName.CompareAndDelete(name, remembered)
	}
	id, err := resolve()
	if err != nil {
		return none, err
	}
	ids.byName.Store(name, id)
	return use(id)
}

// Expiry, embedded in a driver, makes it a Renewer whose login cannot be extended: the Store
// logs in again on the first use after four fifths of its life. The zero value never expires.
type Expiry struct{ renewAt time.Time }

// ExpiresAt returns the Expiry of a login that was just made. The zero time means never.
func ExpiresAt(end time.Time) Expiry {
	if end.IsZero() {
		return Expiry{}
	}
	return Expiry{renewAt: end.Add(-time.Until(end) / 5)}
}

// RenewAt implements Renewer.
func (e Expiry) RenewAt() time.Time { return e.renewAt }

// Renew implements Renewer.
func (Expiry) Renew(context.Context) error {
	return fault.New(fault.Unauthenticated, "the login is about to expire")
}

// Pattern compiles a regular expression at its first use, so that it costs nothing to those who never need it.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
