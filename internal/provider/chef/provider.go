// Package chef is the provider for the data bags of a Chef Infra Server.
package chef

import (
	"slices"
	"strings"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// Spec is spec.provider.chef.
type Spec struct {
	// ServerURL is the organization's URL, such as https://chef.example.com/organizations/acme/.
	ServerURL string `json:"serverUrl" required:"true"`
	// Username is the user or API client that signs the requests.
	Username string `json:"username" required:"true" min:"1"`
	// Auth is how the store proves that it is that user.
	Auth Auth `json:"auth" required:"true"`
}

// Auth is how a store signs its requests.
type Auth struct {
	// SecretRef says where the key is.
	SecretRef KeyAuth `json:"secretRef" required:"true"`
}

// KeyAuth says where a user's key is.
type KeyAuth struct {
	// PrivateKeySecretRef holds the user's RSA private key in PEM.
	PrivateKeySecretRef esv1.SecretKeySelector `json:"privateKeySecretRef" required:"true"`
}

// Provider returns the provider for spec.provider.chef.
func Provider() driver.Provider {
	return driver.Describe(driver.Description[Spec]{
		Field: "chef",
		Services: []driver.Service{{
			Title: "Chef data bags", Page: "chef.md", Tested: driver.RealServer, TestedAgainst: "goiardi",
			Pull: true, Properties: "Pull", NeverMissingInESO: true,
		}},
		Check:                check,
		NeedsNamespaces:      true,
		Servers:              func(spec *Spec) []driver.Server { return []driver.Server{{URL: spec.ServerURL}} },
		UsesOperatorIdentity: driver.OwnIdentity[Spec],
		Resolve:              resolve,
		Open:                 open,
	})
}

func check(spec *Spec, _ bool) error {
	if ref := spec.Auth.SecretRef.PrivateKeySecretRef; ref.Name == "" || ref.Key == "" {
		return fault.New(fault.Invalid, "chef.auth.secretRef.privateKeySecretRef needs a name and a key")
	}
	_, err := httpapi.ParseURL("chef.serverUrl", spec.ServerURL)
	return err
}

// resolve gives bag or bag/item. What follows the item is ignored.
func resolve(_ *Spec, key string) (driver.Place, error) {
	segments := strings.SplitN(key, "/", 3)
	segments = segments[:min(2, len(segments))]
	if slices.Contains(segments, "") || httpapi.HasDotSegment(key) {
		return driver.Place{}, fault.New(fault.Invalid, "the key names no data bag or item").
			Remedy("write <bag>/<item>, or <bag> in an extract")
	}
	return driver.Place{Name: strings.Join(segments, "/")}, nil
}
