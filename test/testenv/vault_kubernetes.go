package testenv

import (
	"context"
	"fmt"
	"time"

	vaultapi "github.com/hashicorp/vault/api"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const reviewerBinding = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: vault-token-reviewer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:auth-delegator"}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: vault-token-reviewer}]
`

// KubernetesRole says who may log in to Vault, and with what result.
type KubernetesRole struct {
	Name string
	// ServiceAccounts and Namespaces may hold "*".
	ServiceAccounts, Namespaces []string
	Policies                    []string
	// Audience, if set, must be among those of the ServiceAccount's token.
	Audience string
	// TTL and MaxTTL are Vault's defaults if zero.
	TTL, MaxTTL time.Duration
}

// EnableKubernetesAuth mounts Kubernetes auth at auth/<mount>. Vault then has
// cluster review the token of every login.
func (v *Vault) EnableKubernetesAuth(mount string, cluster *Cluster) error {
	reviewer, err := cluster.tokenReviewer()
	if err != nil {
		return err
	}
	if err := v.Client.Sys().EnableAuthWithOptions(mount, &vaultapi.EnableAuthOptions{Type: "kubernetes"}); err != nil {
		return fmt.Errorf("enable auth/%s: %w", mount, err)
	}
	_, err = v.Client.Logical().Write("auth/"+mount+"/config", map[string]any{
		"kubernetes_host":      cluster.Config.Host,
		"kubernetes_ca_cert":   string(cluster.Config.CAData),
		"token_reviewer_jwt":   reviewer,
		"disable_local_ca_jwt": true,
	})
	return err
}

// AddKubernetesRole creates or replaces a role of auth/<mount>.
func (v *Vault) AddKubernetesRole(mount string, role KubernetesRole) error {
	_, err := v.Client.Logical().Write("auth/"+mount+"/role/"+role.Name, map[string]any{
		"bound_service_account_names":      role.ServiceAccounts,
		"bound_service_account_namespaces": role.Namespaces,
		"audience":                         role.Audience,
		"token_policies":                   role.Policies,
		"token_ttl":                        int(role.TTL.Seconds()),
		"token_max_ttl":                    int(role.MaxTTL.Seconds()),
	})
	return err
}

// tokenReviewer returns a token that may review others, once RBAC has caught up.
func (c *Cluster) tokenReviewer() (string, error) {
	token, err := c.ServiceAccountToken("kube-system", "vault-token-reviewer")
	if err != nil {
		return "", err
	}
	if err := c.Apply("", []byte(reviewerBinding)); err != nil {
		return "", err
	}
	config := rest.AnonymousClientConfig(c.Config)
	config.BearerToken = token
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return "", err
	}
	return token, poll(func() error {
		review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
		_, err := client.AuthenticationV1().TokenReviews().Create(context.Background(), review, metav1.CreateOptions{})
		return err
	})
}
