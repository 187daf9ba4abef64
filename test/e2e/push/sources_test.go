package push_test

import (
	"testing"

	"github.com/keyferry/keyferry/test/e2e/world"
)

var byLabel = spec{selector: "selector: {matchLabels: {push: all}}", rest: "dataTo: [{storeRef: {name: vault}}]"}

func (s space) addLabelled(name string) {
	s.T.Helper()
	s.SetSecret(name, data{name: `{"password":"` + one + `"}`})
	s.Patch(world.Secret, name, "metadata: {labels: {push: all}}")
	s.WaitVault(name, fields{"password": one})
}

func TestASelectorPicksUpNewSecrets(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.push("all", byLabel)
	s.addLabelled("db")
	s.addLabelled("queue")
	s.hasKeys("db", "queue")
	s.holds(one, 1)
	s.withdraw("all")
	s.hasKeys()
}

func TestASourceThatIsReplacedKeepsItsRemoteSecret(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.push("db", spec{})
	s.Delete(world.Secret, "source")
	s.WaitFailed(world.PushSecret, "db", "could not get source secret", "unless it is back by")
	s.setPassword("source", one)
	s.WaitReady(world.PushSecret, "db")
	s.holds(one, 1)
	if claim := s.status("db").Claims[0]; claim.MissingSince != nil {
		t.Errorf("the grace period still runs: %+v", claim)
	}
}

func TestASourceThatStaysAwayIsCleanedUpAfterTheGracePeriod(t *testing.T) {
	w.Restart(t, func() { w.Options.OperatorArgs = []string{"--push-source-grace-period=1s"} })
	t.Cleanup(func() { w.Restart(t, func() { w.Options.OperatorArgs = nil }) })
	s := newSpace(t)
	s.push("db", spec{})
	s.push("keeps", spec{deletionPolicy: "None", rest: "data: [{match: {remoteRef: {remoteKey: kept}}}]"})
	s.push("all", byLabel)
	s.addLabelled("stays")
	s.addLabelled("leaves")

	s.Delete(world.Secret, "source")
	s.Delete(world.Secret, "leaves")
	s.WaitCondition(world.PushSecret, "db", "False", "SourceDeleted", "source secret deleted; provider secrets cleaned up")
	s.WaitFailed(world.PushSecret, "keeps", "could not get source secret")
	s.WaitVault("leaves", nil)
	s.hasKeys("kept", "stays")

	s.setPassword("source", two)
	s.WaitReady(world.PushSecret, "db")
	s.holds(two, 1)
}
