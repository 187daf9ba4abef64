package refs

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/keyferry/keyferry/internal/fault"
)

// Static is a Cluster made of objects in memory. The zero value is empty.
type Static struct {
	SecretList         []corev1.Secret
	ConfigMapList      []corev1.ConfigMap
	ServiceAccountList []corev1.ServiceAccount
	// Tokens issues ServiceAccount tokens. Without it there are none.
	Tokens func(namespace, name string, audiences []string) (string, error)
	// OwnToken stands for the operator's own token.
	OwnToken string
}

type named[T any] interface {
	GetNamespace() string
	GetName() string
	DeepCopy() *T
	*T
}

func find[T any, P named[T]](objects []T, namespace, name string) (*T, error) {
	for i := range objects {
		if object := P(&objects[i]); object.GetNamespace() == namespace && object.GetName() == name {
			return object.DeepCopy(), nil
		}
	}
	return nil, fault.New(fault.Unresolved, "not found")
}

// Secret implements Cluster.
func (s *Static) Secret(_ context.Context, namespace, name string) (*corev1.Secret, error) {
	return find(s.SecretList, namespace, name)
}

// Secrets implements Cluster.
func (s *Static) Secrets(_ context.Context, namespace string, selector labels.Selector) ([]corev1.Secret, error) {
	var matching []corev1.Secret
	for i := range s.SecretList {
		if secret := &s.SecretList[i]; secret.Namespace == namespace && selector.Matches(labels.Set(secret.Labels)) {
			matching = append(matching, *secret.DeepCopy())
		}
	}
	return matching, nil
}

// ConfigMap implements Cluster.
func (s *Static) ConfigMap(_ context.Context, namespace, name string) (*corev1.ConfigMap, error) {
	return find(s.ConfigMapList, namespace, name)
}

// ServiceAccount implements Cluster.
func (s *Static) ServiceAccount(_ context.Context, namespace, name string) (*corev1.ServiceAccount, error) {
	return find(s.ServiceAccountList, namespace, name)
}

// Token implements Cluster.
func (s *Static) Token(_ context.Context, namespace, name string, audiences []string, _ time.Duration) (string, error) {
	if s.Tokens == nil {
		return "", fault.New(fault.Unsupported, "there is no cluster to issue a token")
	}
	return s.Tokens(namespace, name, audiences)
}

// OperatorToken implements Cluster.
func (s *Static) OperatorToken() (string, error) {
	if s.OwnToken == "" {
		return "", ErrNoOperatorToken
	}
	return s.OwnToken, nil
}
