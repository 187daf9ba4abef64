package azureauth

import (
	"context"
	"crypto"
	"crypto/rsa"
	"crypto/x509"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/refs"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// Credential is an azcore.TokenCredential that keeps its tokens until they are about to expire.
type Credential struct {
	source azcore.TokenCredential
	// OfOperator says that the tokens are the operator's own. Ask OperatorIdentity
	// before one goes to a server that is not Azure's.
	OfOperator bool
}

// GetToken implements azcore.TokenCredential. The tenant is always the configured one,
// whichever a server's challenge names.
func (c *Credential) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	options.TenantID = ""
	last := &attempt{}
	token, err := c.source.GetToken(context.WithValue(ctx, attemptKey{}, last), options)
	if err != nil {
		_, managed := c.source.(*azidentity.ManagedIdentityCredential)
		return azcore.AccessToken{}, fault.Wrap(last.failure(ctx, managed), "signing in to Azure")
	}
	return token, nil
}

// TokenFor returns an access token for a resource, such as https://management.azure.com/.
func (c *Credential) TokenFor(ctx context.Context, resource string) (string, error) {
	token, err := c.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{resource + "/.default"}})
	return token.Token, err
}

// Login makes credentials on behalf of one store or generator. None signs in before its first GetToken.
type Login struct {
	Cloud            Cloud
	Transport        http.RoundTripper
	Refs             refs.Resolver
	OperatorIdentity driver.OperatorIdentity
}

// Application is an Entra application in its tenant.
type Application struct{ TenantID, ClientID string }

var tenantPattern = driver.Pattern(`^[A-Za-z0-9][A-Za-z0-9.-]*$`)

// ClientSecret signs in as a service principal with a secret.
func (l Login) ClientSecret(app Application, secret string) (*Credential, error) {
	if secret == "" {
		return nil, fault.New(fault.Invalid, "the client secret is empty")
	}
	return l.application(app, func(options azcore.ClientOptions) (azcore.TokenCredential, error) {
		return azidentity.NewClientSecretCredential(app.TenantID, app.ClientID, secret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
	})
}

// ClientCertificate signs in as a service principal with a certificate and its key, as PEM or PKCS#12.
func (l Login) ClientCertificate(app Application, bundle []byte) (*Credential, error) {
	chain, key := parseClientCertificate(bundle)
	if _, ok := key.(*rsa.PrivateKey); !ok {
		return nil, fault.New(fault.Invalid, "the client certificate cannot be used").
			Remedy("give a certificate together with its RSA key, as PEM or as PKCS#12 with no password")
	}
	return l.application(app, func(options azcore.ClientOptions) (azcore.TokenCredential, error) {
		return azidentity.NewClientCertificateCredential(app.TenantID, app.ClientID, chain, key,
			&azidentity.ClientCertificateCredentialOptions{
				ClientOptions: options, DisableInstanceDiscovery: true, SendCertificateChain: true,
			})
	})
}

func parseClientCertificate(bundle []byte) ([]*x509.Certificate, crypto.PrivateKey) {
	if chain, key, err := azidentity.ParseCertificates(bundle, nil); err == nil {
		return chain, key
	}
	// The SDK knows only the old ciphers of PKCS#12.
	if key, leaf, rest, err := pkcs12.DecodeChain(bundle, ""); err == nil {
		return append([]*x509.Certificate{leaf}, rest...), key
	}
	return nil, nil
}

// ManagedIdentity signs in as an identity of the operator's node. id is a client ID,
// a resource ID, or empty for the node's default.
func (l Login) ManagedIdentity(id string) (*Credential, error) {
	switch {
	case strings.Contains(id, "/"):
		return l.managed(azidentity.ResourceID(id))
	case id != "":
		return l.managed(azidentity.ClientID(id))
	}
	return l.managed(nil)
}

// ManagedObject is ManagedIdentity for an object ID.
func (l Login) ManagedObject(id string) (*Credential, error) {
	return l.managed(azidentity.ObjectID(id))
}

func (l Login) managed(id azidentity.ManagedIDKind) (*Credential, error) {
	options := azidentity.ManagedIdentityCredentialOptions{ClientOptions: ClientOptions(l.Transport, ""), ID: id}
	source, err := azidentity.NewManagedIdentityCredential(&options)
	if err != nil {
		return nil, fault.New(fault.Invalid, "this host does not offer the managed identity").
			Remedy("leave identityId out, or use workload identity").Because(err)
	}
	return &Credential{source: source, OfOperator: true}, nil
}

func (l Login) application(
	app Application, build func(azcore.ClientOptions) (azcore.TokenCredential, error),
) (*Credential, error) {
	if !tenantPattern().MatchString(app.TenantID) {
		return nil, fault.New(fault.Invalid, "the tenant ID is missing or malformed").
			Remedy("give the tenant's GUID or domain name")
	}
	if app.ClientID == "" {
		return nil, fault.New(fault.Invalid, "the client ID is missing")
	}
	origin, err := l.customAuthority()
	if err != nil {
		return nil, err
	}
	options := ClientOptions(l.Transport, origin)
	options.Cloud.ActiveDirectoryAuthorityHost = l.Cloud.Authority
	source, err := build(options)
	if err != nil {
		return nil, fault.New(fault.Invalid, "the credentials cannot be used").
			Remedy("check the IDs, and that a certificate comes with its own key").Because(err)
	}
	return &Credential{source: source}, nil
}

// customAuthority returns the origin of the authority, or "" if it is Azure's own.
// Those are trusted to name token endpoints on their other hosts.
func (l Login) customAuthority() (string, error) {
	authority, err := ParseURL("the authority", l.Cloud.Authority)
	if err != nil || isAzureAuthority(authority) {
		return "", err
	}
	return Origin(authority), nil
}
