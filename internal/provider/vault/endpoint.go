package vault

import (
	"net/http"
	"path"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
)

var issuesCertificate = driver.Pattern(`/(issue|sign|sign-verbatim)/[^/]+/?$`)

// ExplainEndpoint says in our own words why a generator's request was refused.
func ExplainEndpoint(request Request, reply Reply, err error) error {
	refused := func(format string, args ...any) *fault.Error { return fault.New(fault.Invalid, format, args...) }
	wrongMethod := reply.Status == http.StatusMethodNotAllowed
	switch reads := request.Method == http.MethodGet; {
	// A policy that grants only update answers first, and the right to read would not help.
	case reads && issuesCertificate().MatchString(request.Path) && (wrongMethod || fault.Is(err, fault.Denied)):
		return fault.From(err).Remedy("a certificate is issued by a write: set method: POST, and give parameters")
	case reads && wrongMethod:
		return refused("the endpoint cannot be read").Remedy("set method: POST, or check path")
	case wrongMethod:
		return refused("the endpoint does not take this method").Remedy("leave method out to read it, or check path")
	case fault.Is(err, fault.Denied):
		return fault.From(err).Remedy("check path and method; if they are right, %s", fault.From(err).Advice)
	case reply.Status != http.StatusBadRequest && reply.Status != http.StatusInternalServerError:
		return err
	case reply.says("unknown role"), reply.says("role") && reply.says("not found", "does not exist", "no such role"):
		return refused("the engine has no role %q", path.Base(request.Path)).Remedy("correct the end of path, or create it")
	case reply.says("common_name field is required"):
		return refused("the role needs a common name").Remedy("set parameters.common_name")
	case reply.says("not allowed by this role", "not allowed in this role"):
		return refused("the role does not allow one of the names in parameters").
			Remedy("correct it, or see the role's allowed_domains, allow_subdomains and the like")
	case reply.says("beyond the expiration of the ca"):
		return refused("the certificate would outlive its CA").Remedy("lower parameters.ttl, or renew the CA")
	case reply.says("no default issuer", "unable to find pki issuer"):
		return refused("the engine has no such issuer").Remedy("give it a CA, or correct the issuer in path or in the role")
	case reply.Status == http.StatusBadRequest && fault.From(err).Advice == "":
		return fault.From(err).Remedy("check the role in path, and parameters; the same call with the vault command " +
			"shows Vault's reason, which may hold a value and is not repeated here")
	}
	return err
}
