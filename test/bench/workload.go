package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	esv1alpha1 "github.com/keyferry/keyferry/api/externalsecrets/v1alpha1"
	"github.com/keyferry/keyferry/internal/marks"
	"github.com/keyferry/keyferry/test/testenv"
)

const (
	tenants        = 20
	usualUnrelated = 1000
	unrelatedBytes = 32 << 10
	storeName      = "vault"
)

type workload struct {
	objects, unrelated int
	interval           time.Duration
	shape              shape
	// classOf, if set, gives the controller class of a tenant's store.
	classOf func(tenant int) string
	// onlyTenants, if set, spreads the objects over fewer tenants.
	onlyTenants int
	// prepare, if set, makes the objects in place of the usual ones.
	prepare func(context.Context, *stage) error
}

// shape is what the objects of a workload do.
type shape int

const (
	pulled shape = iota
	templated
	pushed
)

// stage is a fresh cluster that holds a workload and has never seen an operator.
type stage struct {
	*testenv.Cluster
	workload
	client client.WithWatch
	vault  *backend
	mount  string
}

func newStage(ctx context.Context, vault *backend, crds []byte, load workload) (*stage, error) {
	cluster, err := testenv.StartCluster(testenv.ClusterOptions{CRDs: crds, Untuned: true})
	if err != nil {
		return nil, err
	}
	s := &stage{Cluster: cluster, workload: load, vault: vault}
	if err := s.fill(ctx); err != nil {
		cluster.Stop()
		return nil, err
	}
	return s, nil
}

func (s *stage) fill(ctx context.Context) (err error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(
		corev1.AddToScheme(scheme), esv1.AddToScheme(scheme), esv1alpha1.AddToScheme(scheme),
		s.vault.seed(ctx, max(1, s.objects)),
	); err != nil {
		return err
	}
	if s.client, err = client.NewWithWatch(s.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	if s.mount, err = s.vault.trust(s.Cluster); err != nil {
		return err
	}
	err = parallel(ctx, tenants, func(ctx context.Context, i int) error {
		at := metav1.ObjectMeta{Namespace: tenant(i), Name: storeName}
		store := &esv1.SecretStore{ObjectMeta: at, Spec: s.storeSpec(nil)}
		if s.classOf != nil {
			store.Spec.Controller = s.classOf(i)
		}
		return s.create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: tenant(i)}},
			&corev1.ServiceAccount{ObjectMeta: at}, store)
	})
	if err != nil {
		return err
	}
	err = parallel(ctx, s.unrelated, func(ctx context.Context, i int) error {
		filler := make([]byte, unrelatedBytes)
		_, _ = rand.Read(filler)
		return s.create(
			ctx,
			&corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Namespace: tenant(i), Name: fmt.Sprintf("unrelated-%d", i)},
				Data:       map[string][]byte{"blob": filler},
			},
		)
	})
	if err != nil {
		return err
	}
	if s.prepare != nil {
		return s.prepare(ctx, s)
	}
	return parallel(ctx, s.objects, func(ctx context.Context, i int) error {
		namespace, key := tenant(i%cmp.Or(s.onlyTenants, tenants)), keyName(i)
		if s.shape != pushed {
			return s.create(ctx, s.externalSecret(namespace, key, key))
		}
		source := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: key}, StringData: valuesOf(key)}
		return s.create(ctx, source, pushSecretOf(source, s.pushedKey(key)))
	})
}

// pushedKey is new for each stage, so that each push creates its remote secret.
func (s *stage) pushedKey(name string) string { return s.mount + "/" + name }

func pushSecretOf(source *corev1.Secret, remoteKey string) *esv1alpha1.PushSecret {
	return &esv1alpha1.PushSecret{
		ObjectMeta: metav1.ObjectMeta{Namespace: source.Namespace, Name: source.Name},
		Spec: esv1alpha1.PushSecretSpec{
			SecretStoreRefs: []esv1alpha1.PushSecretStoreRef{{Name: storeName}},
			Selector:        esv1alpha1.PushSecretSelector{Secret: &esv1alpha1.PushSecretSecret{Name: source.Name}},
			Data: []esv1alpha1.PushSecretData{
				{Match: esv1alpha1.PushSecretMatch{RemoteRef: esv1alpha1.PushSecretRemoteRef{RemoteKey: remoteKey}}},
			},
		},
	}
}

func (s *stage) create(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		if err := s.client.Create(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

func tenant(i int) string { return fmt.Sprintf("tenant-%d", i%tenants) }

func (s *stage) storeSpec(accountNamespace *string) esv1.SecretStoreSpec {
	return esv1.SecretStoreSpec{Provider: esv1.SecretStoreProvider{Vault: &esv1.VaultProvider{
		Server: s.vault.proxy.URL, Path: new("secret"), Version: "v2",
		Auth: &esv1.VaultAuth{Kubernetes: &esv1.VaultKubernetesAuth{
			MountPath:         s.mount,
			Role:              "bench",
			ServiceAccountRef: &esv1.ServiceAccountSelector{Name: storeName, Namespace: accountNamespace},
		}},
	}}}
}

func (s *stage) externalSecret(namespace, name, key string) *esv1.ExternalSecret {
	es := &esv1.ExternalSecret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: esv1.ExternalSecretSpec{
			SecretStoreRef:  esv1.SecretStoreRef{Name: storeName, Kind: esv1.StoreKindSecretStore},
			RefreshInterval: &metav1.Duration{Duration: s.interval},
		},
	}
	for p := range properties {
		es.Spec.Data = append(
			es.Spec.Data,
			esv1.ExternalSecretData{SecretKey: propertyName(p), RemoteRef: esv1.RemoteRef{Key: key, Property: propertyName(p)}},
		)
	}
	if s.shape == templated {
		es.Spec.Target.Template = &esv1.Template{MergePolicy: "Merge", Data: map[string]string{
			"url":         "postgres://{{ .p0 }}:{{ .p1 | urlquery }}@db:5432/{{ .p2 }}",
			"config.json": `{{ dict "user" .p3 "token" (.p4 | b64enc) | toJson }}`,
		}}
	}
	return es
}

// checkValues reads every target back. Each is named after its key.
func (s *stage) checkValues(ctx context.Context, want int) error {
	if s.shape == pushed {
		return s.checkPushed(ctx)
	}
	var secrets corev1.SecretList
	if err := s.client.List(ctx, &secrets, client.MatchingLabels{marks.ManagedLabel: "true"}); err != nil {
		return err
	}
	if len(secrets.Items) != want {
		return fmt.Errorf("there are %d targets, not %d", len(secrets.Items), want)
	}
	for _, secret := range secrets.Items {
		values := valuesOf(strings.TrimPrefix(secret.Name, latePrefix))
		if s.shape == templated {
			values["url"] = "postgres://" + values["p0"] + ":" + values["p1"] + "@db:5432/" + values["p2"]
		}
		for name, text := range values {
			if string(secret.Data[name]) != text {
				return fmt.Errorf("the Secret %s/%s has a wrong %s", secret.Namespace, secret.Name, name)
			}
		}
	}
	return nil
}

func (s *stage) checkPushed(ctx context.Context) error {
	return parallel(ctx, s.objects, func(ctx context.Context, i int) error {
		remote, err := s.vault.Client.KVv2("secret").Get(ctx, s.pushedKey(keyName(i)))
		if err != nil {
			return err
		}
		for name, text := range valuesOf(keyName(i)) {
			if remote.Data[name] != text {
				return fmt.Errorf("the remote secret %s has a wrong %s", keyName(i), name)
			}
		}
		return nil
	})
}
