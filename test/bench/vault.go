package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/keyferry/keyferry/test/testenv"
)

const (
	distance   = 10 * time.Millisecond
	properties = 5
	dataPrefix = "/v1/secret/data/"
)

// backend is a real Vault behind a proxy that delays and counts.
type backend struct {
	*testenv.Vault
	proxy  *httptest.Server
	seeded int
	mounts int

	mu    sync.Mutex
	calls int
	// reads holds the times at which each key was read.
	reads map[string][]time.Time
	// written is told of each key whose write Vault has accepted.
	written func(key string)
}

func startBackend() (*backend, error) {
	vault, err := testenv.StartVault(testenv.VaultOptions{})
	if err != nil {
		return nil, err
	}
	b := &backend{Vault: vault, reads: map[string][]time.Time{}}
	target, err := url.Parse(vault.Addr)
	if err == nil {
		err = vault.WritePolicy("bench", `path "secret/*" { capabilities = ["create", "read", "update", "patch", "list"] }`)
	}
	if err != nil {
		vault.Stop()
		return nil, err
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport = &http.Transport{MaxIdleConnsPerHost: 256}
	forward.ErrorLog = log.New(io.Discard, "", 0)
	b.proxy = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		time.Sleep(distance)
		key, isData := strings.CutPrefix(request.URL.Path, dataPrefix)
		b.mu.Lock()
		if b.calls++; isData && request.Method == http.MethodGet {
			b.reads[key] = append(b.reads[key], time.Now())
		}
		written := b.written
		b.mu.Unlock()
		forward.ServeHTTP(w, request)
		if isData && request.Method != http.MethodGet && written != nil {
			written(key)
		}
	}))
	return b, nil
}

func (b *backend) stop() {
	b.proxy.CloseClientConnections()
	b.Stop()
	b.proxy.Close()
}

// take returns what was counted since the last call.
func (b *backend) take() (calls int, reads map[string][]time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	calls, reads = b.calls, b.reads
	b.calls, b.reads = 0, map[string][]time.Time{}
	return calls, reads
}

func (b *backend) onWrite(written func(key string)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.written = written
}

func keyName(i int) string      { return fmt.Sprintf("app-%d", i) }
func propertyName(p int) string { return fmt.Sprintf("p%d", p) }

func valuesOf(key string) map[string]string {
	values := map[string]string{}
	for p := range properties {
		values[propertyName(p)] = "value-of-" + propertyName(p) + "-in-" + key
	}
	return values
}

// seed makes sure that the first n keys exist.
func (b *backend) seed(ctx context.Context, n int) error {
	from := b.seeded
	b.seeded = max(from, n)
	return parallel(ctx, n-from, func(ctx context.Context, i int) error {
		key, data := keyName(from+i), map[string]any{}
		for name, text := range valuesOf(key) {
			data[name] = text
		}
		_, err := b.Client.KVv2("secret").Put(ctx, key, data)
		return err
	})
}

// trust lets a cluster's ServiceAccounts log in, and returns the mount.
func (b *backend) trust(cluster *testenv.Cluster) (string, error) {
	b.mounts++
	mount := fmt.Sprintf("kubernetes-%d", b.mounts)
	if err := b.EnableKubernetesAuth(mount, cluster); err != nil {
		return "", err
	}
	return mount, b.AddKubernetesRole(
		mount,
		testenv.KubernetesRole{
			Name: "bench", ServiceAccounts: []string{"*"}, Namespaces: []string{"*"}, Policies: []string{"bench"},
		},
	)
}

// parallel runs work for 0 to n-1, with enough at once to keep the servers busy.
func parallel(ctx context.Context, n int, work func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error { return work(ctx, i) })
	}
	return group.Wait()
}
