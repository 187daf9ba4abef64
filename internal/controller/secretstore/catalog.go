// Package secretstore validates SecretStores and ClusterSecretStores, and finds them for those who use them.
package secretstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/controller"
	"github.com/keyferry/keyferry/internal/controller/queue"
	"github.com/keyferry/keyferry/internal/controller/report"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/refs"
	"github.com/keyferry/keyferry/internal/spec/decode"
	"github.com/keyferry/keyferry/internal/store"
)

// Catalog finds stores in the cache.
type Catalog struct{ *controller.Env }

// Entry is a store of either kind. What Catalog returns is the cache's own and must not be modified.
type Entry struct {
	store.Definition
	Object client.Object
	Status *esv1.SecretStoreStatus
}

// EntryOf takes a SecretStore or a ClusterSecretStore.
func EntryOf(object client.Object) *Entry {
	if namespaced, ok := object.(*esv1.SecretStore); ok {
		return &Entry{Definition: store.Define(object, &namespaced.Spec), Object: object, Status: &namespaced.Status}
	}
	clusterWide := object.(*esv1.ClusterSecretStore)
	return &Entry{Definition: store.Define(object, &clusterWide.Spec), Object: object, Status: &clusterWide.Status}
}

// New returns an empty store of a kind.
func New(kind esv1.StoreKind) client.Object {
	if kind == esv1.StoreKindClusterSecretStore {
		return &esv1.ClusterSecretStore{}
	}
	return &esv1.SecretStore{}
}

// Subject is a store as the Hub knows it.
func Subject(id store.ID) refs.Object { return about(refs.Kind(id.Kind()), id) }

func (c Catalog) read(ctx context.Context, id store.ID, options ...client.GetOption) (*Entry, error) {
	object := New(id.Kind())
	err := c.Client.Get(ctx, types.NamespacedName(id), object, options...)
	return EntryOf(object), err
}

// Get returns a store, or an error that says that it does not exist.
func (c Catalog) Get(ctx context.Context, id store.ID) (*Entry, error) {
	if c.Disabled(id) {
		return nil, fault.New(fault.Unsupported, "this operator does not serve ClusterSecretStores")
	}
	entry, err := c.read(ctx, id, client.UnsafeDisableDeepCopy)
	if err != nil {
		return nil, fault.About(fault.New(fault.Unresolved, "%s %q not found", id.Kind(), id.Name).
			Remedy("create it, or check the name and kind of the reference"), id.Object())
	}
	return entry, nil
}

// Outdated reports whether the cache has moved on since a definition was read from it.
func (c Catalog) Outdated(definition store.Definition) bool {
	current, err := c.read(context.Background(), definition.ID, client.UnsafeDisableDeepCopy)
	return err != nil || current.UID != definition.UID || current.Generation > definition.Generation
}

// Disabled reports whether stores of that kind are left to another operator.
func (c Catalog) Disabled(id store.ID) bool {
	return id.Kind() == esv1.StoreKindClusterSecretStore && !c.ClusterSecretStores
}

// Foreign reports whether a store belongs to another controller class.
func (c Catalog) Foreign(entry *Entry) bool {
	return !c.Serves(entry.Spec.Controller)
}

// ServesAll reports whether an object that needs all these stores is this instance's. It is if one of
// them names this class and none another, or if none names a class and this instance serves the unclassed.
// The classes that its generators name count in the same way.
func (c Catalog) ServesAll(ctx context.Context, ids []store.ID, classes ...string) bool {
	if slices.ContainsFunc(classes, func(class string) bool { return !c.Serves(class) }) {
		return false
	}
	named := len(classes) > 0
	for _, id := range ids {
		entry, err := c.Get(ctx, id)
		if c.Disabled(id) || (err == nil && c.otherClass(entry)) {
			return false
		}
		named = named || (err == nil && entry.Spec.Controller != "")
	}
	return named || c.Unclassed
}

func (c Catalog) otherClass(entry *Entry) bool {
	return entry.Spec.Controller != "" && c.Foreign(entry)
}

// List follows and returns the stores of one kind that a namespace sees.
func (c Catalog) List(
	ctx context.Context, inputs *controller.Inputs, kind esv1.StoreKind, namespace string,
) (stores []metav1.Object, err error) {
	if all := store.IDOf(kind, namespace, queue.AnyName); !c.Disabled(all) {
		inputs.Add(Subject(all))
	}
	return c.list(ctx, kind, namespace)
}

func (c Catalog) list(ctx context.Context, kind esv1.StoreKind, namespace string) (stores []metav1.Object, err error) {
	var list client.ObjectList = &esv1.SecretStoreList{}
	if kind == esv1.StoreKindClusterSecretStore {
		if !c.ClusterSecretStores {
			return nil, nil
		}
		list, namespace = &esv1.ClusterSecretStoreList{}, metav1.NamespaceAll
	}
	if err := c.Client.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fault.FromCluster(err)
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		stores = append(stores, item.(metav1.Object))
		return nil
	})
	return stores, err
}

// Follow adds a store and all that it reads to a consumer's inputs, and then returns as Get does.
func (c Catalog) Follow(ctx context.Context, inputs *controller.Inputs, id store.ID, namespace string) (*Entry, error) {
	inputs.Add(Subject(id))
	entry, err := c.GetFor(ctx, id, namespace)
	if err != nil || c.otherClass(entry) {
		return entry, err
	}
	inputs.Note(id.String(), fmt.Sprintf("%s/%d", entry.UID, entry.Generation))
	inputs.Read(c.Pool.Inputs(entry.Definition, namespace)...)
	if len(entry.Spec.Conditions) > 0 {
		inputs.Add(controller.NamespaceSubject(namespace))
		consumer := c.consumer(ctx, entry, namespace)
		admitted := strconv.FormatBool(entry.Admit(consumer) == nil)
		inputs.Note("admitted", admitted+c.Pool.Scope(entry.Definition, consumer).String())
	}
	return entry, nil
}

func (c Catalog) consumer(ctx context.Context, entry *Entry, namespace string) store.Consumer {
	consumer := store.Consumer{Namespace: namespace}
	if len(entry.Spec.Conditions) > 0 && c.ClusterWide {
		object := controller.NewNamespace()
		consumer.Unknown = !c.Load(ctx, types.NamespacedName{Name: namespace}, object)
		consumer.Labels = object.Labels
	}
	return consumer
}

// Open returns the Store for a namespace.
func (c Catalog) Open(ctx context.Context, id store.ID, namespace string) (*store.Store, error) {
	entry, err := c.GetFor(ctx, id, namespace)
	if err != nil {
		return nil, err
	}
	if c.otherClass(entry) {
		return nil, fault.New(fault.Unsupported, "%s %q belongs to controller class %q", id.Kind(), id.Name,
			entry.Spec.Controller)
	}
	if err := decode.Failure(entry.Object); err != nil {
		return nil, fault.Wrap(err, "%s %q", id.Kind(), id.Name)
	}
	return c.Pool.Open(entry.Definition, c.consumer(ctx, entry, namespace))
}

// CheckReady keeps ExternalSecrets off a store that is not Ready. A verdict on an older
// generation is no reason to wait if it was good, and tentative if it was not.
func (c Catalog) CheckReady(entry *Entry) (tentative bool, err error) {
	ready := report.Ready(entry.Status.Conditions)
	if !c.FloodGate || ready.Status == corev1.ConditionTrue {
		return false, nil
	}
	if entry.Status.ObservedGeneration != entry.Generation {
		return true, fault.New(fault.Unresolved, "%s %q is not ready: it has not been validated yet", entry.Kind(),
			entry.Name)
	}
	// The message is one that a fault made, and the store's next verdict wakes its consumers.
	remedy := cmp.Or(ready.Failure, &esv1.Failure{}).Remedy
	return false, fault.New(fault.Unresolved, "%s %q is not ready: %s", entry.Kind(), entry.Name,
		strings.TrimSuffix(ready.Message, "; "+remedy)).Remedy("%s", remedy)
}

// AwaitVerdicts gives the stores that are yet to be validated a moment, at a start. Each of their
// ExternalSecrets would otherwise be run once in vain, and take time from that very validation.
func (c Catalog) AwaitVerdicts(ctx context.Context) {
	awaited := func(object metav1.Object) bool {
		entry := EntryOf(object.(client.Object))
		unjudged, _ := c.CheckReady(entry)
		return unjudged && !c.Foreign(entry)
	}
	_ = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Second, true, func(ctx context.Context) (bool, error) {
		namespaced, _ := c.list(ctx, esv1.StoreKindSecretStore, metav1.NamespaceAll)
		clusterWide, _ := c.list(ctx, esv1.StoreKindClusterSecretStore, metav1.NamespaceAll)
		return !slices.ContainsFunc(append(namespaced, clusterWide...), awaited), nil
	})
}
