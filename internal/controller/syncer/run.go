package syncer

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/controller"
	"github.com/keyferry/keyferry/internal/controller/metrics"
	"github.com/keyferry/keyferry/internal/controller/queue"
	"github.com/keyferry/keyferry/internal/controller/report"
	"github.com/keyferry/keyferry/internal/fault"
)

const (
	// writeTimeout is the time that a status gets even after its run was cancelled.
	writeTimeout = 10 * time.Second
	// cacheLag is the wait for a cache that is behind.
	cacheLag = 500 * time.Millisecond
)

// StatusUpdater writes a whole status and returns the new resourceVersion, or none if it leaves that to a patch.
type StatusUpdater func(ctx context.Context, object client.Object, status []byte) (version string, err error)

// Controller is what the runs of one kind share.
type Controller struct {
	Queue  *queue.Queue
	Events report.Events

	env          *controller.Env
	metrics      *metrics.Kind
	stamps       *rate.Limiter
	sharedStatus bool
	updateStatus StatusUpdater
	forget       func(types.NamespacedName)
	memoryOf     func(types.NamespacedName) *memory
}

// AskRefresh runs another object of the kind, which learns of the request from RefreshAsked.
func (c *Controller) AskRefresh(key types.NamespacedName) {
	c.memoryOf(key).refreshAsked.Store(new(time.Now()))
	c.Queue.Add(key, queue.Urgent)
}

// Run is one reconcile of one object. It ends in Finish, Unsaved or Forget, which return the wait until the next.
type Run struct {
	*Controller
	queue.Item
	Began time.Time
	// Inputs are what wakes the object until its next run.
	Inputs *controller.Inputs

	object       client.Object
	memory       *memory
	encodeStatus func() []byte
	// stored is the status that the API server has, or nil if that is not known.
	stored []byte
	// caughtUp says that the object came from a cache that had all that the last leader did.
	caughtUp bool
}

// StoreStatusAs is for a kind that works on its status in another form than the one that is stored.
func StoreStatusAs[S any](r *Run, stored func() S) {
	r.encodeStatus = func() []byte {
		// Our statuses hold nothing that JSON cannot.
		text, _ := json.Marshal(stored())
		return text
	}
}

// RefreshAsked is when AskRefresh was last called for the object, or zero.
func (r *Run) RefreshAsked() time.Time {
	if asked := r.memory.refreshAsked.Load(); asked != nil {
		return *asked
	}
	return time.Time{}
}

// StatusChanged reports whether Finish would write.
func (r *Run) StatusChanged() bool { return !bytes.Equal(r.stored, r.encodeStatus()) }

// Record saves the status ahead of what is about to be done. It fails if the object is gone,
// since then nobody would undo that.
func (r *Run) Record(ctx context.Context) error { return statusFault(r.save(ctx)) }

// Finish saves the status if it has changed. It returns next, or when to try again if that fails.
func (r *Run) Finish(ctx context.Context, next time.Duration) time.Duration {
	if err := client.IgnoreNotFound(r.save(ctx)); err != nil {
		return r.Unsaved(ctx, statusFault(err))
	}
	r.memory.unsaved = 0
	return next
}

func statusFault(err error) error { return fault.Wrap(fault.FromCluster(err), "writing the status") }

func (r *Run) save(ctx context.Context) error {
	text := r.encodeStatus()
	if bytes.Equal(r.stored, text) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	version, err := r.write(ctx, text)
	r.memory.status.set(writtenStatus{text: text, version: version})
	if err == nil {
		r.stored = text
	}
	return err
}

func (r *Run) write(ctx context.Context, status []byte) (version string, err error) {
	if r.updateStatus != nil {
		if version, err := r.updateStatus(ctx, r.object, status); version != "" || err != nil {
			return version, err
		}
	}
	return report.WriteStatus(ctx, r.env.Client, r.object, status, r.sharedStatus)
}

// Unsaved logs a failure to read or write the object itself, and returns when to try again.
func (r *Run) Unsaved(ctx context.Context, err error) time.Duration {
	cause := fault.From(err)
	if ctx.Err() == nil {
		log.FromContext(ctx).Error(cause, "could not update the object")
	}
	r.memory.unsaved++
	return retryAfter(cause, r.memory.unsaved)
}

// confirm returns zero if the run may act on its copy, and else when to try again. It asks the API server once for
// each object: a new leader's cache may lack what the last leader did, such as the clean-up of that very object.
func (r *Run) confirm(ctx context.Context) time.Duration {
	if r.memory.confirmed {
		return 0
	}
	live := &metav1.PartialObjectMetadata{}
	kind, err := r.env.Client.GroupVersionKindFor(r.object)
	if err == nil {
		live.SetGroupVersionKind(kind)
		err = client.IgnoreNotFound(r.env.Live.Get(ctx, r.NamespacedName, live))
	}
	if err != nil {
		return r.Unsaved(ctx, fault.FromCluster(err))
	}
	if live.ResourceVersion != r.object.GetResourceVersion() {
		return cacheLag
	}
	r.memory.confirmed = true
	r.memory.status.sawLive(live.ResourceVersion)
	return 0
}

// Forget drops all that is kept of an object that is gone, or is another operator's.
func (r *Run) Forget() time.Duration {
	r.forget(r.NamespacedName)
	return 0
}

// Observe puts the run into the metrics.
func (r *Run) Observe(conditions []esv1.Condition) {
	r.metrics.Observe(r.object, metrics.Run{Began: r.Began, Conditions: conditions})
}
