// Package live reads references from an API server. It is apart from refs so that providers do not link its client.
package live

import (
	"context"
	"os"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/refs"
)

// Cluster is the refs.Cluster behind an API server. It caches nothing.
type Cluster struct {
	Core corev1client.CoreV1Interface
	// Config holds the operator's own token.
	Config *rest.Config
}

func classified[T any](result T, err error) (T, error) {
	return result, fault.FromCluster(err)
}

// Secret implements refs.Cluster.
func (c Cluster) Secret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	return classified(c.Core.Secrets(namespace).Get(ctx, name, metav1.GetOptions{}))
}

// Secrets implements refs.Cluster.
func (c Cluster) Secrets(ctx context.Context, namespace string, selector labels.Selector) ([]corev1.Secret, error) {
	list, err := classified(c.Core.Secrets(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector.String()}))
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// ConfigMap implements refs.Cluster.
func (c Cluster) ConfigMap(ctx context.Context, namespace, name string) (*corev1.ConfigMap, error) {
	return classified(c.Core.ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{}))
}

// ServiceAccount implements refs.Cluster.
func (c Cluster) ServiceAccount(ctx context.Context, namespace, name string) (*corev1.ServiceAccount, error) {
	return classified(c.Core.ServiceAccounts(namespace).Get(ctx, name, metav1.GetOptions{}))
}

// Token implements refs.Cluster.
func (c Cluster) Token(
	ctx context.Context, namespace, name string, audiences []string, lifetime time.Duration,
) (string, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		Audiences:         audiences,
		ExpirationSeconds: new(int64(lifetime.Seconds())),
	}}
	granted, err := classified(c.Core.ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{}))
	if err != nil {
		return "", err
	}
	return granted.Status.Token, nil
}

// OperatorToken implements refs.Cluster.
func (c Cluster) OperatorToken() (string, error) {
	if c.Config.BearerTokenFile != "" {
		if token, err := os.ReadFile(c.Config.BearerTokenFile); err == nil {
			return strings.TrimSpace(string(token)), nil
		}
	}
	if c.Config.BearerToken == "" {
		return "", refs.ErrNoOperatorToken
	}
	return c.Config.BearerToken, nil
}
