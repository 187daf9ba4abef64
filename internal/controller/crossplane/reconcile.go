package crossplane

import (
	"context"
	"math/rand/v2"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/keyferry/keyferry/api/crossplane/common"
	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/controller/crossplane/managed"
	"github.com/keyferry/keyferry/internal/controller/queue"
	"github.com/keyferry/keyferry/internal/controller/report"
	"github.com/keyferry/keyferry/internal/controller/syncer"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/refs"
)

// kind is what differs between the controllers of Secret and SecretVersion.
type kind[T managed.Managed, S any] struct {
	name     string
	empty    func() T
	status   func(T) *S
	inputs   func(T) []refs.Object
	interval func(T) time.Duration
	changed  func(queue.Change[T])
}

type reconciler[T managed.Managed, S any] struct {
	shared
	kind[T, S]
}

func (r reconciler[T, S]) reconcile(ctx context.Context, run *syncer.Run, object T, _ *struct{}) time.Duration {
	if managed.Paused(object) {
		setSynced(object, esv1.Condition{
			Reason: common.ReasonReconcilePaused, Message: "paused by the annotation " + common.AnnotationPaused,
		})
		return run.Finish(ctx, 0)
	}
	for _, input := range r.inputs(object) {
		run.Inputs.Add(input)
	}
	cluster := &kubernetes{
		Env: r.Env, events: run.Events, following: run.Inputs.Following, object: object, saved: withoutStatus(object),
	}
	return run.Finish(ctx, r.report(ctx, run, object, r.remote.Sync(ctx, object, cluster)))
}

// report sets Synced, and returns when to run again. Synced is to these kinds
// what Ready is to the others, so Report is shown it under that name.
func (r reconciler[T, S]) report(
	ctx context.Context, run *syncer.Run, object T, failure *managed.Failure,
) time.Duration {
	before := managed.Condition(object.ResourceStatus(), common.TypeSynced)
	conditions := []esv1.Condition{
		{Type: esv1.ConditionReady, Status: before.Status, Reason: before.Reason, Message: before.Message},
	}
	result := syncer.Result{Reason: common.ReasonReconcileSuccess}
	if failure != nil {
		result = syncer.Result{Err: failure, Reason: common.ReasonReconcileError, EventReason: failure.Reason}
	}
	verdict := run.Report(ctx, &conditions, result)
	if verdict.Shown {
		setSynced(object, report.Ready(conditions))
	}
	interval := r.interval(object)
	switch {
	case failure == nil:
		return interval + rand.N(interval/10)
	case fault.IsMissing(failure), fault.Is(failure, fault.Unresolved):
		// Nothing tells us when someone else creates the remote secret, or a connection secret's namespace.
		return min(verdict.Retry, interval)
	}
	return verdict.Retry
}

func setSynced(object managed.Managed, ready esv1.Condition) {
	status := object.ResourceStatus()
	managed.SetCondition(status, ready.Status == corev1.ConditionTrue,
		common.Condition{Type: common.TypeSynced, Reason: ready.Reason, Message: ready.Message, Failure: ready.Failure})
	status.ObservedGeneration = object.GetGeneration()
}
