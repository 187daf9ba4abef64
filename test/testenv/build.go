package testenv

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/keyferry/keyferry/test/hermetic"
)

var builtOperator = sync.OnceValues(buildOperator)

// BuildOperator returns the path of the keyferry binary: $KEYFERRY_BINARY, or
// else one built from this checkout, with the race detector if the caller has it.
func BuildOperator() (string, error) {
	if path := os.Getenv("KEYFERRY_BINARY"); path != "" {
		if _, err := os.Stat(path); err != nil {
			return "", fmt.Errorf("KEYFERRY_BINARY must be the absolute path of a keyferry binary: %w", err)
		}
		return path, nil
	}
	return builtOperator()
}

// RepoRoot returns the top of the checkout that holds the working directory.
func RepoRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("run this from within the keyferry checkout")
}

func buildOperator() (string, error) {
	root, err := RepoRoot()
	if err != nil {
		return "", err
	}
	race := fmt.Sprintf("-race=%t", raceEnabled())
	id := sha256.Sum256([]byte(root + race))
	path := filepath.Join(hermetic.ToolCache(), "build", fmt.Sprintf("%x", id[:6]), "keyferry")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}

	// Other test processes may be running path, so build beside it and rename.
	// Starting from the last binary spares the linker if nothing has changed.
	next := path + "-" + rand.Text()
	_ = os.Link(path, next)
	defer func() { _ = os.Remove(next) }()

	cmd := exec.Command("go", "build", race, "-o", next, "./cmd/keyferry")
	cmd.Dir, cmd.Env = root, hermetic.OriginalEnviron()
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the operator: %w\n%s", err, output)
	}
	return path, os.Rename(next, path)
}

func raceEnabled() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
