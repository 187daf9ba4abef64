package aws

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/keyferry/keyferry/internal/cloud/awsauth"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

const (
	parametersPerBatch  = 10
	descriptionsPerPage = 50
)

var parameterVersion = driver.Pattern(`^[\w.-]{1,100}$`)

// parameterStore is the driver for Parameter Store.
type parameterStore struct {
	service
	client  *parameterClient
	batches batcher
}

func newParameterStore(session awsauth.Session, config driver.Config) *parameterStore {
	client := ssm.NewFromConfig(session.Config, func(options *ssm.Options) {
		options.BaseEndpoint = cmp.Or(awsauth.SSMEndpoint.URL(), options.BaseEndpoint)
		options.APIOptions = append(options.APIOptions, countCalls(config.Calls, "AWS/ParameterStore"))
	})
	return &parameterStore{
		service: newService(session, config, client.Options().BaseEndpoint, driver.NameWins),
		client:  narrow(client),
		batches: batcher{size: parametersPerBatch},
	}
}

func (p prefix) parameterID(key string) (string, error) {
	id, err := p.join(key)
	return strings.Trim(id, " "), err // As the service does.
}

func (p *parameterStore) Get(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	name, err := p.prefix.parameterID(ref.Key)
	if err != nil {
		return driver.Secret{}, err
	}
	if ref.Version != "" {
		if !parameterVersion().MatchString(ref.Version) {
			return driver.Secret{}, fault.New(fault.Invalid, "version %.100q is neither a number nor a label", ref.Version)
		}
		name += ":" + ref.Version
	}
	parameter, err := p.read(ctx, name)
	return parameterSecret(parameter), err
}

func (p *parameterStore) read(ctx context.Context, name string) (ssmtypes.Parameter, error) {
	reply, err := p.client.GetParameter(ctx, &ssm.GetParameterInput{Name: &name, WithDecryption: new(true)})
	if err != nil {
		return ssmtypes.Parameter{}, err
	}
	if reply.Parameter == nil || reply.Parameter.Value == nil {
		return ssmtypes.Parameter{}, fault.New(fault.Unavailable, "Parameter Store answered with no value")
	}
	return *reply.Parameter, nil
}

func parameterSecret(parameter ssmtypes.Parameter) driver.Secret {
	return driver.Secret{
		Value: value.FromBytes([]byte(aws.ToString(parameter.Value))), Version: strconv.FormatInt(parameter.Version, 10),
	}
}

func (p *parameterStore) GetMany(ctx context.Context, keys []string) (map[string]driver.Secret, error) {
	// A reply names a parameter without its selector or account, so such keys are read on their own.
	plain := slices.DeleteFunc(slices.Clone(keys),
		func(key string) bool { return strings.Contains(string(p.prefix)+key, ":") })
	return p.batches.read(plain, p.prefix.parameterID, func(names []string) (map[string]driver.Secret, error) {
		reply, err := p.client.GetParameters(ctx, &ssm.GetParametersInput{Names: names, WithDecryption: new(true)})
		if err != nil {
			return nil, err
		}
		found := map[string]driver.Secret{}
		for _, parameter := range reply.Parameters {
			if parameter.Value != nil {
				found[aws.ToString(parameter.Name)] = parameterSecret(parameter)
			}
		}
		return found, nil
	})
}

func (p *parameterStore) Metadata(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	name, err := p.prefix.parameterID(ref.Key)
	if err != nil {
		return driver.Secret{}, err
	}
	found, err := p.tags(ctx, name)
	if isAbsentParameter(err) {
		return driver.Secret{}, noTags(err)
	}
	return driver.Secret{Value: value.FromStrings(found)}, err
}

func (p *parameterStore) tags(ctx context.Context, name string) (tags, error) {
	reply, err := p.client.ListTagsForResource(ctx, &ssm.ListTagsForResourceInput{
		ResourceType: ssmtypes.ResourceTypeForTaggingParameter, ResourceId: &name,
	})
	if err != nil {
		return nil, err
	}
	found := tags{}
	for _, tag := range reply.TagList {
		found[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return found, nil
}

func (p *parameterStore) Classify(err error) *fault.Error {
	var known *fault.Error
	switch {
	case hasCode(err, "ParameterNotFound"):
		known = fault.New(fault.NotFound, "the parameter does not exist").
			Remedy("check the key, and the store's prefix, region and account")
	case hasCode(err, "ParameterVersionNotFound"):
		known = fault.New(fault.Invalid, "the parameter has no such version or label").
			Remedy("correct version, or leave it out")
	case hasCode(err, "InvalidKeyId"):
		known = fault.New(fault.Denied, "Parameter Store cannot use the parameter's KMS key").
			Remedy("check that the key exists and is enabled")
	case hasCode(err, "TooManyUpdates"):
		known = fault.New(fault.Throttled, "the parameter is being written by someone else")
	case hasCode(err, "ParameterMaxVersionLimitExceeded"):
		known = fault.New(fault.Invalid, "the parameter has 100 versions, and a label keeps the oldest").
			Remedy("move that label")
	case hasCode(err, "ParameterLimitExceeded"):
		known = fault.New(fault.Invalid, "the account has as many parameters as its quota allows").
			Remedy("delete some, or set tier.type: Advanced in the push metadata")
	default:
		return awsauth.Classify(err)
	}
	return known.Because(err)
}

// isAbsentParameter also knows the code that the tagging calls use.
func isAbsentParameter(err error) bool { return hasCode(err, "ParameterNotFound", "InvalidResourceId") }
