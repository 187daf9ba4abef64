package pull_test

import (
	"testing"

	"github.com/keyferry/keyferry/test/e2e/world"
)

func TestImmutableTarget(t *testing.T) {
	s := parallel(t)
	s.SetSecret("db", keys{"password": "stale"})
	s.pull("db", readPassword, `target: {immutable: true}`)
	s.synced("db", first)
	equal(t, "immutable", s.secret("db").Immutable, new(true))

	s.put("db", second)
	s.Patch(es, "db", `spec: {refreshInterval: 2h}`)
	s.WaitReady(es, "db")
	equal(t, "the frozen Secret", s.SecretData("db"), first)
	equal(t, "the version that it holds", s.status("db").Sources[0].Version, "1")

	s.Patch(es, "db", `spec: {target: {immutable: false}}`)
	s.WaitFailed(es, "db", "could not update secret, target is immutable", "delete the Secret")
	s.Delete(world.Secret, "db")
	s.synced("db", second)
}
