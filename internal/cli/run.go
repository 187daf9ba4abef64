package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/keyferry/keyferry/internal/controller/notifications"
	"github.com/keyferry/keyferry/internal/operator"
	"github.com/keyferry/keyferry/internal/store"
)

const (
	defaultClass = "default"
	defaultLease = "external-secrets-controller"
	// gcPercent trades a little processor time for memory: most of the heap is caches that live for good.
	gcPercent = 50
)

// runFlags are the flags of `keyferry run`. Those that External Secrets Operator has keep its names.
type runFlags struct {
	operator.Options
	kube        kubeFlags
	logging     logFlags
	providers   ProviderFlags
	receiver    notifications.Receiver
	crossplane  bool
	clientQPS   float32
	clientBurst int
}

func newRunCommand(build Build) *cobra.Command {
	flags := &runFlags{}
	command := &cobra.Command{
		Use:   "run",
		Short: "Run the operator",
		Example: `  keyferry run
  keyferry run --kubeconfig ~/.kube/staging --namespace team-a,team-b`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return flags.run(command, build) },
	}
	flags.kube.bind(command.Flags())
	flags.logging.bind(command.Flags())
	flags.bindScope(command.Flags())
	flags.bindBehaviour(command.Flags())
	flags.bindProcess(command.Flags())
	flags.bindReceiver(command.Flags())
	flags.bindCompat(command)
	return command
}

func (f *runFlags) bindScope(flags *pflag.FlagSet) {
	flags.StringVar(&f.Class, "controller-class", defaultClass, "serve the stores whose spec.controller is this")
	flags.BoolVar(&f.Unclassed, "serve-unclassed", true,
		"also serve what names no class; of several instances, leave this on in one")
	flags.StringSliceVar(&f.Namespaces, "namespace", nil, "serve only these namespaces; the default is all")
	flags.BoolVar(&f.SecretStores, "enable-secret-store-reconciler", true, "validate SecretStores")
	flags.BoolVar(&f.ClusterSecretStores, "enable-cluster-store-reconciler", true, "serve ClusterSecretStores")
	flags.BoolVar(&f.ClusterExternalSecrets, "enable-cluster-external-secret-reconciler", true,
		"serve ClusterExternalSecrets")
	flags.BoolVar(&f.PushSecrets, "enable-push-secret-reconciler", true, "serve PushSecrets")
	flags.BoolVar(&f.ClusterPushSecrets, "enable-cluster-push-secret-reconciler", true, "serve ClusterPushSecrets")
	flags.BoolVar(&f.crossplane, "enable-crossplane", false,
		"serve Crossplane's GCP Secret, SecretVersion and ProviderConfig; stop Crossplane's provider first")
}

func (f *runFlags) bindBehaviour(flags *pflag.FlagSet) {
	flags.BoolVar(&f.FloodGate, "enable-flood-gate", true, "keep ExternalSecrets off a store that is not Ready")
	flags.BoolVar(&f.GenericTargets, "unsafe-allow-generic-targets", false,
		"let an ExternalSecret write an object that is not a Secret")
	flags.DurationVar(&f.StoreInterval, "store-requeue-interval", 5*time.Minute,
		"how often a store with no refreshInterval is validated")
	flags.DurationVar(&f.StoreTimeout, "store-timeout", store.CallTimeout, "the deadline of one call to a store")
	flags.IntVar(&f.MaxFound, "max-find-matches", store.MaxFound, "how many secrets one find may match")
	flags.DurationVar(&f.SourceGrace, "push-source-grace-period", 5*time.Minute,
		"how long a PushSecret's source must be absent before deletionPolicy Delete acts")
	flags.BoolVar(&f.RevokeGenerated, "enable-generator-state", true,
		"revoke generated credentials that are no longer in use; otherwise they expire")
	flags.DurationVar(&f.GeneratorGrace, "generator-gc-grace-period", 2*time.Minute,
		"how long a generated credential stays valid after it was replaced")
	flags.StringVar(&f.LeftDelimiter, "template-left-delimiter", "{{", "what opens an action in a template")
	flags.StringVar(&f.RightDelimiter, "template-right-delimiter", "}}", "what closes an action in a template")
	flags.Var((*clusterName)(&f.ClusterName), "cluster-name",
		"recorded on what is pushed; a remote secret that names another cluster is left alone")
	bindOperatorIdentity(flags, &f.OperatorIdentity)
	flags.StringVar(&f.providers.GCPEndpoint, "gcp-endpoint", "", "HOST:PORT of a private endpoint for GCP Secret Manager")
}

func (f *runFlags) bindProcess(flags *pflag.FlagSet) {
	flags.IntVar(&f.Concurrency, "concurrent", 16,
		"how many objects of a kind are synced at a time, not counting those that wait for a slow store")
	flags.Float32Var(&f.clientQPS, "client-qps", 0, "limit on requests a second to the API server; the default is none")
	flags.IntVar(&f.clientBurst, "client-burst", 100, "the burst that --client-qps allows")
	flags.StringVar(&f.Metrics.BindAddress, "metrics-addr", ":8080", "where /metrics is served; 0 for nowhere")
	flags.BoolVar(&f.ExtendedMetricLabels, "enable-extended-metric-labels", false,
		"add an object's app.kubernetes.io labels to its metrics")
	flags.StringVar(&f.LiveAddr, "live-addr", ":8082", "where /healthz and /readyz are served; 0 for nowhere")
	flags.StringVar(&f.ProfileAddr, "pprof-addr", "",
		"where Go's profiles are served, to anyone who can connect, such as 127.0.0.1:6060; the default is nowhere")
	flags.BoolVar(&f.Election.Enabled, "enable-leader-election", false,
		"let one of several replicas work while the others stand by")
	flags.StringVar(&f.Election.ID, "leader-election-id", "",
		"name of the Lease; the default is "+defaultLease+", followed by any other class than the default")
	flags.StringVar(&f.Election.Namespace, "leader-election-namespace", "",
		"namespace of the Lease; the default is the pod's or the context's")
	flags.DurationVar(&f.Election.LeaseDuration, "leader-election-lease-duration", 15*time.Second,
		"how long a standby waits for a leader that has died")
	flags.DurationVar(&f.Election.RenewDeadline, "leader-election-renew-deadline", 10*time.Second,
		"how long a leader tries to renew before it gives up")
	flags.DurationVar(&f.Election.RetryPeriod, "leader-election-retry-period", time.Second,
		"the wait between attempts to take or renew the Lease")
}

// complete checks the flags and fills in the defaults that depend on others.
func (f *runFlags) complete() error {
	if f.Concurrency < 1 || f.MaxFound < 1 || f.StoreTimeout <= 0 {
		return errors.New("--concurrent, --max-find-matches and --store-timeout must be above 0")
	}
	if f.GeneratorGrace < 0 {
		return errors.New("--generator-gc-grace-period cannot be negative")
	}
	if err := f.OperatorIdentity.Check(); err != nil {
		return fmt.Errorf("--operator-identity-servers: %w", err)
	}
	if err := errors.Join(f.providers.check(), f.completeReceiver()); err != nil {
		return err
	}
	f.Namespaces = slices.Compact(slices.Sorted(slices.Values(f.Namespaces)))
	if slices.Contains(f.Namespaces, "") {
		return errors.New("--namespace has an empty name in its list")
	}
	if f.Election.ID == "" {
		f.Election.ID = defaultLease
		if f.Class != defaultClass && f.Class != "" {
			f.Election.ID += "-" + f.Class
		}
	}
	f.PodUID = os.Getenv("KEYFERRY_POD_UID")
	if f.Election.Namespace == "" {
		f.Election.Namespace = f.kube.namespace()
	}
	return nil
}

func (f *runFlags) run(command *cobra.Command, build Build) error {
	logger, err := f.logging.logger(command.ErrOrStderr())
	if err != nil {
		return err
	}
	log.SetLogger(logger)
	klog.SetLogger(logger)
	if err := f.complete(); err != nil {
		return err
	}
	config, err := f.kube.config()
	if err != nil {
		return err
	}
	if f.clientQPS > 0 {
		config.QPS, config.Burst = f.clientQPS, f.clientBurst
	}
	f.Providers, f.Generators = build.Providers(f.providers), build.Generators
	if f.crossplane {
		f.Extras = append(f.Extras, operator.Crossplane(build.Crossplane(f.providers), f.Namespaces))
	}
	if _, chosen := os.LookupEnv("GOGC"); !chosen {
		debug.SetGCPercent(gcPercent)
	}
	if f.ProfileAddr == "" {
		// Nobody could read the samples, and their table takes over a megabyte.
		runtime.MemProfileRate = 0
	}
	// The container's limit becomes Go's, from which the budget follows. With no cgroups there is none.
	if _, err := memlimit.Set(); err != nil {
		logger.V(1).Info("found no memory limit", "reason", err.Error())
	}
	logger.Info("keyferry", "version", build.version())
	return operator.Run(logr.NewContext(command.Context(), logger), config, f.Options)
}
