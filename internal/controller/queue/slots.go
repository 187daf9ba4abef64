package queue

import (
	"time"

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
	request, priority, shutdown := s.PriorityQueue.GetWithPriority()
	if shutdown {
		<-q.slots
		return request, priority, true
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.moved = time.Now()
	delete(q.yielding, request.NamespacedName)
	since, asked := q.asked[request.NamespacedName]
	if delete(q.asked, request.NamespacedName); !asked {
		since = q.moved
	}
	q.promote()
	current := &run{began: q.moved, since: since}
	current.release = func() { current.leave.Do(func() { <-q.slots }) }
	current.slow = time.AfterFunc(slowAfter, current.release)
	q.running[request.NamespacedName] = current
	return request, priority, false
}

func (s slotted) Done(request reconcile.Request) {
	q := s.queue
	q.mu.Lock()
	finished := q.running[request.NamespacedName]
	delete(q.running, request.NamespacedName)
	q.moved = time.Now()
	q.mu.Unlock()
	s.PriorityQueue.Done(request)
	finished.slow.Stop()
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
		q.inner.AddWithOpts(priorityqueue.AddOpts{Priority: new(int(Urgent))}, reconcile.Request{NamespacedName: key})
		if left--; left == 0 {
			return
		}
	}
}
