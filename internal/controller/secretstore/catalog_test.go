package secretstore_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/controller"
	"github.com/keyferry/keyferry/internal/controller/secretstore"
)

// oneStore is a cache whose store has the CRD's default status until it is judged.
type oneStore struct {
	client.Client
	class   string
	judged  time.Time
	verdict corev1.ConditionStatus
}

func (c oneStore) List(_ context.Context, into client.ObjectList, _ ...client.ListOption) error {
	store := esv1.SecretStore{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "vault", Generation: 1}}
	store.Spec.Controller = c.class
	store.Status.Conditions = []esv1.Condition{{Type: esv1.ConditionReady, Status: corev1.ConditionUnknown}}
	if !time.Now().Before(c.judged) {
		store.Status.ObservedGeneration, store.Status.Conditions[0].Status = 1, c.verdict
	}
	into.(*esv1.SecretStoreList).Items = []esv1.SecretStore{store}
	return nil
}

func TestAStartWaitsAMomentForItsStoresVerdicts(t *testing.T) {
	const soon = 200 * time.Millisecond
	for name, c := range map[string]struct {
		store        oneStore
		takes, waits time.Duration
	}{
		"valid":           {oneStore{verdict: corev1.ConditionTrue}, soon, soon},
		"invalid":         {oneStore{verdict: corev1.ConditionFalse}, soon, soon},
		"hung":            {oneStore{}, time.Hour, time.Second},
		"another class's": {oneStore{class: "other"}, time.Hour, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			c.store.judged = began.Add(c.takes)
			env := &controller.Env{Settings: controller.Settings{FloodGate: true, Unclassed: true}, Client: c.store}
			secretstore.Catalog{Env: env}.AwaitVerdicts(t.Context())
			if waited := time.Since(began); waited != c.waits {
				t.Errorf("%s: it waited %v of a fake clock, want %v", name, waited, c.waits)
			}
		})
	}
}
