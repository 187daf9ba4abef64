package inventory

import (
	"context"
	"fmt"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/keyferry/keyferry/internal/marks"
	"github.com/keyferry/keyferry/internal/refs"
)

// entry is all that is kept of an object.
type entry struct {
	version string
	// labels is "k=v,k=v", which is a fraction of the size of a map.
	labels string
	intact bool
}

// reduced is an object on its way from the watch to the index.
type reduced struct {
	namespace, name string
	entry
}

// GetObjectMeta lets the reflector key and order what it has buffered.
func (r *reduced) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: r.namespace, Name: r.name, ResourceVersion: r.version}
}

// index is the store of one reflector.
type index struct {
	kind    refs.Kind
	example runtime.Object
	source  toolscache.ListerWatcher
	changed func(refs.Object)
	listed  chan struct{}

	mu sync.RWMutex
	// entries is by namespace and then name.
	entries map[string]map[string]entry
}

var _ toolscache.TransformingStore = (*index)(nil)

func newIndex(
	kind refs.Kind, example runtime.Object, source toolscache.ListerWatcher, changed func(refs.Object),
) *index {
	return &index{kind: kind, example: example, source: source, changed: changed, listed: make(chan struct{})}
}

func (x *index) run(ctx context.Context) {
	options := toolscache.ReflectorOptions{Name: string(x.kind), TypeDescription: string(x.kind)}
	toolscache.NewReflectorWithOptions(x.source, x.example, x, options).RunWithContext(ctx)
}

func (x *index) reduce(object any) (*reduced, error) {
	if done, ok := object.(*reduced); ok {
		return done, nil
	}
	meta, ok := object.(metav1.Object)
	if !ok {
		return nil, fmt.Errorf("a %T has no metadata", object)
	}
	result := &reduced{
		namespace: meta.GetNamespace(), name: meta.GetName(), entry: entry{version: meta.GetResourceVersion()},
	}
	if x.kind == refs.Secret {
		result.labels = labels.Set(meta.GetLabels()).String()
	}
	if secret, ok := object.(*corev1.Secret); ok {
		result.intact = marks.SecretIntact(secret)
	}
	return result, nil
}

// Transformer reduces objects while the first list streams in.
func (x *index) Transformer() toolscache.TransformFunc {
	return func(object any) (any, error) { return x.reduce(object) }
}

func (x *index) Add(object any) error { return x.Update(object) }

func (x *index) Update(object any) error {
	return x.apply(object, func(item *reduced) { put(x.entries, item) })
}

func (x *index) Delete(object any) error {
	return x.apply(object, func(item *reduced) {
		delete(x.entries[item.namespace], item.name)
		if len(x.entries[item.namespace]) == 0 {
			delete(x.entries, item.namespace)
		}
	})
}

func (x *index) apply(object any, change func(*reduced)) error {
	item, err := x.reduce(object)
	if err != nil {
		return err
	}
	x.mu.Lock()
	change(item)
	x.mu.Unlock()
	x.changed(refs.Object{Kind: x.kind, Namespace: item.namespace, Name: item.name})
	return nil
}

func put(entries map[string]map[string]entry, item *reduced) {
	if entries[item.namespace] == nil {
		entries[item.namespace] = map[string]entry{}
	}
	entries[item.namespace][item.name] = item.entry
}

// Replace takes a fresh list, and reports what changed while the watch was down.
func (x *index) Replace(objects []any, _ string) error {
	fresh := map[string]map[string]entry{}
	for _, object := range objects {
		item, err := x.reduce(object)
		if err != nil {
			return err
		}
		put(fresh, item)
	}
	x.mu.Lock()
	old := x.entries
	x.entries = fresh
	x.mu.Unlock()
	if old == nil {
		close(x.listed)
	}
	x.reportDifferences(old, fresh)
	x.reportDifferences(fresh, old)
	return nil
}

func (x *index) reportDifferences(these, those map[string]map[string]entry) {
	for namespace, named := range these {
		for name, known := range named {
			if those[namespace][name] != known {
				x.changed(refs.Object{Kind: x.kind, Namespace: namespace, Name: name})
			}
		}
	}
}

func (x *index) Resync() error { return nil }

func (x *index) get(namespace, name string) (entry, bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	known, ok := x.entries[namespace][name]
	return known, ok
}

func (x *index) selected(namespace string, selector labels.Selector) (names []string) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for name, known := range x.entries[namespace] {
		set := labels.Set{}
		for pair := range strings.SplitSeq(known.labels, ",") {
			key, text, _ := strings.Cut(pair, "=")
			set[key] = text
		}
		if selector.Matches(set) {
			names = append(names, name)
		}
	}
	return names
}
