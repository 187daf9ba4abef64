package pull

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/marks"
	"github.com/keyferry/keyferry/internal/template"
)

// ChangeAnnotation is where a Secret says when an ExternalSecret that Restarts last changed its data.
// It goes by UID, so that neither a second writer nor a successor of the same name takes it for its own.
func ChangeAnnotation(es *esv1.ExternalSecret) string { return "changed.keyferry.io/" + string(es.UID) }

// ChangedKeysAnnotation, beside it, names the keys of that change for restartConsumers.
func ChangedKeysAnnotation(es *esv1.ExternalSecret) string {
	return "changed-keys.keyferry.io/" + string(es.UID)
}

// Restarts reports whether an ExternalSecret restarts workloads when its data changes.
func Restarts(es *esv1.ExternalSecret) bool {
	return len(es.Spec.Target.RolloutRestart) > 0 || es.Spec.Target.RestartConsumers
}

// PlanSecret decides what happens to a Secret target. existing is nil if it is absent, and is not modified.
// others are the ExternalSecrets that may share it.
func PlanSecret(
	ctx context.Context, es *esv1.ExternalSecret, fetched Fetched, existing *corev1.Secret, renderer template.Renderer,
	others ...*esv1.ExternalSecret,
) (plan Plan[*corev1.Secret], err error) {
	var present metav1.Object
	if existing != nil {
		present = existing
	}
	plan.Action, plan.Outcome, err = settle(es, fetched, present)
	if err != nil || plan.Outcome != Synced {
		return plan, err
	}
	content, err := SecretContent(ctx, es, fetched, renderer)
	if err != nil {
		return plan, fault.Summarize(fault.At(err, "spec.target.template"), "could not update secret")
	}
	if err := checkSize("Secret", content.Data); err != nil {
		return plan, err
	}
	plan.Content = content
	sharers := coWritersOf(es, present, others)
	if MayShare(es) {
		plan.Fields = secretFields(content.Data).paths()
		// What this one would drop stays for as long as another wants it.
		content.Data = overlay(keysWantedBy(sharers, existing), nil, content.Data)
	}
	if existing == nil {
		plan.Action, plan.Object = Create, desiredSecret(es, content,
			&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: es.Namespace, Name: TargetName(es)}})
		return plan, cmp.Or(sharers.check(es, nil, plan.Object), guardSecret(ctx, es, nil, plan.Object))
	}
	plan.Object = desiredSecret(es, content, existing)
	sameData := maps.EqualFunc(existing.Data, plan.Object.Data, bytes.Equal)
	if err := cmp.Or(checkUpdate(existing, plan.Object, sameData), checkSize("Secret", plan.Object.Data)); err != nil {
		return plan, err
	}
	if err := sharers.check(es, existing, plan.Object); err != nil {
		return plan, err
	}
	if replacesAll(es) {
		if err := checkAdoption(es, existing, keysNotIn(existing.Data, content.Data)); err != nil {
			return plan, err
		}
	}
	if !sameData || !marks.SecretIntact(existing) || isImmutable(existing) != isImmutable(plan.Object) ||
		!sameMetadata(es, existing, plan.Object) {
		plan.Action = Update
	}
	return plan, guardSecret(ctx, es, existing, plan.Object)
}

func keysWantedBy(sharers coWriters, existing *corev1.Secret) map[string][]byte {
	if existing == nil {
		return nil
	}
	wanted := maps.Clone(existing.Data)
	maps.DeleteFunc(wanted, func(key string, _ []byte) bool { return !sharers.want("data." + key) })
	return wanted
}

// SecretContent is all that the ExternalSecret itself puts into its Secret.
func SecretContent(
	ctx context.Context, es *esv1.ExternalSecret, fetched Fetched, renderer template.Renderer,
) (template.Output, error) {
	spec := es.Spec.Target.Template
	if spec == nil {
		return template.Output{
			Data: fetched.Data, Labels: marks.Inheritable(es.Labels), Annotations: marks.Inheritable(es.Annotations),
		}, nil
	}
	content, err := renderer.Render(ctx, spec, fetched.Data)
	if err != nil {
		return content, err
	}
	if spec.MergePolicy == esv1.TemplateMergePolicyMerge || len(spec.Data)+len(spec.TemplateFrom) == 0 {
		content.Data = overlay(fetched.Data, nil, content.Data)
	}
	// The API server would quote a bad key, and one that a template made may hold a value.
	for key := range content.Data {
		_, literal := spec.Data[key]
		if _, known := fetched.Data[key]; !literal && !known && len(validation.IsConfigMapKey(key)) > 0 {
			return content, fault.New(fault.Invalid, "templateFrom produced a key that a Secret cannot hold").
				Remedy("use only letters, digits, '-', '.' and '_'")
		}
	}
	return content, nil
}

func desiredSecret(es *esv1.ExternalSecret, content template.Output, existing *corev1.Secret) *corev1.Secret {
	desired := existing.DeepCopy()
	if !es.Spec.Target.Immutable || !isImmutable(existing) {
		fill(es, content, desired)
	}
	for _, name := range []string{ChangeAnnotation(es), ChangedKeysAnnotation(es)} {
		if stamp, ok := existing.Annotations[name]; ok && Restarts(es) {
			metav1.SetMetaDataAnnotation(&desired.ObjectMeta, name, stamp)
		}
	}
	mark(es, desired, marks.DataText(desired.Data))
	// An update that carries no managedFields keeps the server's, and is smaller.
	desired.ManagedFields = nil
	return desired
}

func fill(es *esv1.ExternalSecret, content template.Output, secret *corev1.Secret) {
	held := marks.HeldBy(es.Name, secret)
	if replacesAll(es) {
		secret.Data = nil
	}
	secret.Data = overlay(secret.Data, held.Data, content.Data)
	secret.Labels = overlay(secret.Labels, held.Labels, content.Labels)
	secret.Annotations = overlay(secret.Annotations, held.Annotations, content.Annotations)
	if es.Spec.Target.Immutable {
		secret.Immutable = new(true)
	}
	if spec := es.Spec.Target.Template; spec != nil {
		secret.Type = cmp.Or(spec.Type, secret.Type)
		for _, finalizer := range spec.Metadata.Finalizers {
			if secret.DeletionTimestamp == nil && !slices.Contains(secret.Finalizers, finalizer) {
				secret.Finalizers = append(secret.Finalizers, finalizer)
			}
		}
	}
	secret.Type = cmp.Or(secret.Type, corev1.SecretTypeOpaque)
}

func checkUpdate(existing, desired *corev1.Secret, sameData bool) error {
	sameType := cmp.Or(existing.Type, corev1.SecretTypeOpaque) == cmp.Or(desired.Type, corev1.SecretTypeOpaque)
	switch {
	case isImmutable(existing) && (!sameData || !sameType):
		return fault.New(fault.Invalid, "could not update secret, target is immutable").
			Remedy("delete the Secret to have it made anew")
	case !sameType:
		return fault.New(fault.Invalid, "could not update secret: its type is %s and cannot change to %s",
			existing.Type, desired.Type).Remedy("delete the Secret to have it made anew")
	}
	return nil
}

func isImmutable(secret *corev1.Secret) bool { return secret.Immutable != nil && *secret.Immutable }
