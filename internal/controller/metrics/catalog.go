package metrics

import (
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
)

// Family describes one metric. KIND in its name stands for a kind in lower case.
type Family struct {
	Name, Type string
	Labels     []string
	Help       string
}

const kindInName = "KIND"

var (
	statusCondition = Family{
		kindInName + "_status_condition", "gauge", []string{"name", "namespace", "condition", "status"},
		"1 for the status that the Ready condition has, 0 for the other.",
	}
	reconcileDuration = Family{kindInName + "_reconcile_duration", "gauge", []string{"name", "namespace"},
		"How long the last reconcile of the object took, in nanoseconds."}
	syncCalls = Family{"externalsecret_sync_calls_total", "counter", []string{"name", "namespace"},
		"Reconciles of the object, including those that fetch nothing."}
	syncCallErrors = Family{"externalsecret_sync_calls_error", "counter", []string{"name", "namespace"},
		"Failed syncs."}
	providerCalls = Family{"externalsecret_provider_api_calls_count", "counter", []string{"provider", "call", "status"},
		"Requests to secret stores, pushes included."}

	lastSync = Family{"keyferry_last_sync_timestamp_seconds", "gauge", []string{"kind", "name", "namespace"},
		"When the last good sync of an ExternalSecret or PushSecret began, in Unix time. Absent before the first."}
	expiry = Family{
		"keyferry_expiry_timestamp_seconds", "gauge", []string{"kind", "name", "namespace"},
		"When the first generated value of an ExternalSecret or PushSecret, or PEM certificate in a target, " +
			"stops working, in Unix time. Absent if none expires.",
	}
	certificateExpiring = Family{"keyferry_certificate_expiring", "gauge", []string{"name", "namespace"},
		"1 if a PEM certificate in an ExternalSecret's target is near its end or past it. Absent if there is none."}
	changeToSync = Family{
		"keyferry_change_to_sync_seconds", "histogram", []string{"kind", "change"},
		"Time from seeing a change to the end of the good sync that it caused, failed attempts included. " +
			"Timers are left out.",
	}
	syncErrors = Family{"keyferry_sync_errors_total", "counter", []string{"kind", "cause"},
		"Failed syncs and validations."}
	storeCalls = Family{"keyferry_store_calls_total", "counter", []string{"kind", "name", "namespace"},
		"Reads, listings, pushes and checks tried on a store. One can take several requests."}
	storeErrors = Family{"keyferry_store_errors_total", "counter", []string{"kind", "name", "namespace", "cause"},
		"Those calls that failed."}
)

// Catalog lists the operator's own metrics.
func Catalog() []Family {
	return []Family{
		lastSync, expiry, certificateExpiring, changeToSync, syncErrors, storeCalls, storeErrors,
		statusCondition, reconcileDuration, syncCalls, syncCallErrors, providerCalls,
	}
}

// descOf describes the family for one kind, with further labels at the end.
func (f Family) descOf(kind string, further []string) *prometheus.Desc {
	labels, fixed := f.Labels, prometheus.Labels{}
	if labels[0] == "kind" {
		labels, fixed["kind"] = labels[1:], kind
	}
	return prometheus.NewDesc(f.nameFor(kind), f.Help, slices.Concat(labels, further), fixed)
}

func (f Family) nameFor(kind string) string { return strings.Replace(f.Name, kindInName, kind, 1) }

func (f Family) counters() *prometheus.CounterVec {
	return prometheus.NewCounterVec(prometheus.CounterOpts{Name: f.Name, Help: f.Help}, f.Labels)
}
