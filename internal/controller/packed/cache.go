// Package packed caches ExternalSecrets as compressed JSON. They are the one kind that comes by the
// hundred thousand, and a decoded one takes several times the room and has to be scanned by the collector.
package packed

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

var (
	resource   = esv1.GroupVersion.WithResource("externalsecrets")
	errStarted = errors.New("handlers and indexes of ExternalSecrets must be added before the cache starts")
)

// Cache serves ExternalSecrets itself, and passes every other kind on.
type Cache struct {
	cache.Cache
	api     rest.Interface
	objects objects
	feeds   []*feed
	started atomic.Bool
	// mayNotUpdate says that the operator's role allows only patches of the status.
	mayNotUpdate atomic.Bool
}

// New returns a Cache of some namespaces, or of all if there are none. Its Cache must be set before it is used.
func New(config *rest.Config, namespaces []string) (*Cache, error) {
	statuses := runtime.NewScheme()
	metav1.AddToGroupVersion(statuses, metav1.Unversioned)
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", &esv1.GroupVersion
	config.UserAgent = cmp.Or(config.UserAgent, rest.DefaultKubernetesUserAgent())
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	config.NegotiatedSerializer = serializer.NewCodecFactory(statuses).WithoutConversion()
	api, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &Cache{api: api, objects: objects{
		indexers: map[string]client.IndexerFunc{},
		texts:    map[string]map[string]text{},
		indexed:  map[indexEntry][]types.NamespacedName{},
	}}
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	for namespace := range sets.New(namespaces...) {
		c.feeds = append(c.feeds, &feed{objects: &c.objects, namespace: namespace, listed: make(chan struct{})})
	}
	return c, nil
}

// Start watches until ctx ends.
func (c *Cache) Start(ctx context.Context) error {
	c.started.Store(true)
	options := toolscache.ReflectorOptions{Name: resource.Resource, TypeDescription: resource.Resource}
	for _, each := range c.feeds {
		go toolscache.NewReflectorWithOptions(sourceOf(c.api, each.namespace), nil, each, options).RunWithContext(ctx)
	}
	return c.Cache.Start(ctx)
}

// WaitForCacheSync returns true once everything has been listed, or false if ctx ends first.
func (c *Cache) WaitForCacheSync(ctx context.Context) bool {
	for _, each := range c.feeds {
		select {
		case <-each.listed:
		case <-ctx.Done():
			return false
		}
	}
	return c.Cache.WaitForCacheSync(ctx)
}

// Get implements client.Reader.
func (c *Cache) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	wanted, ok := into.(*esv1.ExternalSecret)
	if !ok {
		return c.Cache.Get(ctx, key, into, options...)
	}
	found := c.objects.decode(c.objects.textOf(key))
	switch shared := new(client.GetOptions).ApplyOptions(options).UnsafeDisableDeepCopy; {
	case found == nil:
		return apierrors.NewNotFound(resource.GroupResource(), key.Name)
	case shared != nil && *shared:
		*wanted = *found
	default:
		found.DeepCopyInto(wanted)
	}
	return nil
}

// List implements client.Reader. It takes ExternalSecrets only by one value of an index, since all would be too many.
func (c *Cache) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	list, ok := into.(*esv1.ExternalSecretList)
	if !ok {
		return c.Cache.List(ctx, into, options...)
	}
	query := new(client.ListOptions).ApplyOptions(options)
	if query.FieldSelector == nil || len(query.FieldSelector.Requirements()) != 1 || query.LabelSelector != nil {
		return errors.New("cached ExternalSecrets can only be listed by one index")
	}
	wanted := query.FieldSelector.Requirements()[0]
	list.Items = nil
	for _, key := range c.objects.keysUnder(indexEntry{wanted.Field, query.Namespace, wanted.Value}) {
		if found := c.objects.decode(c.objects.textOf(key)); found != nil {
			list.Items = append(list.Items, *found.DeepCopy())
		}
	}
	return nil
}

// IndexField implements client.FieldIndexer.
func (c *Cache) IndexField(ctx context.Context, kind client.Object, field string, values client.IndexerFunc) error {
	if _, ok := kind.(*esv1.ExternalSecret); !ok {
		return c.Cache.IndexField(ctx, kind, field, values)
	}
	if c.started.Load() {
		return errStarted
	}
	c.objects.indexers[field] = values
	return nil
}

// GetInformer returns, for ExternalSecrets, one that can only AddEventHandler. Its handlers must not block.
func (c *Cache) GetInformer(
	ctx context.Context, kind client.Object, options ...cache.InformerGetOption,
) (cache.Informer, error) {
	if _, ok := kind.(*esv1.ExternalSecret); !ok {
		return c.Cache.GetInformer(ctx, kind, options...)
	}
	return informer{cache: c}, nil
}

type informer struct {
	cache.Informer
	cache *Cache
}

func (i informer) AddEventHandler(
	handler toolscache.ResourceEventHandler,
) (toolscache.ResourceEventHandlerRegistration, error) {
	if i.cache.started.Load() {
		return nil, errStarted
	}
	i.cache.objects.handlers = append(i.cache.objects.handlers, handler)
	return nil, nil
}
