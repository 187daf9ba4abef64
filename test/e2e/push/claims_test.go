package push_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keyferry/keyferry/test/e2e/world"
)

func TestASecondValueForAPropertyWaitsForItsHolderToLeave(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.push("holder", spec{})
	s.setPassword("other", two)
	s.apply("rival", spec{source: "other"})
	s.WaitFailed(world.PushSecret, "rival", `property "password" is claimed by PushSecret "holder"`)
	s.holds(one, 1)
	s.withdraw("holder")
	s.WaitReady(world.PushSecret, "rival")
	s.WaitVault("db", fields{"password": two})
}

func TestAClaimHoldsAcrossNamespacesAndNamesNobody(t *testing.T) {
	t.Parallel()
	s, tenant := newSpace(t), newSpace(t)
	s.push("holder", spec{})
	tenant.addStore("shared", "", w.Vault.Addr, s.Name)
	tenant.setPassword("source", two)
	tenant.apply("rival", spec{stores: "{name: shared}"})
	ready := tenant.WaitFailed(world.PushSecret, "rival", "another namespace")
	if strings.Contains(ready.Message, "holder") || strings.Contains(ready.Message, s.Name) {
		t.Errorf("the message names the holder: %s", ready.Message)
	}
	tenant.withdraw("rival")
	s.holds(one, 1)
}

func TestTwoPushSecretsRotateOneSource(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.push("senior", spec{})
	s.push("junior", spec{})
	const rotations = 4
	var latest string
	for i := range rotations {
		latest = fmt.Sprint(one, i)
		s.setPassword("source", latest)
		s.WaitVault("db", fields{"password": latest})
	}
	s.WaitReady(world.PushSecret, "junior")
	s.withdraw("senior")
	s.holds(latest, 1+rotations)
	s.setPassword("source", two)
	s.WaitVault("db", fields{"password": two})
	s.withdraw("junior")
	s.hasKeys()
}

func TestAClaimSurvivesARestart(t *testing.T) {
	s := newSpace(t)
	s.push("z-holder", spec{})
	s.push("sharer", spec{})
	w.Restart(t, func() {
		s.setPassword("other", two)
		s.apply("a-rival", spec{source: "other"})
		s.Delete(world.PushSecret, "sharer")
	})
	s.WaitFailed(world.PushSecret, "a-rival", "is claimed by")
	s.WaitGone(world.PushSecret, "sharer")
	s.holds(one, 1)
}
