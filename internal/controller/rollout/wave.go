package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/controller"
	"github.com/keyferry/keyferry/internal/fault"
)

// trustFor is how long a turn is taken to be in use with no word from its holder, which may have gone to
// another controller class. It is also how often those that wait try again without being woken.
const trustFor = time.Minute

// Waves shares maxConcurrent among the children of each ClusterExternalSecret. What lasts is in their
// statuses: a new leader reads those from the API server before it lets the first workload roll.
type Waves struct {
	env  *controller.Env
	wake func(types.NamespacedName)

	mu       sync.Mutex
	byParent map[types.UID]*wave
	byMember map[types.NamespacedName]*wave
}

// NewWaves takes the function that asks for a run of an ExternalSecret.
func NewWaves(env *controller.Env, wake func(types.NamespacedName)) *Waves {
	return &Waves{env: env, wake: wake, byParent: map[types.UID]*wave{}, byMember: map[types.NamespacedName]*wave{}}
}

// parentOf returns "" for an ExternalSecret that shares its limit with no other.
func parentOf(es *esv1.ExternalSecret) types.UID {
	parent := metav1.GetControllerOfNoCopy(es)
	if parent == nil || parent.Kind != "ClusterExternalSecret" || es.Spec.Target.RolloutPolicy.MaxConcurrent == 0 {
		return ""
	}
	return parent.UID
}

func (w *Waves) of(es *esv1.ExternalSecret) *wave {
	key, parent := client.ObjectKeyFromObject(es), parentOf(es)
	w.mu.Lock()
	joined := w.byMember[key]
	w.mu.Unlock()
	if joined != nil && joined.parent == parent {
		return joined
	}
	w.Forget(key)
	if parent == "" || !w.env.ClusterWide {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byParent[parent] == nil {
		w.byParent[parent] = &wave{
			live: w.env.Live, wake: w.wake, parent: parent,
			holders: map[types.NamespacedName]holder{}, waiting: map[types.NamespacedName]bool{},
		}
	}
	joined = w.byParent[parent]
	joined.members++
	w.byMember[key] = joined
	return joined
}

// Forget frees the turns of an ExternalSecret that is gone.
func (w *Waves) Forget(key types.NamespacedName) {
	w.mu.Lock()
	joined := w.byMember[key]
	if joined != nil {
		delete(w.byMember, key)
		joined.members--
		if joined.members == 0 {
			delete(w.byParent, joined.parent)
		}
	}
	w.mu.Unlock()
	if joined != nil {
		joined.report(&esv1.ExternalSecret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}, false)
	}
}

// wave is the children of one parent. A nil wave is that of an ExternalSecret on its own.
type wave struct {
	live   client.Reader
	wake   func(types.NamespacedName)
	parent types.UID
	// members is guarded by the mutex of Waves.
	members int

	mu     sync.Mutex
	loaded bool
	limit  int
	// holders are the children with workloads that roll.
	holders map[types.NamespacedName]holder
	// queue has those that wait for a turn in order, and some that no longer do.
	queue   []types.NamespacedName
	waiting map[types.NamespacedName]bool
}

type holder struct {
	rolling int
	// halt names a workload that has failed.
	halt    string
	heardAt time.Time
	// inherited says that only the last leader has looked at its workloads, which may have failed since.
	inherited bool
}

func holderOf(es *esv1.ExternalSecret) holder {
	held := holder{rolling: len(es.Status.Rollout.Rolling), heardAt: time.Now()}
	if failed := es.Status.Rollout.Failed; len(failed) > 0 {
		held.halt = haltText(failed[0], es.Namespace)
	}
	return held
}

func haltText(failed esv1.RolloutTarget, namespace string) string {
	return fmt.Sprintf("the rollout of %s in namespace %q has failed, "+
		"so restarts are halted until it recovers or the data changes", describe(failed), namespace)
}

// whyBlocked returns "" if one more workload may roll.
func whyBlocked(limit int, holders ...holder) string {
	rolling, inherited := 0, false
	for _, held := range holders {
		rolling, inherited = rolling+held.rolling, inherited || held.inherited
	}
	if halt := haltOf(holders); halt != "" || (rolling < limit && !inherited) {
		return halt
	}
	return fmt.Sprintf("maxConcurrent lets %d roll at once", limit)
}

// haltOf picks the same halt whatever the order.
func haltOf(holders []holder) (halt string) {
	for _, held := range holders {
		halt = max(halt, held.halt)
	}
	return halt
}

func (w *wave) all() []holder { return slices.Collect(maps.Values(w.holders)) }

func (w *wave) set(key types.NamespacedName, held holder) {
	w.holders[key] = held
	if held.rolling == 0 {
		delete(w.holders, key)
	}
}

// admit reserves a turn for one more of an ExternalSecret's workloads, until its next report, or says why not.
func (w *wave) admit(ctx context.Context, es *esv1.ExternalSecret) (blocked string, err error) {
	own, limit := holderOf(es), int(es.Spec.Target.RolloutPolicy.MaxConcurrent)
	if w == nil {
		return whyBlocked(limit, own), nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.load(ctx, es.Name); err != nil {
		return "", fault.Wrap(fault.FromKubernetes(err), "reading the other children")
	}
	key, before := client.ObjectKeyFromObject(es), haltOf(w.all())
	w.limit = limit
	w.set(key, own)
	w.announceHalt(before)
	blocked = whyBlocked(limit, w.all()...)
	if blocked != "" {
		// At once, since a halt may begin or end before this run reports.
		w.enqueue(key)
		return blocked, nil
	}
	own.rolling++
	w.set(key, own)
	return "", nil
}

func (w *wave) enqueue(key types.NamespacedName) {
	if !w.waiting[key] {
		w.waiting[key], w.queue = true, append(w.queue, key)
	}
}

// load reads the statuses of all children at first, and later of holders that have gone silent.
func (w *wave) load(ctx context.Context, childName string) error {
	if !w.loaded {
		var namesakes esv1.ExternalSecretList
		if err := w.live.List(ctx, &namesakes, client.MatchingFields{"metadata.name": childName}); err != nil {
			return err
		}
		for i := range namesakes.Items {
			child := &namesakes.Items[i]
			key, held := client.ObjectKeyFromObject(child), holderOf(child)
			if _, known := w.holders[key]; !known && parentOf(child) == w.parent {
				held.inherited = true
				w.set(key, held)
			}
		}
		w.loaded = true
	}
	for key, held := range w.holders {
		if time.Since(held.heardAt) < trustFor {
			continue
		}
		var child esv1.ExternalSecret
		if err := w.live.Get(ctx, key, &child); client.IgnoreNotFound(err) != nil {
			return err
		}
		if parentOf(&child) != w.parent || child.DeletionTimestamp != nil {
			child.Status.Rollout = esv1.RolloutStatus{}
		}
		w.set(key, holderOf(&child))
	}
	return nil
}

// report ends a run of a child. If there is room it wakes the next in line, whose own report wakes the one after.
func (w *wave) report(es *esv1.ExternalSecret, waits bool) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	key, before := client.ObjectKeyFromObject(es), haltOf(w.all())
	w.set(key, holderOf(es))
	w.announceHalt(before)
	if waits {
		w.enqueue(key)
	} else {
		delete(w.waiting, key)
	}
	for len(w.queue) > 0 && whyBlocked(w.limit, w.all()...) == "" {
		next := w.queue[0]
		w.queue = w.queue[1:]
		if w.waiting[next] {
			delete(w.waiting, next)
			w.wake(next)
			return
		}
	}
}

// announceHalt wakes all that wait when a halt begins or ends, since their statuses name it.
func (w *wave) announceHalt(before string) {
	if haltOf(w.all()) == before {
		return
	}
	for key := range w.waiting {
		w.wake(key)
	}
}
