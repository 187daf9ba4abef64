package world

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/test/testenv"
)

// Eventually waits until check returns nil.
func (s *Space) Eventually(check func() error) {
	s.T.Helper()
	testenv.Eventually(s.T, check)
}

// Ready returns an object's Ready condition. It is zero if no operator has set it,
// or if the status describes an earlier generation.
func (s *Space) Ready(kind Kind, name string) esv1.Condition {
	s.T.Helper()
	return s.readyOf(s.Find(kind, name))
}

func (s *Space) readyOf(object *unstructured.Unstructured) esv1.Condition {
	s.T.Helper()
	if object == nil {
		return esv1.Condition{}
	}
	var parsed struct {
		Status struct {
			ObservedGeneration int64            `json:"observedGeneration"`
			Conditions         []esv1.Condition `json:"conditions"`
		} `json:"status"`
	}
	Must(s.T, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &parsed))
	observed := parsed.Status.ObservedGeneration
	for _, condition := range parsed.Status.Conditions {
		if condition.Type == esv1.ConditionReady && condition.Status != corev1.ConditionUnknown &&
			(observed == 0 || observed == object.GetGeneration()) {
			return condition
		}
	}
	return esv1.Condition{}
}

// WaitReady waits for Ready=True.
func (s *Space) WaitReady(kind Kind, name string) esv1.Condition {
	s.T.Helper()
	return s.WaitCondition(kind, name, corev1.ConditionTrue, "")
}

// WaitFailed waits for Ready=False with all these phrases in the message.
func (s *Space) WaitFailed(kind Kind, name string, phrases ...string) esv1.Condition {
	s.T.Helper()
	return s.WaitCondition(kind, name, corev1.ConditionFalse, "", phrases...)
}

// WaitCondition waits for a Ready condition with this status, this reason unless it is
// empty, and all these phrases, expanded, in the message. A message with Marker fails the test.
func (s *Space) WaitCondition(
	kind Kind, name string, status corev1.ConditionStatus, reason string, phrases ...string,
) (ready esv1.Condition) {
	s.T.Helper()
	s.Eventually(func() error {
		object := s.Find(kind, name)
		ready = s.readyOf(object)
		s.refuseMarker(ready.Message)
		if ready.Status != status || (reason != "" && ready.Reason != reason) || !s.says(ready.Message, phrases) {
			return fmt.Errorf("%s %s/%s: want Ready=%s %s %q, have Ready=%s %s %q (exists: %t)", kind.Kind, s.Name, name,
				status, reason, phrases, ready.Status, ready.Reason, ready.Message, object != nil)
		}
		return nil
	})
	return ready
}

// WaitSecret waits until a Secret exists with exactly this data.
func (s *Space) WaitSecret(name string, want map[string]string) {
	s.T.Helper()
	s.Eventually(func() error {
		if have := s.SecretData(name); have == nil || !maps.Equal(have, want) {
			return fmt.Errorf("the Secret %s/%s: want %q, have %q (exists: %t); its namesake ExternalSecret says %q", s.Name,
				name, want, have, have != nil, s.Ready(ExternalSecret, name).Message)
		}
		return nil
	})
}

// WaitGone waits until an object is absent.
func (s *Space) WaitGone(kind Kind, name string) {
	s.T.Helper()
	s.Eventually(func() error {
		if object := s.Find(kind, name); object != nil {
			return fmt.Errorf("%s %s/%s is still there, with finalizers %q and message %q", kind.Kind, s.Name, name,
				object.GetFinalizers(), s.Ready(kind, name).Message)
		}
		return nil
	})
}

// Events returns the events of an object. One with Marker fails the test.
func (s *Space) Events(kind Kind, name string) []corev1.Event {
	s.T.Helper()
	list, err := s.World.Cluster.Clientset.CoreV1().Events(s.object(kind, name).GetNamespace()).List(context.Background(),
		metav1.ListOptions{FieldSelector: "involvedObject.kind=" + kind.Kind + ",involvedObject.name=" + name})
	Must(s.T, err)
	for _, event := range list.Items {
		s.refuseMarker(event.Message)
	}
	return list.Items
}

// WaitEvent waits for an event with this reason, and all these phrases in its message.
func (s *Space) WaitEvent(kind Kind, name, reason string, phrases ...string) (found corev1.Event) {
	s.T.Helper()
	s.Eventually(func() error {
		var others []string
		for _, found = range s.Events(kind, name) {
			if found.Reason == reason && s.says(found.Message, phrases) {
				return nil
			}
			others = append(others, found.Reason+": "+found.Message)
		}
		return fmt.Errorf("%s %s/%s: want an event %s %q, have %q", kind.Kind, s.Name, name, reason, phrases, others)
	})
	return found
}

// Metric is World.Metric for the series of one object in this Space.
func (s *Space) Metric(metric, name string, labels ...string) (sum float64, found bool) {
	s.T.Helper()
	return s.World.Metric(s.T, metric, append([]string{`namespace="` + s.Name + `"`, `name="` + name + `"`}, labels...)...)
}

// Runs counts how often this run of the operator has finished a run for an ExternalSecret.
func (s *Space) Runs(externalSecret string) int {
	s.T.Helper()
	runs, _ := s.Metric("externalsecret_sync_calls_total", externalSecret)
	return int(runs)
}

// AfterRun calls cause, unless it is nil, and waits until the operator has finished one more run
// for an ExternalSecret. After it, a test can assert that something did not happen.
func (s *Space) AfterRun(externalSecret string, cause func()) {
	s.T.Helper()
	before := s.Runs(externalSecret)
	if cause != nil {
		cause()
	}
	s.WaitRuns(externalSecret, before+1)
}

// WaitRuns waits until Runs has reached a number.
func (s *Space) WaitRuns(externalSecret string, want int) {
	s.T.Helper()
	s.Eventually(func() error {
		if have := s.Runs(externalSecret); have < want {
			return fmt.Errorf("ExternalSecret %s/%s: want %d runs, have %d", s.Name, externalSecret, want, have)
		}
		return nil
	})
}

// WaitRequests waits for n more of the requests that Proxy.Count(method, path) counts. With a
// short refreshInterval, the second read shows that a whole sync has run since the call.
func (s *Space) WaitRequests(n int, method, path string) {
	s.T.Helper()
	want := s.Proxy.Count(method, path) + n
	s.Eventually(func() error {
		if have := s.Proxy.Count(method, path); have < want {
			return fmt.Errorf("%s: want %d requests %s %s, have %d", s.Name, want, method, path, have)
		}
		return nil
	})
}

func (s *Space) says(message string, phrases []string) bool {
	return !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(message, s.Expand(phrase)) })
}

func (s *Space) refuseMarker(message string) {
	s.T.Helper()
	if strings.Contains(message, Marker) {
		s.T.Fatalf("a secret value is shown: %s", message)
	}
}
