package migrate

import (
	"encoding/json"
	"os"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keyferry/keyferry/internal/cli/yamlfile"
	"github.com/keyferry/keyferry/internal/fault"
)

// savedItem is one line of the saved file. A spec, an annotation or a Helm record may hold
// a secret value, so of those objects only the name and the changed part are kept.
type savedItem struct {
	CRD           map[string]any `json:"crd,omitempty"`
	Webhook       map[string]any `json:"webhook,omitempty"`
	HelmRecord    string         `json:"helmRecord,omitempty"`
	Object        string         `json:"object,omitempty"`
	ManagedFields any            `json:"managedFields,omitempty"`
}

// savedFile is made when the first item is added, so a run that changes nothing leaves none.
type savedFile struct {
	path string
	file *os.File
	// objects holds the UID and resourceVersion of those whose managedFields are in the file.
	objects map[string]bool
}

// add returns once the items are on disk.
func (s *savedFile) add(items []savedItem) (err error) {
	if len(items) == 0 {
		return nil
	}
	if s.file == nil {
		s.file, err = os.OpenFile(s.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	for i := 0; i < len(items) && err == nil; i++ {
		err = json.NewEncoder(s.file).Encode(items[i])
	}
	if err == nil {
		err = s.file.Sync()
	}
	if err != nil {
		return fault.From(fault.Wrap(yamlfile.FileError(s.path, err), "could not save the present state")).
			Remedy("name a new file with --save-to")
	}
	return nil
}

func (s *savedFile) close() {
	if s.file != nil {
		_ = s.file.Close() // all of it was synced
	}
}

// unsaved returns the items for the objects whose managedFields are going to change.
func (s *savedFile) unsaved(k *kind, objects ...*unstructured.Unstructured) (items []savedItem) {
	for _, object := range objects {
		if id := string(object.GetUID()) + "/" + object.GetResourceVersion(); k.hasStaleFields(object) && !s.objects[id] {
			s.objects[id] = true
			items = append(items,
				savedItem{Object: nameOf(object), ManagedFields: mapAt(object.Object, "metadata")["managedFields"]})
		}
	}
	return items
}

func (s *savedFile) addCluster(found *cluster) error {
	var items []savedItem
	for _, k := range found.kinds {
		if k.live != nil && (k.outdated || k.unprotected() || len(k.oldStoredVersions()) > 0) {
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(k.live)
			if err != nil {
				return err
			}
			object := &unstructured.Unstructured{Object: fields}
			object.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
			items = append(items, savedItem{CRD: restorable(object)})
		}
		items = append(items, s.unsaved(k, k.objects...)...)
	}
	for _, webhook := range found.webhooks {
		items = append(items, savedItem{Webhook: restorable(webhook)})
	}
	for _, r := range found.releases {
		if len(r.unprotected) > 0 {
			items = append(items, savedItem{HelmRecord: nameOf(r.record)})
		}
	}
	return s.add(items)
}

// restorable drops what the API server would refuse on the way back.
func restorable(object *unstructured.Unstructured) map[string]any {
	object = object.DeepCopy()
	object.SetUID("")
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	object.SetCreationTimestamp(metav1.Time{})
	return object.Object
}
