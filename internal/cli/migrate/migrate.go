// Package migrate takes a cluster, or manifest files, over from External Secrets Operator.
//
// Stored objects are handled unstructured and only their managedFields are ever
// sent back, so no spec is pruned or respelt.
package migrate

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/generator"
	"github.com/keyferry/keyferry/internal/operator/crds"
	"github.com/keyferry/keyferry/internal/refs"
	"github.com/keyferry/keyferry/internal/refs/live"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// fieldManager is the name that every write is made under.
const fieldManager = "keyferry-migrate"

// Options describes the operator that is going to run, and the migration.
type Options struct {
	Providers        []driver.Provider
	Generators       []generator.Kind
	Class            string
	OperatorIdentity driver.OperatorIdentity
	// SaveTo is the new file that Apply writes before it changes anything.
	SaveTo string
	// AllowPruning lets Apply go on although keyferry's CRDs lack fields that objects use.
	AllowPruning bool
	Out          io.Writer
}

// Migration is the work on one cluster.
type Migration struct {
	Options
	client *dynamic.DynamicClient
	crds   crdclient.CustomResourceDefinitionInterface
	// cluster gives the credential files that stores and generators name.
	cluster refs.Cluster
	// ours are keyferry's CRDs, with the defaults that the API server adds.
	ours []*crd
}

// New prepares a Migration, and makes no request yet.
func New(config *rest.Config, options Options) (*Migration, error) {
	config = rest.CopyConfig(config)
	// Longer than the API server waits for a conversion webhook.
	config.Timeout = time.Minute
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	// A schema is read many times faster from protobuf than from JSON.
	config.ContentType = runtime.ContentTypeProtobuf
	extensions, err := crdclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	ours, err := crds.CoreDefinitions()
	for _, definition := range ours {
		apiextensionsv1.SetDefaults_CustomResourceDefinitionSpec(&definition.Spec)
	}
	return &Migration{
		Options: options, client: client, crds: extensions.CustomResourceDefinitions(), cluster: live.Cluster{Core: core},
		ours: ours,
	}, err
}

// Report prints what stands between the cluster and keyferry. It only reads.
func (m *Migration) Report(ctx context.Context) error {
	found, err := m.survey(ctx)
	if err != nil {
		return err
	}
	m.examine(ctx, found).print(m.Out)
	return nil
}

func (m *Migration) say(format string, args ...any) { fmt.Fprintf(m.Out, format+"\n", args...) }

// persist repeats a step that lost a race or met a busy server. The step must read afresh each time.
func persist(ctx context.Context, step func() error) (err error) {
	backoff := wait.Backoff{Duration: 5 * time.Millisecond, Factor: 1.2, Jitter: 1, Steps: 41}
	gaveUp := wait.ExponentialBackoffWithContext(ctx, backoff, func(context.Context) (bool, error) {
		err = explain(step())
		return !fault.IsPassing(err), nil
	})
	return cmp.Or(err, explain(gaveUp))
}

// explain drops the API server's text, which may quote a value.
func explain(err error) error {
	if err == nil {
		return nil
	}
	return fault.FromKubernetes(err)
}
