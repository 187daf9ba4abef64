package preview

import (
	"context"
	"errors"
	"os"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/cli/source"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/refs/live"
	"github.com/keyferry/keyferry/internal/spec/rules"
	"github.com/keyferry/keyferry/internal/store"
)

// Cluster is the caller's cluster.
type Cluster struct {
	source.Cluster
	Config *rest.Config
}

// attach lets the previewer use a cluster, for the stores that are in it.
func (p *previewer) attach(cluster Cluster) error {
	core, err := corev1client.NewForConfig(cluster.Config)
	if err == nil {
		p.live, p.issuer, p.ownServer = cluster, live.Cluster{Core: core}, serverOf(cluster.Config)
	}
	return err
}

func serverOf(config *rest.Config) *esv1.KubernetesServer {
	server := &esv1.KubernetesServer{URL: config.Host, CABundle: config.CAData}
	if len(server.CABundle) == 0 && config.CAFile != "" {
		// The caller's own requests report a file that cannot be read.
		server.CABundle, _ = os.ReadFile(config.CAFile)
	}
	return server
}

// borrow takes a store that the files lack from the cluster. Nothing else of the files' gets to see the cluster by it.
func (p *previewer) borrow(ctx context.Context, id store.ID, namespace string) (*esv1.SecretStore, error) {
	ref := source.StoreRef(id)
	if known, ok := p.borrowed.Load(id); ok {
		return known.(*esv1.SecretStore), nil
	}
	missing := fault.From(p.absent(ref))
	if p.Connect == nil {
		return nil, missing
	}
	if p.live == nil {
		cluster, err := p.Connect()
		if err == nil {
			err = p.attach(cluster)
		}
		if err != nil {
			return nil, fault.New(fault.Unresolved, "%s (%v)", missing.Cause, err).Remedy("%s", missing.Advice)
		}
	}
	found, err := source.Get[esv1.SecretStore](ctx, p.live, ref)
	switch {
	case err != nil:
		return nil, fault.Wrap(err, "%s is not in the files", ref)
	case found == nil:
		return nil, p.absentStore(ctx, id, namespace)
	}
	p.Notify(ref.String() + " is taken from the cluster at " + p.ownServer.URL)
	p.borrowed.Store(id, found)
	return found, nil
}

// absentStore also looks for the store that was meant in the cluster.
func (p *previewer) absentStore(ctx context.Context, id store.ID, namespace string) error {
	missing := fault.From(p.absent(source.StoreRef(id)))
	var usable []store.ID
	consumer := source.Consumer(ctx, p.live, namespace)
	for _, kind := range []schema.GroupVersionKind{source.SecretStore, source.ClusterSecretStore} {
		// What cannot be listed gives no hint.
		all, _ := source.List[esv1.SecretStore](ctx, p.live, kind, namespace)
		for _, one := range all {
			definition := store.Define(one, &one.Spec)
			if definition.Admit(consumer) == nil {
				usable = append(usable, definition.ID)
			}
		}
	}
	if hint := store.Meant(id, usable); hint != "" {
		return missing.Remedy("%s", hint)
	}
	return missing
}

// RenderApplied returns the targets of ExternalSecrets in the cluster. The error joins all failures.
func RenderApplied(ctx context.Context, options Options, wanted []source.Ref) ([]*unstructured.Unstructured, error) {
	cluster, err := options.Connect()
	if err != nil {
		return nil, err
	}
	p := newPreviewer(ctx, options, nil, cluster)
	defer p.close(ctx)
	if err := p.attach(cluster); err != nil {
		return nil, err
	}
	var targets []*unstructured.Unstructured
	var failures []error
	for _, ref := range wanted {
		p.Working(ref)
		target, err := p.renderApplied(ctx, ref)
		targets, failures = withTarget(targets, target), append(failures, fault.Wrap(err, "%s", ref))
	}
	return targets, errors.Join(failures...)
}

func (p *previewer) renderApplied(ctx context.Context, ref source.Ref) (*unstructured.Unstructured, error) {
	object, err := p.live.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	if object == nil {
		return nil, fault.New(fault.Unresolved, "it is not in the cluster").Remedy("check its name, -n and --context")
	}
	if es, err := source.Decode[esv1.ExternalSecret](object); err == nil {
		if err := rules.ExternalSecret(&es.Spec); err != nil {
			return nil, err
		}
	}
	return p.render(ctx, object)
}
