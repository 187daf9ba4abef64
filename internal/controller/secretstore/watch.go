package secretstore

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/controller"
	"github.com/keyferry/keyferry/internal/controller/queue"
	"github.com/keyferry/keyferry/internal/controller/report"
	"github.com/keyferry/keyferry/internal/controller/syncer"
	"github.com/keyferry/keyferry/internal/refs"
	"github.com/keyferry/keyferry/internal/store"
)

// concurrency is enough for work that is nearly all waiting.
const concurrency = 4

// Subjects that exist only in the Hub: a call found the store in trouble, or its PushSecrets have changed.
const (
	troubleOf refs.Kind = "trouble of a store"
	pushersTo refs.Kind = "PushSecrets of a store"
)

// Troubled returns the hook that has a store validated again at once.
func Troubled(hub *queue.Hub) func(store.ID) {
	return func(id store.ID) { hub.Changed(about(troubleOf, id)) }
}

func about(kind refs.Kind, id store.ID) refs.Object {
	return refs.Object{Kind: kind, Namespace: id.Namespace, Name: id.Name}
}

// Watch calls handle for every change of a store of either kind.
func Watch(ctx context.Context, env *controller.Env, handle func(queue.Change[client.Object])) error {
	err := queue.Watch(ctx, env.Manager.GetCache(), New(esv1.StoreKindSecretStore), handle)
	if err != nil || !env.ClusterSecretStores {
		return err
	}
	return queue.Watch(ctx, env.Manager.GetCache(), New(esv1.StoreKindClusterSecretStore), handle)
}

// Setup starts the controllers of both kinds of store.
func Setup(ctx context.Context, env *controller.Env) error {
	catalog := Catalog{env}
	err := Watch(ctx, env, func(change queue.Change[client.Object]) {
		entry := EntryOf(change.Object)
		if change.Deleted && entry.Kind() == esv1.StoreKindSecretStore && !env.SecretStores {
			env.Pool.Forget(entry.ID)
		}
		if change.Edited() || (!catalog.otherClass(entry) && !sameVerdict(EntryOf(change.Old).Status, entry.Status)) {
			env.Hub.Changed(Subject(entry.ID))
		}
	})
	if err == nil && env.PushSecrets {
		err = (&guard{Catalog: catalog, queue: env.NewQueue("storefinalizer", 1)}).setup(ctx)
	}
	if err == nil && env.SecretStores {
		err = catalog.start(ctx, esv1.StoreKindSecretStore, "secret-store")
	}
	if err == nil && env.ClusterSecretStores {
		err = catalog.start(ctx, esv1.StoreKindClusterSecretStore, "cluster-secret-store")
	}
	return err
}

func (c Catalog) start(ctx context.Context, kind esv1.StoreKind, eventSource string) error {
	loop := syncer.New(c.Env, syncer.Kind[client.Object, esv1.SecretStoreStatus, memory]{
		Name:        strings.ToLower(string(kind)),
		EventSource: eventSource,
		Concurrency: concurrency,
		New:         func() client.Object { return New(kind) },
		Status: func(object client.Object) *esv1.SecretStoreStatus {
			status := EntryOf(object).Status
			// The receivers of all replicas append to this list, so it is not ours to write.
			status.Notifications = nil
			return status
		},
		SharedStatus: true,
		Reconcile:    c.reconcile,
		Gone:         func(_ context.Context, key types.NamespacedName) { c.Pool.Forget(store.ID(key)) },
	})
	return loop.Start(ctx, func(change queue.Change[client.Object]) {
		queue.Feed(loop.Queue, change, EntryOf(change.Object).Status.ObservedGeneration)
	})
}

func sameVerdict(a, b *esv1.SecretStoreStatus) bool {
	before, after := report.Ready(a.Conditions), report.Ready(b.Conditions)
	return before.Status == after.Status && before.Message == after.Message && a.ObservedGeneration == b.ObservedGeneration
}
