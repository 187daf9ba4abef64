package migrate

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keyferry/keyferry/internal/fault"
)

type crdVersion = apiextensionsv1.CustomResourceDefinitionVersion

func storageVersion(definition *crd) crdVersion {
	versions := definition.Spec.Versions
	return versions[slices.IndexFunc(versions, func(v crdVersion) bool { return v.Storage })]
}

// pruner returns a function that lists what the API server would drop from an object's spec under one of our CRDs.
func pruner(definition *crd) func(*unstructured.Unstructured) []string {
	// The API server has done the same to admit the CRD, so neither step fails.
	var props apiextensions.JSONSchemaProps
	_ = apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(
		storageVersion(definition).Schema.OpenAPIV3Schema, &props, nil)
	root, _ := structural.NewStructural(&props)
	return func(object *unstructured.Unstructured) []string {
		return pruning.PruneWithOptions(map[string]any{"spec": runtime.DeepCopyJSONValue(object.Object["spec"])}, root,
			true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	}
}

func hasWebhook(definition *crd) bool {
	return definition.Spec.Conversion != nil && definition.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

// oldStoredVersions lists the versions that objects may be stored at, beside the one that keyferry stores.
func (k *kind) oldStoredVersions() []string {
	if k.live == nil || k.ours == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(k.live.Status.StoredVersions),
		func(name string) bool { return name == storageVersion(k.ours).Name })
}

// lacksOurs reports whether the cluster lacks keyferry's definition.
func (k *kind) lacksOurs() bool {
	if k.ours == nil || k.live == nil {
		return k.ours != nil
	}
	if sameSpec(k.ours, k.live) {
		return false
	}
	// An old API server drops the CEL rules.
	plain := k.ours.DeepCopy()
	for _, version := range plain.Spec.Versions {
		dropRules(version.Schema.OpenAPIV3Schema)
	}
	return !sameSpec(plain, k.live)
}

// sameSpec compares protobuf, in which an empty list is the same as none.
func sameSpec(a, b *crd) bool {
	first, _ := a.Spec.Marshal()
	second, _ := b.Spec.Marshal()
	return bytes.Equal(first, second)
}

func dropRules(props *apiextensionsv1.JSONSchemaProps) {
	props.XValidations = nil
	for name, member := range props.Properties {
		dropRules(&member)
		props.Properties[name] = member
	}
	if props.Items != nil {
		dropRules(props.Items.Schema)
	}
	if props.AdditionalProperties != nil && props.AdditionalProperties.Schema != nil {
		dropRules(props.AdditionalProperties.Schema)
	}
}

const (
	helmPolicy  = "helm.sh/resource-policy"
	fluxPrune   = "kustomize.toolkit.fluxcd.io/prune"
	argoOptions = "argocd.argoproj.io/sync-options"
)

// missingProtection returns the annotations to set, so that the tool that installed an object never deletes it.
func missingProtection(object metav1.Object) map[string]string {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	wanted := map[string]string{helmPolicy: "keep"}
	if labels["kustomize.toolkit.fluxcd.io/name"] != "" {
		wanted[fluxPrune] = "disabled"
	}
	if annotations["argocd.argoproj.io/tracking-id"] != "" || labels["argocd.argoproj.io/instance"] != "" ||
		labels[instanceLabel] != "" {
		wanted[argoOptions] = annotations[argoOptions]
		for _, option := range []string{"Prune=false", "Delete=false"} {
			if !strings.Contains(wanted[argoOptions], option) {
				wanted[argoOptions] = strings.TrimPrefix(wanted[argoOptions]+","+option, ",")
			}
		}
	}
	maps.DeleteFunc(wanted, func(name, value string) bool { return annotations[name] == value })
	return wanted
}

func (k *kind) unprotected() bool { return k.live != nil && len(missingProtection(k.live)) > 0 }

// installCRD replaces the whole spec in one update. Server-side apply cannot remove a conversion webhook,
// and with the webhook gone before the schema is ours, a write would prune the old shapes.
func (m *Migration) installCRD(ctx context.Context, k *kind) error {
	return persist(ctx, func() error {
		next, err := m.getCRD(ctx, k.name)
		absent := fault.Is(err, fault.Unresolved) && k.ours != nil
		if absent {
			next = k.ours.DeepCopy()
		} else if err != nil {
			return err
		}
		if k.ours != nil {
			next.Spec = k.ours.Spec
		}
		for name, value := range missingProtection(next) {
			metav1.SetMetaDataAnnotation(&next.ObjectMeta, name, value)
		}
		if absent {
			_, err = m.crds.Create(ctx, next, metav1.CreateOptions{FieldManager: fieldManager})
		} else {
			_, err = m.crds.Update(ctx, next, metav1.UpdateOptions{FieldManager: fieldManager})
		}
		return err
	})
}

// awaitCRD waits until every version answers. No CRD of ESO's serves them all, so the new one is then in force.
func (m *Migration) awaitCRD(ctx context.Context, definition *crd) error {
	return persist(ctx, func() error {
		for _, version := range definition.Spec.Versions {
			_, err := m.objectsAt(definition, version.Name).List(ctx, metav1.ListOptions{Limit: 1})
			err = explain(err)
			if fault.Is(err, fault.Unresolved) {
				return fault.New(fault.Unavailable, "%s is not served yet", version.Name)
			} else if err != nil {
				return err
			}
		}
		return nil
	})
}

// trimStoredVersions is safe only if the definition is still the one under which all objects were rewritten.
func (m *Migration) trimStoredVersions(ctx context.Context, rewrittenUnder *crd) error {
	return persist(ctx, func() error {
		live, err := m.getCRD(ctx, rewrittenUnder.Name)
		if err != nil {
			return err
		}
		if live.UID != rewrittenUnder.UID || live.Generation != rewrittenUnder.Generation {
			return errReverted
		}
		live.Status.StoredVersions = []string{storageVersion(live).Name}
		_, err = m.crds.UpdateStatus(ctx, live, metav1.UpdateOptions{FieldManager: fieldManager})
		return err
	})
}

var errReverted = fault.New(fault.NotOwned, "something else changed the CRD meanwhile").
	Remedy("suspend whatever deploys ESO's CRDs, and run this again")

func (m *Migration) getCRD(ctx context.Context, name string) (*crd, error) {
	live, err := m.crds.Get(ctx, name, metav1.GetOptions{})
	return live, explain(err)
}
