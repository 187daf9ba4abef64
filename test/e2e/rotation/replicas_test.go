package rotation_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/keyferry/keyferry/test/e2e/world"
	"github.com/keyferry/keyferry/test/hermetic"
)

// These tests stop the operator or count all that it does, so they do not run in parallel.

// serving returns a directory with a certificate for loopback, and a client that trusts it.
func serving(t *testing.T) (dir string, client *http.Client) {
	t.Helper()
	pair, err := w.Cluster.ClientCertificate("receiver")
	world.Must(t, err)
	dir = t.TempDir()
	world.Must(t, os.WriteFile(filepath.Join(dir, "tls.crt"), pair.Cert, 0o600))
	world.Must(t, os.WriteFile(filepath.Join(dir, "tls.key"), pair.Key, 0o600))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(pair.Cert)
	return dir, &http.Client{
		Transport: &http.Transport{DialContext: hermetic.DialContext, TLSClientConfig: &tls.Config{RootCAs: roots}},
	}
}

func TestAStandbyReceives(t *testing.T) {
	s := newSpace(t)
	s.pull("db", "")
	s.pull("api", "")
	alone := w.Options.OperatorArgs
	w.Options.OperatorArgs = append(slices.Clone(alone), "--enable-leader-election")
	t.Cleanup(func() {
		w.Options.OperatorArgs = alone
		if err := w.StopOperator(); err != nil {
			t.Error(err)
		}
		world.Must(t, w.StartOperator())
	})
	w.Restart(t, nil)
	s.WaitRuns("db", 1)
	dir, secure := serving(t)
	standby := w.SecondOperator(t, "--receiver-cert-dir="+dir)
	hook := strings.Replace(s.hookAt(standby), "http:", "https:", 1)
	plain := sender
	sender = secure
	t.Cleanup(func() { sender = plain })

	s.burst(24, hook, s.hook())
	s.put("db", 2)
	expect(t, "the standby's answer", postSigned(hook, hookSecret, "db"), accepted)
	s.waitPassword("db", 2)
	expect(t, "the standby has synced", strings.Contains(standby.Logs(), "secret updated"), false)

	// The leader is gone before it hears of this one.
	world.Must(t, w.StopOperator())
	s.put("api", 2)
	expect(t, "the answer with no leader", postSigned(hook, hookSecret, "api"), accepted)
	s.waitPassword("api", 2)
}

func TestAFloodReachesNoFurtherThanTheReceiver(t *testing.T) {
	s := newSpace(t)
	s.pull("db", "")
	s.rotate("db", 2)
	hook := s.hook()
	requests := func() float64 {
		sum, found := w.Metric(t, "rest_client_requests_total")
		expect(t, "the metric exists", found, true)
		return sum
	}
	const senders, each = 4, 300
	before := requests()
	var group sync.WaitGroup
	for i := range senders {
		group.Go(func() {
			for range each {
				expect(t, "a stranger's answer", postSigned(hook+strings.Repeat("x", i%2), "guess", "db"), refused)
			}
		})
	}
	s.rotate("db", 3)
	group.Wait()
	// The real notification and its sync take about ten.
	if made := requests() - before; made > 50 {
		t.Errorf("%d strangers' requests came with %v requests to the API server", senders*each, made)
	}
	counted, _ := w.Metric(t, "keyferry_notifications_total", `code="401"`)
	expect(t, "refusals are counted", counted >= senders*each, true)
}

// One restart of the operator serves all that must hold across one.
func TestAcrossAKill(t *testing.T) {
	idle, waiting, unnoted := newSpace(t), newSpace(t), newSpace(t)
	halfway, same, changed := newSpace(t), newSpace(t), newSpace(t)
	for _, s := range []space{idle, waiting, unnoted, halfway, same, changed} {
		s.workload(deployment, "web")
		s.pull("db", rollsWeb)
	}
	idle.rotate("db", 2)
	halfway.rotate("db", 2)
	idle.waitRolled(1, deployment, "web")
	halfway.waitRolled(1, deployment, "web")
	// Its status is rolled back below, which is true to life only while nothing has been restarted.
	unnoted.Patch(world.ExternalSecret, "db", `{spec: {target: {rolloutRestart: [{kind: Deployment, name: later}]}}}`)
	unnoted.WaitReady(world.ExternalSecret, "db")
	unnoted.rotate("db", 2)
	waiting.rotate("db", 2)

	w.Restart(t, func() {
		// As if it had died after writing the Secret, and before the status.
		unnoted.setStatus(world.ExternalSecret, "db", `{"rollout": null}`)
		unnoted.Patch(world.ExternalSecret, "db", `{spec: {`+rollsWeb+`}}`)
		// As if it had died after patching the workload, and before the status.
		halfway.setStatus(world.ExternalSecret, "db", `{"rollout": {"pending": [{"kind": "Deployment", "name": "web"}]}}`)
		same.Delete(world.Secret, "db")
		changed.Delete(world.Secret, "db")
		changed.put("db", 2)
	})

	for _, s := range []space{waiting, unnoted, changed, halfway, idle} {
		s.waitRolled(1, deployment, "web")
	}
	same.waitPassword("db", 1)
	same.expectNoChange()
}

func TestWhatArrivedWhileNoOneLedIsHeard(t *testing.T) {
	s, overflowed := newSpace(t), newSpace(t)
	s.pull("db", "")
	s.pull("api", "")
	overflowed.pull("db", "")
	w.Restart(t, func() {
		s.put("db", 2)
		s.setEntry(1, "db")
		overflowed.put("db", 2)
		overflowed.setEntry(40, "unrelated")
	})
	s.waitPassword("db", 2)
	overflowed.waitPassword("db", 2)
	s.WaitRuns("api", 1)
	expect(t, "reads of the other key", s.Proxy.Count("GET", "/data/api"), 1)
}
