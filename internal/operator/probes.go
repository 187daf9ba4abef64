package operator

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/keyferry/keyferry/internal/controller"
	"github.com/keyferry/keyferry/internal/controller/inventory"
)

func addProbes(mgr manager.Manager, env *controller.Env) error {
	listed := &listing{inventory: env.Inventory}
	return errors.Join(
		mgr.Add(listed),
		mgr.Add(afterCaches(func() { listed.ready.Store(true) })),
		mgr.AddReadyzCheck("caches", func(*http.Request) error {
			if !listed.ready.Load() {
				return errors.New("the caches have not synced")
			}
			return nil
		}),
		mgr.AddHealthzCheck("queues", func(*http.Request) error {
			if env.Stalled() {
				return errors.New("a queue has stalled")
			}
			return nil
		}),
	)
}

// listing passes the inventory off as a cache, so that the manager starts no controller before it is full.
type listing struct {
	cache.Cache
	inventory *inventory.Inventory
	ready     atomic.Bool
}

func (l *listing) GetCache() cache.Cache { return l }

func (l *listing) Start(ctx context.Context) error {
	l.inventory.Run(ctx)
	return nil
}

func (l *listing) WaitForCacheSync(ctx context.Context) bool { return l.inventory.Wait(ctx) }

// afterCaches runs once all caches have synced, on the leader and on standbys alike.
type afterCaches func()

func (run afterCaches) Start(context.Context) error {
	run()
	return nil
}

func (afterCaches) NeedLeaderElection() bool { return false }
