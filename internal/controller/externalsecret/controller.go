// Package externalsecret is the controller of ExternalSecrets.
package externalsecret

import (
	"cmp"
	"context"
	"crypto/sha256"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/controller"
	"github.com/keyferry/keyferry/internal/controller/generatorstate"
	"github.com/keyferry/keyferry/internal/controller/notifications"
	"github.com/keyferry/keyferry/internal/controller/queue"
	"github.com/keyferry/keyferry/internal/controller/rollout"
	"github.com/keyferry/keyferry/internal/controller/secretstore"
	"github.com/keyferry/keyferry/internal/controller/syncer"
	"github.com/keyferry/keyferry/internal/pull"
	"github.com/keyferry/keyferry/internal/spec/normalize"
)

type reconciler struct {
	secretstore.Catalog
	generators    *generatorstate.Service
	notifications *notifications.Tracker
	waves         *rollout.Waves
}

// memory is what is kept of an ExternalSecret between runs.
type memory struct {
	// content is a digest of the Secret as it was last brought up to date, so that a refresh that finds the same
	// need not read it. It never leaves the process.
	content [sha256.Size]byte
	// Between runs this is nil if it holds nothing, as it does for most objects.
	*seldom
}

type seldom struct {
	part    *ownPart
	repairs repairs
	rollout rollout.Memory
	rereads notifications.Rereads

	certificate    *certificateWatch
	rollbackFailed bool
}

// Setup starts the controller.
func Setup(ctx context.Context, env *controller.Env) (err error) {
	r := &reconciler{Catalog: secretstore.Catalog{Env: env}}
	loop := syncer.New(env, syncer.Kind[*esv1.ExternalSecret, esv1.ExternalSecretStatus, memory]{
		Name:         "externalsecret",
		EventSource:  "external-secrets",
		Concurrency:  env.Concurrency,
		New:          func() *esv1.ExternalSecret { return &esv1.ExternalSecret{} },
		Status:       func(es *esv1.ExternalSecret) *esv1.ExternalSecretStatus { return &es.Status },
		UpdateStatus: env.ExternalSecrets.UpdateStatus,
		Stores:       storesOf,
		Reconcile:    r.reconcile,
		Gone: func(ctx context.Context, key types.NamespacedName) {
			r.generators.Gone(ctx, key)
			r.waves.Forget(key)
		},
	})
	loop.Queue.Prepare = r.AwaitVerdicts
	r.waves = rollout.NewWaves(env, func(key types.NamespacedName) { loop.Queue.Add(key, queue.Bulk) })
	r.generators = generatorstate.NewService(env, loop.Queue, esv1.GroupVersion.WithKind("ExternalSecret"), loop.Events)
	if r.notifications, err = notifications.NewTracker(ctx, env); err != nil {
		return err
	}
	if err := env.IndexTargets(ctx); err != nil {
		return err
	}
	return loop.Start(ctx, func(change queue.Change[*esv1.ExternalSecret]) {
		syncer.Feed(loop.Queue, change, &change.Object.Status.SyncStatus)
		if change.Edited() || change.Old.Status.SyncedResourceVersion != change.New.Status.SyncedResourceVersion ||
			!slices.Equal(change.Old.Status.TargetFields, change.New.Status.TargetFields) {
			env.Hub.Changed(controller.WriterSubject(change.Object))
		}
	})
}

func storesOf(es *esv1.ExternalSecret) (names string) {
	for _, id := range pull.Stores(es) {
		names += id.Namespace + "/" + id.Name + " "
	}
	return names
}

func (r *reconciler) reconcile(
	ctx context.Context, run *syncer.Run, es *esv1.ExternalSecret, remembered *memory,
) time.Duration {
	remembered.seldom = cmp.Or(remembered.seldom, &seldom{})
	defer func() {
		if reflect.ValueOf(remembered.seldom).Elem().IsZero() {
			remembered.seldom = nil
		}
	}()
	normalize.ExternalSecret(es)
	steps := &syncer.Sync{Run: run, Generators: r.generators, Consumer: r.consumer(es)}
	return steps.Do(ctx, &job{
		Sync: steps, stores: r.Catalog, notifications: r.notifications, es: es, memory: remembered,
		restarter: rollout.NewRestarter(r.waves, run, es, &remembered.rollout),
	})
}
