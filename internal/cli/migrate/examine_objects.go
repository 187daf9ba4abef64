package migrate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	esv1alpha1 "github.com/keyferry/keyferry/api/externalsecrets/v1alpha1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/generator"
	"github.com/keyferry/keyferry/internal/spec/decode"
	"github.com/keyferry/keyferry/internal/spec/normalize"
	"github.com/keyferry/keyferry/internal/spec/rules"
	"github.com/keyferry/keyferry/internal/store"
	"github.com/keyferry/keyferry/internal/store/driver"
)

type knownStore struct {
	// settings are nil if the store is invalid or foreign.
	settings driver.Settings
	labels   labels.Set
	foreign  bool
}

func (e *examination) object(ctx context.Context, object *unstructured.Unstructured) {
	if found := shapesOf(object.Object, e.Providers); len(found.flatEntries) > 0 || found.doubled != nil {
		e.add(topicOldShape, "%s", nameOf(object))
	}
	switch object.GetKind() {
	case "SecretStore", "ClusterSecretStore":
		withTyped(e, object, func(typed *esv1.SecretStore) { e.store(ctx, object, &typed.Spec) })
	case "ExternalSecret":
		withTyped(e, object, func(typed *esv1.ExternalSecret) { e.externalSecret(object, &typed.Spec) })
	case "ClusterExternalSecret":
		withTyped(e, object,
			func(typed *esv1.ClusterExternalSecret) { e.externalSecret(object, &typed.Spec.ExternalSecretSpec) })
	case "PushSecret":
		withTyped(e, object, func(typed *esv1alpha1.PushSecret) { e.pushSecret(object, &typed.Spec) })
	case "ClusterPushSecret":
		withTyped(e, object, func(typed *esv1alpha1.ClusterPushSecret) { e.pushSecret(object, &typed.Spec.PushSecretSpec) })
	case "GeneratorState":
		if kind, _ := mapAt(object.Object, "spec", "resource")["kind"].(string); !e.builds(kind) {
			e.add(topicGeneratorState, "%s: %s", nameOf(object), kind)
		}
	case "ClusterGenerator":
		kind, _ := mapAt(object.Object, "spec")["kind"].(string)
		e.generator(object, kind)
	default:
		e.generatorIdentity(ctx, object)
	}
}

func (e *examination) builds(kind string) bool {
	_, err := generator.Table{Kinds: e.Generators}.Kind(kind)
	return err == nil
}

func withTyped[T any](e *examination, object *unstructured.Unstructured, check func(*T)) {
	typed, err := decode.Object[T](object.Object)
	if fields, undecodable := errors.AsType[decode.Fields](err); undecodable {
		e.add(topicUndecodable, "%s: %v", nameOf(object), fields)
		return
	}
	check(typed)
}

func (e *examination) store(ctx context.Context, object *unstructured.Unstructured, spec *esv1.SecretStoreSpec) {
	definition := store.Define(object, spec)
	if definition.LimitsKeys() {
		e.add(topicKeyScope, "%s", nameOf(object))
	}
	if spec.Controller != "" && spec.Controller != e.Class {
		e.stores[definition.ID] = knownStore{foreign: true}
		e.add(topicOtherClass, "%s: %s", nameOf(object), spec.Controller)
		return
	}
	settings, err := e.pool.Settings(definition)
	e.stores[definition.ID] = knownStore{settings: settings, labels: object.GetLabels()}
	for _, unknown := range e.pool.UnknownFields(definition) {
		e.add(topicIgnoredField, "%s: %s", nameOf(object), unknown)
	}
	switch {
	case fault.Is(err, fault.Unsupported):
		e.add(topicUnsupportedStore, "%s: %s", nameOf(object), fault.From(err).Cause)
	case err != nil:
		e.add(topicInvalid, "%s: %v", nameOf(object), err)
	case object.GetNamespace() != "":
		e.storeIdentity(ctx, object, settings)
	}
}

// beginsToDelete reports whether an ExternalSecret has a deletionPolicy that never acted under ESO, and now can.
// The namespace of a ClusterExternalSecret is empty, and stands for all.
func (e *examination) beginsToDelete(namespace string, spec *esv1.ExternalSecretSpec) bool {
	if spec.Target.DeletionPolicy == esv1.DeletionPolicyRetain {
		return false
	}
	var used []esv1.SecretStoreRef
	use := func(source *esv1.SourceRef) {
		if source != nil && source.StoreRef != nil {
			used = append(used, *source.StoreRef)
		} else if source == nil || source.GeneratorRef == nil {
			used = append(used, spec.SecretStoreRef)
		}
	}
	for _, entry := range spec.Data {
		use(entry.SourceRef)
	}
	for _, entry := range spec.DataFrom {
		use(entry.SourceRef)
	}
	for id, known := range e.stores {
		leadsThere := func(ref esv1.SecretStoreRef) bool {
			return store.IDOf(ref.Kind, cmp.Or(namespace, id.Namespace, "*"), ref.Name) == id
		}
		if known.settings != nil && known.settings.Service().NeverMissingInESO && slices.ContainsFunc(used, leadsThere) {
			return true
		}
	}
	return false
}

func (e *examination) externalSecret(object *unstructured.Unstructured, spec *esv1.ExternalSecretSpec) {
	normalize.ExternalSecretSpec(spec)
	if e.stores[store.IDOf(spec.SecretStoreRef.Kind, object.GetNamespace(), spec.SecretStoreRef.Name)].foreign {
		return
	}
	if err := rules.ExternalSecret(spec); err != nil {
		e.add(topicInvalid, "%s: %v", nameOf(object), err)
	}
	if e.beginsToDelete(object.GetNamespace(), spec) {
		e.add(topicDeletionPolicy, "%s: %s", nameOf(object), spec.Target.DeletionPolicy)
	}
	if template := spec.Target.Template; template != nil && template.EngineVersion == esv1.EngineV1 {
		e.add(topicEngine, "%s", nameOf(object))
	}
	for _, entry := range spec.DataFrom {
		if entry.SourceRef != nil && entry.SourceRef.GeneratorRef != nil {
			e.generator(object, entry.SourceRef.GeneratorRef.Kind)
		}
	}
}

// generator passes a reference to a ClusterGenerator, which is examined itself.
func (e *examination) generator(object *unstructured.Unstructured, kind string) {
	if kind != "ClusterGenerator" && !e.builds(kind) {
		e.add(topicGenerator, "%s: %s", nameOf(object), kind)
	}
}

func (e *examination) pushSecret(object *unstructured.Unstructured, spec *esv1alpha1.PushSecretSpec) {
	normalize.PushSecretSpec(spec)
	if ref := spec.Selector.GeneratorRef; ref != nil {
		e.generator(object, ref.Kind)
	}
	var stray []string
	for id, known := range e.stores {
		if known.settings == nil || !pushesTo(object.GetNamespace(), spec, id, known.labels) {
			continue
		}
		for _, entry := range spec.Data {
			if key := entry.Match.RemoteRef.RemoteKey; known.settings.MarkedElsewhere(key) {
				stray = append(stray, key)
			}
		}
	}
	slices.Sort(stray)
	if len(stray) > 0 {
		e.add(topicStrayMarker, "%s: %s", nameOf(object), fault.Names(slices.Compact(stray)))
	}
}

func pushesTo(namespace string, spec *esv1alpha1.PushSecretSpec, id store.ID, storeLabels labels.Set) bool {
	for _, ref := range spec.SecretStoreRefs {
		selector, err := metav1.LabelSelectorAsSelector(ref.LabelSelector)
		named := ref.Name == id.Name || (err == nil && selector.Matches(storeLabels))
		if named && store.IDOf(ref.Kind, namespace, id.Name) == id {
			return true
		}
	}
	return false
}
