package gcpsm

import (
	"errors"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// errDestroyed is the cause of a fault.Disabled that can never be undone.
var (
	// errDestroyed is the cause of a fault.Disabled that can never be undone.
	errDestroyed = errors.New("destroyed")
	// errUndecryptable is the cause of a refusal to read a version that is enabled.
	errUndecryptable = errors.New("undecryptable")

	// versionState must not match what Cloud KMS says of the state of a key's version.
	versionState = driver.Pattern(`secret ?version .*is in (disabled|destroyed) state`)
	// quotedName is a resource's name in the service's text. It may contain any word.
	quotedName = driver.Pattern(`\[[^]]*]`)
)

// classify explains a failed call. The service's text is matched, but never shown.
func (m method) classify(err error, resource string) *fault.Error {
	reply := status.Convert(err)
	switch reply.Code() {
	case codes.NotFound:
		return fault.New(fault.NotFound, "%s does not exist", resource)
	case codes.PermissionDenied:
		return m.denial(reply, resource)
	case codes.Unauthenticated:
		return fault.New(fault.Unauthenticated, "Secret Manager does not accept the token").
			Remedy("check that the service account is enabled")
	case codes.FailedPrecondition:
		return m.precondition(reply, resource)
	case codes.AlreadyExists, codes.Aborted:
		return changedMeanwhile(resource)
	case codes.InvalidArgument, codes.OutOfRange:
		return fault.New(fault.Invalid, "Secret Manager refused %s on %s as invalid", m.name, resource).
			Remedy("check the project, the location and the secret's settings; the Cloud Audit Log has the detail")
	case codes.ResourceExhausted:
		return fault.New(fault.Throttled, "Secret Manager's quota for %s is used up", m.name)
	case codes.Unimplemented:
		return fault.New(fault.Invalid, "the endpoint does not serve Secret Manager").
			Remedy("check location and --gcp-endpoint")
	case codes.DeadlineExceeded, codes.Canceled:
		return fault.New(fault.Unavailable, "Secret Manager is unreachable: no answer before the deadline")
	}
	if strings.Contains(reply.Message(), "x509: ") {
		return fault.New(fault.Invalid, "the certificate of the Secret Manager endpoint is not trusted").
			Remedy("check --gcp-endpoint, or name its CA in SSL_CERT_FILE")
	}
	return fault.New(fault.Unavailable, "Secret Manager is unreachable or failing (%s)", reply.Code())
}

func changedMeanwhile(resource string) *fault.Error {
	return fault.New(fault.Conflict, "%s was changed by someone else at the same time", resource)
}

func (m method) denial(reply *status.Status, resource string) *fault.Error {
	project := projectOf(resource)
	for _, detail := range reply.Details() {
		info, _ := detail.(*errdetails.ErrorInfo)
		switch info.GetReason() {
		case "SERVICE_DISABLED":
			return fault.New(fault.Denied, "the Secret Manager API is off in project %s", project).
				Remedy("enable secretmanager.googleapis.com")
		case "BILLING_DISABLED":
			return fault.New(fault.Denied, "billing is off in project %s", project)
		case "CONSUMER_INVALID":
			return fault.New(fault.Denied, "project %s does not exist or is closed", project).Remedy("check projectID")
		case "ACCESS_TOKEN_SCOPE_INSUFFICIENT":
			return fault.New(fault.Denied, "the node's token lacks the cloud-platform scope").
				Remedy("use Workload Identity, or widen the node's scopes")
		}
	}
	return fault.New(fault.Denied, "permission denied on %s, which may also not exist", resource).
		Remedy("grant secretmanager.%s", m.permission)
}

func (m method) precondition(reply *status.Status, resource string) *fault.Error {
	text := quotedName().ReplaceAllString(strings.ToLower(reply.Message()), "")
	ofVersion := m == accessVersion && versionState().MatchString(text) && !strings.Contains(text, "kms")
	switch {
	case ofVersion && strings.Contains(text, "destroyed"):
		return fault.New(fault.Disabled, "%s is destroyed", resource).Remedy("add a new version").Because(errDestroyed)
	case ofVersion:
		return fault.New(fault.Disabled, "%s is disabled", resource).Remedy("enable it, or add a new version")
	case m == accessVersion:
		return fault.New(fault.Denied, "Secret Manager cannot decrypt %s", resource).Because(errUndecryptable).
			Remedy("check that its encryption key is enabled, and that Secret Manager's service agent may use it")
	case m.guarded && !strings.Contains(text, "pub/sub") && !strings.Contains(text, "kms"):
		return changedMeanwhile(resource)
	}
	return fault.New(fault.Invalid, "Secret Manager cannot do %s on %s in its present state", m.name, resource).
		Remedy("check that its encryption key and topics exist, and that Secret Manager's service agent may use them")
}
