package syncer

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/controller/generatorstate"
	"github.com/keyferry/keyferry/internal/controller/metrics"
	"github.com/keyferry/keyferry/internal/controller/queue"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/marks"
	"github.com/keyferry/keyferry/internal/schedule"
)

// Job is what differs between the syncs of an ExternalSecret and a PushSecret, in the order of its calls.
// A wait of zero means that only an event calls for another run.
type Job interface {
	// Finalize takes the place of all the rest for an object that is being deleted. It returns when to try again.
	Finalize(ctx context.Context) time.Duration
	// Follow adds all that the object reads to the run's Inputs, and reports whether it is this operator's.
	Follow(ctx context.Context) (plan Plan, ours bool)
	// Due takes the schedule's cause for a sync, which may be empty, and adds those of the kind.
	Due(ctx context.Context, scheduled schedule.Cause) schedule.Cause
	// Act makes the sync, and Result words how it ended, also after a panic.
	Act(ctx context.Context) error
	Result(err error) Result
	// FollowUp does what remains, whether or not there was a sync, and returns when it needs another run.
	FollowUp(ctx context.Context) time.Duration
}

// Plan is what decides when an object is synced.
type Plan struct {
	// Spec is only digested. It is normalised and has suspend unset, since a pause is no edit.
	Spec   any
	Policy schedule.Policy
	// Notified is when a store last said that a remote key of the object has changed.
	Notified time.Time
}

// Sync is a run of an ExternalSecret or PushSecret.
type Sync struct {
	*Run
	Generators *generatorstate.Service
	Consumer   generatorstate.Consumer
	// WritesToStores has the cache checked before any first act, until it has caught up.
	// Otherwise only a repair could undo a clean-up.
	WritesToStores bool

	// Generated is set before Follow, and Cause and Edited before Act. Verdict is set after it.
	Generated *generatorstate.Use
	Cause     schedule.Cause
	Edited    bool
	Verdict   Verdict

	// The Job sets Wrote once it has changed a target or a store, and Tentative
	// for a failure that may end by itself within a moment.
	Wrote, Tentative bool
	// RemoteKey, if the Job sets it, keeps the timers of all that read that key together.
	RemoteKey string
	// Certificate, if the Job sets it, goes into the metrics.
	Certificate metrics.Certificate
}

// Do takes the object through the steps of a sync, and returns when to come back.
func (s *Sync) Do(ctx context.Context, job Job) time.Duration {
	if s.object.GetDeletionTimestamp() != nil {
		return s.finalize(ctx, job)
	}

	s.Generated = s.Generators.Follow(ctx, s.Consumer, s.Inputs)
	plan, ours := job.Follow(ctx)
	if !ours {
		s.Generators.Forget(s.NamespacedName)
		return s.Forget()
	}
	// A read that began before the notification is too old to share.
	if plan.Notified.After(s.Since) {
		s.Since = plan.Notified
	}

	progress := track(s.Run, s.Consumer.Status, plan)
	state := progress.state()
	s.Cause, s.Edited = job.Due(ctx, plan.Policy.Due(state, time.Now())), state.Edited
	if s.Cause == schedule.Repair || (s.WritesToStores && !s.caughtUp && (s.Cause != "" || s.Generated != nil)) {
		if wait := s.confirm(ctx); wait != 0 {
			return wait
		}
	}
	s.Cause = s.Generated.Due(ctx, s.Cause, plan.Policy, state.LastSync)
	// The timers of a group share one reason, and so one read, however long each waited in the queue.
	onlyTimer := s.Cause == schedule.Timer && !state.Failing && !state.InputsChanged
	if due := plan.Policy.DueAt(state.LastSync); onlyTimer && plan.Policy.Group != "" && due.Before(s.Since) {
		s.Since = due
	}

	if s.Cause == "" || plan.Policy.Suspended {
		progress.idle()
	} else {
		s.act(ctx, job, progress)
	}

	s.Generated.Report(ctx)
	next := queue.Sooner(s.Verdict.Retry, job.FollowUp(ctx))
	if s.Verdict.Retry == 0 {
		next = queue.Sooner(next, progress.untilTimer(s.RemoteKey))
	}
	s.observe(progress.state().LastSync)
	return s.Generated.Finish(ctx, s.Finish(ctx, next))
}

func (s *Sync) act(ctx context.Context, job Job, progress progress) {
	err := fault.Guard(func() error { return job.Act(ctx) })
	s.Conclude(ctx, job.Result(s.Generated.WithExpiry(err)))
	log.FromContext(ctx).V(1).Info("synced", "cause", string(s.Cause), "wrote", s.Wrote, "failed", err != nil)
	if err == nil {
		progress.synced(s.Wrote)
	}
}

// Conclude reports a result, and notes whether the conditions now describe the object as it is.
func (s *Sync) Conclude(ctx context.Context, result Result) {
	status := s.Consumer.Status
	result.Tentative = s.Tentative
	s.Verdict = s.Report(ctx, &status.Conditions, result)
	if !s.Verdict.Shown {
		return
	}
	status.ObservedGeneration, status.AttemptedResourceVersion = s.object.GetGeneration(), ""
	if result.Err != nil {
		status.AttemptedResourceVersion = marks.SyncedVersion(s.object)
	}
}

func (s *Sync) finalize(ctx context.Context, job Job) time.Duration {
	if s.WritesToStores {
		// The cache may lack our own last clean-up too, so each one asks.
		s.memory.confirmed = false
		if wait := s.confirm(ctx); wait != 0 {
			return wait
		}
	}
	revoking := s.Generators.Finalize(ctx, s.Consumer)
	retry := job.Finalize(ctx)
	if s.Verdict.Retry == 0 {
		return queue.Sooner(revoking, retry)
	}
	s.observe(s.Consumer.Status.RefreshTime.Time)
	return s.Finish(ctx, queue.Sooner(revoking, retry))
}

func (s *Sync) observe(lastSync time.Time) {
	s.metrics.Observe(s.object, metrics.Run{
		Began: s.Began, Cause: s.Cause, Since: s.Since, LastSync: lastSync, Failed: s.Verdict.Retry != 0,
		Conditions: s.Consumer.Status.Conditions, Expires: s.Consumer.Status.ExpiresAt, Certificate: s.Certificate,
	})
}

// Feed queues an ExternalSecret or PushSecret that has changed. At a start, one whose values expire goes first.
func Feed[T client.Object](q *queue.Queue, change queue.Change[T], status *esv1.SyncStatus) {
	queue.Feed(q, change, status.ObservedGeneration)
	if change.Initial && status.ExpiresAt != nil {
		q.Add(client.ObjectKeyFromObject(change.Object), queue.Urgent)
	}
}
