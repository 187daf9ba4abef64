// Package metrics exports what the operator does, under the names that dashboards for
// External Secrets Operator already use.
package metrics

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

// extendedLabels are the object labels that --enable-extended-metric-labels adds to each series.
var extendedLabels = []string{
	"app.kubernetes.io/name", "app.kubernetes.io/instance", "app.kubernetes.io/version",
	"app.kubernetes.io/component", "app.kubernetes.io/part-of", "app.kubernetes.io/managed-by",
}

// Metrics holds the operator's own series.
type Metrics struct {
	registry prometheus.Registerer
	extended []string
	calls    *prometheus.CounterVec
}

// New registers the series that belong to no kind.
func New(registry prometheus.Registerer, extended bool) *Metrics {
	m := &Metrics{registry: registry, calls: prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "externalsecret_provider_api_calls_count",
		Help: "Calls to secret stores, pushes included.",
	}, []string{"provider", "call", "status"})}
	if extended {
		m.extended = extendedLabels
	}
	registry.MustRegister(m.calls)
	return m
}

// Call counts one call to a provider.
func (m *Metrics) Call(provider, call string, err error) {
	status := "success"
	if err != nil {
		status = "error"
	}
	m.calls.WithLabelValues(provider, call, status).Inc()
}

// Kind holds the series of each object of one kind. They are made at scrape time,
// since a vector would cost about a kilobyte for each.
type Kind struct {
	extended                        []string
	condition, duration, runs, errs *prometheus.Desc

	mu      sync.Mutex
	objects map[types.NamespacedName]*object
}

type object struct {
	extended   []string
	ready      corev1.ConditionStatus
	duration   time.Duration
	runs, errs uint64
}

// Kind registers the series of a kind, named in lower case.
func (m *Metrics) Kind(name string) *Kind {
	labels := []string{"name", "namespace"}
	for _, label := range m.extended {
		labels = append(labels, strings.NewReplacer(".", "_", "/", "_", "-", "_").Replace(label))
	}
	kind := &Kind{
		extended:  m.extended,
		condition: prometheus.NewDesc(name+"_status_condition", "1 for the status that the Ready condition has, 0 for the other.", append(slices.Clone(labels), "condition", "status"), nil),
		duration:  prometheus.NewDesc(name+"_reconcile_duration", "How long the last look at the object took, in nanoseconds.", labels, nil),
		objects:   map[types.NamespacedName]*object{},
	}
	if name == "externalsecret" {
		kind.runs = prometheus.NewDesc(name+"_sync_calls_total", "Looks at the object, including those that fetch nothing.", labels, nil)
		kind.errs = prometheus.NewDesc(name+"_sync_calls_error", "Failed syncs.", labels, nil)
	}
	m.registry.MustRegister(kind)
	return kind
}

// Run is one look at an object.
type Run struct {
	Began      time.Time
	Conditions []esv1.Condition
	Failed     bool
}

// Observe records a run.
func (k *Kind) Observe(meta metav1.Object, run Run) {
	key := types.NamespacedName{Namespace: meta.GetNamespace(), Name: meta.GetName()}
	k.mu.Lock()
	defer k.mu.Unlock()
	known := k.objects[key]
	if known == nil {
		known = &object{}
		k.objects[key] = known
	}
	known.extended = nil
	for _, label := range k.extended {
		known.extended = append(known.extended, meta.GetLabels()[label])
	}
	for _, condition := range run.Conditions {
		if condition.Type == esv1.ConditionReady {
			known.ready = condition.Status
		}
	}
	known.duration = time.Since(run.Began)
	if known.runs++; run.Failed {
		known.errs++
	}
}

// Forget drops the series of an object that is gone, so that its alerts end.
func (k *Kind) Forget(key types.NamespacedName) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.objects, key)
}

// Describe implements prometheus.Collector.
func (k *Kind) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{k.condition, k.duration, k.runs, k.errs} {
		if desc != nil {
			out <- desc
		}
	}
}

// Collect implements prometheus.Collector.
func (k *Kind) Collect(out chan<- prometheus.Metric) {
	k.mu.Lock()
	snapshot := make(map[types.NamespacedName]object, len(k.objects))
	for key, known := range k.objects {
		snapshot[key] = *known
	}
	k.mu.Unlock()
	for key, known := range snapshot {
		labels := append([]string{key.Name, key.Namespace}, known.extended...)
		out <- prometheus.MustNewConstMetric(k.duration, prometheus.GaugeValue, float64(known.duration), labels...)
		if k.runs != nil {
			out <- prometheus.MustNewConstMetric(k.runs, prometheus.CounterValue, float64(known.runs), labels...)
			out <- prometheus.MustNewConstMetric(k.errs, prometheus.CounterValue, float64(known.errs), labels...)
		}
		for _, status := range []corev1.ConditionStatus{corev1.ConditionTrue, corev1.ConditionFalse} {
			if known.ready != "" {
				out <- prometheus.MustNewConstMetric(k.condition, prometheus.GaugeValue, one(known.ready == status), append(labels, esv1.ConditionReady, string(status))...)
			}
		}
	}
}

func one(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
