package faults

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keyferry/keyferry/test/e2e/world"
)

func TestAHangingStoreDelaysOnlyItsOwnObjects(t *testing.T) {
	t.Parallel()
	// More than the operator runs at a time.
	const stuck = 24
	hanging, healthy := w.Space(t), w.Space(t)
	hanging.WaitReady(world.SecretStore, "vault")
	var open, ended atomic.Int32
	hanging.Proxy.Intercept("GET", "/data/", func(_ http.ResponseWriter, request *http.Request, _ http.Handler) {
		open.Add(1)
		<-request.Context().Done()
		ended.Add(1)
	})
	for i := range stuck {
		pull(hanging, fmt.Sprint("stuck-", i), "vault", fmt.Sprint("key-", i), "")
	}
	reach := func(counter *atomic.Int32, want int32) {
		t.Helper()
		hanging.Eventually(func() error {
			if got := counter.Load(); got < want {
				return fmt.Errorf("%d requests, not %d", got, want)
			}
			return nil
		})
	}
	reach(&open, stuck)

	healthy.Put("db", map[string]any{"password": world.Marker})
	pull(healthy, "db", "vault", "db", "")
	healthy.WaitSecret("db", map[string]string{"password": world.Marker})
	if ended.Load() == stuck {
		t.Fatal("the healthy object was synced only after every hanging request had ended")
	}

	// Had the request run into its deadline instead, the object would have reported that first.
	before := ended.Load()
	hanging.Delete(world.ExternalSecret, fmt.Sprint("stuck-", stuck-1))
	reach(&ended, before+1)
	if ready := hanging.Ready(world.ExternalSecret, fmt.Sprint("stuck-", stuck-2)); ready.Status != "" && before == 0 {
		t.Errorf("the request outlived its object, until its neighbour had %+v", ready)
	}
}

func TestARequestHasADeadline(t *testing.T) {
	t.Parallel()
	s := w.Space(t)
	s.Proxy.Hold(t, "GET", "/hang")
	webhookStore(s, "slow", `url: "$VAULT/hang", timeout: 200ms`)
	pull(s, "db", "slow", "db", "")
	s.WaitFailed(world.ExternalSecret, "db", "unreachable", "deadline")
}

func TestAnOutageKeepsSecretsAndIsProbedGently(t *testing.T) {
	t.Parallel()
	const objects, probes = 12, 4
	s := w.Space(t)
	for i := range objects {
		s.Put(fmt.Sprint("key-", i), map[string]any{"password": "old"})
		pull(s, fmt.Sprint("app-", i), "vault", fmt.Sprint("key-", i),
			"refreshInterval: 1s, target: {deletionPolicy: Delete}")
		s.WaitSecret(fmt.Sprint("app-", i), map[string]string{"password": "old"})
	}
	restore := s.Proxy.Intercept("", "",
		func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
	s.WaitFailed(world.SecretStore, "vault", "unable to validate store", "unreachable")
	for i := range objects {
		s.WaitFailed(world.ExternalSecret, fmt.Sprint("app-", i), "unreachable")
		s.Put(fmt.Sprint("key-", i), map[string]any{"password": "new"})
	}

	began, before := time.Now(), s.Proxy.Count("", "")
	s.WaitRequests(probes, "", "")
	// A slow machine only makes for fewer calls, so this is a bound on load and not on speed.
	if calls, allowed := s.Proxy.Count("", "")-before, 2+2*int(time.Since(began).Seconds()); calls > allowed {
		t.Errorf("%d calls to a store that is down, where %d were allowed", calls, allowed)
	}
	for i := range objects {
		if got := s.SecretData(fmt.Sprint("app-", i)); got["password"] != "old" {
			t.Errorf("during the outage app-%d held %v", i, got)
		}
	}

	restore()
	for i := range objects {
		s.WaitSecret(fmt.Sprint("app-", i), map[string]string{"password": "new"})
	}
	s.WaitReady(world.SecretStore, "vault")
}

func TestARevokedLoginIsReplaced(t *testing.T) {
	t.Parallel()
	s := w.Space(t)
	// Waiting long for the store's first verdict would be a warning too.
	s.WaitReady(world.SecretStore, "vault")
	s.Put("db", map[string]any{"password": "old"})
	pull(s, "db", "vault", "db", "refreshInterval: 1s")
	s.WaitReady(world.ExternalSecret, "db")
	world.Must(t, w.Vault.Client.Auth().Token().RevokeTree(s.Proxy.Requests("GET", "/data/db")[0].Token))
	s.Put("db", map[string]any{"password": "new"})
	s.WaitSecret("db", map[string]string{"password": "new"})
	for _, event := range s.Events(world.ExternalSecret, "db") {
		if event.Type == "Warning" {
			t.Errorf("logging in again showed as a failure: %s", event.Message)
		}
	}
}

func TestARevokedTokenShowsOnItsStoreAtTheFirstFailedCall(t *testing.T) {
	t.Parallel()
	s := w.Space(t)
	token, err := w.Vault.NewToken(world.VaultRole)
	world.Must(t, err)
	s.SetSecret("token", map[string]string{"token": token})
	s.Apply(`
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: static}
spec:
  refreshInterval: 3600
  provider: {vault: {server: "$VAULT", path: $NS, auth: {tokenSecretRef: {name: token, key: token}}}}
`)
	s.Put("db", map[string]any{"password": world.Marker})
	pull(s, "db", "static", "db", "refreshInterval: 1s")
	s.WaitReady(world.ExternalSecret, "db")

	world.Must(t, w.Vault.Client.Auth().Token().RevokeTree(token))
	if ready := s.WaitFailed(world.SecretStore, "static", "token"); strings.Contains(ready.Message, token) {
		t.Errorf("the message holds the token: %s", ready.Message)
	}
	s.WaitFailed(world.ExternalSecret, "db", "token")

	token, err = w.Vault.NewToken(world.VaultRole)
	world.Must(t, err)
	s.SetSecret("token", map[string]string{"token": token})
	s.WaitReady(world.ExternalSecret, "db")
}

func TestRateLimitBoundsTheCallsToAStore(t *testing.T) {
	t.Parallel()
	const objects, qps, burst = 16, 4, 2
	s := w.BareSpace(t)
	world.Must(t, w.Vault.MountKV(s.Name, 2))
	began := time.Now()
	s.Applyf(`
apiVersion: v1
kind: ServiceAccount
metadata: {name: %s}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: limited}
spec: {rateLimit: {qps: %d, burst: %d}, provider: $PROVIDER}
`, world.VaultUser, qps, burst)
	for i := range objects {
		s.Put(fmt.Sprint("key-", i), map[string]any{"n": fmt.Sprint(i)})
		pull(s, fmt.Sprint("app-", i), "limited", fmt.Sprint("key-", i), "")
	}
	for i := range objects {
		s.WaitSecret(fmt.Sprint("app-", i), map[string]string{"n": fmt.Sprint(i)})
	}
	if calls, allowed := s.Proxy.Count("", ""), burst+int(qps*time.Since(began).Seconds())+1; calls > allowed {
		t.Errorf("%d calls, where the limit allows %d", calls, allowed)
	}
}
