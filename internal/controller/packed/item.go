package packed

import (
	"strings"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keyferry/keyferry/internal/spec/decode"
)

// typical is the dictionary of the compression: one object is too short to repeat much of itself.
const typical = `{"apiVersion":"external-secrets.io/v1","kind":"ExternalSecret","metadata":{"annotations":{` +
	`"kubectl.kubernetes.io/last-applied-configuration":"{\"apiVersion\":\"external-secrets.io/v1\",\"kind\":` +
	`\"ExternalSecret\",\"metadata\":{\"annotations\":{},\"name\":\"\",\"namespace\":\"\"},\"spec\":{\"data\":[{` +
	`\"remoteRef\":{\"key\":\"\",\"property\":\"\"},\"secretKey\":\"\"}],\"secretStoreRef\":{\"kind\":"},` +
	`"creationTimestamp":"2026-01-01T00:00:00Z","generation":1,"labels":{"app.kubernetes.io/managed-by":""},` +
	`"name":"","namespace":"","resourceVersion":"","uid":""},"spec":{"data":[{"remoteRef":{"conversionStrategy":` +
	`"Default","decodingStrategy":"None","key":"","metadataPolicy":"None","nullBytePolicy":"Ignore","property":""},` +
	`"secretKey":""}],"dataFrom":[{"extract":{}}],"refreshInterval":"1h0m0s","secretStoreRef":{"kind":"SecretStore",` +
	`"name":""},"target":{"creationPolicy":"Owner","deletionPolicy":"Retain"}},"template":{"engineVersion":"v2",` +
	`"mergePolicy":"Replace"}}},"status":{"binding":{"name":""},"conditions":[{"lastTransitionTime":"",` +
	`"message":"secret synced","reason":"SecretSynced","status":"True","type":"Ready"}],"history":[{"cause":` +
	`"first sync","keys":[""],"sources":[{"key":"","previousVersion":"","store":"ClusterSecretStore/","version":"1"}],` +
	`"time":""}],"observedGeneration":1,"refreshTime":"","sources":[{"key":"","store":"SecretStore/","version":""}],` +
	`"syncedInputs":"","syncedResourceVersion":"1-","syncedSpec":""}}`

var dictionary = sync.OnceValue(func() *s2.Dict { return s2.MakeDict([]byte(typical), nil) })

// text is an object's JSON, compressed.
type text string

func pack(object []byte) text { return text(dictionary().Encode(nil, object)) }

func (t text) unpack() []byte {
	object, _ := dictionary().Decode(nil, []byte(t)) // It came from pack.
	return object
}

// item is an object on its way from the API server to the cache.
type item struct {
	namespace, name, version string
	text                     text
}

// itemOf leaves out managedFields, which are a third of an object. What it keeps shares no memory with object.
func itemOf(object string) *item {
	kept := decode.Without([]byte(object), "metadata.managedFields")
	meta := gjson.GetBytes(kept, "metadata")
	field := func(name string) string { return strings.Clone(meta.Get(name).Str) }
	return &item{namespace: field("namespace"), name: field("name"), version: field("resourceVersion"), text: pack(kept)}
}

// GetObjectMeta lets the reflector key and order what it has buffered.
func (i *item) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: i.namespace, Name: i.name, ResourceVersion: i.version}
}

// GetObjectKind implements runtime.Object.
func (*item) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject implements runtime.Object. An item never changes.
func (i *item) DeepCopyObject() runtime.Object { return i }
