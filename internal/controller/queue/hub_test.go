package queue

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/keyferry/keyferry/internal/refs"
)

func TestAChangeWakesExactlyThoseWhoseLastRunFollowedIt(t *testing.T) {
	inBubble(t, func(t *testing.T, q *Queue, _ slotted) {
		random, hub := rand.New(rand.NewPCG(1, 2)), &Hub{}
		anySubject := func() refs.Object { return refs.Object{Kind: refs.Secret, Name: fmt.Sprint(random.IntN(5))} }
		follows := map[types.NamespacedName]map[refs.Object]bool{}
		for range 2000 {
			key := named(fmt.Sprint(random.IntN(8)))
			following := hub.Follow(q, key)
			follows[key] = map[refs.Object]bool{}
			for range random.IntN(4) {
				added := anySubject()
				following.Add(added)
				follows[key][added] = true
			}
			following.Done()

			changed, want := anySubject(), maps.Clone(follows)
			maps.DeleteFunc(want, func(_ types.NamespacedName, all map[refs.Object]bool) bool { return !all[changed] })
			clear(q.asked)
			hub.Changed(changed)
			for woken := range q.asked {
				if want[woken] == nil {
					t.Fatalf("%s was woken by %s", woken, changed)
				}
			}
			if len(q.asked) != len(want) || hub.IsFollowed(changed) != (len(want) > 0) {
				t.Fatalf("%s woke %v, want %v", changed, q.asked, want)
			}
		}
		for key := range follows {
			hub.Follow(q, key).Done()
		}
		if len(hub.subjects)+len(hub.followed) != 0 {
			t.Errorf("it keeps %v and %v", hub.subjects, hub.followed)
		}
	})
}
