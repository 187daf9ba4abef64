// Package passbolt is the provider for Passbolt.
package passbolt

import (
	"strings"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// Spec is spec.provider.passbolt.
type Spec struct {
	// Host is the server's HTTPS URL.
	Host string `json:"host" required:"true"`
	// Auth is the user that the store logs in as.
	Auth Auth `json:"auth" required:"true"`
	// CABundle holds PEM certificates to trust. It wins over caProvider.
	CABundle []byte `json:"caBundle"`
	// CAProvider names PEM certificates to trust.
	CAProvider *esv1.CAProvider `json:"caProvider"`
}

// Auth is a user's OpenPGP key.
type Auth struct {
	// PrivateKeySecretRef holds the armored private key.
	PrivateKeySecretRef esv1.SecretKeySelector `json:"privateKeySecretRef" required:"true"`
	// PasswordSecretRef holds its passphrase.
	PasswordSecretRef esv1.SecretKeySelector `json:"passwordSecretRef" required:"true"`
}

// Provider returns the provider for spec.provider.passbolt.
func Provider() driver.Provider {
	return driver.Describe(driver.Description[Spec]{
		Field: "passbolt",
		Services: []driver.Service{{
			Title: "Passbolt", Page: "passbolt.md", Tested: driver.ComparedWithESO,
			Pull: true, FindByName: true, NeverMissingInESO: true, Properties: "Pull",
		}},
		Check:                check,
		Servers:              func(spec *Spec) []driver.Server { return []driver.Server{driver.ServerAt(spec.Host)} },
		UsesOperatorIdentity: driver.OwnIdentity[Spec],
		Resolve:              resolve,
		Open:                 open,
	})
}

func check(spec *Spec, _ bool) error {
	if !strings.HasPrefix(driver.Origin(spec.Host), "https://") {
		return fault.New(fault.Invalid, "passbolt.host is not an HTTPS URL").Remedy("write it as https://host[:port][/path]")
	}
	return nil
}

var uuidPattern = driver.Pattern(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

func resolve(_ *Spec, key string) (driver.Place, error) {
	if !uuidPattern().MatchString(key) {
		return driver.Place{}, fault.New(fault.Invalid, "the key is not a UUID").
			Remedy("use the id at the end of the resource's link, or dataFrom.find to go by name")
	}
	// A find goes by names, which an id does not tell.
	found := func(driver.Query) bool { return true }
	return driver.Place{Name: strings.ToLower(key), Uncertain: true, Found: found}, nil
}
