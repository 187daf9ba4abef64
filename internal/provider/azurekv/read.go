package azurekv

import (
	"context"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// Names and versions become segments of a URL, where the service also has words of its own.
var (
	namePattern    = driver.Pattern(`^[A-Za-z0-9-]{1,127}$`)
	versionPattern = driver.Pattern(`^[A-Za-z0-9]{32}$`)
)

// locate returns the collection and the name that a key leads to.
func (v *vault) locate(key string) (in collection, name string, err error) {
	prefix, name := split(key)
	for _, candidate := range []collection{v.secrets, v.certificates, v.keys} {
		if candidate.holds().prefix == prefix {
			in = candidate
		}
	}
	return in, name, checkName(prefix, name)
}

func (v *vault) Get(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	in, name, err := v.locate(ref.Key)
	if err != nil {
		return driver.Secret{}, err
	}
	found, err := read(ctx, in, name, ref.Version)
	if err != nil {
		return driver.Secret{}, err
	}
	return driver.Secret{
		Value: value.FromBytes(found.content), Version: found.id.version, Opaque: in.holds() != secretKind,
	}, nil
}

func read(ctx context.Context, in collection, name, version string) (object, error) {
	if version != "" && !versionPattern().MatchString(version) {
		return object{}, fault.New(fault.Invalid, "a Key Vault version is an ID of 32 letters and digits").
			Remedy("leave version out to read the current one")
	}
	found, err := in.get(ctx, name, version)
	if !fault.Is(err, fault.NotFound) {
		return found, err
	}
	switch _, trashErr := in.getDeleted(ctx, name); {
	case trashErr == nil:
		return object{}, fault.New(fault.Deleted, "the %s is soft-deleted", in.holds()).Remedy("recover it in the vault")
	case !showsNoTrace(trashErr):
		return object{}, trashErr
	}
	return object{}, err
}

// showsNoTrace reports whether a read of the deleted objects found nothing for good.
// The identity may not be allowed one, and an old vault has no soft delete.
func showsNoTrace(err error) bool {
	kind := fault.KindOf(err)
	return kind == fault.NotFound || kind == fault.Denied || kind == fault.Invalid
}

// Metadata implements driver.MetadataReader.
func (v *vault) Metadata(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	in, name, err := v.locate(ref.Key)
	if err != nil {
		return driver.Secret{}, err
	}
	found, err := read(ctx, in, name, ref.Version)
	if err != nil {
		return driver.Secret{}, err
	}
	attributes := map[string]string{}
	for property, at := range map[string]*time.Time{
		"expires": found.expires, "notBefore": found.notBefore, "created": found.created, "updated": found.updated,
	} {
		if at != nil {
			attributes["attribute."+property] = at.UTC().Format(time.RFC3339)
		}
	}
	tags := driver.Secret{
		Value: value.FromStrings(found.tags), Version: found.id.version, Members: tagMembers(name, found.tags),
	}
	// An attribute can be asked for by name, but is no part of the whole.
	pick := func(selection driver.Selection) (driver.Secret, error) {
		if text, ok := attributes[selection.Property]; ok && !selection.Extract {
			return driver.Secret{Value: value.FromBytes([]byte(text)), Version: tags.Version, Opaque: true}, nil
		}
		return tags, nil
	}
	return driver.Secret{Bundle: &driver.Bundle{Pick: pick, Size: tags.Size()}}, nil
}

// tagMembers names each tag name_tag, and each member of a tag that holds an object of strings name_tag_member.
func tagMembers(name string, tags map[string]string) map[string][]byte {
	members := map[string][]byte{}
	for _, tag := range slices.Sorted(maps.Keys(tags)) {
		var nested map[string]string
		if json.Unmarshal([]byte(tags[tag]), &nested) != nil || nested == nil {
			members[name+"_"+tag] = []byte(tags[tag])
			continue
		}
		for member, text := range nested {
			members[name+"_"+tag+"_"+member] = []byte(text)
		}
	}
	return members
}

// List implements driver.Lister. A vault has no paths, and the service no filters.
func (v *vault) List(ctx context.Context, _ driver.Query) iter.Seq2[driver.Listed, error] {
	return func(yield func(driver.Listed, error) bool) {
		for found, err := range v.secrets.list(ctx) {
			if !found.disabled && !yield(driver.Listed{Name: found.id.name, Key: found.id.name, Tags: found.tags}, err) {
				return
			}
		}
	}
}
