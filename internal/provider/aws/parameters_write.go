package aws

import (
	"cmp"
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

const (
	maxStandardBytes    = 4096
	maxAdvancedBytes    = 8192
	maxParameterName    = 1011
	maxLevels           = 15
	defaultParameterKey = "alias/aws/ssm"
)

var (
	writableParameter = driver.Pattern(`^([\w.-]+|(/[\w.-]+)+)$`)
	reservedParameter = driver.Pattern(`(?i)^/?(aws|ssm)`)
	nestedParameter   = driver.Pattern(`(?s)\{\{.*\}\}`)
)

// remoteParameter is a parameter as it was observed.
type remoteParameter struct {
	*parameterStore
	name     string
	settings parameterSettings
	pusher   driver.Pusher

	// found is zero for an absent parameter.
	found  ssmtypes.Parameter
	tags   tags
	change tagChange
}

func (p *parameterStore) Observe(ctx context.Context, target driver.Target) (driver.Remote, error) {
	name, err := p.prefix.parameterID(target.Key)
	if err != nil {
		return nil, err
	}
	remote := &remoteParameter{parameterStore: p, name: name, pusher: target.Pusher}
	remote.settings, err = readParameterSettings(target)
	if err != nil {
		return nil, err
	}
	if err := checkWritable(name); err != nil {
		if target.Removing {
			return remote, nil // Nothing can have been pushed there.
		}
		return nil, err
	}
	remote.found, err = p.read(ctx, name)
	if isAbsentParameter(err) {
		return remote, nil
	} else if err != nil {
		return nil, err
	}
	remote.tags, err = p.tags(ctx, name)
	if err != nil {
		return nil, parameterRaced(err)
	}
	if !target.Removing {
		remote.change = remote.tags.changeTo(remote.settings.Tags, remote.pusher)
	}
	return remote, nil
}

func checkWritable(name string) error {
	refusal := fault.New(fault.Invalid, "%.100q cannot be written", name)
	switch {
	case !writableParameter().MatchString(name):
		return refusal.Remedy("use a name, not an ARN, of letters, digits and _.- with a / in front of each level")
	case len(name) > maxParameterName:
		return refusal.Remedy("it is over the limit of %d characters", maxParameterName)
	case reservedParameter().MatchString(name):
		return refusal.Remedy("names that start with aws or ssm are reserved")
	case strings.Count(name, "/") > maxLevels:
		return refusal.Remedy("it is over the limit of %d levels", maxLevels)
	}
	return nil
}

// parameterRaced makes a conflict of the errors that contradict what was observed.
func parameterRaced(err error) error {
	if isAbsentParameter(err) || hasCode(err, "ParameterAlreadyExists") {
		return changedMeanwhile(err)
	}
	return err
}

func (r *remoteParameter) exists() bool { return r.found.Value != nil }

func (r *remoteParameter) Observation() driver.Observation {
	observed := driver.Observation{Base64Members: !r.settings.EncodeAsDecoded}
	if r.exists() {
		observed.State, observed.Value = driver.Live, parameterSecret(r.found).Value
		observed.Identity, observed.Cluster = aws.ToString(r.found.ARN), r.tags[driver.ClusterKey]
		observed.Marked, observed.Misconfigured = r.tags.marked(), r.change.needed()
	}
	return observed
}

func (r *remoteParameter) Put(ctx context.Context, content value.Value) (driver.Written, error) {
	kept, err := r.keptSettings(ctx)
	if err != nil {
		return driver.Written{}, err
	}
	request := r.request(content.Raw(), kept)
	if err := checkParameterValue(content.Raw(), request.Tier); err != nil {
		return driver.Written{}, err
	}
	if r.exists() {
		return driver.Written{Identity: aws.ToString(r.found.ARN)}, parameterRaced(r.overwrite(ctx, request))
	}
	request.Overwrite, request.Tags = new(false), sdkTags(r.settings.Tags.atCreation(r.pusher), parameterTag)
	if _, err := r.client.PutParameter(ctx, request); err != nil {
		return driver.Written{}, parameterRaced(err)
	}
	created, err := r.read(ctx, r.name) // Only a read tells the ARN.
	return driver.Written{Identity: aws.ToString(created.ARN)}, parameterRaced(err)
}

// keptSettings returns what stays unless the push metadata says otherwise. A write that
// names no KMS key falls back to the default one, and only the history tells the present key.
func (r *remoteParameter) keptSettings(ctx context.Context) (ssmtypes.ParameterHistory, error) {
	if !r.exists() {
		return ssmtypes.ParameterHistory{Type: ssmtypes.ParameterTypeString, Description: new(defaultDescription)}, nil
	}
	kept := ssmtypes.ParameterHistory{Type: r.found.Type, DataType: r.found.DataType}
	if len(*r.found.Value) > maxStandardBytes {
		kept.Tier = ssmtypes.ParameterTierAdvanced
	}
	pages := ssm.NewGetParameterHistoryPaginator(r.client,
		&ssm.GetParameterHistoryInput{Name: &r.name, MaxResults: aws.Int32(descriptionsPerPage)})
	history := items(ctx, pages, func(page *ssm.GetParameterHistoryOutput) ([]ssmtypes.ParameterHistory, *string) {
		return page.Parameters, page.NextToken
	})
	for version, err := range history {
		switch {
		case isDenied(err):
			return kept, nil
		case err != nil:
			return kept, parameterRaced(err)
		case version.Version > r.found.Version:
			return kept, changedMeanwhile(nil)
		case version.Version == r.found.Version:
			kept = version
		}
	}
	return kept, nil
}

func (r *remoteParameter) request(payload []byte, kept ssmtypes.ParameterHistory) *ssm.PutParameterInput {
	request := &ssm.PutParameterInput{
		Name:           &r.name,
		Value:          new(string(payload)),
		Type:           cmp.Or(r.settings.Type, kept.Type),
		Description:    kept.Description,
		DataType:       kept.DataType,
		AllowedPattern: kept.AllowedPattern,
		Policies:       r.settings.policies(),
	}
	if r.settings.Description != "" {
		request.Description = &r.settings.Description
	}
	if request.Type == ssmtypes.ParameterTypeSecureString {
		request.KeyId = new(cmp.Or(r.settings.KMSKeyID, aws.ToString(kept.KeyId), defaultParameterKey))
	}
	// There is no way back from Advanced. With no tier named, the account's default applies.
	if r.settings.Tier.Type == ssmtypes.ParameterTierAdvanced || kept.Tier == ssmtypes.ParameterTierAdvanced {
		request.Tier = ssmtypes.ParameterTierAdvanced
	}
	return request
}

func checkParameterValue(payload []byte, tier ssmtypes.ParameterTier) error {
	if err := value.RequireText(payload); err != nil {
		return err
	}
	if nestedParameter().Match(payload) {
		return fault.New(fault.Invalid, "Parameter Store refuses a value that contains {{...}}").
			Remedy("set encoding: Base64 on the PushSecret entry, and pull it with decodingStrategy: Base64")
	}
	if tier == ssmtypes.ParameterTierAdvanced {
		return checkSize(payload, maxAdvancedBytes, "split it over several remote keys, or use Secrets Manager")
	}
	return checkSize(payload, maxStandardBytes, "with tier.type: Advanced in the push metadata the limit is 8192")
}

// overwrite sets only the marker beforehand, so that a write that fails has changed no other tag.
func (r *remoteParameter) overwrite(ctx context.Context, request *ssm.PutParameterInput) error {
	if !r.tags.marked() {
		if err := r.addTags(ctx, tags{}.withMarker()); err != nil {
			return err
		}
		delete(r.change.set, driver.MarkerKey)
	}
	request.Overwrite = new(true)
	reply, err := r.client.PutParameter(ctx, request)
	if err != nil {
		return err
	}
	if reply.Version == 1 { // It was deleted in between, so the write made a new parameter, which has no tags.
		r.change = tags{}.changeTo(r.settings.Tags, r.pusher)
	}
	return r.Configure(ctx)
}

// Configure changes only tags. Every other setting belongs to a version.
func (r *remoteParameter) Configure(ctx context.Context) error {
	var err error
	if len(r.change.remove) > 0 {
		_, err = r.client.RemoveTagsFromResource(ctx, &ssm.RemoveTagsFromResourceInput{
			ResourceType: ssmtypes.ResourceTypeForTaggingParameter, ResourceId: &r.name, TagKeys: r.change.remove,
		})
	}
	if err == nil && len(r.change.set) > 0 {
		err = r.addTags(ctx, r.change.set)
	}
	return parameterRaced(err)
}

func (r *remoteParameter) addTags(ctx context.Context, added tags) error {
	_, err := r.client.AddTagsToResource(ctx, &ssm.AddTagsToResourceInput{
		ResourceType: ssmtypes.ResourceTypeForTaggingParameter, ResourceId: &r.name, Tags: sdkTags(added, parameterTag),
	})
	return err
}

func parameterTag(key, text *string) ssmtypes.Tag { return ssmtypes.Tag{Key: key, Value: text} }

func (r *remoteParameter) Delete(ctx context.Context) error {
	if !r.exists() {
		return nil
	}
	if _, err := r.client.DeleteParameter(ctx, &ssm.DeleteParameterInput{Name: &r.name}); !isAbsentParameter(err) {
		return err
	}
	return nil
}
