package migrate

import (
	"context"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"

	"github.com/keyferry/keyferry/internal/cli/source"
	"github.com/keyferry/keyferry/internal/fault"
)

var (
	webhookResource = schema.GroupVersionResource{
		Group: "admissionregistration.k8s.io", Version: "v1", Resource: "validatingwebhookconfigurations",
	}
	deploymentResource = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}
	secretResource     = schema.GroupVersionResource{Version: "v1", Resource: "secrets"}
)

// crdsPerPage is low, since a CRD can take a megabyte.
const crdsPerPage = 50

type crd = apiextensionsv1.CustomResourceDefinition

// cluster is what a survey found.
type cluster struct {
	kinds []*kind
	// webhooks are ESO's webhook configurations, and deployments its Deployments.
	webhooks, deployments []*unstructured.Unstructured
	releases              []*release
	bitwarden             []serverPart
}

// kind is one CRD with its objects.
type kind struct {
	name string
	// ours is nil for a kind that only ESO has, and live for one that is not installed.
	ours, live *crd
	objects    []*unstructured.Unstructured
	// outdated says that live was not keyferry's definition when it was surveyed.
	outdated bool
	// unreadable says that the objects are behind a conversion webhook that does not answer.
	unreadable bool
}

func (m *Migration) survey(ctx context.Context) (*cluster, error) {
	kinds, err := m.surveyCRDs(ctx)
	if err != nil {
		return nil, fault.Wrap(err, "could not list the CRDs")
	}
	found := &cluster{kinds: kinds}
	for _, k := range kinds {
		k.outdated = k.lacksOurs()
		if k.live == nil {
			continue
		}
		k.objects, err = list(ctx, m.objectsOf(k.live), "", nil)
		k.unreadable = err != nil && hasWebhook(k.live) && !fault.Is(err, fault.Denied)
		if err != nil && !k.unreadable {
			return nil, fault.Wrap(err, "could not list %s", k.name)
		}
	}
	if found.webhooks, err = list(ctx, m.client.Resource(webhookResource), "", isESOWebhook); err != nil {
		return nil, fault.Wrap(err, "could not list the webhook configurations")
	}
	const ofESO = "app.kubernetes.io/name in (external-secrets, external-secrets-cert-controller)"
	if found.deployments, err = list(ctx, m.client.Resource(deploymentResource), ofESO, nil); err != nil {
		return nil, fault.Wrap(err, "could not list the Deployments")
	}
	found.bitwarden, err = m.surveyBitwarden(ctx, found)
	if err != nil {
		return nil, err
	}
	found.releases, err = m.surveyReleases(ctx, found)
	return found, err
}

func (m *Migration) surveyCRDs(ctx context.Context) ([]*kind, error) {
	var kinds []*kind
	for _, definition := range m.ours {
		kinds = append(kinds, &kind{name: definition.Name, ours: definition})
	}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return m.crds.List(ctx, options)
	})
	pages.PageSize = crdsPerPage
	err := pages.EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		live := item.(*crd)
		if i := slices.IndexFunc(kinds, func(k *kind) bool { return k.name == live.Name }); i >= 0 {
			kinds[i].live = live
		} else if isOurGroup(live.Spec.Group) {
			kinds = append(kinds, &kind{name: live.Name, live: live})
		}
		return nil
	})
	return kinds, explain(err)
}

func isOurGroup(name string) bool { return name == group || name == "generators."+group }

// isESOWebhook leaves alone a policy engine's webhook that merely covers the same kinds.
func isESOWebhook(object *unstructured.Unstructured) bool {
	name := object.GetName()
	return name == "externalsecret-validate" || name == "secretstore-validate" ||
		object.GetLabels()[group+"/component"] == "webhook"
}

func (m *Migration) objectsOf(definition *crd) dynamic.NamespaceableResourceInterface {
	return m.objectsAt(definition, storageVersion(definition).Name)
}

func (m *Migration) objectsAt(definition *crd, version string) dynamic.NamespaceableResourceInterface {
	return m.client.Resource(
		schema.GroupVersionResource{Group: definition.Spec.Group, Version: version, Resource: definition.Spec.Names.Plural})
}

func list(
	ctx context.Context, resource dynamic.ResourceInterface, selector string, keep func(*unstructured.Unstructured) bool,
) ([]*unstructured.Unstructured, error) {
	objects, err := source.Filter(ctx, resource, selector, keep)
	return objects, explain(err)
}

func nameOf(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}
