package queue

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

func named(name string) types.NamespacedName { return types.NamespacedName{Name: name} }

// inBubble runs a test on a fake clock, with a queue of one slot as its workers see it.
func inBubble(t *testing.T, test func(t *testing.T, q *Queue, workers slotted)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		q := New("", 1)
		defer q.inner.ShutDown()
		test(t, q, slotted{PriorityQueue: q.inner, queue: q})
	})
}

func TestAnEditGoesAheadOfABacklog(t *testing.T) {
	inBubble(t, func(t *testing.T, q *Queue, workers slotted) {
		for i := range 5000 {
			q.Add(named(fmt.Sprint("timer-", i)), Routine)
		}
		q.Add(named("bulk"), Bulk)
		q.Add(named("edit"), Urgent)
		synctest.Wait()
		for _, want := range []string{"edit", "bulk", "timer-0"} {
			request, _, _ := workers.GetWithPriority()
			if request.Name != want {
				t.Errorf("got %s, want %s", request.Name, want)
			}
			workers.Done(request)
		}
	})
}

func TestATimerIsNotStarvedByEdits(t *testing.T) {
	inBubble(t, func(t *testing.T, q *Queue, workers slotted) {
		q.Add(named("timer"), Routine)
		for i, began := 0, time.Now(); time.Since(began) < 2*promoteAfter+time.Second; i++ {
			q.Add(named(fmt.Sprint("edit-", i)), Urgent)
			synctest.Wait()
			request, _, _ := workers.GetWithPriority()
			time.Sleep(100 * time.Millisecond)
			workers.Done(request)
			if request.Name == "timer" {
				return
			}
		}
		t.Error("the timer never ran")
	})
}

func TestSlowWorkGivesUpItsSlot(t *testing.T) {
	inBubble(t, func(t *testing.T, q *Queue, workers slotted) {
		q.Add(named("hangs"), Urgent)
		q.Add(named("healthy"), Urgent)
		began := time.Now()
		first, _, _ := workers.GetWithPriority()
		second, _, _ := workers.GetWithPriority()
		if waited := time.Since(began); waited != slowAfter || second.Name != "healthy" {
			t.Errorf("%s began after %v, want healthy after %v", second.Name, waited, slowAfter)
		}
		workers.Done(first)
		workers.Done(second)
	})
}

func TestStalled(t *testing.T) {
	inBubble(t, func(t *testing.T, q *Queue, workers slotted) {
		late := func() bool { return q.Stalled(time.Now().Add(2 * Deadline)) }
		q.Add(named("first"), Urgent)
		if late() {
			t.Error("a standby, which runs nothing, counts as stalled")
		}
		request, _, _ := workers.GetWithPriority()
		if q.Stalled(time.Now()) || !late() {
			t.Error("a run must count as stalled once it has outlived its deadline, and not before")
		}
		workers.Done(request)
		if late() {
			t.Error("an idle queue counts as stalled")
		}
		q.Add(named("second"), Urgent)
		if !late() {
			t.Error("work that nobody takes does not count as stalled")
		}
	})
}

func TestOnlyAFloodIsInBulkAndNeverAnEditInIt(t *testing.T) {
	inBubble(t, func(t *testing.T, q *Queue, workers slotted) {
		for _, size := range []int{floodAt - 1, 2 * floodAt, 1} {
			for i := range size {
				q.Add(named(fmt.Sprint(i)), Bulk)
			}
			q.Add(named("edit"), Urgent)
			synctest.Wait()
			for range size + 1 {
				request, _, _ := workers.GetWithPriority()
				if got := q.running[request.NamespacedName].inBulk; got != (size > floodAt && request.Name != "edit") {
					t.Fatalf("among %d, %s is in bulk: %t", size, request.Name, got)
				}
				workers.Done(request)
			}
		}
	})
}
