package rotation_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/marks"
	"github.com/keyferry/keyferry/internal/pull"
	"github.com/keyferry/keyferry/test/e2e/world"
)

var (
	deployment  = appsv1.SchemeGroupVersion.WithKind("Deployment")
	statefulSet = appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	daemonSet   = appsv1.SchemeGroupVersion.WithKind("DaemonSet")
)

const rollsWeb = `target: {rolloutRestart: [{kind: Deployment, name: web}]}`

func (s space) manifestOf(kind world.Kind, name string) string {
	return fmt.Sprintf(
		`{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: %s, labels: {app: %[2]s}},
  spec: {selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: main, image: registry.example.com/app}]}}}}`,
		kind.Kind,
		name,
		s.Name,
	)
}

func (s space) workload(kind world.Kind, name string) {
	s.T.Helper()
	s.Apply(s.manifestOf(kind, name))
}

// rollouts counts the changes of a workload's spec.
func (s space) rollouts(kind world.Kind, name string) int {
	s.T.Helper()
	return int(s.Find(kind, name).GetGeneration()) - 1
}

func (s space) stamp(name string) string {
	s.T.Helper()
	annotation := pull.ChangeAnnotation(world.Get[esv1.ExternalSecret](s.Space, name))
	return world.Get[corev1.Secret](s.Space, name).Annotations[annotation]
}

// waitSettled waits until the Secret's latest change has been dealt with.
func (s space) waitSettled(name string) (status esv1.RolloutStatus) {
	s.T.Helper()
	s.Eventually(func() error {
		if status = s.status(name).Rollout; status.Change == "" || len(status.Pending) > 0 || status.Change != s.stamp(name) {
			return fmt.Errorf("%s/%s: the rollout is at %+v", s.Name, name, status)
		}
		return nil
	})
	return status
}

func (s space) waitRolled(want int, kind world.Kind, name string) {
	s.T.Helper()
	eventually(s.T, s.Name+": enough rollouts of "+name, func() bool { return s.rollouts(kind, name) >= want }, true)
	s.waitSettled("db")
	expect(s.T, s.Name+": rollouts of "+name, s.rollouts(kind, name), want)
}

// expectNoChange needs no wait: the stamp is written together with the data, and nothing rolls without one.
func (s space) expectNoChange() {
	s.T.Helper()
	expect(s.T, "the stamp", s.stamp("db"), "")
	expect(s.T, "pending workloads", len(s.status("db").Rollout.Pending), 0)
	expect(s.T, "rollouts", s.rollouts(deployment, "web"), 0)
}

func (s space) setStatus(kind world.Kind, name, status string) {
	s.T.Helper()
	world.Must(
		s.T,
		w.Client.Status().
			Patch(context.Background(), s.Find(kind, name),
				client.RawPatch(types.MergePatchType, []byte(`{"status": `+status+`}`))),
	)
}

// setEntry leaves the store's list as another replica would have.
func (s space) setEntry(sequence int, key string) {
	s.T.Helper()
	s.setStatus(
		world.SecretStore,
		"vault",
		fmt.Sprintf(`{"notifications": [{"sequence": %d, "time": %q, "keys": [%q]}]}`, sequence,
			time.Now().UTC().Format(metav1.RFC3339Micro), key),
	)
}

func (s space) forceSync() {
	s.T.Helper()
	reads := s.Proxy.Count("GET", "/data/db")
	s.AfterRun("db", func() {
		s.Patch(world.ExternalSecret, "db", fmt.Sprintf(`{metadata: {annotations: {force-sync: "%d"}}}`, reads))
	})
	eventually(s.T, "the sync has been made",
		func() string { return world.Get[corev1.Secret](s.Space, "db").Annotations["force-sync"] }, fmt.Sprint(reads))
}

func TestAChangeRollsEachKindOnce(t *testing.T) {
	t.Parallel()
	s, neighbour := newSpace(t), space{w.BareSpace(t)}
	s.workload(deployment, "web")
	s.workload(deployment, "bystander")
	s.workload(statefulSet, "queue")
	s.workload(daemonSet, "agent")
	neighbour.workload(daemonSet, "agent")
	s.pull(
		"db",
		`target: {rolloutRestart: [{kind: Deployment, name: web}, {kind: Deployment, selector: {matchLabels: {app: web}}},
  {kind: StatefulSet, name: queue}, {kind: DaemonSet, selector: {matchLabels: {app: agent}}}]}`,
	)
	s.expectNoChange()

	s.rotate("db", 2)
	s.waitRolled(1, deployment, "web")
	s.waitRolled(1, statefulSet, "queue")
	s.waitRolled(1, daemonSet, "agent")
	s.WaitEvent(world.ExternalSecret, "db", "RolloutRestarted", `Deployment "web"`)
	expect(t, "rollouts of others", s.rollouts(deployment, "bystander")+neighbour.rollouts(daemonSet, "agent"), 0)

	stamp := s.stamp("db")
	s.Patch(world.ExternalSecret, "db",
		`{spec: {target: {rolloutRestart: [{kind: Deployment, name: web}, {kind: Deployment, name: bystander}]}}}`)
	s.forceSync()
	expect(t, "the stamp after a refresh", s.waitSettled("db").Change, stamp)
	expect(t, "rollouts of a workload that was listed later", s.rollouts(deployment, "bystander"), 0)

	s.rotate("db", 3)
	s.waitRolled(2, deployment, "web")
}

func TestChangesCloseTogetherShareARollout(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.workload(deployment, "web")
	s.pull("db", rollsWeb)
	s.pull("api", rollsWeb)
	began := time.Now()
	s.rotate("db", 2)
	s.rotate("db", 3)
	s.rotate("api", 2)
	last := max(s.waitSettled("db").SeenAt.Sub(began), s.waitSettled("api").SeenAt.Sub(began))
	// On a machine so busy that the changes were not close together, each may have a rollout of its own.
	if rollouts, most := s.rollouts(deployment, "web"), 1+int(last/(3*time.Second)); rollouts < 1 || rollouts > most {
		t.Errorf("three changes within %s made %d rollouts", last, rollouts)
	}
}

func TestTheSameDataRollsNothing(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.workload(deployment, "web")
	s.pull("db", "")
	s.rotate("db", 2)
	s.Patch(world.ExternalSecret, "db", `{spec: {`+rollsWeb+`}}`)
	s.WaitReady(world.ExternalSecret, "db")
	for _, harm := range []func(){
		func() { s.put("db", 2); s.forceSync() },
		func() { s.Patch(world.Secret, "db", `{stringData: {password: tampered}}`) },
		func() {
			s.Patch(world.Secret, "db", `{metadata: {annotations: null}, stringData: {password: replaced}}`)
		},
		func() { s.Delete(world.Secret, "db") },
	} {
		harm()
		s.waitPassword("db", 2)
		s.expectNoChange()
	}
}

func TestAFirstSyncOntoAnExistingSecretRollsNothing(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.workload(deployment, "web")
	s.SetSecret("db", map[string]string{"password": "by hand"})
	s.pull("db", `target: {creationPolicy: Merge, rolloutRestart: [{kind: Deployment, name: web}]}`)
	s.waitPassword("db", 1)
	s.expectNoChange()

	s.Patch(world.Secret, "db", `{stringData: {theirs: other}}`)
	// Another writer's key calls for no repair, so the marks follow only with the next sync.
	s.forceSync()
	eventually(t, "the Secret has been marked anew",
		func() bool { return marks.SecretIntact(world.Get[corev1.Secret](s.Space, "db")) }, true)
	s.expectNoChange()
}

func TestASecretMadeAnewWithOtherDataRolls(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.workload(deployment, "web")
	s.pull("db", `target: {immutable: true, rolloutRestart: [{kind: Deployment, name: web}]}`)
	s.put("db", 2)
	s.Delete(world.Secret, "db")
	s.waitPassword("db", 2)
	s.waitRolled(1, deployment, "web")
}

func TestAnAbsentWorkloadIsReported(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.workload(deployment, "web")
	s.pull(
		"db",
		`target: {rolloutRestart: [{kind: Deployment, name: typo}, `+
			`{kind: DaemonSet, selector: {matchLabels: {app: none}}}, {kind: Deployment, name: web}]}`,
	)
	s.rotate("db", 2)
	s.waitRolled(1, deployment, "web")
	s.WaitEvent(world.ExternalSecret, "db", "RolloutFailed", `Deployment "typo": not found`, `none matches "app=none"`)
	expect(t, "the status names it", strings.Contains(s.status("db").Rollout.Message, `"typo"`), true)
	expect(t, "Ready", s.Ready(world.ExternalSecret, "db").Status, corev1.ConditionTrue)

	s.workload(deployment, "typo")
	s.forceSync()
	expect(t, "rollouts of the latecomer", s.rollouts(deployment, "typo"), 0)
}

const freeze = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: $NS}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments]}]
  validations: [{expression: "object.metadata.namespace != '$NS' || object.metadata.name != 'frozen'",
    reason: Forbidden}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: $NS}
spec: {policyName: $NS, validationActions: [Deny]}
`

func TestAForbiddenRestartIsReportedAndTriedAgain(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.workload(deployment, "web")
	s.workload(deployment, "frozen")
	s.Apply(freeze)
	s.pull("db", `target: {rolloutRestart: [{kind: Deployment, selector: {}}]}`)
	eventually(t, "the policy is in force", func() bool {
		return w.Client.Update(t.Context(), s.Find(deployment, "frozen"), client.DryRunAll) != nil
	}, true)
	s.rotate("db", 2)
	s.WaitEvent(world.ExternalSecret, "db", "RolloutFailed", `Deployment "frozen"`, "get, list and patch")
	expect(t, "Ready", s.Ready(world.ExternalSecret, "db").Status, corev1.ConditionTrue)
	eventually(t, "rollouts of the other", func() int { return s.rollouts(deployment, "web") }, 1)

	s.Delete(world.Kind{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "ValidatingAdmissionPolicyBinding"},
		s.Name)
	s.waitRolled(1, deployment, "frozen")
	expect(t, "rollouts of the other", s.rollouts(deployment, "web"), 1)
	expect(t, "the message", s.status("db").Rollout.Message, "")
}
