package gcpauth

import (
	"net/url"
	"os"
	"path"
	"strings"

	"golang.org/x/oauth2/google/externalaccount"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
)

const maxFileBytes = 1 << 20

const (
	ownTokenDirectory = "/run/secrets/kubernetes.io/serviceaccount/"
	awsVerification   = "https://sts.{region}.amazonaws.com?Action=GetCallerIdentity&Version=2011-06-15"
)

// Not every host under googleapis.com will do: some serve the customers' own buckets and programs.
var tokenHosts = driver.Pattern(`^(sts|iamcredentials)(\.mtls|\.[a-z0-9-]+\.rep)?\.googleapis\.com(:443)?$`)

// guard limits what a credentials JSON can make the operator do. An external account
// has no secret of its own: it tells the operator where to pick one up, and where to send it.
type guard struct {
	Config
	// administrator says that no tenant chose the document.
	administrator bool
	// sourceURL is the one URL that a subject token may come from.
	sourceURL string
}

// guardFor returns the guard for a document that was found through a reference with this namespace.
func (c Config) guardFor(namespace *string, sourceURL string) guard {
	named := namespace != nil && *namespace != ""
	if c.ClusterScoped && !named {
		// The store is the administrator's, but the document is the consumer's.
		c.OperatorIdentity = driver.OperatorIdentity{Withheld: c.OperatorIdentity.Withheld, Used: c.OperatorIdentity.Used}
	}
	return guard{Config: c, administrator: c.ClusterScoped && named, sourceURL: sourceURL}
}

// destination checks a URL that would be sent what the operator picked up, or a token made from it.
func (g guard) destination(address string) error {
	parsed, err := url.Parse(address)
	if err == nil && parsed.Scheme == "https" && tokenHosts().MatchString(parsed.Host) {
		return nil
	}
	for _, own := range []string{g.Endpoints.sts(), g.Endpoints.iamCredentials()} {
		if strings.HasPrefix(address, own+"/") {
			return nil
		}
	}
	return g.OperatorIdentity.Allow(address)
}

func (g guard) externalAccount(d *document) error {
	if err := g.credentialSource(d.CredentialSource); err != nil {
		return err
	}
	if err := g.OperatorIdentity.Allow(); err != nil || d.TokenURL == "" {
		return err
	}
	return g.destination(d.TokenURL)
}

// credentialSource checks each member by itself, so that it does not matter which the library prefers.
func (g guard) credentialSource(source externalaccount.CredentialSource) error {
	if source.Executable != nil {
		return fault.New(fault.Denied, "the Google credentials would run a program").
			Remedy("use workloadIdentityFederation.serviceAccountRef")
	}
	if source.File != "" {
		if err := g.file(source.File); err != nil {
			return err
		}
	}
	switch {
	case source.EnvironmentID == "aws1":
		return g.awsSource(source)
	case source.EnvironmentID != "":
		return fault.New(fault.Invalid, "credential_source.environment_id must be aws1")
	case source.URL != "" && source.URL != g.sourceURL:
		return fault.New(fault.Denied, "credential_source.url is not the store's externalTokenEndpoint").
			Remedy("use workloadIdentityFederation with credConfig, and set externalTokenEndpoint to that URL")
	}
	return nil
}

func (g guard) file(name string) error {
	if !g.administrator {
		return fault.New(fault.Denied, "the Google credentials would read one of the operator's files").
			Remedy("use workloadIdentityFederation.serviceAccountRef, or a ClusterSecretStore whose reference names a namespace")
	}
	if strings.Contains(path.Clean(name), ownTokenDirectory) || g.holdsOwnToken(name) {
		return fault.New(fault.Denied, "the Google credentials would read the operator's own Kubernetes token").
			Remedy("mount a projected token with an audience of its own")
	}
	return nil
}

func (g guard) holdsOwnToken(name string) bool {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return false
	}
	content, _ := os.ReadFile(name)
	own, err := g.Refs.OperatorToken()
	return err == nil && own == strings.TrimSpace(string(content))
}

// awsSource keeps the instance's session token with the instance's metadata service,
// and the operator's AWS signature on the one request that proves an identity.
func (g guard) awsSource(source externalaccount.CredentialSource) error {
	if source.RegionalCredVerificationURL != "" && source.RegionalCredVerificationURL != awsVerification &&
		!g.administrator {
		return fault.New(fault.Denied,
			"the Google credentials would sign a request of their choice with the operator's AWS identity").
			Remedy("leave regional_cred_verification_url as gcloud wrote it")
	}
	for _, address := range []string{source.URL, source.RegionURL, source.IMDSv2SessionTokenURL} {
		if address == "" || isEC2Metadata(address) {
			continue
		}
		if err := g.OperatorIdentity.Allow(address); err != nil {
			return err
		}
	}
	return nil
}

func isEC2Metadata(address string) bool {
	return strings.HasPrefix(address, "http://169.254.169.254/") || strings.HasPrefix(address, "http://[fd00:ec2::254]/")
}
