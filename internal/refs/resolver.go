// Package refs is the only way to a Secret, a ConfigMap or a ServiceAccount token.
// It keeps each namespace to its own objects.
package refs

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
)

// Cluster is where references lead: an API server, or objects read from files.
// An absent object is fault.Unresolved.
type Cluster interface {
	Secret(ctx context.Context, namespace, name string) (*corev1.Secret, error)
	Secrets(ctx context.Context, namespace string, selector labels.Selector) ([]corev1.Secret, error)
	ConfigMap(ctx context.Context, namespace, name string) (*corev1.ConfigMap, error)
	ServiceAccount(ctx context.Context, namespace, name string) (*corev1.ServiceAccount, error)
	Token(ctx context.Context, namespace, name string, audiences []string, lifetime time.Duration) (string, error)
	// OperatorToken is the token of the operator's own ServiceAccount.
	OperatorToken() (string, error)
}

// Resolver follows references on behalf of one object.
type Resolver struct {
	cluster      Cluster
	namespace    string
	clusterStore bool
}

// In returns a Resolver that stays in one namespace, whatever a reference says.
func In(cluster Cluster, namespace string) Resolver {
	return Resolver{cluster: cluster, namespace: namespace}
}

// ForClusterStore returns a Resolver that follows a reference to the namespace it
// names, and otherwise to the consumer's.
func ForClusterStore(cluster Cluster, consumerNamespace string) Resolver {
	return Resolver{cluster: cluster, namespace: consumerNamespace, clusterStore: true}
}

// Namespace returns where a reference with this namespace field leads.
func (r Resolver) Namespace(named *string) string {
	if r.clusterStore && named != nil && *named != "" {
		return *named
	}
	return r.namespace
}

func read[T any](
	r Resolver, kind Kind, namespace *string, name string, get func(namespace string) (T, error),
) (T, error) {
	var none T
	object := Object{Kind: kind, Namespace: r.Namespace(namespace), Name: name}
	if object.Name == "" || object.Namespace == "" {
		return none, fault.New(fault.Invalid, "a reference to a %s has no name or no namespace", kind)
	}
	found, err := get(object.Namespace)
	if fault.Is(err, fault.Unresolved) {
		return none, fault.New(fault.Unresolved, "%s does not exist", object).Remedy("create it, or correct the reference")
	}
	return found, fault.Wrap(err, "%s", object)
}

// Secret reads a whole Secret.
func (r Resolver) Secret(ctx context.Context, namespace *string, name string) (*corev1.Secret, error) {
	return read(r, Secret, namespace, name, func(in string) (*corev1.Secret, error) {
		return r.cluster.Secret(ctx, in, name)
	})
}

// Secrets reads the Secrets of the resolver's own namespace that match a selector.
func (r Resolver) Secrets(ctx context.Context, selector labels.Selector) ([]corev1.Secret, error) {
	if r.namespace == "" {
		return nil, fault.New(fault.Invalid, "Secrets can be selected only within a namespace")
	}
	found, err := r.cluster.Secrets(ctx, r.namespace, selector)
	return found, fault.Wrap(err, "listing the Secrets of namespace %s", r.namespace)
}

// SecretKey reads one key of a Secret.
func (r Resolver) SecretKey(ctx context.Context, ref esv1.SecretKeySelector) ([]byte, error) {
	secret, err := r.Secret(ctx, ref.Namespace, ref.Name)
	if err != nil {
		return nil, err
	}
	return Key(Object{Secret, secret.Namespace, secret.Name}, secret.Data, ref.Key)
}

// ConfigMap reads a whole ConfigMap.
func (r Resolver) ConfigMap(ctx context.Context, namespace *string, name string) (*corev1.ConfigMap, error) {
	return read(r, ConfigMap, namespace, name, func(in string) (*corev1.ConfigMap, error) {
		return r.cluster.ConfigMap(ctx, in, name)
	})
}

// ConfigMapKey reads one key of a ConfigMap's data.
func (r Resolver) ConfigMapKey(ctx context.Context, namespace *string, name, key string) (string, error) {
	configMap, err := r.ConfigMap(ctx, namespace, name)
	if err != nil {
		return "", err
	}
	return Key(Object{ConfigMap, configMap.Namespace, configMap.Name}, configMap.Data, key)
}

// Key picks one key from an object's data, or says which keys there are.
func Key[V any](object Object, data map[string]V, key string) (V, error) {
	found, ok := data[key]
	if !ok {
		return found, fault.New(fault.Unresolved, "%s has no key %q (it has: %s)", object, key, fault.Keys(data))
	}
	return found, nil
}

// ServiceAccount reads a ServiceAccount, for its annotations.
func (r Resolver) ServiceAccount(ctx context.Context, ref esv1.ServiceAccountSelector) (*corev1.ServiceAccount, error) {
	return read(r, ServiceAccount, ref.Namespace, ref.Name, func(in string) (*corev1.ServiceAccount, error) {
		return r.cluster.ServiceAccount(ctx, in, ref.Name)
	})
}

// Token requests a token for a ServiceAccount, for the given audiences and then the reference's own.
func (r Resolver) Token(
	ctx context.Context, ref esv1.ServiceAccountSelector, lifetime time.Duration, audiences ...string,
) (string, error) {
	all := slices.Concat(audiences, ref.Audiences)
	return read(r, ServiceAccount, ref.Namespace, ref.Name, func(in string) (string, error) {
		return r.cluster.Token(ctx, in, ref.Name, all, lifetime)
	})
}

// OperatorToken returns the operator's own token. Ask driver.OperatorIdentity first.
func (r Resolver) OperatorToken() (string, error) { return r.cluster.OperatorToken() }

// StoredToken returns the token in a Secret that a ServiceAccount lists, or nothing if none can be read.
func (r Resolver) StoredToken(ctx context.Context, ref esv1.ServiceAccountSelector) string {
	account, err := r.ServiceAccount(ctx, ref)
	if err != nil {
		return ""
	}
	for _, listed := range account.Secrets {
		secret, err := r.Secret(ctx, ref.Namespace, listed.Name)
		if err == nil && secret.Type == corev1.SecretTypeServiceAccountToken {
			return string(secret.Data[corev1.ServiceAccountTokenKey])
		}
	}
	return ""
}

// ErrNoOperatorToken is a Cluster's answer where the process has no token.
var ErrNoOperatorToken = fault.New(fault.Unresolved, "the operator has no ServiceAccount token of its own").
	Remedy("set serviceAccountRef or secretRef in the store")
