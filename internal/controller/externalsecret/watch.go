// Package externalsecret is the controller of ExternalSecrets.
package externalsecret

import (
	"context"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/controller"
	"github.com/keyferry/keyferry/internal/controller/queue"
	"github.com/keyferry/keyferry/internal/controller/stores"
	"github.com/keyferry/keyferry/internal/pull"
	"github.com/keyferry/keyferry/internal/render"
)

// Setup starts the controller.
func Setup(ctx context.Context, env *controller.Env) error {
	r := &reconciler{
		Catalog:  stores.Catalog{Env: env},
		queue:    env.NewQueue("externalsecret", env.Concurrency),
		reporter: env.NewReporter("externalsecret", "external-secrets"),
	}
	r.statuses.Client = env.Client
	err := queue.Watch(ctx, env.Manager.GetCache(), &esv1.ExternalSecret{}, func(change queue.Change[*esv1.ExternalSecret]) {
		r.statuses.Seen(change.Object)
		queue.Feed(r.queue, change, change.Object.Status.ObservedGeneration)
	})
	if err != nil {
		return err
	}
	return r.queue.Run(env.Manager, r.reconcile)
}

// follow watches all that the ExternalSecret reads, and reports whether it is this operator's to sync.
func (r *reconciler) follow(ctx context.Context, es *esv1.ExternalSecret, inputs *controller.Inputs) (ours bool) {
	ids := pull.Stores(es)
	for _, id := range ids {
		// The sync reports a store that is absent.
		_, _ = r.Follow(ctx, inputs, id, es.Namespace)
	}
	inputs.Read(render.Inputs(es.Spec.Target.Template, es.Namespace)...)
	return r.ServesAll(ctx, ids)
}
