package report

import (
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/schedule"
)

func TestRefreshTimeAloneGivesWayUnderLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var clock Clock
		moves := func(age time.Duration, news bool) bool {
			es := &esv1.ExternalSecret{}
			es.Status.RefreshTime = metav1.NewTime(time.Now().Add(-age))
			Track(&clock, es, &es.Spec, &es.Status.SyncStatus, schedule.Policy{}, "").Synced(time.Now(), func() bool { return news })
			return es.Status.RefreshTime.Time.Equal(time.Now())
		}
		if moves(quietFor-time.Second, false) {
			t.Error("it moved twice within a minute")
		}
		moved := 0
		for range 2 * stampBurst {
			if moves(quietFor, false) {
				moved++
			}
		}
		if moved != stampBurst {
			t.Errorf("%d moved at once, want %d", moved, stampBurst)
		}
		if !moves(time.Second, true) || !moves(staleAfter, false) {
			t.Error("load held back news, or a refreshTime that is stale")
		}
		if time.Sleep(time.Second); !moves(quietFor, false) {
			t.Error("it stands still although the load has passed")
		}
	})
}
