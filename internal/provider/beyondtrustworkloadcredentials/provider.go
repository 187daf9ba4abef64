// Package beyondtrustworkloadcredentials is the provider for the static secrets of BeyondTrust Workload Credentials.
package beyondtrustworkloadcredentials

import (
	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/cloud/beyondtrustapi"
	"github.com/keyferry/keyferry/internal/store/driver"
)

const field = "beyondtrustworkloadcredentials"

// Spec is spec.provider.beyondtrustworkloadcredentials.
type Spec struct {
	// Server is where the secrets are.
	Server Server `json:"server" required:"true"`
	// Auth is how the store logs in.
	Auth Auth `json:"auth" required:"true"`
	// FolderPath is the folder of every key, and of a find that has no path.
	FolderPath string `json:"folderPath"`
	// CABundle holds PEM certificates to trust. It wins over caProvider.
	CABundle []byte `json:"caBundle"`
	// CAProvider names PEM certificates to trust.
	CAProvider *esv1.CAProvider `json:"caProvider"`
}

// Server is a site of the service.
type Server struct {
	// APIURL is normally https://api.beyondtrust.io/site.
	APIURL string `json:"apiUrl" required:"true"`
	// SiteID is the site's UUID.
	SiteID string `json:"siteId" required:"true"`
}

// Auth is how a store logs in.
type Auth struct {
	// APIKey logs in with a token.
	APIKey APIKey `json:"apikey" required:"true"`
}

// APIKey says where a token is.
type APIKey struct {
	// Token holds a personal access token or a JWT.
	Token esv1.SecretKeySelector `json:"token" required:"true"`
}

// Provider returns the provider for spec.provider.beyondtrustworkloadcredentials.
func Provider() driver.Provider {
	return driver.Describe(driver.Description[Spec]{
		Field: field,
		Services: []driver.Service{{
			Title: "BeyondTrust Workload Credentials", Page: "beyondtrust-workload-credentials.md",
			Tested: driver.ComparedWithESO, Pull: true, FindByName: true, FindByTags: true, Properties: "Pull",
		}},
		Check: func(spec *Spec, _ bool) error {
			return spec.site().Check()
		},
		NeedsNamespaces:      true,
		Servers:              func(spec *Spec) []driver.Server { return spec.site().Servers() },
		UsesOperatorIdentity: driver.OwnIdentity[Spec],
		Open:                 open,
	})
}

func (s *Spec) site() beyondtrustapi.Site {
	return beyondtrustapi.Site{
		Field: field, APIURL: s.Server.APIURL, ID: s.Server.SiteID, Token: s.Auth.APIKey.Token,
		CABundle: s.CABundle, CAProvider: s.CAProvider,
	}
}
