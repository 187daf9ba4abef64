package crossplane_test

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keyferry/keyferry/api/crossplane/common"
	smv1 "github.com/keyferry/keyferry/api/crossplane/secretmanager/v1alpha1"
	"github.com/keyferry/keyferry/internal/controller/crossplane/managed"
	"github.com/keyferry/keyferry/test/emulator/gcp"
	"github.com/keyferry/keyferry/test/testenv"
)

// In a manifest, NAME is the fixture's project, namespace and cluster-scoped objects alike.
const (
	configManifest = `
apiVersion: gcp.jet.crossplane.io/v1alpha1
kind: ProviderConfig
metadata: {name: NAME}
spec:
  projectID: NAME
  credentials:
    source: Secret
    secretRef: {namespace: NAME, name: google, key: json}
`
	secretManifest = `
apiVersion: secretmanager.gcp.jet.crossplane.io/v1alpha1
kind: Secret
metadata: {name: NAME}
spec:
  providerConfigRef: {name: NAME}
  forProvider:
    secretId: db
    replication: [{automatic: true}]
`
	versionManifest = `
apiVersion: secretmanager.gcp.jet.crossplane.io/v1alpha1
kind: SecretVersion
metadata: {name: NAME}
spec:
  providerConfigRef: {name: NAME}
  forProvider:
    secret: projects/NAME/secrets/db
    secretDataSecretRef: {namespace: NAME, name: source, key: password}
`
	one, two, three = marker + "-one", marker + "-two", marker + "-three"
)

// fixture is a project and a namespace of its own.
type fixture struct {
	*gcp.Project
	t       *testing.T
	secret  *smv1.Secret
	version *smv1.SecretVersion
}

func bare(t *testing.T) *fixture {
	project := google.NewProject("")
	meta := metav1.ObjectMeta{Name: project.ID}
	f := &fixture{
		Project: project, t: t, secret: &smv1.Secret{ObjectMeta: meta}, version: &smv1.SecretVersion{ObjectMeta: meta},
	}
	f.must(kube.Create(t.Context(), &corev1.Namespace{ObjectMeta: meta}))
	return f
}

// configured also has credentials, a ProviderConfig and a source that holds one.
func configured(t *testing.T) *fixture {
	f := bare(t)
	f.setKey("google", "json", string(google.Key(f.ID)))
	f.apply(configManifest)
	f.setValue(one)
	return f
}

// synced also has a remote secret, and a SecretVersion that has made version 1.
func synced(t *testing.T, policy smv1.SupersededVersions) *fixture {
	f := configured(t)
	f.Put("db")
	f.apply(versionManifest + "  supersededVersions: " + string(policy))
	f.awaitVersion(1)
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) expand(text string) string {
	return strings.NewReplacer("NAME", f.ID, "NUMBER", f.Number).Replace(text)
}

func (f *fixture) apply(manifest string) {
	f.t.Helper()
	f.must(cluster.Apply(f.ID, []byte(f.expand(manifest))))
}

func (f *fixture) patch(object client.Object, patch string) {
	f.t.Helper()
	f.must(kube.Patch(f.t.Context(), object, client.RawPatch(types.MergePatchType, []byte(f.expand(patch)))))
}

func (f *fixture) annotate(object client.Object, key, text string) {
	f.t.Helper()
	f.patch(object, fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, key, text))
}

func (f *fixture) kubeSecret(name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: f.ID, Name: name}}
}

func (f *fixture) setKey(name, key, text string) {
	f.t.Helper()
	secret := f.kubeSecret(name)
	if err := f.get(secret); apierrors.IsNotFound(err) {
		secret.Data = map[string][]byte{key: []byte(text)}
		f.must(kube.Create(f.t.Context(), secret))
		return
	}
	secret.Data[key] = []byte(text)
	f.must(kube.Update(f.t.Context(), secret))
}

func (f *fixture) setValue(text string) { f.t.Helper(); f.setKey("source", "password", text) }

func (f *fixture) get(object client.Object) error {
	return kube.Get(f.t.Context(), client.ObjectKeyFromObject(object), object)
}

// await waits for a status of the present generation, whose Synced has this reason and text.
func (f *fixture) await(object managed.Managed, reason, text string) {
	f.t.Helper()
	testenv.Eventually(f.t, func() error {
		if err := f.get(object); err != nil {
			return err
		}
		status := object.ResourceStatus()
		found := managed.Condition(status, common.TypeSynced)
		if status.ObservedGeneration != object.GetGeneration() || found.Reason != reason ||
			!strings.Contains(found.Message, f.expand(text)) ||
			(found.Status == corev1.ConditionTrue) != (reason == common.ReasonReconcileSuccess) {
			return fmt.Errorf("the status is %+v, want %s with %q", status, reason, f.expand(text))
		}
		return nil
	})
}

func (f *fixture) awaitSynced(object managed.Managed) {
	f.t.Helper()
	f.await(object, common.ReasonReconcileSuccess, "")
	f.wantReady(object, common.ReasonAvailable)
}

func (f *fixture) awaitError(object managed.Managed, text string) {
	f.t.Helper()
	f.await(object, common.ReasonReconcileError, text)
	synced := managed.Condition(object.ResourceStatus(), common.TypeSynced)
	if data := synced.Failure; data == nil || data.Kind == "" || !strings.Contains(synced.Message, data.Cause) {
		f.t.Errorf("the failure of %q is %+v", synced.Message, data)
	}
}

func (f *fixture) wantReady(object managed.Managed, reason string) {
	f.t.Helper()
	ready := managed.Condition(object.ResourceStatus(), common.TypeReady)
	if ready.Reason != reason || (ready.Status == corev1.ConditionTrue) != (reason == common.ReasonAvailable) {
		f.t.Errorf("Ready is %+v, want %s", ready, reason)
	}
}

// touch edits a field that has no effect. Once the status has caught up, a whole sync has run since the call.
func (f *fixture) touch(object managed.Managed) {
	f.t.Helper()
	f.patch(object, `{"spec":{"providerRef":{"name":"`+rand.Text()+`"}}}`)
}

func (f *fixture) resync(object managed.Managed) {
	f.t.Helper()
	f.touch(object)
	f.awaitSynced(object)
}

func (f *fixture) versionName(number int) string {
	return fmt.Sprintf("projects/%s/secrets/db/versions/%d", f.Number, number)
}

func (f *fixture) awaitVersion(number int) {
	f.t.Helper()
	testenv.Eventually(f.t, func() error {
		err := f.get(f.version)
		seen, want := f.version.Status.AtProvider, f.versionName(number)
		if external := f.version.Annotations[common.AnnotationExternalName]; err == nil &&
			(seen.Name != want || seen.ID != want || external != want) {
			return fmt.Errorf("the external name is %q and the status %+v, want %s", external, f.version.Status, want)
		}
		return err
	})
	f.awaitSynced(f.version)
}

func (f *fixture) wantVersions(want ...gcp.Version) {
	f.t.Helper()
	if got := f.Versions("db"); !slices.Equal(got, want) {
		f.t.Fatalf("the versions are %q, want %q", got, want)
	}
}

func (f *fixture) awaitGone(object client.Object) {
	f.t.Helper()
	testenv.Eventually(f.t, func() error {
		if err := f.get(object); !apierrors.IsNotFound(err) {
			return fmt.Errorf("it is still there (%w): %+v", err, object)
		}
		return nil
	})
}

func (f *fixture) remove(object client.Object) {
	f.t.Helper()
	f.must(kube.Delete(f.t.Context(), object))
	f.awaitGone(object)
}

func (f *fixture) awaitKey(name, key, want string) *corev1.Secret {
	f.t.Helper()
	secret := f.kubeSecret(name)
	testenv.Eventually(f.t, func() error {
		err := f.get(secret)
		if got := string(secret.Data[key]); err == nil && got != want {
			return fmt.Errorf("%s of Secret %s is %q, want %q", key, name, got, want)
		}
		return err
	})
	return secret
}

func (f *fixture) awaitEvent(reason string) {
	f.t.Helper()
	testenv.Eventually(f.t, func() error {
		var events corev1.EventList
		err := kube.List(f.t.Context(), &events, client.MatchingFields{"involvedObject.name": f.ID, "reason": reason})
		if err == nil && len(events.Items) == 0 {
			return fmt.Errorf("there is no event %s", reason)
		}
		return err
	})
}

func enabled(payload string) gcp.Version { return gcp.Version{Payload: payload, State: gcp.Enabled} }

func disabled(payload string) gcp.Version { return gcp.Version{Payload: payload, State: gcp.Disabled} }

var destroyed = gcp.Version{State: gcp.Destroyed}
