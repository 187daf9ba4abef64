package queue

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/keyferry/keyferry/internal/refs"
)

// manyFollowers is how many objects a change may wake before it counts as bulk.
const manyFollowers = 16

// AnyName follows every object of a kind in a namespace.
const AnyName = "*"

// Hub wakes the objects that follow another object when that one changes. The zero value is ready.
type Hub struct {
	mu       sync.Mutex
	subjects map[refs.Object]*subject
	followed map[follower][]*link
}

type follower struct {
	queue *Queue
	key   types.NamespacedName
}

// subject is an object that is followed.
type subject struct {
	object refs.Object
	links  []*link
}

// link knows its place in the subject's list, so that leaving a store with many followers takes no search.
type link struct {
	follower
	subject *subject
	place   int
}

// Changed wakes the followers of an object.
func (h *Hub) Changed(object refs.Object) {
	h.mu.Lock()
	woken := slices.Concat(h.linksTo(object),
		h.linksTo(refs.Object{Kind: object.Kind, Namespace: object.Namespace, Name: AnyName}))
	h.mu.Unlock()
	priority := Urgent
	if len(woken) > manyFollowers {
		priority = Bulk
	}
	for _, each := range woken {
		each.queue.Add(each.key, priority)
	}
}

func (h *Hub) linksTo(object refs.Object) []*link {
	if known := h.subjects[object]; known != nil {
		return known.links
	}
	return nil
}

// IsFollowed reports whether any object follows this one by its name.
func (h *Hub) IsFollowed(object refs.Object) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.subjects[object] != nil
}

// Following collects what one run of one object follows.
type Following struct {
	hub *Hub
	follower
	// added has an entry for all that is followed, which is false for what only the last run asked for.
	added map[refs.Object]bool
}

// Follow starts the list of what an object follows anew. Until Done the old list holds too.
func (h *Hub) Follow(queue *Queue, key types.NamespacedName) *Following {
	f := &Following{hub: h, follower: follower{queue: queue, key: key}, added: map[refs.Object]bool{}}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, old := range h.followed[f.follower] {
		f.added[old.subject.object] = false
	}
	return f
}

// Add follows an object from now on. Call it before reading that object, so that no change is missed.
func (f *Following) Add(object refs.Object) {
	_, linked := f.added[object]
	f.added[object] = true
	if linked {
		return
	}
	h := f.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.subjects == nil {
		h.subjects, h.followed = map[refs.Object]*subject{}, map[follower][]*link{}
	}
	if h.subjects[object] == nil {
		h.subjects[object] = &subject{object: object}
	}
	to := h.subjects[object]
	added := &link{follower: f.follower, subject: to, place: len(to.links)}
	to.links, h.followed[f.follower] = append(to.links, added), append(h.followed[f.follower], added)
}

// Done stops following whatever was not added.
func (f *Following) Done() {
	h := f.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	kept := slices.DeleteFunc(h.followed[f.follower], func(old *link) bool {
		if f.added[old.subject.object] {
			return false
		}
		h.unlink(old)
		return true
	})
	if len(kept) == 0 {
		delete(h.followed, f.follower)
	} else {
		h.followed[f.follower] = kept
	}
}

func (h *Hub) unlink(old *link) {
	from, last := old.subject, len(old.subject.links)-1
	from.links[last].place = old.place
	from.links[old.place], from.links[last] = from.links[last], nil
	from.links = from.links[:last]
	if last == 0 {
		delete(h.subjects, from.object)
	}
}
