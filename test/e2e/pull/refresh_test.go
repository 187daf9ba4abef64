package pull_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/keyferry/keyferry/test/e2e/world"
)

func TestTimerFollowsTheStore(t *testing.T) {
	s := parallel(t)
	s.pull("db", readPassword, often)
	s.synced("db", first)
	s.put("db", second)
	s.WaitSecret("db", second)
}

func TestRefreshPolicies(t *testing.T) {
	t.Parallel()
	const closed = `syncWindows: {kind: deny, windows: [{schedule: "* * * * *", duration: 1h}]}`
	for name, test := range map[string]struct {
		spec                        string
		followsInputs, followsEdits bool
	}{
		"Periodic":      {"refreshInterval: 1h", true, true},
		"OnChange":      {"refreshPolicy: OnChange, refreshInterval: 1ms", false, true},
		"CreatedOnce":   {"refreshPolicy: CreatedOnce, refreshInterval: 1ms", false, false},
		"interval 0":    {"refreshInterval: 0s", false, false},
		"closed window": {"refreshInterval: 1ms, " + closed, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			s.pull("db", readPassword, test.spec)
			s.synced("db", first)
			held := first
			// Each step has a new value in Vault, so the Secret shows whether it caused a sync.
			step := func(what string, syncs bool, cause func()) {
				t.Helper()
				s.settle()
				next := keys{"password": world.Marker + what}
				s.put("db", next)
				if cause(); syncs {
					held = next
					s.WaitSecret("db", held)
				}
				s.settle()
				equal(t, "after "+what, s.SecretData("db"), held)
			}
			step("nothing", false, func() {})
			step("a change of the store", test.followsInputs, func() {
				s.Patch(world.SecretStore, "vault", `spec: {refreshInterval: 10m}`)
				s.WaitReady(world.SecretStore, "vault")
			})
			step("force-sync", test.followsEdits, func() { s.forceSync("db") })
			step("an edit", test.followsEdits, func() {
				s.Patch(es, "db", `spec: {target: {deletionPolicy: Merge}}`)
				s.WaitReady(es, "db")
			})
			step("drift", true, func() { s.Patch(world.Secret, "db", `stringData: {password: edited, extra: x}`) })
			step("deletion", true, func() { s.Delete(world.Secret, "db") })
		})
	}
}

func TestWindowOpensByItself(t *testing.T) {
	s := parallel(t)
	s.pull("db", readPassword, often, `syncWindows: {kind: allow, windows: [{schedule: "@every 3s", duration: 2s}]}`)
	s.synced("db", first)
	// Ten refreshes do not fit in one window.
	s.WaitRequests(10, "GET", "/data/db")
	s.put("db", second)
	s.WaitSecret("db", second)
}

func TestSpellingOutDefaultsIsNoEdit(t *testing.T) {
	s := parallel(t)
	s.pull("db", readPassword, "refreshPolicy: OnChange")
	s.synced("db", first)
	s.put("db", second)
	s.Patch(es, "db", `spec: {secretStoreRef: {kind: SecretStore}, refreshInterval: 60m}`)
	s.WaitReady(es, "db")
	equal(t, "observedGeneration", s.status("db").ObservedGeneration, 2)
	equal(t, "the Secret", s.SecretData("db"), first)
}

func TestSuspend(t *testing.T) {
	s := parallel(t)
	s.pull("db", readPassword, often)
	s.synced("db", first)
	s.Patch(es, "db", `spec: {suspend: true}`)
	s.WaitReady(es, "db")

	s.put("db", second)
	s.Patch(world.Secret, "db", `stringData: {password: by-hand}`)
	s.forceSync("db")
	s.settle()
	equal(t, "the Secret while suspended", s.SecretData("db"), keys{"password": "by-hand"})

	s.Patch(es, "db", `spec: {suspend: false}`)
	s.synced("db", second)
}

func TestOrphanIsNotRepaired(t *testing.T) {
	s := parallel(t)
	s.pull("db", readPassword, `target: {creationPolicy: Orphan}`)
	s.synced("db", first)
	s.Patch(world.Secret, "db", `stringData: {password: by-hand}`)
	s.settle()
	equal(t, "the Secret", s.SecretData("db"), keys{"password": "by-hand"})
	s.forceSync("db")
	s.WaitSecret("db", first)
}

func TestLostMarksAreRepaired(t *testing.T) {
	s := parallel(t)
	s.pull("db", readPassword)
	s.synced("db", first)
	marked := s.secret("db")
	s.Patch(world.Secret, "db", `metadata: {labels: null, annotations: null, ownerReferences: null}`)
	s.Eventually(func() error {
		if now := s.secret("db"); len(now.Labels) != len(marked.Labels) || len(now.OwnerReferences) != 1 {
			return fmt.Errorf("the Secret has labels %v and owners %v", now.Labels, now.OwnerReferences)
		}
		return nil
	})
}

func TestOutageKeepsTheSecretAndEndsByItself(t *testing.T) {
	s := parallel(t)
	s.pull("db", readPassword, "refreshPolicy: OnChange", `target: {deletionPolicy: Delete}`)
	s.synced("db", first)
	before := s.status("db")

	restore := s.Proxy.Fail("", "", http.StatusServiceUnavailable)
	s.put("db", second)
	s.forceSync("db")
	s.WaitFailed(es, "db", "503")
	equal(t, "the Secret", s.SecretData("db"), first)
	equal(t, "refreshTime", s.status("db").RefreshTime, before.RefreshTime)

	restore()
	s.synced("db", second)
}

func TestStuckStoreDelaysNoOther(t *testing.T) {
	stuck := parallel(t)
	stuck.WaitReady(world.SecretStore, "vault")
	release := stuck.Proxy.Hold(t, "GET", "/data/db")
	stuck.pull("db", readPassword)
	stuck.waitReads("db", 1)

	other := alone(t)
	other.pull("db", readPassword)
	other.synced("db", first)
	release()
	stuck.synced("db", first)
}

func TestARefreshReadsItsSecretOnlyIfSomethingChanged(t *testing.T) {
	s := alone(t)
	s.pull("db", readPassword, often, `target: {creationPolicy: Orphan, template: {metadata: {labels: {team: blue}}}}`)
	s.synced("db", first)
	s.WaitRequests(2, "GET", "/data/db")
	before, _ := w.Metric(t, "rest_client_requests_total", `method="GET"`)
	const refreshes = 6
	s.WaitRequests(refreshes, "GET", "/data/db")
	// A watch that is renewed is a GET too.
	if after, _ := w.Metric(t, "rest_client_requests_total", `method="GET"`); before == 0 || after-before >= refreshes/2 {
		t.Errorf("the reads went from %v to %v in %d refreshes", before, after, refreshes)
	}

	// Only a refresh mends an Orphan.
	s.Patch(world.Secret, "db", `{metadata: {labels: {team: red}}, stringData: {password: edited}}`)
	s.WaitSecret("db", first)
	equal(t, "the label", s.secret("db").Labels["team"], "blue")
}

func TestATemplateThatAsksForTheTimeIsRenderedAtEachRefresh(t *testing.T) {
	s := parallel(t)
	s.pull("db", readPassword, often, `target: {template: {data: {at: '{{ now | unixEpoch }}'}}}`)
	s.WaitReady(es, "db")
	at := s.SecretData("db")["at"]
	s.Eventually(func() error {
		if s.SecretData("db")["at"] == at {
			return errors.New("the time stands still")
		}
		return nil
	})
}
