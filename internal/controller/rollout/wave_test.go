package rollout

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

const oneAtATime = "restartConsumers: true, rolloutPolicy: {maxConcurrent: 1}"

// finishAll lets each rollout take a few seconds.
func (f *fixture) finishAll(rounds int) {
	for range rounds {
		f.pass(5 * time.Second)
		f.finish(f.rolling()...)
	}
}

func TestAWaveKeepsItsLimitWhereverTheOperatorDies(t *testing.T) {
	for writes := range 40 {
		inBubble(t, func(f *fixture) {
			f.deploy("a", "x/one", "x/three", "x/two", "y/one", "z/one")
			f.children("restartConsumers: true, rolloutPolicy: {maxConcurrent: 2}", "x", "y", "z")
			f.writesLeft = writes
			f.rotate("a")
			for i := 0; i < 10 && f.writesLeft > 0; i++ {
				f.finish(f.rolling()...)
				f.pass(5 * time.Second)
			}
			f.start()
			f.finishAll(8)
			f.restarted("x/one:1 x/three:1 x/two:1 y/one:1 z/one:1")
			if f.mostRolling != 2 {
				f.Errorf("with a death after %d writes, %d rolled at once", writes, f.mostRolling)
			}
			f.idle()
		})
	}
}

func TestAFailedRolloutHaltsTheWave(t *testing.T) {
	for name, test := range map[string]struct {
		mend func(*fixture)
		want string
	}{
		"it recovers":      {func(f *fixture) { f.finish("x/one") }, "x/one:1 x/two:1 y/one:1 z/one:1"},
		"the data changes": {func(f *fixture) { f.rotate("a") }, "x/one:2 x/two:2 y/one:1 z/one:1"},
		"another key does": {func(f *fixture) { f.rotate("b") }, "x/one:1 x/two:1 y/one:1 z/one:1"},
		"it is deleted":    {func(f *fixture) { delete(f.deployments, "x/one") }, "x/one:1 x/two:1 y/one:1 z/one:1"},
		"its ExternalSecret is deleted": {
			func(f *fixture) { delete(f.externalSecrets, "x") }, "x/one:1 x/two:1 y/one:1 z/one:1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(f *fixture) {
				f.deploy("a", "x/one", "x/two", "y/one", "z/one")
				f.children("restartConsumers: true, rolloutPolicy: {maxConcurrent: 2}", "x", "y", "z")
				f.rotate("a")
				f.pass(settle)
				f.says(f.status("y").Waiting, "maxConcurrent lets 2 roll at once")
				f.fail("x/one")
				f.finish("x/two")
				for range 2 {
					f.pass(settle)
					f.says(fmt.Sprint(f.status("x").Failed), "Deployment one")
					f.says(f.status("z").Waiting, `Deployment "one" in namespace "x" has failed`)
					f.pass(time.Hour)
					f.restarted("x/one:1 x/two:1")
					f.start()
				}
				test.mend(f)
				f.finishAll(20)
				f.restarted(test.want)
				f.idle()
			})
		})
	}
}

func TestAnExternalSecretOnItsOwnTriesNewDataOnTheFailedWorkloadFirst(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.deploy("a", "x/one", "x/two", "y/one")
		f.children(oneAtATime, "x", "y")
		f.externalSecrets["x"].OwnerReferences = nil
		f.rotate("a")
		f.pass(settle)
		f.fail("x/one")
		f.pass(settle)
		f.says(f.status("x").Waiting, `Deployment "one" in namespace "x" has failed`)
		f.rotate("a")
		f.pass(settle)
		f.restarted("x/one:2 y/one:2")
		f.finishAll(3)
		f.restarted("x/one:2 x/two:1 y/one:2")
	})
}

func TestARefusedRestartDoesNotKeepTheOnlyTurn(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.deploy("a", "x/frozen", "x/one", "y/one")
		f.children(oneAtATime, "x", "y")
		f.frozen = "x/frozen"
		f.rotate("a")
		f.finishAll(6)
		f.restarted("x/one:1 y/one:1")
		f.says(f.status("x").Message, `could not restart Deployment "frozen"`)
		f.frozen = ""
		f.finishAll(12)
		f.restarted("x/frozen:1 x/one:1 y/one:1")
		f.idle()
	})
}

func TestTheRunsOfAWaveGrowWithItsSize(t *testing.T) {
	inBubble(t, func(f *fixture) {
		const size = 50
		for i := range size {
			f.deploy("a", fmt.Sprintf("n%d/web", i))
			f.children("restartConsumers: true, rolloutPolicy: {maxConcurrent: 5}", fmt.Sprint("n", i))
		}
		f.rotate("a")
		f.finishAll(size/5 + 3)
		f.idle()
		if len(f.restarts) != size || f.mostRolling != 5 || f.runs > 10*size {
			f.Errorf("%d restarts, %d at once, in %d runs", len(f.restarts), f.mostRolling, f.runs)
		}
	})
}

// Children run at the same time, so one may report between another's refusal and that one's own report.
func TestAChildThatWasJustRefusedHearsOfAHalt(t *testing.T) {
	child := func(namespace string) *esv1.ExternalSecret {
		es := &esv1.ExternalSecret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "db"}}
		es.Spec.Target.RolloutPolicy.MaxConcurrent = 1
		return es
	}
	web := []esv1.RolloutTarget{{Kind: "Deployment", Name: "web"}}
	for name, failed := range map[string][2][]esv1.RolloutTarget{"begins": {nil, web}, "ends": {web, nil}} {
		var woken []string
		shared := &wave{
			loaded: true, holders: map[types.NamespacedName]holder{}, waiting: map[types.NamespacedName]bool{},
			wake: func(key types.NamespacedName) { woken = append(woken, key.Namespace) },
		}
		first, second := child("x"), child("y")
		first.Status.Rollout = esv1.RolloutStatus{Rolling: web, Failed: failed[0]}
		shared.report(first, false)
		if blocked, err := shared.admit(t.Context(), second); blocked == "" || err != nil {
			t.Fatalf("the second was admitted, with %v", err)
		}
		first.Status.Rollout.Failed = failed[1]
		shared.report(first, false)
		shared.report(second, true)
		if !slices.Equal(woken, []string{"y"}) {
			t.Errorf("a halt %s, and wakes %q", name, woken)
		}
	}
}
