package aws

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	smtypes "github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
)

const (
	secretsPerPage = 100
	maxFilters     = 10
	maxFilterText  = 512
)

// filterText leaves out what a filter refuses, and the ! with which it negates.
var filterText = driver.Pattern(`^[\w:/+=.@-]+$`)

// List covers every secret of the account, since ListSecrets cannot be granted on fewer. Policies written for
// External Secrets Operator count on a find by path or by tags alone passing over those that IAM denies.
func (s *secretsManager) List(ctx context.Context, query driver.Query) iter.Seq2[driver.Listed, error] {
	if query.Inventory || (query.Path == "" && query.Name != nil) {
		return s.matches(ctx, query)
	}
	return func(yield func(driver.Listed, error) bool) {
		var matched, permitted int
		for batch, err := range chunks(s.matches(ctx, query), secretsPerBatch) {
			matched += len(batch)
			if err == nil {
				batch, err = s.readPermitted(ctx, batch)
			}
			if err != nil {
				yield(driver.Listed{}, err)
				return
			}
			permitted += len(batch)
			for _, listed := range batch {
				if !yield(listed, nil) {
					return
				}
			}
		}
		// An empty result could set off a deletionPolicy.
		if matched > 0 && permitted == 0 {
			yield(driver.Listed{}, fault.New(fault.Denied, "AWS denied every secret that the find matches").
				Remedy("allow secretsmanager:GetSecretValue on them, and the use of their KMS keys"))
		}
	}
}

// readPermitted adds the values to a batch, and takes out the secrets that IAM denies. What fails in another way is
// left for the Store to read.
func (s *secretsManager) readPermitted(ctx context.Context, batch []driver.Listed) ([]driver.Listed, error) {
	var found map[string]driver.Secret
	var names, denied []string
	for _, listed := range batch {
		names = append(names, listed.Name)
	}
	err := s.batches.try(func() (err error) {
		found, denied, err = s.getBatch(ctx, names)
		return err
	})
	for i, listed := range batch {
		if secret, ok := found[listed.Name]; ok {
			batch[i].Secret = &secret
		}
	}
	return slices.DeleteFunc(batch, func(listed driver.Listed) bool { return slices.Contains(denied, listed.Name) }), err
}

func (s *secretsManager) matches(ctx context.Context, query driver.Query) iter.Seq2[driver.Listed, error] {
	return func(yield func(driver.Listed, error) bool) {
		start, err := s.prefix.narrow(query.Path)
		if err != nil {
			yield(driver.Listed{}, err)
			return
		}
		pages := secretsmanager.NewListSecretsPaginator(s.client,
			&secretsmanager.ListSecretsInput{Filters: secretFilters(start, query.Tags), MaxResults: aws.Int32(secretsPerPage)})
		entries := items(ctx, pages, func(page *secretsmanager.ListSecretsOutput) ([]smtypes.SecretListEntry, *string) {
			return page.SecretList, page.NextToken
		})
		for entry, err := range entries {
			key, inside := s.prefix.key(entry.Name, entry.ARN)
			listed := driver.Listed{Name: aws.ToString(entry.Name), Key: key, Tags: secretTags(entry.Tags)}
			wanted := inside && strings.HasPrefix(listed.Name, start) && query.Matches(listed)
			if (wanted || err != nil) && !yield(listed, err) {
				return
			}
		}
	}
}

// secretFilters only shorten a listing: they match by prefix, and tag keys apart from tag values.
func secretFilters(start string, wanted tags) []smtypes.Filter {
	var filters []smtypes.Filter
	add := func(kind smtypes.FilterNameStringType, text string) {
		if len(filters) < maxFilters && len(text) <= maxFilterText && filterText().MatchString(text) {
			filters = append(filters, smtypes.Filter{Key: kind, Values: []string{text}})
		}
	}
	add(smtypes.FilterNameStringTypeName, start)
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		add(smtypes.FilterNameStringTypeTagKey, key)
		add(smtypes.FilterNameStringTypeTagValue, wanted[key])
	}
	return filters
}
