package queue

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Each second a few objects that have yielded for this long become Urgent, so that nothing starves.
const (
	promoteAfter  = 10 * time.Second
	promoteAtOnce = 16
)

// slotted hands out work only while a slot is free, so that what waits keeps its order.
type slotted struct {
	priorityqueue.PriorityQueue[reconcile.Request]
	queue *Queue
}

func (s slotted) GetWithPriority() (reconcile.Request, int, bool) {
	q := s.queue
	select {
	case <-q.kept:
	default:
		q.slots <- struct{}{}
	}
	for {
		request, priority, shutdown := s.PriorityQueue.GetWithPriority()
		if shutdown {
			<-q.slots
			return request, priority, true
		}
		if q.begin(request.NamespacedName, Priority(priority)) {
			return request, priority, false
		}
		s.PriorityQueue.Done(request)
	}
}

// begin starts a run in the caller's slot, unless its store has its share of the workers already.
func (q *Queue) begin(key types.NamespacedName, priority Priority) bool {
	store := q.storeOf(key)
	q.mu.Lock()
	defer q.mu.Unlock()
	held := q.admit(key, store, priority)
	if held == nil {
		return false
	}
	q.moved = time.Now()
	q.flooded = q.flooded || len(q.asked) > floodAt
	current := &run{
		began: q.moved, since: cmp.Or(q.asked[key], q.moved), inBulk: q.flooded && priority != Urgent, share: held,
	}
	current.release = func() { current.leave.Do(func() { <-q.slots }) }
	current.slow = time.AfterFunc(slowAfter, func() {
		q.mu.Lock()
		held.slow = store != ""
		q.mu.Unlock()
		current.release()
	})
	if held.slow {
		current.release()
	}
	q.running[key] = current
	delete(q.asked, key)
	if q.flooded && len(q.asked) == 0 {
		// A map never shrinks.
		q.flooded, q.asked = false, map[types.NamespacedName]time.Time{}
	}
	delete(q.yielding, key)
	q.promote()
	return true
}

func (s slotted) Done(request reconcile.Request) {
	q := s.queue
	q.mu.Lock()
	finished := q.running[request.NamespacedName]
	delete(q.running, request.NamespacedName)
	q.moved = time.Now()
	q.leave(finished.share, !finished.slow.Stop())
	q.mu.Unlock()
	s.PriorityQueue.Done(request)
	finished.leave.Do(func() { q.kept <- struct{}{} })
}

// AddWithOpts is how controller-runtime sets a Worker's timer.
func (s slotted) AddWithOpts(options priorityqueue.AddOpts, requests ...reconcile.Request) {
	for _, request := range requests {
		s.queue.AddAfter(request.NamespacedName, options.After, Routine)
	}
}

// promote is called with the lock held.
func (q *Queue) promote() {
	if q.moved.Sub(q.promoted) < time.Second {
		return
	}
	q.promoted = q.moved
	left := promoteAtOnce
	for key, ready := range q.yielding {
		if q.moved.Sub(ready) < promoteAfter {
			continue
		}
		delete(q.yielding, key)
		q.push(key, 0, Urgent)
		left--
		if left == 0 {
			return
		}
	}
}
