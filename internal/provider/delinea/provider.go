// Package delinea is the provider for Delinea DevOps Secrets Vault.
package delinea

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/refs"
	"github.com/keyferry/keyferry/internal/store/driver"
)

const defaultTemplate = "https://%s.secretsvaultcloud.%s/v1/%s%s"

// Spec is spec.provider.delinea.
type Spec struct {
	// ClientID is the id of a client credential.
	ClientID refs.Credential `json:"clientId" required:"true"`
	// ClientSecret is its secret.
	ClientSecret refs.Credential `json:"clientSecret" required:"true"`
	// Tenant is the name of the tenant.
	Tenant string `json:"tenant" required:"true" min:"1"`
	// TLD is the top-level domain of the tenant's region. It is com by default.
	TLD string `json:"tld"`
	// URLTemplate makes each URL. Its four %s are the tenant, the tld, the resource and the path.
	URLTemplate string `json:"urlTemplate"`
}

// Provider returns the provider for spec.provider.delinea.
func Provider() driver.Provider {
	return driver.Describe(driver.Description[Spec]{
		Field: "delinea",
		Services: []driver.Service{{
			Title: "Delinea DevOps Secrets Vault", Page: "delinea.md", Tested: driver.ComparedWithESO,
			Pull: true, Properties: "Pull", NeverMissingInESO: true,
		}},
		Defaults: func(spec *Spec) {
			spec.TLD, spec.URLTemplate = cmp.Or(spec.TLD, "com"), cmp.Or(spec.URLTemplate, defaultTemplate)
		},
		Check:                check,
		NeedsNamespaces:      true,
		Servers:              func(spec *Spec) []driver.Server { return []driver.Server{{URL: spec.url("token", "")}} },
		UsesOperatorIdentity: driver.OwnIdentity[Spec],
		Resolve:              resolve,
		Open:                 open,
	})
}

func check(spec *Spec, _ bool) error {
	// Other verbs have widths, with which a short template could ask for any amount of memory.
	rest := strings.NewReplacer("%%", "", "%s", "", "%v", "", "%[1]s", "", "%[2]s", "", "%[3]s", "", "%[4]s", "").
		Replace(spec.URLTemplate)
	if strings.Contains(rest, "%") || strings.Contains(spec.url("token", ""), "%!") ||
		driver.Origin(spec.url("token", "")) == "" {
		return fault.New(fault.Invalid, "delinea.urlTemplate, tenant and tld do not make an HTTP or HTTPS URL").
			Remedy("write the template like %s", defaultTemplate)
	}
	return cmp.Or(spec.ClientID.Check("delinea.clientId"), spec.ClientSecret.Check("delinea.clientSecret"))
}

func (s *Spec) url(resource, path string) string {
	return fmt.Sprintf(s.URLTemplate, s.Tenant, s.TLD, resource, path)
}

// resolve spells a path with slashes, which the service takes for the same as colons.
func resolve(_ *Spec, key string) (driver.Place, error) {
	name := strings.TrimLeft(strings.ReplaceAll(key, ":", "/"), "/")
	if name == "" || httpapi.HasDotSegment(name) {
		return driver.Place{}, fault.New(fault.Invalid, "the key is empty, or has . or .. as a segment")
	}
	return driver.Place{Name: name}, nil
}
