package report

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

func TestTheCacheMayCatchUpBetweenALoadAndBegin(t *testing.T) {
	key, written := types.NamespacedName{Name: "app"}, esv1.SyncStatus{SyncedSpec: "new"}
	statuses := Statuses[esv1.SyncStatus, *esv1.SyncStatus]{
		latest: map[types.NamespacedName]remembered[esv1.SyncStatus]{key: {status: &written, version: "2"}},
	}
	at := func(version string) *esv1.ExternalSecret {
		return &esv1.ExternalSecret{ObjectMeta: metav1.ObjectMeta{Name: key.Name, ResourceVersion: version}}
	}

	release := statuses.Hold(key)
	loaded := at("1")
	statuses.Seen(at("2"))
	if statuses.Begin(loaded, &loaded.Status.SyncStatus); loaded.Status.SyncedSpec != "new" {
		t.Error("the run has the status before the last, and would repeat its sync")
	}
	if release(); len(statuses.latest)+len(statuses.held) > 0 {
		t.Error("the status is still remembered")
	}
}
