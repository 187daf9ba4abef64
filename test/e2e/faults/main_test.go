// Package faults shows that a store that fails, or an object that is hostile, hurts nothing else and leaks nothing.
package faults

import (
	"testing"

	"github.com/keyferry/keyferry/test/e2e/world"
)

var w *world.World

func TestMain(m *testing.M) {
	world.Main(m, &w, world.Options{OperatorArgs: []string{"--loglevel=debug"}})
}

// pull applies an ExternalSecret that extracts a key. more is added to its spec.
func pull(s *world.Space, name, store, key, more string) {
	s.T.Helper()
	s.Applyf(`
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: %s}
spec: {secretStoreRef: {name: %s}, dataFrom: [{extract: {key: %s}}], %s}
`, name, store, key, more)
}

func webhookStore(s *world.Space, name, settings string) {
	s.T.Helper()
	s.Applyf(`
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: %s}
spec: {provider: {webhook: {%s}}}
`, name, settings)
}
