package clouds_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keyferry/keyferry/test/e2e/world"
	"github.com/keyferry/keyferry/test/emulator/azure"
	"github.com/keyferry/keyferry/test/testenv"
)

const azurePull = `
apiVersion: v1
kind: ServiceAccount
metadata:
  name: vault-user
  annotations: {azure.workload.identity/client-id: app}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: azure}
spec:
  provider:
    azurekv:
      vaultUrl: %q
      tenantId: %q
      authType: WorkloadIdentity
      serviceAccountRef: {name: vault-user}
      environmentType: AzureStackCloud
      useAzureSDK: true
      customCloudConfig: {activeDirectoryEndpoint: %q, keyVaultEndpoint: %q}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: pulled}
spec:
  secretStoreRef: {name: azure}
  data:
    - secretKey: password
      remoteRef: {key: database, property: password}
`

const azurePush = `
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: copy}
spec:
  deletionPolicy: Delete
  secretStoreRefs: [{name: azure}]
  selector:
    secret: {name: pulled}
  data:
    - match:
        secretKey: password
        remoteRef: {remoteKey: copy}
`

// TestTheOperatorOnAzure configures it only as it would be for a private cloud.
func TestTheOperatorOnAzure(t *testing.T) {
	cluster, namespace := w.Cluster, w.Space(t).Name
	vault := azure.Start()
	t.Cleanup(vault.Close)
	vault.SetLag(2)
	vault.Register("app", azure.Identity{Federated: func(token string) bool { return isVaultUser(namespace, token) }})
	vault.Add(azure.Secrets, "database", azure.Version{Value: `{"password":"hunter2"}`})
	roots := filepath.Join(t.TempDir(), "roots.pem")
	world.Must(t, os.WriteFile(roots, vault.CA, 0o600))
	runOperator(t, "SSL_CERT_FILE="+roots)

	world.Must(
		t,
		cluster.Apply(namespace,
			fmt.Appendf(nil, azurePull, vault.VaultURL, azure.Tenant, vault.AuthorityURL, azure.Audience)),
	)
	testenv.Eventually(t, func() error {
		pulled, err := cluster.Clientset.CoreV1().Secrets(namespace).Get(t.Context(), "pulled", metav1.GetOptions{})
		if err == nil && string(pulled.Data["password"]) != "hunter2" {
			return fmt.Errorf("pulled %q", pulled.Data)
		}
		return err
	})

	copyIs := func(deleted bool) func() error {
		return func() error {
			versions := vault.Versions(azure.Secrets, "copy")
			if len(versions) != 1 || versions[0].Value != "hunter2" || vault.IsDeleted(azure.Secrets, "copy") != deleted {
				return fmt.Errorf("want one version, deleted: %t; have %+v", deleted, versions)
			}
			return nil
		}
	}
	world.Must(t, cluster.Apply(namespace, []byte(azurePush)))
	testenv.Eventually(t, copyIs(false))
	_, err := cluster.Kubectl("", "delete", "pushsecret", "copy", "--namespace", namespace, "--timeout",
		testenv.Timeout.String())
	world.Must(t, err)
	world.Must(t, copyIs(true)())
	world.Must(t, cluster.Apply(namespace, []byte(azurePush)))
	testenv.Eventually(t, copyIs(false))
}

// isVaultUser checks a token as a federated credential does: by its subject and audience.
func isVaultUser(namespace, token string) bool {
	const audience = "api://AzureADTokenExchange"
	review, err := w.Cluster.Clientset.AuthenticationV1().
		TokenReviews().
		Create(context.Background(), &authenticationv1.TokenReview{
			Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: []string{audience}},
		}, metav1.CreateOptions{})
	return err == nil && slices.Contains(review.Status.Audiences, audience) &&
		review.Status.User.Username == "system:serviceaccount:"+namespace+":vault-user"
}
