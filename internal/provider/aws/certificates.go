package aws

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/acm"
	acmtypes "github.com/aws/aws-sdk-go-v2/service/acm/types"
	tagging "github.com/aws/aws-sdk-go-v2/service/resourcegroupstaggingapi"
	"github.com/youmark/pkcs8"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/keyferry/keyferry/internal/cloud/awsauth"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// Exports are billed, so each is kept for as long as the certificate stays the same, within these bounds.
const (
	maxExports     = 128
	exportLifetime = 24 * time.Hour
)

// certificateManager is the driver for Certificate Manager. A pull names a certificate by its ARN, and a push by a tag.
type certificateManager struct {
	service
	client  *acm.Client
	tagging *tagging.Client
	// exports holds a value.Value for each issue.
	exports *cache.LRUExpireCache
	// imports holds the lastImport of each remote key.
	imports sync.Map
}

// issue is one certificate of an ARN, which a renewal replaces. The leaf and chain are PEM.
type issue struct{ arn, leaf, chain string }

func newCertificateManager(session awsauth.Session, config driver.Config) *certificateManager {
	count := countCalls(config.Calls, "AWS/CertificateManager")
	client := acm.NewFromConfig(session.Config, acm.WithAPIOptions(count), func(options *acm.Options) {
		options.BaseEndpoint = cmp.Or(awsauth.ACMEndpoint.URL(), options.BaseEndpoint)
	})
	return &certificateManager{
		service: newService(session, config, client.Options().BaseEndpoint, driver.NameAndTags),
		client:  client,
		tagging: tagging.NewFromConfig(session.Config, tagging.WithAPIOptions(count), func(options *tagging.Options) {
			options.BaseEndpoint = cmp.Or(awsauth.TaggingEndpoint.URL(), options.BaseEndpoint)
		}),
		exports: cache.NewLRUExpireCache(maxExports),
	}
}

func (c *certificateManager) Traits() driver.Traits {
	traits := c.service.Traits()
	traits.Shape, traits.Push, traits.Arrange = value.Map, driver.PushTraits{IgnoresProperty: true}, requireWholeSecret
	return traits
}

// resolveCertificate leaves an ARN as it is: the prefix is for the remote keys of pushes only.
func resolveCertificate(within prefix, key string) (driver.Place, error) {
	if arn.IsARN(key) {
		within = ""
	}
	name, err := within.join(key)
	return driver.Place{Name: name, Found: driver.NeverFound}, err
}

func (c *certificateManager) Get(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	if !arn.IsARN(ref.Key) {
		return driver.Secret{}, fault.New(fault.Invalid, "%.100q is not the ARN of a certificate", ref.Key).
			Remedy("a remoteKey that was pushed to cannot be pulled, since AWS exports no imported certificate")
	}
	current, err := c.currentIssue(ctx, ref.Key)
	if err != nil {
		return driver.Secret{}, err
	}
	if kept, ok := c.exports.Get(current); ok {
		return driver.Secret{Value: kept.(value.Value), Opaque: true}, nil
	}
	bundle, err := c.export(ctx, current)
	return driver.Secret{Value: bundle, Opaque: true}, err
}

func (c *certificateManager) currentIssue(ctx context.Context, id string) (issue, error) {
	reply, err := c.client.GetCertificate(ctx, &acm.GetCertificateInput{CertificateArn: &id})
	if err != nil {
		return issue{}, err
	}
	if reply.Certificate == nil {
		return issue{}, fault.New(fault.Unavailable, "Certificate Manager answered with no certificate")
	}
	return issue{id, *reply.Certificate, aws.ToString(reply.CertificateChain)}, nil
}

// export returns the leaf, the chain and the key, one after the other.
func (c *certificateManager) export(ctx context.Context, current issue) (value.Value, error) {
	described, err := c.client.DescribeCertificate(ctx, &acm.DescribeCertificateInput{CertificateArn: &current.arn})
	if err != nil {
		return value.Value{}, err
	}
	if detail := described.Certificate; detail == nil || detail.Options == nil ||
		detail.Options.Export != acmtypes.CertificateExportEnabled {
		return value.Value{}, fault.New(fault.Invalid, "the certificate is not exportable").
			Remedy("request a new one with export enabled, since that cannot be changed later")
	}
	passphrase := []byte(rand.Text())
	reply, err := c.client.ExportCertificate(ctx,
		&acm.ExportCertificateInput{CertificateArn: &current.arn, Passphrase: passphrase})
	if err != nil {
		return value.Value{}, err
	}
	leaf, key := aws.ToString(reply.Certificate), decryptKey(aws.ToString(reply.PrivateKey), passphrase)
	if leaf == "" || key == "" {
		return value.Value{}, fault.New(fault.Unavailable, "the export lacks the certificate or a key that can be decrypted")
	}
	bundle := value.FromBytes([]byte(endLine(leaf) + endLine(aws.ToString(reply.CertificateChain)) + key))
	if endLine(leaf) == endLine(current.leaf) { // Else a renewal came between the two calls.
		c.exports.Add(current, bundle, exportLifetime)
	}
	return bundle, nil
}

// decryptKey returns PKCS#8 in PEM, or "" if it cannot.
func decryptKey(encrypted string, passphrase []byte) string {
	block, _ := pem.Decode([]byte(encrypted))
	if block == nil {
		return ""
	}
	key, err := pkcs8.ParsePKCS8PrivateKey(block.Bytes, passphrase)
	if err != nil {
		return ""
	}
	plain, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return ""
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: plain}))
}

// endLine ends a text that is not empty in exactly one line feed.
func endLine(text string) string {
	if text == "" {
		return ""
	}
	return strings.TrimRight(text, "\r\n") + "\n"
}

func (c *certificateManager) Classify(err error) *fault.Error {
	var known *fault.Error
	switch {
	case isAbsentCertificate(err):
		known = fault.New(fault.NotFound, "the certificate does not exist").
			Remedy("check the ARN, and the store's region and account")
	case hasCode(err, "RequestInProgressException"):
		known = fault.New(fault.Disabled, "the certificate has not been issued yet").Remedy("complete its validation")
	case hasCode(err, "ResourceInUseException"):
		known = fault.New(fault.Invalid, "the certificate is in use").
			Remedy("detach it from its load balancers and distributions")
	case hasCode(err, "LimitExceededException"):
		known = fault.New(fault.Invalid, "a quota of Certificate Manager is used up").
			Remedy("delete imported certificates, or ask AWS for a higher quota")
	default:
		return awsauth.Classify(err)
	}
	return known.Because(err)
}

func isAbsentCertificate(err error) bool { return hasCode(err, "ResourceNotFoundException") }
