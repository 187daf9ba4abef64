package managed

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keyferry/keyferry/api/crossplane/common"
)

// Paused reports whether an object is to be left alone.
func Paused(object metav1.Object) bool {
	return object.GetAnnotations()[common.AnnotationPaused] == "true"
}

// ConfigName returns the name of an object's ProviderConfig.
func ConfigName(object Managed) string {
	if ref := object.ResourceSpec().ProviderConfigRef; ref != nil {
		return ref.Name
	}
	return "default"
}

// IsBookkeeping reports whether an annotation is a sync's own note, and so no reason for another.
func IsBookkeeping(annotation string) bool {
	return slices.Contains([]string{
		historyAnnotation, ttlAnnotation,
		common.AnnotationCreatePending, common.AnnotationCreateSucceeded, common.AnnotationCreateFailed,
	}, annotation)
}

// Condition returns a condition, which is zero if there is none.
func Condition(status *common.Status, kind string) common.Condition {
	for _, condition := range status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return common.Condition{}
}

// SetCondition sets a condition to whether it holds, and keeps its time unless that changes.
func SetCondition(status *common.Status, holds bool, condition common.Condition) {
	condition.Status, condition.LastTransitionTime = corev1.ConditionFalse, metav1.Now().Rfc3339Copy()
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	i := slices.IndexFunc(status.Conditions, func(other common.Condition) bool { return other.Type == condition.Type })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
		return
	}
	if status.Conditions[i].Status == condition.Status {
		condition.LastTransitionTime = status.Conditions[i].LastTransitionTime
	}
	status.Conditions[i] = condition
}

// SetFinalizer adds or removes a finalizer.
func SetFinalizer(object metav1.Object, finalizer string, wanted bool) {
	finalizers := slices.Clone(object.GetFinalizers())
	switch i := slices.Index(finalizers, finalizer); {
	case wanted && i < 0:
		object.SetFinalizers(append(finalizers, finalizer))
	case !wanted && i >= 0:
		object.SetFinalizers(slices.Delete(finalizers, i, i+1))
	}
}

// annotate sets an annotation, or removes it if text is empty.
func annotate(object *metav1.ObjectMeta, key, text string) {
	if text == "" {
		delete(object.Annotations, key)
	} else {
		metav1.SetMetaDataAnnotation(object, key, text)
	}
}

func now() string { return time.Now().UTC().Format(time.RFC3339) }

// unfinishedCreation returns when a creation began whose outcome was never noted.
func unfinishedCreation(object metav1.Object) (time.Time, bool) {
	at := func(key string) time.Time {
		parsed, _ := time.Parse(time.RFC3339, object.GetAnnotations()[key])
		return parsed
	}
	began := at(common.AnnotationCreatePending)
	return began, began.After(at(common.AnnotationCreateSucceeded)) && began.After(at(common.AnnotationCreateFailed))
}

func timeText(at *timestamppb.Timestamp) string {
	if at == nil {
		return ""
	}
	return at.AsTime().Format(time.RFC3339Nano)
}
