package externalsecret

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/controller"
	"github.com/keyferry/keyferry/internal/marks"
	"github.com/keyferry/keyferry/internal/pull"
	"github.com/keyferry/keyferry/internal/refs"
	"github.com/keyferry/keyferry/internal/schedule"
	"github.com/keyferry/keyferry/internal/template"
)

type secretTarget struct {
	*controller.Env
	es     *esv1.ExternalSecret
	object refs.Object
}

func (secretTarget) check() error { return nil }

// bound is the Secret of the last good sync. It differs from the target after a rename.
func (t secretTarget) bound() refs.Object {
	bound := t.object
	bound.Name = cmp.Or(t.es.Status.Binding.Name, bound.Name)
	return bound
}

// get returns nil for an absent Secret.
func (t secretTarget) get(ctx context.Context, name string) (*corev1.Secret, error) {
	secret, err := t.Core.Secrets(t.es.Namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return secret, nil
}

func (t secretTarget) knownIntact(part *ownPart) bool {
	if pull.Merges(t.es) {
		return part != nil && part.version == t.Inventory.Version(t.object)
	}
	return t.Inventory.Intact(t.object)
}

func (t secretTarget) read(ctx context.Context) (metav1.Object, bool, error) {
	secret, err := t.get(ctx, t.object.Name)
	return orNil(secret), secret != nil && marks.SecretIntact(secret), failed("could not read the target", err)
}

func (t secretTarget) write(ctx context.Context, j *job, fetched pull.Fetched, live bool) (pull.Outcome, error) {
	if !live && t.unchanged(ctx, j, fetched) {
		return pull.Synced, nil
	}
	var existing *corev1.Secret
	// A first sync saves the read: creating a Secret that exists after all is a conflict.
	if live || t.Inventory.Version(t.object) != "" || t.es.Status.Binding.Name != "" ||
		t.es.Spec.Target.CreationPolicy == esv1.CreationPolicyMerge {
		found, err := t.get(ctx, t.object.Name)
		if err != nil {
			return 0, failed("could not update secret", err)
		}
		existing = found
	}
	plan, err := pull.PlanSecret(ctx, t.es, fetched, existing, t.Renderer(t.es), j.coWriters(ctx, orNil(existing))...)
	if err != nil {
		return 0, err
	}
	// Putting its keys back into a shared Secret is no change, whatever the others have put back so far.
	if part := j.memory.part; plan.Object == nil || !part.isIn(plan.Object) || !slices.Equal(part.fields, plan.Fields) {
		j.restarter.Stamp(existing, plan.Object, fetched.Held)
	}
	stored, err := t.carryOut(ctx, j, plan, existing)
	if err != nil {
		return 0, err
	}
	if plan.Outcome == pull.Synced {
		if err := t.deleteRenamed(ctx, j); err != nil {
			return 0, failed("could not delete orphaned secrets", err)
		}
		t.es.Status.Binding.Name = t.object.Name
		j.memory.content = t.digest(plan.Content, stored.ResourceVersion)
	}
	j.noteTarget(plan.Outcome, stored, plan.Fields)
	return plan.Outcome, nil
}

// unchanged reports whether a timer has found the content and the Secret as the last sync left them.
func (t secretTarget) unchanged(ctx context.Context, j *job, fetched pull.Fetched) bool {
	// An empty result is for the deletion policy to judge.
	if j.Cause != schedule.Timer || len(fetched.Data) == 0 || t.es.Status.Binding.Name != t.object.Name {
		return false
	}
	content, err := pull.SecretContent(ctx, t.es, fetched, t.Renderer(t.es))
	return err == nil && j.memory.content == t.digest(content, t.Inventory.Version(t.object))
}

// digest stands for a spec, its content and a version of its Secret.
func (t secretTarget) digest(content template.Output, secretVersion string) [sha256.Size]byte {
	text, _ := json.Marshal([]any{t.es.Generation, secretVersion, content.Data, content.Labels, content.Annotations})
	return sha256.Sum256(text)
}

// carryOut returns the Secret as it is stored afterwards, unless it was deleted.
func (t secretTarget) carryOut(
	ctx context.Context, j *job, plan pull.Plan[*corev1.Secret], existing *corev1.Secret,
) (stored *corev1.Secret, err error) {
	secrets, manager := t.Core.Secrets(t.es.Namespace), marks.FieldManager(t.es.Name)
	switch plan.Action {
	case pull.Keep:
		stored = existing
	case pull.Create:
		stored, err = secrets.Create(ctx, plan.Object, metav1.CreateOptions{FieldManager: manager})
		if err != nil {
			return nil, failed("could not update secret", err)
		}
		j.announceWrite(ctx, esv1.ReasonCreated, "secret created", nil, stored)
	case pull.Update:
		stored, err = secrets.Update(ctx, plan.Object, metav1.UpdateOptions{FieldManager: manager})
		if err != nil {
			return nil, failed("could not update secret", err)
		}
		j.announceWrite(ctx, esv1.ReasonUpdated, "secret updated", existing, stored)
	case pull.Delete:
		if existing.DeletionTimestamp != nil {
			break
		}
		if err := secrets.Delete(ctx, existing.Name, exactly(existing)); client.IgnoreNotFound(err) != nil {
			return nil, failed("could not delete secret", err)
		}
		j.announceWrite(ctx, esv1.ReasonDeleted, messageDeleted, existing, nil)
	}
	return stored, nil
}

// deleteRenamed deletes the Secrets that this ExternalSecret made under earlier names, now that the new one exists.
func (t secretTarget) deleteRenamed(ctx context.Context, j *job) error {
	if t.bound() == t.object || t.es.Spec.Target.CreationPolicy != esv1.CreationPolicyOwner {
		return nil
	}
	secrets := t.Core.Secrets(t.es.Namespace)
	made, err := secrets.List(ctx,
		metav1.ListOptions{LabelSelector: marks.CreatedByLabel + " in (" + strings.Join(marks.CreatedBy(t.es), ",") + ")"})
	if err != nil {
		return err
	}
	// The oldest releases set no such label.
	if !slices.ContainsFunc(made.Items, func(secret corev1.Secret) bool { return secret.Name == t.bound().Name }) {
		previous, err := t.get(ctx, t.bound().Name)
		if err != nil {
			return err
		}
		if previous != nil {
			made.Items = append(made.Items, *previous)
		}
	}
	for i := range made.Items {
		if old := &made.Items[i]; old.Name != t.object.Name && pull.Controls(t.es, old) {
			if err := secrets.Delete(ctx, old.Name, exactly(old)); err != nil && !apierrors.IsNotFound(err) {
				return err
			}
			j.announce(ctx, esv1.ReasonDeleted, "secret deleted because it was orphaned")
		}
	}
	return nil
}

func (t secretTarget) deleteOwned(ctx context.Context) error {
	secret, err := t.get(ctx, t.object.Name)
	if secret != nil && metav1.IsControlledBy(secret, t.es) {
		err = client.IgnoreNotFound(t.Core.Secrets(secret.Namespace).Delete(ctx, secret.Name, exactly(secret)))
	}
	return failed("could not delete secret", err)
}
