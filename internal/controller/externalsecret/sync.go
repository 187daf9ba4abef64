package externalsecret

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/controller/notifications"
	"github.com/keyferry/keyferry/internal/controller/queue"
	"github.com/keyferry/keyferry/internal/controller/report"
	"github.com/keyferry/keyferry/internal/controller/rollout"
	"github.com/keyferry/keyferry/internal/controller/secretstore"
	"github.com/keyferry/keyferry/internal/controller/syncer"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/generator/keeper"
	"github.com/keyferry/keyferry/internal/marks"
	"github.com/keyferry/keyferry/internal/pull"
	"github.com/keyferry/keyferry/internal/refs"
	"github.com/keyferry/keyferry/internal/schedule"
	"github.com/keyferry/keyferry/internal/spec/rules"
	"github.com/keyferry/keyferry/internal/store"
	"github.com/keyferry/keyferry/internal/template"
)

// job is the syncer.Job of an ExternalSecret.
type job struct {
	*syncer.Sync
	stores        secretstore.Catalog
	notifications *notifications.Tracker
	restarter     *rollout.Restarter
	es            *esv1.ExternalSecret
	memory        *memory
	target        target
	outcome       pull.Outcome

	// read is what the write that is under way is made of.
	read []esv1.RemoteSource
	// holdCause is set while a rollback or its release is yet to succeed.
	holdCause schedule.Cause
	// onlyNotified says that no input in the cluster has changed, so that InputsChanged stands for a notification.
	onlyNotified bool
	// inputsChanged says that one has, since the last good sync.
	inputsChanged bool
}

// needsFinalizer reports whether deleting the ExternalSecret deletes its target even with no garbage collection.
func needsFinalizer(es *esv1.ExternalSecret) bool {
	return es.Spec.Target.DeletionPolicy == esv1.DeletionPolicyDelete &&
		es.Spec.Target.CreationPolicy == esv1.CreationPolicyOwner
}

// Finalize runs whatever the controller class, since the finalizer may be inherited from an operator that is gone.
func (j *job) Finalize(ctx context.Context) time.Duration {
	var err error
	if needsFinalizer(j.es) && !slices.Contains(j.es.Finalizers, metav1.FinalizerOrphanDependents) {
		err = targetOf(j.stores.Env, j.es, nil).deleteOwned(ctx)
	}
	if err == nil {
		err = report.SetFinalizer(ctx, j.stores.Client, j.es, marks.ExternalSecretFinalizer, false)
	}
	if err != nil {
		return j.Unsaved(ctx, err)
	}
	return 0
}

func (j *job) Follow(ctx context.Context) (syncer.Plan, bool) {
	es := j.es
	j.Inputs.Own = refs.Object{Kind: refs.Secret, Namespace: es.Namespace, Name: pull.TargetName(es)}
	if manifest := es.Spec.Target.Manifest; manifest != nil {
		j.Inputs.Own.Kind = refs.Kind(manifest.Kind)
	}
	ids := pull.Stores(es)
	policy := schedule.OfExternalSecret(&es.Spec)
	for _, id := range ids {
		// The sync reports a store that is absent.
		if entry, err := j.stores.Follow(ctx, j.Inputs, id, es.Namespace); err == nil {
			policy.Group = cmp.Or(policy.Group, j.stores.Pool.TimerGroup(entry.Definition))
		}
	}
	j.Inputs.Read(template.Inputs(es.Spec.Target.Template, es.Namespace)...)
	if !j.stores.ServesAll(ctx, ids, j.Generated.Classes()...) {
		return syncer.Plan{}, false
	}
	j.target = targetOf(j.stores.Env, es, j.Inputs)
	notified := j.notified(ctx)
	j.onlyNotified = !notified.IsZero() && es.Status.SyncedInputs == j.Inputs.Digest()+marks.RereadSuffix(es)
	j.inputsChanged = !strings.HasPrefix(es.Status.SyncedInputs, j.Inputs.Digest())
	unpaused := es.Spec
	unpaused.Suspend = false
	return syncer.Plan{
		Spec: &unpaused, Policy: policy, Notified: notified,
	}, true
}

// Due adds a rollback, its release, and the repair of the target.
func (j *job) Due(ctx context.Context, scheduled schedule.Cause) schedule.Cause {
	j.holdCause = holdDue(j.es)
	// A refresh that is due anyway serves the hold too.
	if scheduled == schedule.FirstSync || scheduled == schedule.Edited || scheduled == schedule.Timer {
		return scheduled
	}
	if cause := cmp.Or(j.holdCause, scheduled); cause != "" {
		return cause
	}
	policy := j.es.Spec.Target.CreationPolicy
	if j.es.Spec.Suspend || policy == esv1.CreationPolicyOrphan || policy == esv1.CreationPolicyNone {
		return ""
	}
	// After a sync that left no target, its absence is no drift.
	last := report.Ready(j.es.Status.Conditions)
	if last.Message == messageRetained && j.es.Status.Binding.Name == "" {
		return ""
	}
	expectAbsent := last.Reason != esv1.ReasonSecretSynced && last.Reason != esv1.ReasonResourceSynced
	if j.needsRepair(ctx, expectAbsent) {
		return schedule.Repair
	}
	return ""
}

func (j *job) Act(ctx context.Context) error {
	if j.withdrawn(ctx) {
		return nil
	}
	if err := j.memory.repairs.check(j.Cause); err != nil && !j.Generated.Overdue() {
		return err
	}
	if err := j.target.check(); err != nil {
		return err
	}
	if err := rules.ExternalSecret(&j.es.Spec); err != nil {
		return fault.At(fault.Summarize(err, "could not update secret"), "spec")
	}
	if needsFinalizer(j.es) {
		if err := report.SetFinalizer(ctx, j.stores.Client, j.es, marks.ExternalSecretFinalizer, true); err != nil {
			return err
		}
	}
	fetched, err := pull.Fetch(ctx, j.es, j.sources())
	if err == nil {
		j.read = fetched.Held
		err = j.write(ctx, fetched)
		j.giveWay(ctx, err)
	}
	if err != nil {
		j.reissue(ctx)
		return err
	}
	j.memory.repairs.synced(j.Cause, j.Wrote)
	if j.Wrote || j.Cause != schedule.Timer {
		for _, missing := range fetched.Missing {
			j.Events.Normal(j.es, esv1.ReasonMissingProviderSecret, missing)
		}
	}
	j.Generated.Delivered(j.outcome != pull.Retained)
	j.noteSources(fetched.Held)
	j.noteHold()
	j.es.Status.MissingOptional = fetched.MissingOptional[:min(len(fetched.MissingOptional), pull.MaxListed)]
	return nil
}

func (j *job) sources() pull.Sources {
	return pull.Sources{
		Store: j.open, Generate: j.generate, Since: j.Since, ScopeMayHaveChanged: j.inputsChanged && !j.Edited,
		// A key that fails could have a whole batch refused.
		Unhurried: j.Cause == schedule.Timer && report.Ready(j.es.Status.Conditions).Failure == nil,
	}
}

// FollowUp restarts the workloads, and comes back for a repair that was put off, a certificate near its end,
// or a version that was announced and not read.
func (j *job) FollowUp(ctx context.Context) time.Duration {
	if sources := j.es.Status.Sources; len(sources) > 0 {
		j.RemoteKey = sources[0].Key
	}
	next := queue.Sooner(j.restarter.Advance(ctx, j.Cause != "", j.Wrote), j.memory.repairs.wait())
	j.Generated.FollowRestarts(keeper.Restarts{Unfinished: j.restarter.Unfinished(), Made: j.restarter.Restarted()})
	next = queue.Sooner(next, j.watchCertificate(ctx))
	return queue.Sooner(next, j.memory.rereads.Wait(j.es.Status.Sources, j.Began))
}

// write plans and writes again after a lost race, with what was fetched once.
func (j *job) write(ctx context.Context, fetched pull.Fetched) (err error) {
	const tries = 4
	for try := 1; ; try++ {
		j.outcome, err = j.target.write(ctx, j, fetched, try > 1)
		if !fault.Is(err, fault.Conflict) || try == tries {
			return err
		}
	}
}

func (j *job) open(ctx context.Context, id store.ID) (*store.Store, error) {
	entry, err := j.stores.GetFor(ctx, id, j.es.Namespace)
	if err != nil {
		// A store that is applied together with its ExternalSecret may be a moment behind.
		j.Tentative = true
		return nil, err
	}
	opened, err := j.stores.Open(ctx, id, j.es.Namespace)
	if fault.Is(err, fault.Denied) {
		return nil, err
	}
	if tentative, notReady := j.stores.CheckReady(entry); notReady != nil {
		j.Tentative = tentative
		return nil, notReady
	}
	return opened, err
}

func (j *job) noteSources(held []esv1.RemoteSource) {
	status := &j.es.Status
	frozen := j.es.Spec.Target.Immutable && !j.Wrote && len(status.Sources) > 0
	if j.outcome == pull.Retained || frozen {
		return
	}
	if j.outcome != pull.Synced {
		held = nil
	}
	status.Sources = held[:min(len(held), pull.MaxListed)]
	status.OmittedSources = int32(len(held) - len(status.Sources))
}

func (j *job) announce(ctx context.Context, reason, message string) {
	j.Wrote = true
	if !j.InBulk || j.Cause != schedule.FirstSync {
		j.Events.Normal(j.es, reason, message)
	}
	log.FromContext(ctx).Info(message, "cause", string(j.Cause))
}

const (
	messageRetained = "secret retained due to DeletionPolicy=Retain"
	messageDeleted  = "secret deleted due to DeletionPolicy=Delete"
)

func (j *job) Result(err error) syncer.Result {
	pick := func(secret, resource string) string {
		if j.es.Spec.Target.Manifest != nil {
			return resource
		}
		return secret
	}
	switch {
	case errors.Is(err, errGenericTarget):
		return syncer.Result{Err: err, Reason: esv1.ReasonSecretSyncedError, EventReason: esv1.ReasonUpdateFailed}
	case err != nil:
		return syncer.Result{
			Err: err, Reason: pick(esv1.ReasonSecretSyncedError, esv1.ReasonResourceSyncedError),
			EventReason: esv1.ReasonUpdateFailed,
		}
	case j.outcome == pull.Deleted:
		return syncer.Result{Reason: pick(esv1.ReasonSecretDeleted, esv1.ReasonResourceDeleted), Message: messageDeleted}
	case j.outcome == pull.Awaited:
		return syncer.Result{
			Reason:  pick(esv1.ReasonSecretMissing, esv1.ReasonResourceMissing),
			Message: pick("secret", "resource") + " will not be created due to CreationPolicy=Merge",
		}
	case j.outcome == pull.Retained:
		return syncer.Result{Reason: pick(esv1.ReasonSecretSynced, esv1.ReasonResourceSynced), Message: messageRetained}
	}
	return syncer.Result{Reason: pick(esv1.ReasonSecretSynced, esv1.ReasonResourceSynced), Message: "secret synced"}
}
