// Package azure emulates Azure Key Vault and the endpoints that sign in to it, over TLS on
// loopback. It is written from the public documentation and the SDK, not from the real service.
package azure

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Tenant is the only tenant, and Audience what the vault's tokens must be for.
const (
	Tenant   = "11111111-2222-3333-4444-555555555555"
	Audience = "https://vault.example.com"
)

// Emulator is one vault with its tenant.
type Emulator struct {
	// VaultURL and AliasURL both reach the vault. IDs in replies start with VaultURL.
	VaultURL, AliasURL string
	// AuthorityURL is where applications sign in.
	AuthorityURL string
	// CA is the PEM certificate that all three present.
	CA []byte
	// Transport trusts CA and nothing else.
	Transport http.RoundTripper

	servers []*httptest.Server

	mu         sync.Mutex
	identities map[string]*Identity
	tokens     map[string]grant
	entries    map[entryKey]*entry
	lag        int
	intercept  Interceptor
	requests   []string
	signIns    int
}

// Start serves an empty vault until Close.
func Start() *Emulator {
	e := &Emulator{identities: map[string]*Identity{}, tokens: map[string]grant{}, entries: map[entryKey]*entry{}}
	for _, handler := range []http.HandlerFunc{e.serveVault, e.serveVault, e.serveSignIn} {
		server := httptest.NewUnstartedServer(e.intercepted(handler))
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
		e.servers = append(e.servers, server)
	}
	e.VaultURL, e.AliasURL, e.AuthorityURL = e.servers[0].URL, e.servers[1].URL, e.servers[2].URL
	e.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: e.servers[0].Certificate().Raw})
	e.Transport = e.servers[0].Client().Transport
	return e
}

// Close stops the servers.
func (e *Emulator) Close() {
	for _, server := range e.servers {
		server.Close()
	}
}

// Interceptor may answer a request in the emulator's place, and reports whether it did.
type Interceptor func(w http.ResponseWriter, r *http.Request) bool

// Intercept shows every request to intercept first. Nil ends that.
func (e *Emulator) Intercept(intercept Interceptor) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.intercept = intercept
}

// Throttle answers 429 to each request whose path starts with prefix.
func Throttle(prefix string, retryAfter time.Duration) Interceptor {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasPrefix(r.URL.Path, prefix) {
			return false
		}
		w.Header().Set("Retry-After", strconv.Itoa(int(retryAfter.Seconds())))
		failure(http.StatusTooManyRequests, "Throttled", "").write(w)
		return true
	}
}

func (e *Emulator) intercepted(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		e.mu.Lock()
		intercept := e.intercept
		e.mu.Unlock()
		if intercept == nil || !intercept(w, r) {
			e.mu.Lock()
			defer e.mu.Unlock()
			next(w, r)
		}
	}
}

// Requests returns "METHOD /path" of each authenticated request to the vault since it was last called.
func (e *Emulator) Requests() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	requests := e.requests
	e.requests = nil
	return requests
}

// document is the JSON of a reply.
type document map[string]any

type reply struct {
	status int
	body   document
}

func ok(body document) reply { return reply{http.StatusOK, body} }

// Echo is in the text of every error, where the real service may repeat what it was sent.
const Echo = "text-of-the-service"

func failure(status int, code, innerCode string) reply {
	problem := document{"code": code, "message": Echo}
	if innerCode != "" {
		problem["innererror"] = document{"code": innerCode}
	}
	return reply{status, document{"error": problem}}
}

func (r reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(r.body)
}
