package inventory

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keyferry/keyferry/internal/refs"
)

// genericWatches are those of generic targets, started when an ExternalSecret first names their kind.
type genericWatches struct {
	mu      sync.Mutex
	launch  func(*index)
	watched map[schema.GroupResource]bool
}

func (g *genericWatches) start(ctx context.Context) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.launch = func(added *index) { go added.run(ctx) }
	g.watched = map[schema.GroupResource]bool{}
}

// WatchTargets has changes of the managed objects of a resource reported, under the kind that it returns.
func (inv *Inventory) WatchTargets(resource schema.GroupVersionResource) refs.Kind {
	kind := refs.Kind(resource.GroupResource().String())
	if kind == "configmaps" {
		return refs.ConfigMap
	}
	inv.generic.mu.Lock()
	defer inv.generic.mu.Unlock()
	if !inv.generic.watched[resource.GroupResource()] {
		inv.generic.watched[resource.GroupResource()] = true
		for _, namespace := range inv.namespaces {
			inv.generic.launch(inv.metadataIndex(kind, resource, namespace, managed))
		}
	}
	return kind
}
