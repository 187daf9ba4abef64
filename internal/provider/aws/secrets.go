package aws

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	smtypes "github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"
	"github.com/aws/smithy-go"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/cloud/awsauth"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

const (
	currentStage    = "AWSCURRENT"
	secretsPerBatch = 20
	maxARN          = 2048
)

var deletionNotice = driver.Pattern(`(marked|scheduled) (for deletion|deleted)`)

// secretsManager is the driver for Secrets Manager.
type secretsManager struct {
	service
	client   *secretsmanager.Client
	deletion esv1.AWSSecretsManager
	batches  batcher
	// tokenKey keeps version ids from being hashes that a value could be guessed against.
	tokenKey string
	// stageDenials holds, by ARN, when a stage move was last denied.
	stageDenials sync.Map
}

func newSecretsManager(session awsauth.Session, config driver.Config) *secretsManager {
	client := secretsmanager.NewFromConfig(session.Config, func(options *secretsmanager.Options) {
		options.BaseEndpoint = cmp.Or(awsauth.SecretsManagerEndpoint.URL(), options.BaseEndpoint)
		options.APIOptions = append(options.APIOptions, countCalls(config.Calls, "AWS/SecretsManager"))
	})
	return &secretsManager{
		service:  newService(session, config, client.Options().BaseEndpoint, driver.NameAndTags),
		client:   client,
		deletion: *cmp.Or(config.Spec.Provider.AWS.SecretsManager, &esv1.AWSSecretsManager{}),
		batches:  batcher{size: secretsPerBatch},
		tokenKey: rand.Text(),
	}
}

// versionIDPrefix tells a version's id from a stage.
const versionIDPrefix = "uuid/"

func (s *secretsManager) Get(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	id, err := s.prefix.join(ref.Key)
	if err != nil {
		return driver.Secret{}, err
	}
	request := &secretsmanager.GetSecretValueInput{SecretId: &id}
	if version, byID := strings.CutPrefix(ref.Version, versionIDPrefix); byID {
		request.VersionId = &version
	} else {
		request.VersionStage = new(cmp.Or(version, currentStage))
	}
	reply, err := s.client.GetSecretValue(ctx, request)
	if err != nil {
		return driver.Secret{}, err
	}
	return secretOf(reply.SecretString, reply.SecretBinary, reply.VersionId)
}

func secretOf(text *string, binary []byte, version *string) (driver.Secret, error) {
	if text != nil {
		binary = []byte(*text)
	} else if binary == nil {
		return driver.Secret{}, fault.New(fault.Unavailable, "Secrets Manager answered with no value")
	}
	return driver.Secret{Value: value.FromBytes(binary), Version: aws.ToString(version)}, nil
}

func (s *secretsManager) GetMany(ctx context.Context, keys []string) (map[string]driver.Secret, error) {
	return s.batches.read(keys, s.prefix.join, func(ids []string) (map[string]driver.Secret, error) {
		found, _, err := s.getBatch(ctx, ids)
		return found, err
	})
}

// getBatch returns secrets under both their names and their ARNs, and the ids that IAM denied.
func (s *secretsManager) getBatch(
	ctx context.Context, ids []string,
) (found map[string]driver.Secret, denied []string, err error) {
	reply, err := s.client.BatchGetSecretValue(ctx, &secretsmanager.BatchGetSecretValueInput{SecretIdList: ids})
	if err != nil {
		return nil, nil, err
	}
	found = map[string]driver.Secret{}
	for _, entry := range reply.SecretValues {
		if secret, err := secretOf(entry.SecretString, entry.SecretBinary, entry.VersionId); err == nil {
			found[aws.ToString(entry.Name)], found[aws.ToString(entry.ARN)] = secret, secret
		}
	}
	for _, failure := range reply.Errors {
		if strings.HasPrefix(aws.ToString(failure.ErrorCode), "AccessDenied") {
			denied = append(denied, aws.ToString(failure.SecretId))
		}
	}
	return found, denied, nil
}

func (s *secretsManager) Metadata(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	id, err := s.prefix.join(ref.Key)
	if err != nil {
		return driver.Secret{}, err
	}
	reply, err := s.client.DescribeSecret(ctx, &secretsmanager.DescribeSecretInput{SecretId: &id})
	if isAbsentSecret(err) {
		return driver.Secret{}, noTags(err)
	} else if err != nil {
		return driver.Secret{}, err
	}
	return driver.Secret{Value: value.FromStrings(secretTags(reply.Tags))}, nil
}

func secretTags(list []smtypes.Tag) tags {
	found := tags{}
	for _, tag := range list {
		found[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return found
}

func (s *secretsManager) Classify(err error) *fault.Error {
	var known *fault.Error
	switch {
	case isAbsentSecret(err):
		known = fault.New(fault.NotFound, "the secret, or that version of it, does not exist").
			Remedy("check the key and version, and the store's prefix, region and account")
	case isDeletedSecret(err):
		known = fault.New(fault.Deleted, "the secret is scheduled for deletion").Remedy("restore it in Secrets Manager")
	case hasCode(err, "DecryptionFailure", "EncryptionFailure"):
		known = fault.New(fault.Denied, "Secrets Manager cannot use the secret's KMS key").
			Remedy("check that the key is enabled, and allow kms:Decrypt and kms:GenerateDataKey on it")
	case hasCode(err, "LimitExceededException"):
		known = fault.New(fault.Throttled, "a quota of Secrets Manager is used up").
			Remedy("a secret that changes more often than every 10 minutes runs out of versions")
	case hasCode(err, "MalformedPolicyDocumentException"):
		known = fault.New(fault.Invalid, "the resource policy is not a valid policy")
	case hasCode(err, "PublicPolicyException"):
		known = fault.New(fault.Invalid, "the resource policy grants broad access").
			Remedy("narrow it, or set blockPublicPolicy: false")
	default:
		return awsauth.Classify(err)
	}
	return known.Because(err)
}

func isAbsentSecret(err error) bool { return hasCode(err, "ResourceNotFoundException") }

// isDeletedSecret reads the message, since the code also stands for a secret that another service owns.
func isDeletedSecret(err error) bool {
	refusal, ok := errors.AsType[smithy.APIError](err)
	return ok && hasCode(err, "InvalidRequestException", "InvalidParameterException") &&
		deletionNotice().MatchString(refusal.ErrorMessage())
}
