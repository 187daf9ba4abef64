// Package controller holds what the controllers of all kinds share. Their common steps are in syncer.
package controller

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/keyferry/keyferry/internal/budget"
	"github.com/keyferry/keyferry/internal/controller/inventory"
	"github.com/keyferry/keyferry/internal/controller/metrics"
	"github.com/keyferry/keyferry/internal/controller/packed"
	"github.com/keyferry/keyferry/internal/controller/queue"
	"github.com/keyferry/keyferry/internal/controller/report"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/generator"
	"github.com/keyferry/keyferry/internal/refs"
	"github.com/keyferry/keyferry/internal/store"
	"github.com/keyferry/keyferry/internal/template"
	"github.com/keyferry/keyferry/internal/template/engine"
)

// Settings are the operator's flags that controllers read.
type Settings struct {
	Class string
	// Unclassed says that this instance also serves what names no class.
	Unclassed   bool
	Concurrency int
	// ClusterWide says that Namespaces and cluster-scoped kinds can be read.
	ClusterWide bool
	// AllNamespaces says that each kind has one watch, and not one for each namespace.
	AllNamespaces bool

	// Which kinds are reconciled.
	SecretStores, ClusterSecretStores, ClusterExternalSecrets, PushSecrets, ClusterPushSecrets bool

	FloodGate      bool
	GenericTargets bool
	StoreInterval  time.Duration
	// SourceGrace is how long a push source must be absent before that counts.
	SourceGrace                   time.Duration
	LeftDelimiter, RightDelimiter string

	// RevokeGenerated says that a generated credential is revoked GeneratorGrace after it was replaced.
	RevokeGenerated bool
	GeneratorGrace  time.Duration
}

// Serves reports whether a store or generator with this spec.controller is this instance's.
func (s Settings) Serves(class string) bool { return class == s.Class || (class == "" && s.Unclassed) }

// Env is what a controller is built from.
type Env struct {
	Settings
	Manager manager.Manager
	// Client reads our own kinds from the cache.
	Client client.Client
	// ExternalSecrets is the part of that cache which holds them.
	ExternalSecrets *packed.Cache
	// Live, Core and Cluster read from the API server.
	Live       client.Reader
	Core       corev1client.CoreV1Interface
	Cluster    refs.Cluster
	Inventory  *inventory.Inventory
	Hub        *queue.Hub
	Generators generator.Table
	Pool       *store.Pool
	Budget     *budget.Budget
	Metrics    *metrics.Metrics
	Events     *report.Broadcaster

	queues []*queue.Queue
}

// NewQueue returns the queue of a kind, named in lower case, and has the liveness probe check it.
func (e *Env) NewQueue(kind string, concurrency int) *queue.Queue {
	e.queues = append(e.queues, queue.New(kind, concurrency))
	return e.queues[len(e.queues)-1]
}

// Stalled reports whether any queue has stopped moving.
func (e *Env) Stalled() bool {
	return slices.ContainsFunc(e.queues, func(q *queue.Queue) bool { return q.Stalled(time.Now()) })
}

// Renderer returns the renderer of an object's templates.
func (e *Env) Renderer(object client.Object) template.Renderer {
	return template.Renderer{
		Engine: engine.Engine{LeftDelim: e.LeftDelimiter, RightDelim: e.RightDelimiter, Seed: string(object.GetUID())},
		Refs:   refs.In(e.Cluster, object.GetNamespace()),
	}
}

// Load copies an object out of the cache, and reports whether it is there.
func (e *Env) Load(ctx context.Context, key types.NamespacedName, into client.Object) bool {
	err := e.Client.Get(ctx, key, into)
	if client.IgnoreNotFound(err) != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(fault.FromKubernetes(err), "could not read the cache")
	}
	return err == nil
}

// Inputs follows the cluster objects that one sync reads, and sums up their versions.
type Inputs struct {
	*queue.Following
	// Own is the object's own output. Writing it is no change of an input, even if it is one.
	Own       refs.Object
	inventory *inventory.Inventory
	versions  []byte
}

// Inputs starts following for an object. The caller must call Done.
func (e *Env) Inputs(q *queue.Queue, key types.NamespacedName) *Inputs {
	return &Inputs{Following: e.Hub.Follow(q, key), inventory: e.Inventory}
}

// Read adds Secrets, ConfigMaps or ServiceAccounts.
func (i *Inputs) Read(objects ...refs.Object) {
	for _, object := range objects {
		i.Add(object)
		if object != i.Own {
			i.Note(object.String(), i.inventory.Version(object))
		}
	}
}

// Note adds anything else whose change should cause a sync.
func (i *Inputs) Note(name, version string) {
	i.versions = append(i.versions, name+"@"+version+"\n"...)
}

// Digest sums up what was added.
func (i *Inputs) Digest() string { return Digest(i.versions) }

// Digest shortens text that holds no secret value to a mark for a status.
func Digest(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}
