package pull_test

import (
	"fmt"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/test/e2e/world"
)

const asConfigMap = `manifest: {apiVersion: v1, kind: ConfigMap}`

func (s space) waitConfigMap(want keys) {
	s.T.Helper()
	const name = "db"
	s.Eventually(func() error {
		if s.Find(world.ConfigMap, name) == nil {
			return fmt.Errorf("no ConfigMap %s: %s", name, s.Ready(es, name).Message)
		}
		if have := world.Get[corev1.ConfigMap](s.Space, name).Data; !maps.Equal(have, want) {
			return fmt.Errorf("ConfigMap %s: have %q, want %q", name, have, want)
		}
		return nil
	})
}

func TestConfigMapTarget(t *testing.T) {
	s := parallel(t)
	s.Apply("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: db}")
	s.pull("db", extractDB, `target: {deletionPolicy: Delete, `+asConfigMap+`}`)
	s.waitConfigMap(first)
	s.WaitCondition(es, "db", corev1.ConditionTrue, esv1.ReasonResourceSynced)

	s.Patch(world.ConfigMap, "db", `data: {password: edited}`)
	s.waitConfigMap(first)
	s.Delete(world.ConfigMap, "db")
	s.waitConfigMap(first)

	s.Remove("db")
	s.forceSync("db")
	s.WaitCondition(es, "db", corev1.ConditionTrue, esv1.ReasonResourceDeleted)
	s.WaitGone(world.ConfigMap, "db")
}

func TestConfigMapOfSomeoneElse(t *testing.T) {
	s := parallel(t)
	s.Apply("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: db}\ndata: {foreign: x}")
	s.pull("db", extractDB, `target: {`+asConfigMap+`}`)
	s.WaitCondition(es, "db", corev1.ConditionFalse, esv1.ReasonResourceSyncedError, "data.foreign")

	s.pull("db", extractDB, `target: {creationPolicy: Merge, `+asConfigMap+`}`)
	s.waitConfigMap(keys{"foreign": "x", "password": first["password"]})

	s.put("db", keys{"token": "new"})
	s.forceSync("db")
	s.waitConfigMap(keys{"foreign": "x", "token": "new"})
}

func TestUnusableGenericTargets(t *testing.T) {
	s := parallel(t)
	s.pull("unknown", extractDB, `target: {manifest: {apiVersion: example.com/v1, kind: Widget}}`)
	s.pull("cluster-wide", extractDB, `target: {manifest: {apiVersion: v1, kind: Namespace}}`)
	s.WaitFailed(es, "unknown", "invalid generic target", "does not serve that kind")
	s.WaitFailed(es, "cluster-wide", "invalid generic target", "not a namespaced kind")
}
