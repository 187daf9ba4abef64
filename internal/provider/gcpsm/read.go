package gcpsm

import (
	"context"
	"encoding/json"
	"iter"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

func (s *session) Get(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	name := s.secretName(ref.Key)
	found, err := s.selectVersion(ctx, name, ref.Version)
	switch {
	case err != nil:
		return driver.Secret{}, err
	case found.unreadable != nil:
		return driver.Secret{}, found.unreadable
	case !found.exists():
		return driver.Secret{}, s.absence(ctx, name, ref.Version)
	case len(found.payload) == 0:
		return driver.Secret{}, fault.New(fault.Invalid, "%s is empty", versionName(name, found.number)).
			Remedy("add a version that has a value")
	}
	return driver.Secret{Value: value.FromBytes(found.payload), Version: strconv.FormatInt(found.number, 10)}, nil
}

func (s *session) selectVersion(ctx context.Context, name, version string) (reading, error) {
	if version != "" && version != latest {
		if !versionID().MatchString(version) {
			return reading{}, fault.New(fault.Invalid,
				"a Secret Manager version is a number or an alias of up to 63 letters, digits, hyphens and underscores")
		}
		return s.client.read(ctx, name+"/versions/"+version)
	}
	found, err := s.client.newest(ctx, name, false)
	fallsBack := version == "" && s.spec.SecretVersionSelectionPolicy == esv1.GCPVersionLatestOrFetch
	if fallsBack && fault.Is(found.unreadable, fault.Disabled) {
		return s.client.newestEnabled(ctx, name)
	}
	return found, err
}

// absence says what is missing. The service has one answer for both cases,
// and telling them apart takes a permission and a quota that a pull can do without.
func (s *session) absence(ctx context.Context, name, version string) error {
	lacks := strings.TrimSpace("has no version " + version)
	if s.client.canSpare(name) {
		switch _, err := s.client.Secret(ctx, name); {
		case err == nil:
			return fault.New(fault.NotFound, "%s exists but %s", name, lacks)
		case fault.Is(err, fault.NotFound):
			return err
		}
	}
	return fault.New(fault.NotFound, "%s does not exist, or %s", name, lacks)
}

func (s *session) Metadata(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	secret, err := s.client.Secret(ctx, s.secretName(ref.Key))
	if err != nil {
		return driver.Secret{}, err
	}
	text, err := json.Marshal(
		map[string]map[string]string{"annotations": secret.GetAnnotations(), "labels": secret.GetLabels()})
	return driver.Secret{Value: value.FromObject(text)}, err
}

func (s *session) List(ctx context.Context, query driver.Query) iter.Seq2[driver.Listed, error] {
	return func(yield func(driver.Listed, error) bool) {
		for secret, err := range s.client.secrets(ctx, s.parent, filterFor(query)) {
			if fault.Is(err, fault.NotFound) {
				// An absent project is a mistake in the store, and no reason to delete anything.
				err = fault.From(err).WithKind(fault.Invalid).Remedy("check projectID and location")
			}
			id := path.Base(secret.GetName())
			if (err != nil || strings.HasPrefix(id, query.Path)) &&
				!yield(driver.Listed{Name: id, Key: id, Tags: secret.GetLabels()}, err) {
				return
			}
		}
	}
}

// filterFor narrows a listing. The result is checked again here, so any text
// that could be taken for the filter's syntax is simply left out.
func filterFor(query driver.Query) string {
	var terms []string
	if prefix := strings.ToLower(query.Path); filterWord().MatchString(prefix) {
		terms = append(terms, "name:"+prefix)
	}
	for _, key := range slices.Sorted(maps.Keys(query.Tags)) {
		if filterWord().MatchString(key) && filterWord().MatchString(query.Tags[key]) {
			terms = append(terms, "labels."+key+"="+query.Tags[key])
		}
	}
	return strings.Join(terms, " AND ")
}
