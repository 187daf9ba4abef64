package report

import (
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
)

// Under bulk load Normal events give way, so that they delay neither syncs nor warnings.
const (
	normalBurst     = 100
	normalPerSecond = 5
)

// Broadcaster sends events to the API server.
type Broadcaster struct {
	scheme *runtime.Scheme
	inner  record.EventBroadcaster
	normal *rate.Limiter
}

// NewBroadcaster starts sending. Call Shutdown to end it.
func NewBroadcaster(core corev1client.CoreV1Interface, scheme *runtime.Scheme) *Broadcaster {
	inner := record.NewBroadcaster()
	inner.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: core.Events("")})
	return &Broadcaster{scheme: scheme, inner: inner, normal: rate.NewLimiter(normalPerSecond, normalBurst)}
}

// Shutdown stops sending.
func (b *Broadcaster) Shutdown() { b.inner.Shutdown() }

// Events records the events of one source.
type Events struct {
	recorder record.EventRecorder
	normal   *rate.Limiter
}

// Events returns a recorder for a source.
func (b *Broadcaster) Events(source string) Events {
	return Events{recorder: b.inner.NewRecorder(b.scheme, corev1.EventSource{Component: source}), normal: b.normal}
}

// Normal records good news, unless there is too much of it.
func (e Events) Normal(object runtime.Object, reason, message string) {
	if e.normal.Allow() {
		e.recorder.Event(object, corev1.EventTypeNormal, reason, message)
	}
}

// Warning records bad news.
func (e Events) Warning(object runtime.Object, reason, message string) {
	e.recorder.Event(object, corev1.EventTypeWarning, reason, message)
}
