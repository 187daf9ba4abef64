package push

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/marks"
	"github.com/keyferry/keyferry/internal/store"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/template"
)

// originTimeout bounds the login to a store that is only asked where it leads.
const originTimeout = 10 * time.Second

// Puller is an ExternalSecret that can tell where the keys of its target come from, as pull.Tracer does.
type Puller interface {
	Object() *esv1.ExternalSecret
	Writes(secret *corev1.Secret) bool
	Origins(key, property, candidate string) []store.Key
}

// echoFinder finds the entries whose value an ExternalSecret has pulled from the very place that they push to.
// Such a value may be older than what is there, so it only fills an empty place, and gives no right to delete.
type echoFinder struct {
	*Run
	to        *store.Store
	addresses map[store.Key]string
	// unreachable has the stores that could not be asked.
	unreachable map[store.ID]error
	written     map[writer]sets.Set[string]
}

// writer is an ExternalSecret, by name, and a source.
type writer struct {
	name   string
	secret *corev1.Secret
}

func newEchoFinder(run *Run, to *store.Store) echoFinder {
	return echoFinder{run, to, map[store.Key]string{}, map[store.ID]error{}, map[writer]sets.Set[string]{}}
}

// mark sets pulledBy in each entry.
func (f echoFinder) mark(ctx context.Context, members group) (err error) {
	for i := 0; i < len(members) && err == nil; i++ {
		members[i].pulledBy, err = f.puller(ctx, members[i])
	}
	return err
}

// puller returns the name of the ExternalSecret whose value an entry would push back, if any.
func (f echoFinder) puller(ctx context.Context, member entry) (string, error) {
	// A pulled value stays one when its ExternalSecret is edited or deleted, until something else takes its place.
	var former string
	secret := member.source.secret
	claim := f.claim(member.slot(f.to.ID().String()))
	if claim != nil && claim.PulledBy != "" && len(f.pulledKeys(claim.PulledBy, member)) > 0 {
		former = claim.PulledBy
	}
	for _, puller := range f.Pullers {
		if !puller.Writes(secret) {
			continue
		}
		es := puller.Object()
		keys := f.pulledKeys(es.Name, member)
		echoes, err := f.echoes(ctx, puller, keys, member)
		switch {
		case echoes:
			return es.Name, nil
		case err != nil && (claim == nil || claim.Route == ""):
			return "", fault.Wrap(err, "finding out whether ExternalSecret %q has pulled the value from there", es.Name)
		}
		// What an earlier sync has found holds while a store is out of reach.
		if former != "" && err == nil && marks.IsSyncedVersion(es, es.Status.SyncedResourceVersion) &&
			(es.Name == former || sets.New(marks.HeldBy(es.Name, secret).Data...).HasAny(keys...)) {
			former = ""
		}
	}
	return former, nil
}

// pulledKeys lists the keys of the source that an entry is made of, but for those that were edited by hand.
func (f echoFinder) pulledKeys(name string, member entry) []string {
	by := writer{name, member.source.secret}
	if f.written[by] == nil {
		f.written[by] = sets.New(marks.HeldBy(name, by.secret).Data...)
		if marks.SecretIntact(by.secret) {
			f.written[by] = sets.KeySet(by.secret.Data)
		}
	}
	spec := f.PushSecret.Spec.Template
	if spec == nil {
		return slices.DeleteFunc(slices.Clone(member.keys), func(key string) bool { return !f.written[by].Has(key) })
	}
	return slices.DeleteFunc(slices.Collect(maps.Keys(f.written[by])), func(input string) bool {
		return !slices.ContainsFunc(member.keys, func(key string) bool { return template.MayUse(spec, key, input) })
	})
}

// echoes fails for a store that is out of reach only if the keys look alike.
func (f echoFinder) echoes(ctx context.Context, puller Puller, keys []string, member entry) (bool, error) {
	remote := member.remote()
	pushed, err := f.to.Address(ctx, driver.Target{Key: remote.RemoteKey, Metadata: rawMetadata(member.Metadata)})
	if err != nil {
		return false, err
	}
	for _, key := range keys {
		for _, origin := range puller.Origins(key, remote.Property, remote.RemoteKey) {
			if f.address(ctx, origin) == pushed {
				return true, nil
			}
			if path.Base(origin.Name) == path.Base(remote.RemoteKey) {
				err = cmp.Or(err, f.unreachable[origin.Store])
			}
		}
	}
	return false, err
}

// address is empty if it cannot be known.
func (f echoFinder) address(ctx context.Context, origin store.Key) string {
	if _, known := f.addresses[origin]; !known && f.unreachable[origin.Store] == nil {
		ctx, cancel := context.WithTimeout(ctx, originTimeout)
		defer cancel()
		from, err := f.Open(ctx, origin.Store)
		if err == nil {
			f.addresses[origin], err = from.Address(ctx, driver.Target{Key: origin.Name})
		}
		if fault.IsPassing(err) || fault.Is(err, fault.Unauthenticated) {
			f.unreachable[origin.Store] = err
		}
	}
	return f.addresses[origin]
}
