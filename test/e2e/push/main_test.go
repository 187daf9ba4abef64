// Package push_test runs PushSecrets through the operator's binary, a real API server and a real Vault.
package push_test

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	esv1alpha1 "github.com/keyferry/keyferry/api/externalsecrets/v1alpha1"
	"github.com/keyferry/keyferry/test/e2e/world"
)

var w *world.World

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them can run at once than there are cores.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	world.Main(m, &w, world.Options{ControllerManager: true})
}

const (
	one, two = world.Marker + "-1", world.Marker + "-2"

	// password pushes the source's password to that property of the key db.
	password = "data: [{match: {secretKey: password, remoteRef: {remoteKey: db, property: password}}}]"
)

type (
	data   = map[string]string
	fields = map[string]any
)

// space is a world.Space with a Secret named source.
type space struct{ *world.Space }

func newSpace(t *testing.T) space {
	t.Helper()
	s := space{w.Space(t)}
	s.setPassword("source", one)
	return s
}

func (s space) setPassword(secret, text string) {
	s.T.Helper()
	s.SetSecret(secret, data{"password": text})
}

// spec is that of a PushSecret. By default it pushes source to the store named vault, and deletes.
type spec struct {
	source, selector, stores, deletionPolicy string
	// rest holds the other fields, in YAML's flow style.
	rest string
}

func (p spec) String() string {
	return fmt.Sprintf("{selector: {secret: {%s}}, secretStoreRefs: [%s], deletionPolicy: %s, %s}",
		cmp.Or(p.selector, "name: "+cmp.Or(p.source, "source")), cmp.Or(p.stores, "{name: vault}"),
		cmp.Or(p.deletionPolicy, "Delete"), strings.Join(strings.Fields(cmp.Or(p.rest, password)), " "))
}

func (s space) apply(name string, spec spec) {
	s.T.Helper()
	s.Applyf("apiVersion: external-secrets.io/v1alpha1\nkind: PushSecret\nmetadata: {name: %s}\nspec: %s", name, spec)
}

func (s space) push(name string, spec spec) {
	s.T.Helper()
	s.apply(name, spec)
	s.WaitReady(world.PushSecret, name)
}

func (s space) withdraw(name string) {
	s.T.Helper()
	s.Delete(world.PushSecret, name)
	s.WaitGone(world.PushSecret, name)
}

func (s space) status(name string) esv1alpha1.PushSecretStatus {
	s.T.Helper()
	return world.Get[esv1alpha1.PushSecret](s.Space, name).Status
}

// addStore adds a SecretStore that logs in as the one named vault does.
func (s space) addStore(name, labels, server, mount string) {
	s.T.Helper()
	s.Applyf(`
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: %s, labels: {%s}}
spec: {provider: {vault: {server: %q, path: %s, auth: {kubernetes: {role: %s, serviceAccountRef: {name: %s}}}}}}`,
		name, labels, server, mount, world.VaultRole, world.VaultUser)
}

// holds checks at once that the key db has this password, in this version.
func (s space) holds(password string, version int) {
	s.T.Helper()
	if have := s.Read("db"); have["password"] != password || s.Version("db") != version {
		s.T.Fatalf("db holds %v in version %d, want %q in version %d", have, s.Version("db"), password, version)
	}
}

// hasKeys checks the top of the mount, where a key shows even if it has only metadata.
func (s space) hasKeys(want ...string) {
	s.T.Helper()
	listing, err := w.Vault.Client.Logical().List(s.Name + "/metadata")
	world.Must(s.T, err)
	var have []string
	if listing != nil {
		for _, key := range listing.Data["keys"].([]any) {
			have = append(have, key.(string))
		}
	}
	if !slices.Equal(have, want) {
		s.T.Fatalf("the mount has the keys %q, want %q", have, want)
	}
}

func (s space) setMetadata(custom data) {
	s.T.Helper()
	_, err := w.Vault.Client.Logical().Write(s.Name+"/metadata/db", fields{"custom_metadata": custom})
	world.Must(s.T, err)
}

func (s space) metadata() fields {
	s.T.Helper()
	metadata, err := s.KV().GetMetadata(context.Background(), "db")
	world.Must(s.T, err)
	return metadata.CustomMetadata
}

func (s space) waitFinalizers(kind world.Kind, name string, want ...string) {
	s.T.Helper()
	s.Eventually(func() error {
		if have := s.Find(kind, name).GetFinalizers(); !slices.Equal(have, want) {
			return fmt.Errorf("%s %s has the finalizers %q, want %q", kind.Kind, name, have, want)
		}
		return nil
	})
}
