package packed

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// feed is the store of the reflector of one namespace, or of all.
type feed struct {
	objects   *objects
	namespace string
	listed    chan struct{}
	// relists says that the first list is in.
	relists bool
}

func keyOf(object any) types.NamespacedName {
	return types.NamespacedName{Namespace: object.(*item).namespace, Name: object.(*item).name}
}

func (f *feed) Add(object any) error { return f.Update(object) }

func (f *feed) Update(object any) error {
	f.objects.set(keyOf(object), object.(*item).text, false)
	return nil
}

func (f *feed) Delete(object any) error {
	f.objects.set(keyOf(object), "", false)
	return nil
}

// Replace takes a fresh list. The handlers learn of what changed while the watch was down.
func (f *feed) Replace(list []any, _ string) error {
	gone := sets.New(f.objects.keys(f.namespace)...)
	for _, object := range list {
		gone.Delete(keyOf(object))
		f.objects.set(keyOf(object), object.(*item).text, !f.relists)
	}
	for key := range gone {
		f.objects.set(key, "", false)
	}
	if !f.relists {
		f.relists = true
		close(f.listed)
	}
	return nil
}

func (f *feed) Resync() error { return nil }
