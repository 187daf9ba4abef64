// Package operator assembles the controllers into the process that `keyferry run` is.
package operator

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	gcpv1 "github.com/keyferry/keyferry/api/crossplane/gcp/v1alpha1"
	smv1 "github.com/keyferry/keyferry/api/crossplane/secretmanager/v1alpha1"
	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	esv1alpha1 "github.com/keyferry/keyferry/api/externalsecrets/v1alpha1"
	genv1alpha1 "github.com/keyferry/keyferry/api/generators/v1alpha1"
	"github.com/keyferry/keyferry/internal/budget"
	"github.com/keyferry/keyferry/internal/controller"
	"github.com/keyferry/keyferry/internal/controller/externalsecret"
	"github.com/keyferry/keyferry/internal/controller/fanout"
	"github.com/keyferry/keyferry/internal/controller/generatorstate"
	"github.com/keyferry/keyferry/internal/controller/inventory"
	"github.com/keyferry/keyferry/internal/controller/metrics"
	"github.com/keyferry/keyferry/internal/controller/packed"
	"github.com/keyferry/keyferry/internal/controller/pushsecret"
	"github.com/keyferry/keyferry/internal/controller/queue"
	"github.com/keyferry/keyferry/internal/controller/report"
	"github.com/keyferry/keyferry/internal/controller/secretstore"
	"github.com/keyferry/keyferry/internal/generator"
	"github.com/keyferry/keyferry/internal/marks"
	"github.com/keyferry/keyferry/internal/refs/live"
	"github.com/keyferry/keyferry/internal/spec/decode"
	"github.com/keyferry/keyferry/internal/store"
	"github.com/keyferry/keyferry/internal/store/driver"
)

const (
	// drainTimeout is how long runs get to write their status after SIGTERM.
	drainTimeout = 15 * time.Second
	// revokeTimeout is how long sessions then get to revoke their tokens.
	revokeTimeout = 3 * time.Second
)

// Options are the flags of `keyferry run`.
type Options struct {
	controller.Settings
	Providers        []driver.Provider
	Generators       []generator.Kind
	OperatorIdentity driver.OperatorIdentity
	ClusterName      string
	StoreTimeout     time.Duration
	MaxFound         int
	// Namespaces is empty for all.
	Namespaces []string

	Metrics              metricsserver.Options
	ExtendedMetricLabels bool
	LiveAddr             string
	ProfileAddr          string
	Election             Election
	// PodUID is set if the process is a container that the kubelet restarts.
	PodUID string

	// Extras are controllers beyond those of external-secrets.io.
	Extras []Setup
}

// Setup adds a controller.
type Setup func(ctx context.Context, env *controller.Env) error

// Election configures leader election.
type Election struct {
	Enabled                                   bool
	ID, Namespace                             string
	LeaseDuration, RenewDeadline, RetryPeriod time.Duration
}

// Run runs the operator until ctx ends.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	check := func() error { return preflight(ctx, config, &options) }
	var err error
	if options.PodUID == "" {
		err = check()
	} else {
		err = outlast(ctx, check)
	}
	if err != nil {
		return err
	}
	series := metrics.New(ctrlmetrics.Registry, options.ExtendedMetricLabels)
	options.Metrics.FilterProvider = serving(series, options.Metrics.FilterProvider)
	mgr, err := newManager(config, options)
	if err != nil {
		return fmt.Errorf("could not start: %w", err)
	}
	env, err := newEnv(mgr, series, options)
	if err != nil {
		return err
	}
	defer env.Events.Shutdown()
	defer func() {
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), revokeTimeout)
		defer cancel()
		env.Pool.Close(closing)
	}()
	for _, setup := range setups(env, options) {
		if err := setup(ctx, env); err != nil {
			return fmt.Errorf("could not set up a controller: %w", err)
		}
	}
	if err := addProbes(mgr, env); err != nil {
		return err
	}
	log.FromContext(ctx).Info("starting", "class", options.Class, "namespaces", options.Namespaces,
		"memoryBudgetMiB", env.Budget.Size()>>20)
	return mgr.Start(ctx)
}

func setups(env *controller.Env, options Options) []Setup {
	all := []Setup{secretstore.Setup, externalsecret.Setup, generatorstate.SetupStates}
	for _, optional := range []struct {
		on    bool
		setup Setup
	}{
		{env.ClusterWide, func(ctx context.Context, env *controller.Env) error { return env.WatchNamespaces(ctx) }},
		{env.PushSecrets, pushsecret.Setup},
		{env.ClusterExternalSecrets, fanout.SetupExternalSecrets},
		{env.ClusterPushSecrets, fanout.SetupPushSecrets},
	} {
		if optional.on {
			all = append(all, optional.setup)
		}
	}
	return append(all, options.Extras...)
}

var servedGroups = []string{
	esv1.GroupVersion.Group, genv1alpha1.GroupVersion.Group, gcpv1.GroupVersion.Group, smv1.GroupVersion.Group,
}

func newManager(config *rest.Config, options Options) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(
		corev1.AddToScheme(scheme), esv1.AddToScheme(scheme), esv1alpha1.AddToScheme(scheme),
	); err != nil {
		return nil, err
	}
	lock, err := podLock(config, options)
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return persistentWatches{next} })
	externalSecrets, err := packed.New(config, options.Namespaces)
	if err != nil {
		return nil, err
	}
	newCache := func(config *rest.Config, options cache.Options) (_ cache.Cache, err error) {
		externalSecrets.Cache, err = cache.New(config, options)
		return externalSecrets, err
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return decode.Transport{Next: next, Scheme: scheme, Groups: servedGroups}
	})
	caching := cache.Options{
		DefaultTransform: cache.TransformStripManagedFields(), ReaderFailOnMissingInformer: true,
		SyncPeriod: new(time.Duration(0)),
	}
	if len(options.Namespaces) > 0 {
		caching.DefaultNamespaces = map[string]cache.Config{}
	}
	for _, namespace := range options.Namespaces {
		caching.DefaultNamespaces[namespace] = cache.Config{}
	}
	election := options.Election
	return manager.New(config, manager.Options{
		Scheme:                  scheme,
		Cache:                   caching,
		NewCache:                newCache,
		Client:                  client.Options{FieldOwner: marks.StatusManager},
		Metrics:                 options.Metrics,
		HealthProbeBindAddress:  options.LiveAddr,
		PprofBindAddress:        options.ProfileAddr,
		GracefulShutdownTimeout: new(drainTimeout),

		LeaderElection:                      election.Enabled,
		LeaderElectionID:                    election.ID,
		LeaderElectionNamespace:             election.Namespace,
		LeaderElectionReleaseOnCancel:       true,
		LeaderElectionResourceLockInterface: lock,
		LeaseDuration:                       &election.LeaseDuration,
		RenewDeadline:                       &election.RenewDeadline,
		RetryPeriod:                         &election.RetryPeriod,
	})
}

func newEnv(mgr manager.Manager, series *metrics.Metrics, options Options) (*controller.Env, error) {
	config := rest.CopyConfig(mgr.GetConfig())
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	core, err := corev1client.NewForConfigAndClient(config, mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	meta, err := metadata.NewForConfigAndClient(config, mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	env := &controller.Env{
		Settings:        options.Settings,
		Manager:         mgr,
		Client:          mgr.GetClient(),
		ExternalSecrets: mgr.GetCache().(*packed.Cache),
		Live:            mgr.GetAPIReader(),
		Core:            core,
		Cluster:         live.Cluster{Core: core, Config: config},
		Hub:             &queue.Hub{},
		Budget:          budget.ForLimit(debug.SetMemoryLimit(-1)),
		Metrics:         series,
		Events:          report.NewBroadcaster(core, mgr.GetScheme()),
	}
	env.Inventory = inventory.New(core, meta, options.Namespaces, env.Hub.Changed)
	warnings := newIdentityWarnings(env.Events.Events("keyferry").Warning)
	env.Generators = generator.Table{
		Kinds: options.Generators, Cluster: env.Cluster, OperatorIdentity: options.OperatorIdentity,
		UsedIdentity: warnings.ofGenerator, Calls: env.Metrics.Call,
	}
	env.Pool = store.NewPool(store.Options{
		Providers:        warnings.ofStores(options.Providers),
		Cluster:          env.Cluster,
		Version:          env.Inventory.Version,
		OperatorIdentity: options.OperatorIdentity,
		Calls:            env.Metrics.Call,
		ClusterName:      options.ClusterName,
		CallTimeout:      options.StoreTimeout,
		MaxFound:         options.MaxFound,
		Attempted:        env.Metrics.StoreCall,
		Troubled:         secretstore.Troubled(env.Hub),
		Outdated:         secretstore.Catalog{Env: env}.Outdated,
		Log:              mgr.GetLogger(),
	})
	return env, nil
}
