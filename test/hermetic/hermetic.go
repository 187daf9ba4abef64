// Package hermetic keeps tests, and the programs they start, on loopback.
//
// Left alone, cloud SDKs and the Vault binary pick up the developer's
// credentials and probe instance-metadata addresses. Every test package that
// uses one calls Apply from TestMain:
//
//	func TestMain(m *testing.M) {
//		cleanup := hermetic.Apply()
//		defer cleanup()
//		m.Run()
//	}
package hermetic

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// DeadAddr is a loopback address where nothing listens. It is outside the
// range of ports that the system hands out, so no test server can get it.
const DeadAddr = "127.0.0.1:1"

// The environment belongs to the whole process, and so does this.
var (
	original = os.Environ()
	shared   = sync.OnceValue(newSandbox)
	applied  sync.Once
)

// sandbox holds what the hermetic variables point at.
type sandbox struct {
	home     string
	goEnv    []string
	metadata *httptest.Server
}

func newSandbox() sandbox {
	home, err := os.MkdirTemp("", "keyferry-home-")
	if err != nil {
		panic(fmt.Errorf("hermetic: make an empty home: %w", err))
	}
	// Google's libraries cannot be told to leave the metadata server alone,
	// only where it is. This one knows nothing.
	return sandbox{home: home, goEnv: goVariables(), metadata: httptest.NewServer(http.NotFoundHandler())}
}

// Apply makes this process hermetic: it replaces the environment variables
// that lead to real credentials or hosts, and confines http.DefaultTransport
// to loopback. Only the first call has an effect. It panics if it cannot do
// so, because no test may run then. The result removes the temporary home;
// calling it is optional.
func Apply() (cleanup func()) {
	box := shared()
	applied.Do(func() {
		for _, entry := range os.Environ() {
			if name, _, _ := strings.Cut(entry, "="); leadsOutside(name) {
				must(os.Unsetenv(name))
			}
		}
		for _, entry := range box.variables() {
			name, value, _ := strings.Cut(entry, "=")
			must(os.Setenv(name, value))
		}
		// Changed in place, since SDKs clone it and expect this type.
		transport := http.DefaultTransport.(*http.Transport)
		transport.Proxy = nil
		transport.DialContext = DialContext
	})
	return func() { _ = os.RemoveAll(box.home) }
}

// Environ returns the environment for a child process. A child's dialer is
// out of reach, so its proxy is set to a dead port; Go, Python and gRPC
// clients then reach loopback only. Entries appended to the result win in
// exec.Cmd.
func Environ() []string {
	fixed := append(shared().variables(),
		"HTTP_PROXY=http://"+DeadAddr, "http_proxy=http://"+DeadAddr,
		"HTTPS_PROXY=http://"+DeadAddr, "https_proxy=http://"+DeadAddr,
		"NO_PROXY=127.0.0.1,localhost,::1", "no_proxy=127.0.0.1,localhost,::1",
	)
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return leadsOutside(name) || lookup(fixed, name) != ""
	})
	return append(inherited, fixed...)
}

// OriginalEnviron returns the environment that this process started with. It
// is for the go tool, which may have modules to download, and nothing else.
func OriginalEnviron() []string { return slices.Clone(original) }

// ToolCache returns the directory that hack/tools.sh installs into.
func ToolCache() string {
	if dir := lookup(original, "KEYFERRY_TOOLS"); dir != "" {
		return dir
	}
	if dir := lookup(original, "XDG_CACHE_HOME"); dir != "" {
		return filepath.Join(dir, "keyferry")
	}
	return filepath.Join(lookup(original, "HOME"), ".cache", "keyferry")
}

func must(err error) {
	if err != nil {
		panic(fmt.Errorf("hermetic: %w", err))
	}
}
