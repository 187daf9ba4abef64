// Package syncer holds the steps that every controller takes, so that a kind supplies only what differs.
//
// A Loop takes an object off its queue, loads it and hands it to the kind with a Run, through which the kind
// reports and saves. ExternalSecret and PushSecret also share what lies between, which is Sync.
package syncer

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keyferry/keyferry/internal/budget"
	"github.com/keyferry/keyferry/internal/controller"
	"github.com/keyferry/keyferry/internal/controller/queue"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/spec/decode"
)

// Kind describes a controller. S is the type of its status, and M what it remembers of each object between runs.
type Kind[T client.Object, S, M any] struct {
	// Name is the kind in lower case, as queues and metrics show it.
	Name, EventSource string
	Concurrency       int
	New               func() T
	// Status points into an object that was just loaded.
	Status func(T) *S
	// SharedStatus says that others write to the status too, so that only the fields that are set are written.
	SharedStatus bool
	// UpdateStatus, if set, is tried before a patch.
	UpdateStatus StatusUpdater
	// Uncached has each object loaded from the API server.
	Uncached bool
	// Stores, if set, names the stores of a cached object. Those that get the same name share the workers as one.
	Stores func(T) string
	// Reconcile returns when to run again; zero means only on an event. The object is its own copy.
	Reconcile func(ctx context.Context, run *Run, object T, memory *M) time.Duration
	// Gone, if set, is called in its place for an object that no longer exists.
	Gone func(ctx context.Context, key types.NamespacedName)
}

// Loop runs the controller of one kind.
type Loop[T client.Object, S, M any] struct {
	*Controller
	kind Kind[T, S, M]

	mu      sync.Mutex
	objects map[types.NamespacedName]*remembered[M]
	// caughtUp holds each watch that has brought a change made while this process leads. A watch keeps
	// the order of changes, so it has brought all that the last leader did too.
	caughtUp sync.Map
}

// remembered is all that is kept of an object.
type remembered[M any] struct {
	memory
	ofKind M
}

// New returns a Loop that takes work on its Queue, and does none before Start.
func New[T client.Object, S, M any](env *controller.Env, kind Kind[T, S, M]) *Loop[T, S, M] {
	loop := &Loop[T, S, M]{kind: kind, objects: map[types.NamespacedName]*remembered[M]{}}
	loop.Controller = &Controller{
		Queue:  env.NewQueue(kind.Name, kind.Concurrency),
		Events: env.Events.Events(kind.EventSource),

		env:          env,
		metrics:      env.Metrics.Kind(kind.Name),
		stamps:       newStampLimiter(),
		sharedStatus: kind.SharedStatus,
		updateStatus: kind.UpdateStatus,
		forget:       loop.forget,
		memoryOf:     func(key types.NamespacedName) *memory { return &loop.recall(key).memory },
	}
	if kind.Stores != nil {
		loop.Queue.StoreOf = loop.storeOf
	}
	return loop
}

func (l *Loop[T, S, M]) storeOf(key types.NamespacedName) string {
	object := l.kind.New()
	// An object that is gone waits for nothing. The cache has synced, so this does not block.
	if l.env.Client.Get(context.Background(), key, object, client.UnsafeDisableDeepCopy) != nil {
		return ""
	}
	return l.kind.Stores(object)
}

// Start has the loop run while this process leads. changed is told of every change of an object, and feeds the Queue.
func (l *Loop[T, S, M]) Start(ctx context.Context, changed func(queue.Change[T])) error {
	err := queue.Watch(ctx, l.env.Manager.GetCache(), l.kind.New(), func(change queue.Change[T]) {
		l.cached(change.Object)
		changed(change)
	})
	if err != nil {
		return err
	}
	return l.Queue.Run(l.env.Manager, l.Reconcile)
}

// Reconcile is one run of one object.
func (l *Loop[T, S, M]) Reconcile(ctx context.Context, item queue.Item) time.Duration {
	key, object := item.NamespacedName, l.kind.New()
	known := l.recall(key)
	run := &Run{
		Controller: l.Controller, Item: item, Began: time.Now(), Inputs: l.env.Inputs(l.Queue, key),
		object: object, memory: &known.memory,
	}
	defer run.Inputs.Done()
	ctx, endCharges := l.env.Budget.Open(ctx, budget.Owner{Kind: l.kind.Name, Namespace: key.Namespace, Name: key.Name})
	defer endCharges()
	// Taken before the load: if the cache catches up in between, this is dropped, and the copy is still the old one.
	latest := known.status.get()
	_, run.caughtUp = l.caughtUp.Load(l.watchOf(key.Namespace))
	var reader client.Reader = l.env.Client
	if l.kind.Uncached {
		reader = l.env.Live
	}
	switch err := reader.Get(ctx, key, object); {
	case apierrors.IsNotFound(err):
		if l.kind.Gone != nil {
			l.kind.Gone(ctx, key)
		}
		return run.Forget()
	case err != nil:
		return run.Unsaved(ctx, fault.FromCluster(err))
	}
	if known.uid != "" && known.uid != object.GetUID() {
		l.forget(key)
		known, latest = l.recall(key), writtenStatus{}
		run.memory = &known.memory
	}
	known.uid = object.GetUID()
	if err := decode.Failure(object); err != nil {
		return run.refuse(ctx, l.kind.Status(object), err)
	}
	begin(run, l.kind.Status(object), latest)
	return l.kind.Reconcile(ctx, run, object, &known.ofKind)
}

// begin puts the last status that was written in place of an older one from the cache.
func begin[S any](run *Run, status *S, latest writtenStatus) {
	StoreStatusAs(run, func() *S { return status })
	if !latest.isAheadOf(run.object.GetResourceVersion()) {
		run.stored = run.encodeStatus()
		return
	}
	*status = *new(S)
	_ = json.Unmarshal(latest.text, status)
	if latest.version != "" {
		run.stored = latest.text
	}
}

func (l *Loop[T, S, M]) recall(key types.NamespacedName) *remembered[M] {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.objects[key] == nil {
		l.objects[key] = &remembered[M]{}
	}
	return l.objects[key]
}

// cached notes which version of an object the cache holds.
func (l *Loop[T, S, M]) cached(object client.Object) {
	l.mu.Lock()
	defer l.mu.Unlock()
	known := l.objects[client.ObjectKeyFromObject(object)]
	if known == nil {
		return
	}
	sinceCheck := known.status.cached(object.GetResourceVersion())
	if sinceCheck {
		l.caughtUp.Store(l.watchOf(object.GetNamespace()), true)
	}
}

// watchOf names the watch that brings the objects of a namespace.
func (l *Loop[T, S, M]) watchOf(namespace string) string {
	if l.env.AllNamespaces {
		return metav1.NamespaceAll
	}
	return namespace
}

// forget is the one place where an object is dropped. Its series end with it, and so its alerts.
func (l *Loop[T, S, M]) forget(key types.NamespacedName) {
	l.metrics.Forget(key)
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.objects, key)
}
