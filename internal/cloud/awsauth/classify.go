package awsauth

import (
	"errors"
	"net"
	"net/http"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
)

var (
	// unreachableIssuer is how STS says, under the code of a bad token, that it could not fetch the issuer's keys.
	unreachableIssuer    = driver.Pattern(`(?i)retrieve verification key|could not be reached|timed? ?out`)
	errUnreachableIssuer = fault.New(fault.Unavailable, "AWS cannot reach the cluster's OIDC provider")
)

// ErrorCode returns the code that AWS answered with, or "". It is for matching, not for showing.
func ErrorCode(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

// Explain is Classify for callers that need a fault whatever err is. Explain(nil) is nil.
func Explain(err error) error {
	if err == nil {
		return nil
	}
	if classified := Classify(err); classified != nil {
		return classified
	}
	return fault.From(err)
}

// Classify turns the errors that all AWS services share into faults, with none of their
// text. It returns nil for what it does not know, and never says that something is absent.
func Classify(err error) *fault.Error {
	if IsLoginFailure(err) {
		return fault.From(err)
	}
	if oversized := httpapi.Oversized(err); oversized != nil {
		return oversized
	}
	if _, ok := errors.AsType[smithy.InvalidParamsError](err); ok {
		return fault.New(fault.Invalid, "the request for %s lacks a required field", action(err)).Because(err)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return fault.FromTransport(err).Remedy("check region, which is part of that name")
	}
	reply, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok || reply.Response == nil || reply.Response.Response == nil || reply.HTTPStatusCode() == 0 {
		return fault.FromTransport(err)
	}
	byStatus := fault.FromHTTPStatus(reply.HTTPStatusCode(), reply.Response.Header)
	if known := byCode(err); known != nil {
		return known.After(byStatus.RetryAfter).Because(err)
	}
	if reply.HTTPStatusCode() == http.StatusOK {
		return fault.New(fault.Unavailable, "the reply to %s is malformed or cut short", action(err)).Because(err)
	}
	if name := modelledCode(err); name != "" {
		return fault.New(byStatus.Kind, "AWS answered %s with %s", action(err), name).After(byStatus.RetryAfter).Because(err)
	}
	return fault.From(fault.Wrap(byStatus.Because(err), "%s", action(err)))
}

func byCode(err error) *fault.Error {
	switch code := ErrorCode(err); code {
	case "Throttling", "ThrottlingException", "TooManyRequestsException", "RequestLimitExceeded":
		return fault.New(fault.Throttled, "AWS is throttling %s", action(err))
	case "AccessDenied", "AccessDeniedException":
		return fault.New(fault.Denied, "AWS denied %s", action(err)).
			Remedy("allow it, and the use of the resource's KMS key if it has its own, in the IAM policy")
	case "ExpiredToken", "ExpiredTokenException":
		return fault.New(fault.Unauthenticated, "the AWS credentials have expired")
	case "UnrecognizedClientException", "InvalidClientTokenId":
		return fault.New(fault.Unauthenticated, "AWS does not know the access key or session token").
			Remedy("check the credentials, and that the region is enabled for the account")
	case "InvalidSignatureException", "SignatureDoesNotMatch", "IncompleteSignature", "IncompleteSignatureException",
		"RequestExpired":
		return fault.New(fault.Unauthenticated, "AWS refused the request's signature").
			Remedy("check the secret access key and the node's clock")
	case "InvalidIdentityToken", "IDPRejectedClaim":
		if unreachableIssuer().MatchString(err.Error()) {
			return errUnreachableIssuer
		}
		return fault.New(fault.Unauthenticated, "AWS refused the ServiceAccount token").
			Remedy("register the cluster's OIDC provider and the token's audience in IAM")
	case "IDPCommunicationError":
		return errUnreachableIssuer
	case "ValidationError", "ValidationException":
		return fault.New(fault.Invalid, "AWS answered %s with %s", action(err), code).Remedy("CloudTrail has the reason")
	}
	return nil
}

// modelledCode returns a code that the SDK knows, and that so cannot be an echo of a value.
func modelledCode(err error) string {
	if _, unknown := errors.AsType[*smithy.GenericAPIError](err); unknown {
		return ""
	}
	return ErrorCode(err)
}

// action names the failed call as IAM does.
func action(err error) string {
	call, ok := errors.AsType[*smithy.OperationError](err)
	if !ok {
		return "the request"
	}
	asInIAM := strings.NewReplacer("secrets manager", "secretsmanager", "resource groups tagging api", "tag", " ", "-")
	return asInIAM.Replace(strings.ToLower(call.ServiceID)) + ":" + call.OperationName
}

// IsLoginFailure reports whether a client's call failed for want of credentials, and so never
// reached its service. Such an error holds a fault, which no other error of the SDK does.
func IsLoginFailure(err error) bool {
	_, ok := errors.AsType[*fault.Error](err)
	return ok
}
