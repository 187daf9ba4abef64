package main

import (
	"context"
	"fmt"
	"net/http"

	vaultapi "github.com/hashicorp/vault/api"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/marks"
)

// floor makes one read and the two writes that each object needs, and nothing else.
func (s *stage) floor(ctx context.Context, objects []esv1.ExternalSecret) error {
	vault, err := vaultapi.NewClient(
		&vaultapi.Config{
			Address: s.vault.proxy.URL, HttpClient: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}},
		},
	)
	if err != nil {
		return err
	}
	vault.SetToken(s.vault.RootToken)
	return parallel(ctx, len(objects), func(ctx context.Context, i int) error {
		es := &objects[i]
		remote, err := vault.KVv2("secret").Get(ctx, es.Name)
		if err != nil {
			return err
		}
		secret := &corev1.Secret{StringData: map[string]string{}, ObjectMeta: metav1.ObjectMeta{
			Namespace: es.Namespace, Name: es.Name, Labels: map[string]string{marks.ManagedLabel: "true"},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(es, esv1.GroupVersion.WithKind("ExternalSecret"))},
		}}
		for name, text := range remote.Data {
			secret.StringData[name] = fmt.Sprint(text)
		}
		if err := s.client.Create(ctx, secret); err != nil {
			return err
		}
		es.Status.RefreshTime = metav1.Now()
		es.Status.Conditions = []esv1.Condition{
			{
				Type: esv1.ConditionReady, Status: corev1.ConditionTrue, Reason: esv1.ReasonSecretSynced,
				LastTransitionTime: metav1.Now(),
			},
		}
		return s.client.Status().Update(ctx, es)
	})
}
