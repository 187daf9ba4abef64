package driver

import (
	"net/url"
	"slices"
	"strings"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/refs"
)

// Config is all that a provider is given to open a session.
type Config struct {
	// Spec is normalised and has passed Provider.Check. Do not modify it.
	Spec *esv1.SecretStoreSpec
	// StoreKind, StoreName and StoreUID say whose session this is.
	StoreKind, StoreName, StoreUID string
	// Namespace is a SecretStore's own. For a ClusterSecretStore it is the consumer's
	// if the session is per namespace, and otherwise empty.
	Namespace string
	// Refs is the only way to a Secret, ConfigMap or ServiceAccount token. It may be kept.
	Refs refs.Resolver
	// OperatorIdentity guards the operator's own token and ambient credentials.
	OperatorIdentity OperatorIdentity
	// Calls counts calls to the service.
	Calls Calls
}

// Calls counts one call to a service under its metric labels, such as
// "HashiCorp/Vault" and "ReadSecretData". Use it through Record.
type Calls func(provider, call string, err error)

// Record counts a call. It does nothing on a nil Calls.
func (c Calls) Record(provider, call string, err error) {
	if c != nil {
		c(provider, call, err)
	}
}

// OperatorIdentity says which servers may be sent credentials that belong to the
// operator and not to the store. The zero value allows none.
type OperatorIdentity struct {
	// Servers holds URLs, or "*" for all.
	Servers []string
}

// AnyServer is the OperatorIdentity of a ClusterSecretStore, which only an administrator can write.
func AnyServer() OperatorIdentity { return OperatorIdentity{Servers: []string{"*"}} }

// Allow must be asked before such a credential goes to a server that the store's spec names.
// A cloud's own endpoints need no asking.
func (o OperatorIdentity) Allow(server string) error {
	wanted, ok := origin(server)
	listed := func(entry string) bool {
		allowed, valid := origin(entry)
		return entry == "*" || (ok && valid && allowed == wanted)
	}
	if slices.ContainsFunc(o.Servers, listed) {
		return nil
	}
	return fault.New(fault.Denied, "this store would send the operator's own credentials to %s", wanted).
		Remedy("give the store credentials of its own, or list the server in --operator-identity-servers")
}

// Check refuses entries that could never match.
func (o OperatorIdentity) Check() error {
	for _, entry := range o.Servers {
		if _, ok := origin(entry); !ok && entry != "*" {
			return fault.New(fault.Invalid, "%q is not a URL", entry).Remedy("write https://host[:port], or * for all")
		}
	}
	return nil
}

func origin(server string) (string, bool) {
	parsed, err := url.Parse(server)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return "a server whose URL is malformed", false
	}
	defaultPort := ":443"
	if parsed.Scheme == "http" {
		defaultPort = ":80"
	}
	return parsed.Scheme + "://" + strings.TrimSuffix(strings.ToLower(parsed.Host), defaultPort), true
}
