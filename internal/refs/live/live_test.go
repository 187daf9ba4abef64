package live

import (
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/keyferry/keyferry/internal/fault"
)

func TestOperatorTokenFollowsItsFile(t *testing.T) {
	config := &rest.Config{BearerTokenFile: filepath.Join(t.TempDir(), "token")}
	if _, err := (Cluster{Config: config}).OperatorToken(); !fault.Is(err, fault.Unresolved) {
		t.Errorf("with no token: %v", err)
	}
	config.BearerToken = "at start"
	if err := os.WriteFile(config.BearerTokenFile, []byte("rotated\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if token, err := (Cluster{Config: config}).OperatorToken(); token != "rotated" {
		t.Errorf("have %q, %v", token, err)
	}
}
