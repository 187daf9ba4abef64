package metrics

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/schedule"
)

var (
	db = &metav1.ObjectMeta{
		Namespace: "team", Name: "db", Labels: map[string]string{"app.kubernetes.io/name": "shop", "name": "other"},
	}
	dbKey = types.NamespacedName{Namespace: "team", Name: "db"}
)

// gather returns a family's series by their label values, in the order of the labels' names and without empty ones.
func gather(t *testing.T, m *Metrics, family Family) map[string]*dto.Metric {
	t.Helper()
	families := scrape(t, m, nil)
	found := map[string]*dto.Metric{}
	for _, gathered := range families {
		for _, metric := range gathered.GetMetric() {
			var values string
			for _, label := range metric.GetLabel() {
				values += " " + label.GetValue()
			}
			if gathered.GetName() == strings.Replace(family.Name, kindInName, "externalsecret", 1) {
				found[strings.Join(strings.Fields(values), " ")] = metric
			}
		}
	}
	return found
}

func TestLatencyRunsFromTheOldestChangeToTheGoodSync(t *testing.T) {
	now, long := time.Now(), time.Now().Add(-time.Hour)
	for name, c := range map[string]struct {
		runs   []Run
		series string
	}{
		"an edit": {[]Run{
			{Cause: schedule.Edited, Since: long},
			{Cause: schedule.Timer, Since: now},
		}, "edited externalsecret"},
		"failures count": {[]Run{
			{Cause: schedule.InputsChanged, Since: long, Failed: true},
			{Cause: schedule.Edited, Since: now, Failed: true},
			{Cause: schedule.Retry, Since: now},
		}, "inputs_changed externalsecret"},
		"timers do not": {[]Run{
			{Cause: schedule.Timer, Since: long, Failed: true},
			{Cause: schedule.Retry, Since: long},
			{Since: long},
		}, ""},
		"a change now moot": {[]Run{
			{Cause: schedule.Repair, Since: long, Failed: true},
			{Since: now},
			{Cause: schedule.Timer, Since: now},
		}, ""},
	} {
		m := New(prometheus.NewPedanticRegistry(), false)
		kind := m.Kind("externalsecret")
		for _, run := range c.runs {
			kind.Observe(db, run)
		}
		have := gather(t, m, changeToSync)
		if len(have) != min(1, len(c.series)) || len(kind.unsynced) != 0 {
			t.Errorf("%s: have %v", name, have)
		}
		if histogram := have[c.series].GetHistogram(); c.series != "" &&
			(histogram.GetSampleCount() != 1 || histogram.GetSampleSum() < time.Hour.Seconds()) {
			t.Errorf("%s: have %v", name, have)
		}
	}
}

func TestTheSeriesOfAnObject(t *testing.T) {
	m := New(prometheus.NewPedanticRegistry(), true)
	kind, _ := m.Kind("externalsecret"), m.Kind("pushsecret")
	kind.Observe(db, Run{Failed: true})
	if have := gather(t, m, lastSync); len(have) != 0 {
		t.Errorf("before the first sync: %v", have)
	}
	kind.Observe(db,
		Run{LastSync: time.Unix(1700000000, 0), Conditions: []esv1.Condition{{Type: esv1.ConditionReady, Status: "True"}}})
	if have := gather(t, m, lastSync); have["shop externalsecret db team"].GetGauge().GetValue() != 1700000000 {
		t.Errorf("after it: %v", have)
	}
	if have := gather(t, m, statusCondition); have["shop Ready db team True"].GetGauge().GetValue() != 1 ||
		len(have) != 2 {
		t.Errorf("the condition: %v", have)
	}
	kind.Forget(dbKey)
	if families := scrape(t, m, nil); len(families) != 0 {
		t.Errorf("after its deletion: %v", families)
	}
}

func TestCallsByStoreAndCause(t *testing.T) {
	m := New(prometheus.NewPedanticRegistry(), false)
	stores := m.Kind(secretStore)
	for _, err := range []error{
		nil, fault.New(fault.Denied, "no"), fmt.Errorf("foreign text"), fault.From(context.Canceled),
	} {
		m.StoreCall("team", "db", err)
	}
	m.StoreCall("", "shared", nil)
	calls, failed := gather(t, m, storeCalls), gather(t, m, storeErrors)
	if calls["secretstore db team"].GetCounter().GetValue() != 3 ||
		calls["clustersecretstore shared"].GetCounter().GetValue() != 1 {
		t.Errorf("calls: %v", calls)
	}
	if len(failed) != 2 || failed["denied secretstore db team"] == nil || failed["internal secretstore db team"] == nil {
		t.Errorf("errors: %v", failed)
	}

	stores.Forget(dbKey)
	m.stores.tallies[types.NamespacedName{Name: "shared"}].last = time.Now().Add(-2 * storeIdle)
	if have := gather(t, m, storeCalls); len(have) != 0 {
		t.Errorf("a deleted and an idle store: %v", have)
	}
}
