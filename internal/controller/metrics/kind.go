package metrics

import (
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/schedule"
)

// Kind holds the figures of each object of one kind. Their series are made at scrape time,
// since a vector would cost about a kilobyte for each.
type Kind struct {
	name   string
	shared *Metrics

	mu      sync.Mutex
	objects map[types.NamespacedName]*object
	// unsynced holds the oldest change of each object that has yet to reach a good sync.
	unsynced map[types.NamespacedName]change
}

type object struct {
	extended   []string
	ready      corev1.ConditionStatus
	duration   time.Duration
	lastSync   int64
	expiry     int64
	runs, errs uint64

	hasCertificate, expiring bool
}

type change struct {
	cause schedule.Cause
	seen  time.Time
}

// Kind registers the series of a kind, named in lower case.
func (m *Metrics) Kind(name string) *Kind {
	kind := &Kind{
		name: name, shared: m, objects: map[types.NamespacedName]*object{}, unsynced: map[types.NamespacedName]change{},
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.kinds = append(m.kinds, kind)
	return kind
}

// Run is one reconcile of an object.
type Run struct {
	Began      time.Time
	Conditions []esv1.Condition
	Failed     bool

	// Cause is why the run synced, if it did, and Since when the run was asked for.
	Cause schedule.Cause
	Since time.Time
	// LastSync is when the last good sync began, which may be this one.
	LastSync time.Time
	// Expires is when the first of the generated values stops working, if one does.
	Expires     *metav1.Time
	Certificate Certificate
}

// Certificate is the one in a target that expires first. It is zero if there is none.
type Certificate struct {
	NotAfter time.Time
	// Expiring says that its end is near, or past.
	Expiring bool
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
	for _, label := range k.shared.extended {
		known.extended = append(known.extended, meta.GetLabels()[label])
	}
	for _, condition := range run.Conditions {
		if condition.Type == esv1.ConditionReady {
			known.ready = condition.Status
		}
	}
	known.duration, known.lastSync = time.Since(run.Began), run.LastSync.Unix()
	known.expiry = 0
	if run.Expires != nil {
		known.expiry = run.Expires.Unix()
	}
	known.hasCertificate, known.expiring = !run.Certificate.NotAfter.IsZero(), run.Certificate.Expiring
	if ends := run.Certificate.NotAfter.Unix(); known.hasCertificate && (run.Expires == nil || ends < known.expiry) {
		known.expiry = ends
	}
	known.runs++
	if run.Failed {
		known.errs++
	}
	k.timeChange(key, run)
}

func (k *Kind) timeChange(key types.NamespacedName, run Run) {
	oldest, waiting := k.unsynced[key]
	if !waiting {
		if run.Cause == "" || run.Cause == schedule.Timer || run.Cause == schedule.Retry {
			return
		}
		oldest = change{cause: run.Cause, seen: run.Since}
	}
	if run.Failed {
		k.unsynced[key] = oldest
		return
	}
	delete(k.unsynced, key)
	if run.Cause != "" {
		k.shared.latency.WithLabelValues(k.name, strings.ReplaceAll(string(oldest.cause), " ", "_")).
			Observe(time.Since(oldest.seen).Seconds())
	}
}

// Failed counts a failure by its cause.
func (k *Kind) Failed(cause fault.Kind) {
	k.shared.errors.WithLabelValues(k.name, string(cause)).Inc()
}

// Forget drops the series of an object that is gone, so that its alerts end.
func (k *Kind) Forget(key types.NamespacedName) {
	if k.name == secretStore || k.name == clusterSecretStore {
		k.shared.stores.forget(key)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.objects, key)
	delete(k.unsynced, key)
}
