package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const paymentsKey = "shop/payments"

const pullManifest = `
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: payments}
spec:
  refreshInterval: 1h
  secretStoreRef: {name: vault, kind: SecretStore}
  target: {name: payments}
  dataFrom:
    - extract: {key: %s}
`

func pull(ctx context.Context, s *stage) error {
	want := map[string]any{"api-key": rand.Text(), "signing-key": rand.Text()}
	if _, err := s.vault.Client.KVv2(kvMount).Put(ctx, paymentsKey, want); err != nil {
		return err
	}
	say("Vault       wrote %s (%s)", paymentsKey, names(want))
	say("Kubernetes  created an ExternalSecret for it")

	took, err := timed(ctx, func() error { return s.apply(pullManifest, paymentsKey) }, func() error {
		secret, err := s.cluster.Clientset.CoreV1().Secrets(namespace).Get(ctx, "payments", metav1.GetOptions{})
		if err != nil {
			return err
		}
		if !maps.EqualFunc(secret.Data, want, func(got []byte, want any) bool { return string(got) == want }) {
			return fmt.Errorf("the Secret has the wrong content (keys: %s)", names(secret.Data))
		}
		if owner := metav1.GetControllerOf(secret); owner == nil || owner.Kind != "ExternalSecret" {
			return errors.New("the Secret is not owned by its ExternalSecret")
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := s.awaitReady(ctx, "v1", "externalsecrets", "payments"); err != nil {
		return err
	}
	say("Kubernetes  Secret payments: absent -> %s, owned by the ExternalSecret", names(want))
	say("Took        %s", took)
	return nil
}
