package syncer

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/controller"
	"github.com/keyferry/keyferry/internal/controller/generatorstate"
	"github.com/keyferry/keyferry/internal/controller/inventory"
	"github.com/keyferry/keyferry/internal/controller/metrics"
	"github.com/keyferry/keyferry/internal/controller/queue"
	"github.com/keyferry/keyferry/internal/controller/report"
	"github.com/keyferry/keyferry/internal/schedule"
)

var (
	key    = types.NamespacedName{Namespace: "shop", Name: "app"}
	absent = apierrors.NewNotFound(schema.GroupResource{}, key.Name)
)

// fixture is a Loop over one ExternalSecret, with a cache that only catchUp brings up to date.
type fixture struct {
	*Loop[*esv1.ExternalSecret, esv1.ExternalSecretStatus, int]
	stored, cached *esv1.ExternalSecret
	// refusal fails each write, and afterLoad runs before a read of the cache returns.
	refusal   error
	afterLoad func()
	writes    int
	liveReads int
	reconcile func(run *Run, es *esv1.ExternalSecret, memory *int) time.Duration
}

// inBubble runs a test on a fake clock.
func inBubble(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{afterLoad: func() {}, stored: &esv1.ExternalSecret{ObjectMeta: metav1.ObjectMeta{
			Namespace: key.Namespace, Name: key.Name, UID: "first", Generation: 1, ResourceVersion: "1",
		}}}
		env := &controller.Env{
			Client: fakeClient{f: f}, Live: fakeClient{f: f, live: true}, Hub: &queue.Hub{},
			Inventory: &inventory.Inventory{}, Metrics: metrics.New(prometheus.NewRegistry(), false),
			Events: report.NewBroadcaster(nil, runtime.NewScheme()),
		}
		f.Loop = New(env, Kind[*esv1.ExternalSecret, esv1.ExternalSecretStatus, int]{
			Name: "externalsecret", Concurrency: 1,
			New:    func() *esv1.ExternalSecret { return &esv1.ExternalSecret{} },
			Status: func(es *esv1.ExternalSecret) *esv1.ExternalSecretStatus { return &es.Status },
			Reconcile: func(_ context.Context, run *Run, es *esv1.ExternalSecret, memory *int) time.Duration {
				return f.reconcile(run, es, memory)
			},
		})
		defer f.Queue.ShutDown()
		defer env.Events.Shutdown()
		f.catchUp()
		test(t, f)
	})
}

func (f *fixture) catchUp() {
	f.cached = f.stored.DeepCopy()
	if f.cached != nil {
		f.Loop.cached(f.cached)
	}
}

// edit changes the object in the API server.
func (f *fixture) edit(change func(*esv1.ExternalSecret)) {
	change(f.stored)
	version, _ := strconv.Atoi(f.stored.ResourceVersion)
	f.stored.ResourceVersion = strconv.Itoa(version + 1)
}

func (f *fixture) run(t *testing.T, reconcile func(*Run, *esv1.ExternalSecret, *int) time.Duration) time.Duration {
	f.reconcile = reconcile
	return f.Reconcile(t.Context(), queue.Item{NamespacedName: key})
}

// sync takes the object through the steps of a sync with an hourly timer.
func (f *fixture) sync(t *testing.T, job fakeJob) (cause schedule.Cause, next time.Duration) {
	next = f.run(t, func(run *Run, es *esv1.ExternalSecret, _ *int) time.Duration {
		job.Sync = &Sync{
			Run: run, Consumer: generatorstate.Consumer{Object: es, Status: &es.Status.SyncStatus},
			WritesToStores: job.pushes,
			Generators:     generatorstate.NewService(f.env, f.Queue, schema.GroupVersionKind{}, f.Events),
		}
		job.acted = &cause
		return job.Do(t.Context(), job)
	})
	return cause, next
}

type fakeJob struct {
	*Sync
	err           error
	wrote, pushes bool
	// forced is the cause if the schedule has none.
	forced   schedule.Cause
	acted    *schedule.Cause
	finalize func()
}

func (j fakeJob) Finalize(context.Context) time.Duration {
	j.finalize()
	return 0
}

func (fakeJob) FollowUp(context.Context) time.Duration { return 0 }
func (fakeJob) Result(err error) Result                { return Result{Err: err} }

func (fakeJob) Follow(context.Context) (Plan, bool) {
	return Plan{Policy: schedule.Policy{Interval: time.Hour, FollowsEdits: true}}, true
}

func (j fakeJob) Due(_ context.Context, scheduled schedule.Cause) schedule.Cause {
	return cmp.Or(scheduled, j.forced)
}

func (j fakeJob) Act(context.Context) error {
	*j.acted, j.Wrote = j.Cause, j.wrote
	return j.err
}

type fakeClient struct {
	client.Client
	f    *fixture
	live bool
}

func (fakeClient) GroupVersionKindFor(runtime.Object) (schema.GroupVersionKind, error) {
	return esv1.GroupVersion.WithKind("ExternalSecret"), nil
}

func (c fakeClient) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	found := c.f.cached
	if c.live {
		found = c.f.stored
		c.f.liveReads++
	}
	if found == nil {
		return absent
	}
	defer c.f.afterLoad()
	text, _ := json.Marshal(found)
	return json.Unmarshal(text, into)
}

func (c fakeClient) Status() client.SubResourceWriter { return statusWriter{f: c.f} }

type statusWriter struct {
	client.SubResourceWriter
	f *fixture
}

func (w statusWriter) Patch(
	_ context.Context, object client.Object, patch client.Patch, _ ...client.SubResourcePatchOption,
) error {
	if w.f.stored == nil || w.f.refusal != nil {
		return cmp.Or[error](w.f.refusal, absent)
	}
	var operations []struct{ Value json.RawMessage }
	var status esv1.ExternalSecretStatus
	body, _ := patch.Data(object)
	if err := json.Unmarshal(body, &operations); err != nil {
		return err
	}
	err := json.Unmarshal(operations[1].Value, &status)
	w.f.edit(func(es *esv1.ExternalSecret) { es.Status = status })
	w.f.writes++
	object.SetResourceVersion(w.f.stored.ResourceVersion)
	return err
}
