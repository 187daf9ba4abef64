package externalsecret

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/controller/queue"
	"github.com/keyferry/keyferry/internal/controller/report"
	"github.com/keyferry/keyferry/internal/controller/stores"
	"github.com/keyferry/keyferry/internal/marks"
	"github.com/keyferry/keyferry/internal/metrics"
	"github.com/keyferry/keyferry/internal/normalize"
	"github.com/keyferry/keyferry/internal/schedule"
)

type reconciler struct {
	stores.Catalog
	queue    *queue.Queue
	reporter *report.Reporter
	statuses report.Statuses[esv1.ExternalSecretStatus, *esv1.ExternalSecretStatus]
	clock    report.Clock
}

func (r *reconciler) reconcile(ctx context.Context, item queue.Item) time.Duration {
	began, es := time.Now(), &esv1.ExternalSecret{}
	inputs := r.Inputs(r.queue, item.NamespacedName)
	defer inputs.Done()
	if !r.Load(ctx, item.NamespacedName, es) {
		return r.forget(item.NamespacedName)
	}
	normalize.ExternalSecretSpec(&es.Spec)
	if es.DeletionTimestamp != nil {
		return r.finalize(ctx, item, es)
	}
	if !r.follow(ctx, es, inputs) {
		return r.forget(item.NamespacedName)
	}
	draft := r.statuses.Begin(es, &es.Status)
	unpaused := es.Spec
	unpaused.Suspend = false
	progress := report.Track(&r.clock, es, &unpaused, &es.Status.SyncStatus, schedule.OfExternalSecret(&es.Spec), inputs.Digest())
	run := &run{reconciler: r, es: es, since: item.Since, target: r.targetOf(es, inputs)}

	var retry time.Duration
	if run.cause = run.due(ctx, progress); run.cause == "" {
		progress.Idle()
	} else if retry = run.syncAndReport(ctx); retry == 0 {
		progress.Synced(began, func() bool { return run.wrote || draft.Changed() })
	}
	r.reporter.Metrics.Observe(es, metrics.Run{
		Began: began, Cause: run.cause, Since: item.Since, LastSync: progress.State().LastSync,
		Conditions: es.Status.Conditions, Failed: retry != 0,
	})
	if err := draft.Save(ctx); err != nil {
		return r.reporter.Unsaved(ctx, item.NamespacedName, err)
	}
	if retry != 0 {
		return retry
	}
	return progress.Next(firstSource(es))
}

func firstSource(es *esv1.ExternalSecret) string {
	if len(es.Status.Sources) == 0 {
		return ""
	}
	return es.Status.Sources[0].Key
}

func (r *reconciler) forget(key types.NamespacedName) time.Duration {
	r.reporter.Forget(key)
	r.statuses.Forget(key)
	r.clock.Forget(key)
	return 0
}

// needsFinalizer reports whether deleting the ExternalSecret deletes its target even with no garbage collection.
func needsFinalizer(es *esv1.ExternalSecret) bool {
	return es.Spec.Target.DeletionPolicy == esv1.DeletionPolicyDelete && es.Spec.Target.CreationPolicy == esv1.CreationPolicyOwner
}

// finalize runs whatever the controller class, since the finalizer may be inherited from an operator that is gone.
func (r *reconciler) finalize(ctx context.Context, item queue.Item, es *esv1.ExternalSecret) time.Duration {
	var err error
	if needsFinalizer(es) && !slices.Contains(es.Finalizers, metav1.FinalizerOrphanDependents) {
		err = r.targetOf(es, nil).deleteOwned(ctx)
	}
	if err == nil {
		err = report.SetFinalizer(ctx, r.Client, es, marks.ExternalSecretFinalizer, false)
	}
	if err != nil {
		return r.reporter.Unsaved(ctx, item.NamespacedName, err)
	}
	return 0
}
