// Package barbican is the provider for Barbican, the key manager of OpenStack.
package barbican

import (
	"cmp"

	"github.com/google/uuid"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/refs"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// Spec is spec.provider.barbican.
type Spec struct {
	// AuthURL is Keystone's URL. It must be set.
	AuthURL string `json:"authURL"`
	// TenantName is the project.
	TenantName string `json:"tenantName"`
	// DomainName is the domain of both the user and the project. Keystone v3 needs it.
	DomainName string `json:"domainName"`
	// Region chooses among the catalogue's endpoints. Without it the first is used.
	Region string `json:"region"`
	// Auth is how the store logs in.
	Auth Auth `json:"auth" required:"true"`
}

// Auth is a login with a password.
type Auth struct {
	// Username is the user's name.
	Username refs.Credential `json:"username" required:"true" oneOf:"true"`
	// Password is the user's password.
	Password Password `json:"password" required:"true"`
}

// Password says where a password is.
type Password struct {
	// SecretRef holds the password.
	SecretRef esv1.SecretKeySelector `json:"secretRef" required:"true"`
}

// Provider returns the provider for spec.provider.barbican.
func Provider() driver.Provider {
	return driver.Describe(driver.Description[Spec]{
		Field: "barbican",
		Services: []driver.Service{{
			Title: "OpenStack Barbican", Page: "barbican.md", Tested: driver.ComparedWithESO,
			Pull: true, FindByName: true, Properties: "Pull", NeverMissingInESO: true,
		}},
		Check:                check,
		NeedsNamespaces:      true,
		Servers:              func(spec *Spec) []driver.Server { return []driver.Server{{URL: spec.AuthURL}} },
		UsesOperatorIdentity: driver.OwnIdentity[Spec],
		Resolve:              resolve,
		Open:                 open,
	})
}

func check(spec *Spec, _ bool) error {
	_, err := httpapi.ParseURL("barbican.authURL", spec.AuthURL)
	return cmp.Or(err, spec.Auth.Username.Check("barbican.auth.username"))
}

func resolve(_ *Spec, key string) (driver.Place, error) {
	id, err := uuid.Parse(key)
	if err != nil {
		return driver.Place{}, fault.New(fault.Invalid, "the key is not a UUID").
			Remedy("use the last segment of the secret's href, or a find by name")
	}
	// A find matches the secret's name, which its id does not tell.
	return driver.Place{Name: id.String(), Uncertain: true, Found: func(driver.Query) bool { return true }}, nil
}
