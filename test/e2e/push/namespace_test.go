package push_test

import (
	"testing"

	"github.com/keyferry/keyferry/test/e2e/world"
)

func pushThenLoseCredentials(t *testing.T) (s space, token string) {
	s = newSpace(t)
	token, err := w.Vault.NewToken(world.VaultRole)
	world.Must(t, err)
	s.useToken(token, s.Name, "v2")
	s.WaitReady(world.SecretStore, "vault")
	s.push("db", spec{})
	s.waitFinalizers(world.SecretStore, "vault", storeFinalizer)
	s.Delete(world.Secret, "token")
	s.WaitFailed(world.SecretStore, "vault", "token")
	return s, token
}

func TestANamespaceIsCleanedUpWithTheSessionThatIsHeld(t *testing.T) {
	t.Parallel()
	s, _ := pushThenLoseCredentials(t)
	s.Delete(world.Namespace, s.Name)
	s.WaitGone(world.Namespace, s.Name)
	s.hasKeys()
}

func TestANamespaceThatCannotBeCleanedUpIsLetGo(t *testing.T) {
	t.Parallel()
	s, token := pushThenLoseCredentials(t)
	world.Must(t, w.Vault.Client.Auth().Token().RevokeTree(token))
	s.Delete(world.Namespace, s.Name)
	s.WaitGone(world.PushSecret, "db")
	s.WaitGone(world.SecretStore, "vault")
	s.WaitEvent(world.Namespace, s.Name, "SecretsLeftBehind", "$NS/db", "SecretStore/vault db/password")
	s.holds(one, 1)
}
