// Package queue runs the work of one kind: edits ahead of timers, slow work out of the way of the rest,
// and a fair share for each store.
package queue

import (
	"context"
	"math"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store"
)

// Priority orders work that is ready.
type Priority int

// The priorities.
const (
	// Routine is for timers, retries and what has not changed since the last run.
	Routine Priority = iota
	// Bulk is for real changes that come many at a time.
	Bulk
	// Urgent is for a change that someone may be waiting for.
	Urgent
)

const (
	// Work that takes longer than this is waiting for a store, and gives up its slot.
	slowAfter = 500 * time.Millisecond
	// workersPerSlot bounds how much slow work can be under way.
	workersPerSlot = 16
	// Deadline bounds one run.
	Deadline   = 5 * time.Minute
	panicRetry = time.Minute
	// floodAt is how many changes may wait before they count as very many.
	floodAt = 200
)

// Item is one run's work.
type Item struct {
	types.NamespacedName
	// Since is no earlier than the latest event that asked for this run.
	Since time.Time
	// InBulk says that this is one of very many changes, so that nobody is watching this one.
	InBulk bool
}

// Worker handles one object and returns when to run it again; zero means only on an event.
type Worker func(ctx context.Context, item Item) time.Duration

// Queue is the work queue of one kind. It takes work before it is started.
type Queue struct {
	// StoreOf, if set before the first work, names the stores that an object uses.
	StoreOf func(types.NamespacedName) string
	// Prepare, if set before Run, is called once ahead of the first work.
	Prepare func(context.Context)

	name  string
	inner priorityqueue.PriorityQueue[reconcile.Request]
	// used is closed by the first work.
	used     chan struct{}
	firstUse sync.Once
	slots    chan struct{}
	// kept holds the slots of workers that have finished and will ask again. Were these passed on
	// to the longest waiter, every worker would take turns and each would grow a stack.
	kept chan struct{}

	mu    sync.Mutex
	asked map[types.NamespacedName]time.Time
	// yielding holds when each object that is not Urgent became ready, or will.
	yielding map[types.NamespacedName]time.Time
	promoted time.Time
	running  map[types.NamespacedName]*run
	shares   map[string]*share
	expected map[types.NamespacedName]expectation
	setAside map[types.NamespacedName]Priority
	// flooded is set from when very many changes wait until none does.
	flooded bool
	// moved is when a run last began or ended; zero until the first.
	moved time.Time
}

type run struct {
	began, since time.Time
	inBulk       bool
	share        *share
	// leave makes sure that the slot is given up once.
	leave   sync.Once
	release func()
	slow    *time.Timer
	cancel  context.CancelFunc
}

// New returns a queue that runs about this many objects at a time.
func New(name string, concurrency int) *Queue {
	return &Queue{
		name:     name,
		inner:    priorityqueue.New[reconcile.Request](name),
		used:     make(chan struct{}),
		slots:    make(chan struct{}, concurrency),
		kept:     make(chan struct{}, concurrency),
		asked:    map[types.NamespacedName]time.Time{},
		yielding: map[types.NamespacedName]time.Time{},
		running:  map[types.NamespacedName]*run{},
		shares:   map[string]*share{},
		expected: map[types.NamespacedName]expectation{},
		setAside: map[types.NamespacedName]Priority{},
	}
}

func (q *Queue) workers() int { return cap(q.slots) * workersPerSlot }

// Add asks for a run.
func (q *Queue) Add(key types.NamespacedName, priority Priority) {
	q.mu.Lock()
	q.asked[key] = time.Now()
	q.mu.Unlock()
	q.AddAfter(key, 0, priority)
}

// AddAfter asks for a run after a wait, at another priority than a Worker's own timer has.
func (q *Queue) AddAfter(key types.NamespacedName, wait time.Duration, priority Priority) {
	if priority != Urgent {
		q.mu.Lock()
		q.noteYielding(key, wait)
		q.mu.Unlock()
	}
	q.push(key, wait, priority)
}

// noteYielding is called with the lock held, for all that is queued below Urgent.
func (q *Queue) noteYielding(key types.NamespacedName, wait time.Duration) {
	if known, ok := q.yielding[key]; !ok || time.Until(known) > wait {
		q.yielding[key] = time.Now().Add(wait)
	}
}

func (q *Queue) push(key types.NamespacedName, wait time.Duration, priority Priority) {
	q.firstUse.Do(func() { close(q.used) })
	q.inner.AddWithOpts(priorityqueue.AddOpts{After: wait, Priority: new(int(priority))},
		reconcile.Request{NamespacedName: key})
}

// Cancel ends the run of an object that is being deleted.
func (q *Queue) Cancel(key types.NamespacedName) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if current := q.running[key]; current != nil && current.cancel != nil {
		current.cancel()
	}
}

// Stalled reports whether a run has outlived its deadline, or work waits and nothing moves.
func (q *Queue) Stalled(now time.Time) bool {
	const patience = Deadline + time.Minute
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, current := range q.running {
		if now.Sub(current.began) > patience {
			return true
		}
	}
	if q.moved.IsZero() || now.Sub(q.moved) <= patience {
		return false
	}
	for _, at := range q.asked {
		if now.Sub(at) > patience {
			return true
		}
	}
	return false
}

// Run has the manager run the queue while it leads.
func (q *Queue) Run(mgr manager.Manager, work Worker) error {
	running, err := controller.New(q.name, mgr, controller.Options{
		MaxConcurrentReconciles: q.workers(),
		CacheSyncTimeout:        math.MaxInt64,
		NewQueue: func(string, workqueue.TypedRateLimiter[reconcile.Request]) requests {
			return slotted{PriorityQueue: q.inner, queue: q}
		},
		Reconciler: reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			return reconcile.Result{RequeueAfter: q.handle(ctx, request.NamespacedName, work)}, nil
		}),
	})
	if err != nil {
		return err
	}
	// The workers start once all sources have, so a kind that nobody uses has none.
	return running.Watch(source.Func(func(ctx context.Context, _ requests) error {
		select {
		case <-q.used:
		case <-ctx.Done():
		}
		if q.Prepare != nil {
			q.Prepare(ctx)
		}
		return nil
	}))
}

type requests = workqueue.TypedRateLimitingInterface[reconcile.Request]

func (q *Queue) handle(ctx context.Context, key types.NamespacedName, work Worker) (next time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, Deadline)
	defer cancel()
	q.mu.Lock()
	current := q.running[key]
	current.cancel = cancel
	q.mu.Unlock()
	ctx = store.OnWait(ctx, current.release)
	err := fault.Guard(func() error {
		next = work(ctx, Item{NamespacedName: key, Since: current.since, InBulk: current.inBulk})
		return nil
	})
	if err != nil {
		log.FromContext(ctx).Error(err, "the run was abandoned")
		return panicRetry
	}
	return next
}

// Sooner returns the shorter of two waits, where zero means never.
func Sooner(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// ShutDown ends a queue that was never run.
func (q *Queue) ShutDown() { q.inner.ShutDown() }
