package crossplane_test

import (
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/keyferry/keyferry/test/emulator/gcp"
	"github.com/keyferry/keyferry/test/testenv"
)

const (
	storeManifest = `
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: gcp}
spec:
  provider:
    gcpsm:
      projectID: NAME
      auth: {secretRef: {secretAccessKeySecretRef: {name: google, key: json}}}
`
	pullManifest = `
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: pulled}
spec:
  secretStoreRef: {name: gcp}
  data: [{secretKey: password, remoteRef: {key: db}}]
`
	pushManifest = `
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: db}
spec:
  deletionPolicy: Delete
  secretStoreRefs: [{name: gcp}]
  selector: {secret: {name: source}}
  data:
    - match: {secretKey: password, remoteRef: {remoteKey: db}}
      metadata:
        apiVersion: kubernetes.external-secrets.io/v1alpha1
        kind: PushSecretMetadata
        spec: {supersededVersions: Destroy}
`
)

func TestPushSecretAndExternalSecretWorkBesideCrossplane(t *testing.T) {
	t.Parallel()
	f := configured(t)
	awaitVersions := func(want ...gcp.Version) {
		testenv.Eventually(t, func() error {
			if got := f.Versions("db"); !slices.Equal(got, want) {
				return fmt.Errorf("the versions are %q, want %q", got, want)
			}
			return nil
		})
	}
	f.apply(storeManifest + "---" + pushManifest)
	awaitVersions(enabled(one))

	f.Lag()
	f.LoseReply("AddSecretVersion", nil)
	binary := "\xff\x00" + marker
	f.setValue(binary)
	awaitVersions(destroyed, enabled(binary))
	f.apply(pullManifest)
	f.awaitKey("pulled", "password", binary)

	push := &unstructured.Unstructured{}
	push.SetAPIVersion("external-secrets.io/v1alpha1")
	push.SetKind("PushSecret")
	push.SetNamespace(f.ID)
	push.SetName("db")
	f.remove(push)
	f.wantVersions()
}
