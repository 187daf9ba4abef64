package azurekv

import (
	"context"
	"iter"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/keyferry/keyferry/internal/cloud/azureauth"
	"github.com/keyferry/keyferry/internal/fault"
)

// maxPages ends a listing that never does. At 25 to a page it allows 100,000 objects.
const maxPages = 4000

// collection is the secrets, the certificates or the keys of a vault. The SDK has a
// client with types of its own for each. All errors are faults.
type collection interface {
	holds() kind
	get(ctx context.Context, name, version string) (object, error)
	getDeleted(ctx context.Context, name string) (object, error)
	// list yields the current version of each object, with no content.
	list(ctx context.Context) iter.Seq2[object, error]
	// put adds a version after previous, which may be the zero object.
	put(ctx context.Context, name string, content []byte, with settings, previous object) (objectID, error)
	update(ctx context.Context, name, version string, to settings) error
	remove(ctx context.Context, name string) error
	recover(ctx context.Context, name string) error
}

// object is one version of a secret, certificate or key.
type object struct {
	id objectID
	// content is what a pull gives: a value, a DER certificate or a public JWK.
	content []byte
	settings
	created, updated *time.Time
	disabled         bool
	// managed marks the secret or key behind a certificate.
	managed bool
	// is tells whether importing content would give this certificate or key again.
	is func(content []byte) bool

	certificate certificateSettings
	key         keySettings
}

// objectID is https://vault/collection/name[/version], taken apart.
type objectID struct {
	// identity is the same for every version and spelling.
	identity      string
	name, version string
}

// parseID gives the zero objectID for anything malformed, where the SDK's methods panic.
func parseID[ID ~string](id *ID) objectID {
	parsed, err := url.Parse(string(deref(id)))
	if err != nil {
		return objectID{}
	}
	collection, rest, _ := strings.Cut(strings.TrimPrefix(parsed.Path, "/"), "/")
	name, version, _ := strings.Cut(rest, "/")
	if !namePattern().MatchString(name) || (version != "" && !versionPattern().MatchString(version)) {
		return objectID{}
	}
	return objectID{azureauth.Origin(parsed) + strings.ToLower("/"+collection+"/"+name), name, version}
}

// received completes a call that returns an object. A reply with no ID is not from a vault,
// and must not pass for an empty secret.
func (c caller) received(op operation, found object, err error) (object, error) {
	if err == nil && found.id.name == "" {
		err = errNotAVault
	}
	return found, c.done(op, err)
}

// paged walks a listing to its end. A page may be empty and still have a next one.
func paged[Page any](
	ctx context.Context, c caller, pager *runtime.Pager[Page], objects func(Page) []object,
) iter.Seq2[object, error] {
	return func(yield func(object, error) bool) {
		for pages := 0; pager.More(); pages++ {
			if pages == maxPages {
				yield(object{}, fault.New(fault.Invalid, "the vault's listing is over the limit of %d pages", maxPages))
				return
			}
			page, err := pager.NextPage(ctx)
			listed := objects(page)
			if err == nil && listed == nil {
				err = errNotAVault
			}
			if err := c.done(opList, err); err != nil {
				yield(object{}, err)
				return
			}
			for _, one := range listed {
				if !yield(one, nil) {
					return
				}
			}
		}
	}
}

// each converts the items of a page. It keeps nil, a reply with no list at all, apart from an empty list.
func each[Item any](items []*Item, convert func(Item) object) []object {
	if items == nil {
		return nil
	}
	converted := make([]object, len(items))
	for i, item := range items {
		converted[i] = convert(deref(item))
	}
	return converted
}

func deref[T any](pointer *T) (target T) {
	if pointer != nil {
		return *pointer
	}
	return target
}

func isFalse(flag *bool) bool { return flag != nil && !*flag }
