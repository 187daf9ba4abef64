package syncer

import (
	"context"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/controller/queue"
	"github.com/keyferry/keyferry/internal/controller/report"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/schedule"
)

func TestTheCacheMayCatchUpDuringALoad(t *testing.T) {
	inBubble(t, func(t *testing.T, f *fixture) {
		f.sync(t, fakeJob{})
		f.afterLoad = f.catchUp
		if cause, _ := f.sync(t, fakeJob{}); cause != "" || f.writes != 1 {
			t.Errorf("the run had the status before the last: %q is due, after %d writes", cause, f.writes)
		}
		if f.objects[key].status.get().text != nil {
			t.Error("the status is still remembered")
		}
	})
}

func TestNothingCanBeRecordedOnAnObjectThatIsGone(t *testing.T) {
	inBubble(t, func(t *testing.T, f *fixture) {
		f.stored = nil
		next := f.run(t, func(run *Run, es *esv1.ExternalSecret, _ *int) time.Duration {
			es.Status.SyncedSpec = "about to be written"
			if run.Record(t.Context()) == nil {
				t.Error("the work would go ahead, and nothing would ever clean up after it")
			}
			return run.Finish(t.Context(), 0)
		})
		if next != 0 {
			t.Errorf("a mere report on it failed, and is tried again in %v", next)
		}
	})
}

func TestAStatusThatWasRefusedIsWrittenWithNoSecondSync(t *testing.T) {
	inBubble(t, func(t *testing.T, f *fixture) {
		f.refusal = apierrors.NewServiceUnavailable("down")
		if _, next := f.sync(t, fakeJob{}); next == 0 || next > time.Second {
			t.Errorf("it comes back in %v", next)
		}
		f.refusal = nil
		if cause, _ := f.sync(t, fakeJob{}); cause != "" || report.Ready(f.stored.Status.Conditions).Status != "True" {
			t.Errorf("%q is due, and the status is %+v", cause, f.stored.Status)
		}
	})
}

// Record is called in the middle of a call to a store, which must be able to tell whose failure it is.
func TestAnAPIServersRefusalIsMarkedAsItsOwn(t *testing.T) {
	inBubble(t, func(t *testing.T, f *fixture) {
		for _, f.refusal = range []error{
			apierrors.NewServiceUnavailable("down"), apierrors.NewTooManyRequests("busy", 1),
			apierrors.NewUnauthorized("who"), context.DeadlineExceeded,
		} {
			f.run(t, func(run *Run, es *esv1.ExternalSecret, _ *int) time.Duration {
				es.Status.SyncedSpec = "about to be written"
				if err := run.Record(t.Context()); !fault.IsCluster(err) {
					t.Errorf("%v would count against the store", err)
				}
				return 0
			})
		}
	})
}

func TestMemoryEndsWithItsObject(t *testing.T) {
	inBubble(t, func(t *testing.T, f *fixture) {
		count := func(_ *Run, _ *esv1.ExternalSecret, runs *int) time.Duration { *runs++; return time.Duration(*runs) }
		f.run(t, count)
		if runs := f.run(t, count); runs != 2 {
			t.Errorf("it remembers %d runs of 2", runs)
		}
		f.cached.UID = "second"
		if runs := f.run(t, count); runs != 1 {
			t.Errorf("a new object of the same name starts at %d", runs)
		}
		f.cached = nil
		f.run(t, count)
		if len(f.objects) > 0 {
			t.Error("an object that is gone is remembered")
		}
	})
}

func TestANewLeaderDoesNotActOnAStaleCache(t *testing.T) {
	for name, lastLeader := range map[string]func(*fixture){
		"cleaned up and let go": func(f *fixture) { f.stored = nil },
		"removed an entry":      func(f *fixture) { f.edit(func(es *esv1.ExternalSecret) { es.Generation++ }) },
	} {
		for _, job := range []fakeJob{{pushes: true, forced: schedule.Timer}, {forced: schedule.Repair}} {
			inBubble(t, func(t *testing.T, f *fixture) {
				f.sync(t, fakeJob{})
				f.catchUp()
				f.forget(key)
				lastLeader(f)
				if cause, next := f.sync(t, job); cause != "" || next == 0 || f.writes != 1 {
					t.Errorf("%s: it acted for %q, made write %d and comes back in %v", name, cause, f.writes, next)
				}
				f.catchUp()
				if cause, _ := f.sync(t, job); (cause != "") != (f.stored != nil) {
					t.Errorf("%s: with the cache up to date it acted for %q", name, cause)
				}
			})
		}
	}
}

func TestPushesStopCheckingACacheThatHasCaughtUp(t *testing.T) {
	for name, c := range map[string]struct{ oneWatch, ownWriteCached, checks bool }{
		"the watch has brought nothing new": {oneWatch: true, checks: true},
		"the watch has brought our write":   {oneWatch: true, ownWriteCached: true},
		"only another namespace's has":      {ownWriteCached: true, checks: true},
	} {
		inBubble(t, func(t *testing.T, f *fixture) {
			f.env.AllNamespaces = c.oneWatch
			checked := f.cached
			f.sync(t, fakeJob{pushes: true})
			// A handler may hear late of the very version that was checked.
			f.Loop.cached(checked)
			if c.ownWriteCached {
				f.catchUp()
			}
			f.stored = &esv1.ExternalSecret{
				ObjectMeta: metav1.ObjectMeta{Namespace: "other", Name: "app", UID: "second", ResourceVersion: "1"},
			}
			f.catchUp()
			before := f.liveReads
			f.Reconcile(t.Context(), queue.Item{NamespacedName: client.ObjectKeyFromObject(f.stored)})
			if checks := f.liveReads > before; checks != c.checks || f.writes != 2 {
				t.Errorf("%s: it checks the cache: %t, and has made %d writes", name, checks, f.writes)
			}
		})
	}
}

// A second clean-up would bring back the claims that the first gave up, and others would spare what these cover.
func TestACleanUpIsNotRepeatedOnAStaleCache(t *testing.T) {
	inBubble(t, func(t *testing.T, f *fixture) {
		f.edit(func(es *esv1.ExternalSecret) { es.DeletionTimestamp = new(metav1.Now()) })
		f.catchUp()
		cleanUps := 0
		job := fakeJob{pushes: true, finalize: func() { cleanUps, f.stored = cleanUps+1, nil }}
		f.sync(t, job)
		f.sync(t, job)
		if cleanUps != 1 {
			t.Errorf("%d clean-ups, want 1", cleanUps)
		}
	})
}
