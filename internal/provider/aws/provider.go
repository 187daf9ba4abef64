// Package aws is the provider for AWS Secrets Manager, Parameter Store and Certificate Manager.
package aws

import (
	"context"
	"maps"
	"slices"
	"strings"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/cloud/awsauth"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/spec/normalize"
	"github.com/keyferry/keyferry/internal/store/driver"
)

const (
	minRecoveryDays = 7
	maxRecoveryDays = 30
)

// services are in the order of their rows.
var services = []esv1.AWSService{
	esv1.AWSServiceSecretsManager, esv1.AWSServiceParameterStore, esv1.AWSServiceCertificateManager,
}

// Provider returns the row for spec.provider.aws.
func Provider() driver.Provider {
	return driver.Describe(driver.Description[esv1.AWSProvider]{
		Field: "aws",
		Services: []driver.Service{{
			Title: "AWS Secrets Manager", Page: "aws-secrets-manager.md", Tested: driver.MakersSDK, TestedAgainst: "moto",
			Pull: true, Push: true, Metadata: true, Versions: true, FindByName: true, FindByTags: true,
			Properties: "Yes", Binary: "Without a property", Marker: "Tag", CompareAndSwap: "For properties", ReadsLag: true,
			VersionPrefix: versionIDPrefix, BatchSize: secretsPerBatch,
		}, {
			Title: "AWS Parameter Store", Page: "aws-parameter-store.md", Tested: driver.MakersSDK, TestedAgainst: "moto",
			Pull: true, Push: true, Metadata: true, Versions: true, FindByName: true, FindByTags: true,
			Properties: "Yes", Marker: "Tag", ReadsLag: true, BatchSize: parametersPerBatch,
		}, {
			Title: "AWS Certificate Manager", Page: "aws-certificate-manager.md", Tested: driver.ComparedWithESO,
			TestedAgainst: "moto", Pull: true, Push: true, Marker: "Tag", NeverMissingInESO: true,
		}},
		ServiceOf:    func(spec *esv1.AWSProvider) int { return slices.Index(services, spec.Service) },
		Defaults:     func(spec *esv1.AWSProvider) { normalize.Default(&spec.SessionTagsPolicy, esv1.AWSSessionTagsNone) },
		Check:        check,
		PerNamespace: tagsNameTheStore,
		// A store names a region and no server, so even the operator's credentials reach only AWS.
		Servers:              driver.FixedServers[esv1.AWSProvider],
		UsesOperatorIdentity: func(spec *esv1.AWSProvider) bool { return awsauth.IsAmbient(spec.Auth) },
		Resolve:              resolve,
		CommandLine: driver.CommandLine[esv1.AWSProvider]{
			AsCaller: func(spec *esv1.AWSProvider, _ *esv1.SecretKeySelector) { spec.Auth = esv1.AWSAuth{} },
		},
		Open: open,
	})
}

func check(spec *esv1.AWSProvider, _ bool) error {
	if !slices.Contains(services, spec.Service) {
		return fault.New(fault.Unsupported, "the aws service %.64q is not supported", spec.Service).
			Remedy("use SecretsManager, ParameterStore or CertificateManager")
	}
	if deletion := spec.SecretsManager; deletion != nil && deletion.RecoveryWindowInDays != 0 {
		if deletion.ForceDeleteWithoutRecovery {
			return fault.New(fault.Invalid, "recoveryWindowInDays and forceDeleteWithoutRecovery are both set").
				Remedy("keep one")
		}
		if days := deletion.RecoveryWindowInDays; days < minRecoveryDays || days > maxRecoveryDays {
			return fault.New(fault.Invalid, "recoveryWindowInDays must be from %d to %d", minRecoveryDays, maxRecoveryDays)
		}
	}
	if err := awsauth.CheckRegion(spec.Region); err != nil {
		return err
	}
	return awsauth.CheckAuth(spec.Auth)
}

func open(ctx context.Context, spec *esv1.AWSProvider, config driver.Config) (driver.Driver, error) {
	tags, err := sessionTags(config)
	if err != nil {
		return nil, err
	}
	var roles []awsauth.Role
	for _, arn := range spec.AdditionalRoles {
		roles = append(roles, awsauth.Role{ARN: arn})
	}
	roles = append(roles,
		awsauth.Role{ARN: spec.Role, ExternalID: spec.ExternalID, Tags: tags, TransitiveTagKeys: spec.TransitiveTagKeys})

	session, err := awsauth.Open(ctx, awsauth.Options{
		Region: spec.Region, Auth: spec.Auth, Roles: roles, Refs: config.Refs, Calls: config.Calls,
	})
	if err != nil {
		return nil, err
	}
	switch spec.Service {
	case esv1.AWSServiceParameterStore:
		return newParameterStore(session, config), nil
	case esv1.AWSServiceCertificateManager:
		return newCertificateManager(session, config), nil
	}
	return newSecretsManager(session, config), nil
}

func tagsNameTheStore(spec *esv1.AWSProvider) bool {
	return spec.Role != "" &&
		(spec.SessionTagsPolicy == esv1.AWSSessionTagsSimple || spec.SessionTagsPolicy == esv1.AWSSessionTagsCustom)
}

func sessionTags(config driver.Config) ([]esv1.AWSTag, error) {
	spec := config.Spec.Provider.AWS
	identity := []esv1.AWSTag{
		{Key: "esoNamespace", Value: config.Namespace},
		{Key: "esoStoreName", Value: config.StoreName},
		{Key: "esoStoreKind", Value: config.StoreKind},
	}
	if !tagsNameTheStore(spec) {
		// IAM policies trust the operator to set these truthfully, so a tenant may not forge them in its name.
		if config.StoreKind == "SecretStore" && awsauth.IsAmbient(spec.Auth) {
			return spec.SessionTags, refuseForged(spec.SessionTags, identity)
		}
		return spec.SessionTags, nil
	}
	var custom []esv1.AWSTag
	if spec.SessionTagsPolicy == esv1.AWSSessionTagsCustom {
		for _, key := range slices.Sorted(maps.Keys(spec.CustomSessionTags)) {
			custom = append(custom, esv1.AWSTag{Key: key, Value: spec.CustomSessionTags[key]})
		}
	}
	return slices.Concat(identity, custom), refuseForged(custom, identity)
}

func refuseForged(tags, identity []esv1.AWSTag) error {
	for _, tag := range tags {
		for _, truth := range identity {
			if strings.EqualFold(tag.Key, truth.Key) && tag.Value != truth.Value {
				return fault.New(fault.Invalid, "the session tag %s must say %q", truth.Key, truth.Value).
					Remedy("leave it to sessionTagsPolicy")
			}
		}
	}
	return nil
}
