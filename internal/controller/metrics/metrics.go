// Package metrics exports what the operator does. What External Secrets Operator
// exports too keeps its name, so that dashboards and alerts go on working.
package metrics

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
)

// extendedLabels are the object labels that --enable-extended-metric-labels adds to each series.
var extendedLabels = []string{
	"app.kubernetes.io/name", "app.kubernetes.io/instance", "app.kubernetes.io/version",
	"app.kubernetes.io/component", "app.kubernetes.io/part-of", "app.kubernetes.io/managed-by",
}

// Metrics holds the operator's own series.
type Metrics struct {
	registry Registry
	extended []string
	calls    *prometheus.CounterVec
	errors   *prometheus.CounterVec
	latency  *prometheus.HistogramVec
	stores   *stores

	mu    sync.Mutex
	kinds []*Kind
}

// Registry holds the series that are not those of one object.
type Registry interface {
	prometheus.Registerer
	prometheus.Gatherer
}

// New registers the series that belong to no one kind.
func New(registry Registry, extended bool) *Metrics {
	m := &Metrics{
		registry: registry,
		calls:    providerCalls.counters(),
		errors:   syncErrors.counters(),
		latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: changeToSync.Name, Help: changeToSync.Help,
			Buckets: []float64{.01, .025, .05, .1, .25, .5, 1, 2.5, 5, 15, 60, 300, 1800},
		}, changeToSync.Labels),
		stores: newStores(),
	}
	if extended {
		m.extended = extendedLabels
	}
	registry.MustRegister(m.calls, m.errors, m.latency, m.stores)
	return m
}

// Call counts one request to a provider.
func (m *Metrics) Call(provider, call string, err error) {
	status := "success"
	if err != nil {
		status = "error"
	}
	m.calls.WithLabelValues(provider, call, status).Inc()
}
