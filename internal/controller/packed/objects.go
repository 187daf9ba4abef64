package packed

import (
	"hash/maphash"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/spec/decode"
)

// objects holds the ExternalSecrets of all namespaces. Its handlers and indexers are set before it is filled.
type objects struct {
	handlers []toolscache.ResourceEventHandler
	indexers map[string]client.IndexerFunc
	// recent spares the decoding of an object that is asked for several times in a row, as in a run.
	recent [64]atomic.Pointer[decoded]

	mu sync.RWMutex
	// texts is by namespace and then name.
	texts   map[string]map[string]text
	indexed map[indexEntry][]types.NamespacedName
}

type indexEntry struct{ field, namespace, value string }

type decoded struct {
	text   text
	object *esv1.ExternalSecret
}

var recentSeed = maphash.MakeSeed()

// decode returns an object that must not be modified, or nil for no text.
func (o *objects) decode(packed text) *esv1.ExternalSecret {
	if packed == "" {
		return nil
	}
	slot := &o.recent[maphash.String(recentSeed, string(packed))%uint64(len(o.recent))]
	if known := slot.Load(); known != nil && known.text == packed {
		return known.object
	}
	object, whole := &esv1.ExternalSecret{}, packed.unpack()
	if kubejson.Unmarshal(whole, object) != nil {
		object = &esv1.ExternalSecret{}
		_ = kubejson.Unmarshal(decode.PruneAndMark(whole, reflect.TypeOf(*object)), object) // What is left fits.
	}
	slot.Store(&decoded{text: packed, object: object})
	return object
}

func (o *objects) textOf(key types.NamespacedName) text {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return o.texts[key.Namespace][key.Name]
}

// keys lists one namespace, or all.
func (o *objects) keys(namespace string) (keys []types.NamespacedName) {
	o.mu.RLock()
	defer o.mu.RUnlock()
	for each, named := range o.texts {
		if namespace == "" || each == namespace {
			for name := range named {
				keys = append(keys, types.NamespacedName{Namespace: each, Name: name})
			}
		}
	}
	return keys
}

func (o *objects) keysUnder(entry indexEntry) []types.NamespacedName {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return slices.Clone(o.indexed[entry])
}

// set stores an object, or removes it if there is no text, and then tells the handlers.
// Only the reflector of the object's namespace calls it.
func (o *objects) set(key types.NamespacedName, next text, initial bool) {
	last := o.textOf(key)
	if last == next {
		return
	}
	before, after := o.decode(last), o.decode(next)
	o.store(key, next, o.entriesOf(before), o.entriesOf(after))
	for _, handler := range o.handlers {
		switch {
		case before == nil:
			handler.OnAdd(after, initial)
		case after == nil:
			handler.OnDelete(before)
		default:
			handler.OnUpdate(before, after)
		}
	}
}

func (o *objects) store(key types.NamespacedName, next text, was, is sets.Set[indexEntry]) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for entry := range is.Difference(was) {
		o.indexed[entry] = append(o.indexed[entry], key)
	}
	for entry := range was.Difference(is) {
		o.indexed[entry] = slices.DeleteFunc(o.indexed[entry], func(other types.NamespacedName) bool { return other == key })
		if len(o.indexed[entry]) == 0 {
			delete(o.indexed, entry)
		}
	}
	if o.texts[key.Namespace] == nil {
		o.texts[key.Namespace] = map[string]text{}
	}
	o.texts[key.Namespace][key.Name] = next
	if next == "" {
		delete(o.texts[key.Namespace], key.Name)
	}
	if len(o.texts[key.Namespace]) == 0 {
		delete(o.texts, key.Namespace)
	}
}

// entriesOf gives each value twice: for lists of the object's namespace, and for lists of all.
func (o *objects) entriesOf(object *esv1.ExternalSecret) sets.Set[indexEntry] {
	if object == nil {
		return nil
	}
	entries := sets.New[indexEntry]()
	for field, valuesOf := range o.indexers {
		for _, value := range valuesOf(object) {
			entries.Insert(indexEntry{field, object.Namespace, value}, indexEntry{field, "", value})
		}
	}
	return entries
}
