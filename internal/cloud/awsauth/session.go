// Package awsauth logs in to AWS for everything that talks to it: stores,
// generators and Vault's iam method.
package awsauth

import (
	"cmp"
	"context"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/refs"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// Options say who to be.
type Options struct {
	// Region falls back to the operator's own when empty.
	Region string
	// Auth gives the first credentials. Empty means the operator's own.
	Auth esv1.AWSAuth
	// Roles are assumed in order. One with no ARN is skipped.
	Roles []Role
	// SessionName names role sessions. Empty means DefaultSessionName.
	SessionName string
	Refs        refs.Resolver
	// Calls counts the calls to STS. Optional.
	Calls driver.Calls
}

// DefaultSessionName is what existing trust policies may test sts:RoleSessionName against.
const DefaultSessionName = "external-secrets-provider-aws"

// Session is one identity in one region.
type Session struct {
	// Config makes clients that neither retry nor follow redirects. Its credentials are
	// cached, are refreshed before they expire, and fail with fault errors.
	Config aws.Config
	// Ambient says that the credentials are the operator's own, or were got with them.
	// They go to a server that a spec names only after driver.OperatorIdentity allows it.
	Ambient bool
}

// IsAmbient tells before any login what Session.Ambient will be.
func IsAmbient(auth esv1.AWSAuth) bool { return auth.JWT == nil && auth.SecretRef == nil }

// Open obtains credentials. The Session outlives ctx.
func Open(ctx context.Context, options Options) (Session, error) {
	if err := CheckRegion(options.Region); err != nil {
		return Session{}, err
	}
	options.SessionName = cmp.Or(options.SessionName, DefaultSessionName)
	anonymous, err := load(ctx, options.Region, config.WithCredentialsProvider(aws.AnonymousCredentials{}))
	if err != nil {
		return Session{}, err
	}
	session := Session{Config: anonymous, Ambient: IsAmbient(options.Auth)}
	credentials, err := session.firstCredentials(ctx, options)
	if err != nil {
		return Session{}, err
	}
	session.Config.Credentials = credentials
	for _, role := range options.Roles {
		if role.ARN != "" {
			session.Config.Credentials = assume(session.STS(), role, options)
		}
	}
	if _, err := session.Config.Credentials.Retrieve(ctx); err != nil {
		return Session{}, fault.From(err)
	}
	return session, nil
}

// load reads the operator's SDK settings, such as FIPS and AWS_CA_BUNDLE.
func load(ctx context.Context, region string, more ...func(*config.LoadOptions) error) (aws.Config, error) {
	loaded, err := config.LoadDefaultConfig(ctx, append(more,
		config.WithRegion(region),
		config.WithHTTPClient(sdkClient()),
		config.WithRetryer(func() aws.Retryer { return aws.NopRetryer{} }),
		config.WithLogger(logging.Nop{}), // Its warnings quote replies.
		config.WithServiceOptions(useSTSEndpoint),
	)...)
	if err != nil {
		return loaded, fault.New(fault.Invalid, "the operator's AWS settings cannot be loaded").
			Remedy("check its AWS_* variables and the files they name").Because(err)
	}
	if loaded.Region == "" {
		return loaded, fault.New(fault.Invalid, "there is no AWS region").Remedy("set region")
	}
	loaded.RetryMaxAttempts = 0 // AWS_MAX_ATTEMPTS would wrap the retryer.
	loaded.HTTPClient = confine(loaded.HTTPClient)
	return loaded, nil
}

// STS returns a client with the session's credentials.
func (s Session) STS() *sts.Client { return sts.NewFromConfig(s.Config) }

func useSTSEndpoint(_ string, options any) {
	if client, ok := options.(*sts.Options); ok {
		client.BaseEndpoint = cmp.Or(STSEndpoint.URL(), client.BaseEndpoint)
	}
}

// Endpoint is an environment variable with which the operator's administrator moves a service.
type Endpoint string

// The endpoint variables. They win over the SDK's own AWS_ENDPOINT_URL family.
const (
	SecretsManagerEndpoint Endpoint = "AWS_SECRETSMANAGER_ENDPOINT"
	SSMEndpoint            Endpoint = "AWS_SSM_ENDPOINT"
	ACMEndpoint            Endpoint = "AWS_ACM_ENDPOINT"
	TaggingEndpoint        Endpoint = "AWS_RESOURCE_GROUPS_TAGGING_API_ENDPOINT"
	STSEndpoint            Endpoint = "AWS_STS_ENDPOINT"
	ECREndpoint            Endpoint = "AWS_ECR_ENDPOINT"
	ECRPublicEndpoint      Endpoint = "AWS_ECR_PUBLIC_ENDPOINT"
)

// URL is a client's BaseEndpoint, or nil if the variable is not set.
func (e Endpoint) URL() *string {
	if url := os.Getenv(string(e)); url != "" {
		return &url
	}
	return nil
}

// A region becomes a label of a host name. Any label would not do: under amazonaws.com
// there are hosts that customers control, such as those of S3 buckets.
var regionShape = driver.Pattern(`^((fips-)?[a-z]{2,4}(-[a-z]{2,12}){1,3}-[0-9]{1,2}(-fips)?|aws-global)$`)

// CheckRegion refuses what cannot be a region. Empty stands for the operator's own.
func CheckRegion(region string) error {
	if region == "" || regionShape().MatchString(region) {
		return nil
	}
	return fault.New(fault.Invalid, "%.64q is not an AWS region", region).Remedy("write one such as eu-central-1")
}
