package kubernetes

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	objectvalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
)

type mergePolicy string

const (
	merge   mergePolicy = "Merge"
	replace mergePolicy = "Replace"
	ignore  mergePolicy = "Ignore"
)

// pushSettings is the spec of an entry's push metadata.
type pushSettings struct {
	Labels            map[string]string `json:"labels"`
	Annotations       map[string]string `json:"annotations"`
	SourceMergePolicy mergePolicy       `json:"sourceMergePolicy"`
	TargetMergePolicy mergePolicy       `json:"targetMergePolicy"`
	RemoteNamespace   string            `json:"remoteNamespace"`
}

// settingsOf reads and checks push metadata, and fills in the namespace.
func (s *session) settingsOf(target driver.Target) (pushSettings, error) {
	settings, err := driver.DecodeMetadata[pushSettings](target.Metadata)
	if err != nil {
		return settings, err
	}
	settings.RemoteNamespace = cmp.Or(settings.RemoteNamespace, s.namespace)
	if settings.RemoteNamespace != s.namespace && !s.clusterStore {
		return settings, fault.New(fault.Invalid, "remoteNamespace in push metadata works only with a ClusterSecretStore").
			Remedy("set remoteNamespace in the SecretStore")
	}
	return settings, settings.check()
}

func (p pushSettings) check() error {
	var problem string
	switch {
	case len(validation.IsDNS1123Label(p.RemoteNamespace)) > 0:
		problem = "remoteNamespace is not the name of a namespace"
	case !slices.Contains([]mergePolicy{"", merge, replace}, p.SourceMergePolicy):
		problem = "sourceMergePolicy must be Merge or Replace"
	case !slices.Contains([]mergePolicy{"", merge, replace, ignore}, p.TargetMergePolicy):
		problem = "targetMergePolicy must be Merge, Replace or Ignore"
	case len(metav1validation.ValidateLabels(p.Labels, nil)) > 0:
		problem = "labels are not valid Kubernetes labels"
	case len(objectvalidation.ValidateAnnotations(p.Annotations, nil)) > 0:
		problem = "annotations are not valid Kubernetes annotations"
	default:
		return nil
	}
	return fault.New(fault.Invalid, "the push metadata's %s", problem)
}

// applyTo gives a Secret the labels and annotations that it should have after a push.
func (p pushSettings) applyTo(secret *corev1.Secret, source driver.Source) {
	// The last-applied annotation holds the source's values, even those that are not pushed.
	annotations := maps.Clone(source.Annotations)
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	secret.Labels = p.combine(secret.Labels, source.Labels, p.Labels)
	secret.Annotations = p.combine(secret.Annotations, annotations, p.Annotations)
}

func (p pushSettings) combine(remote, source, own map[string]string) map[string]string {
	if p.TargetMergePolicy == ignore {
		return remote
	}
	combined := map[string]string{}
	if p.TargetMergePolicy != replace {
		maps.Copy(combined, remote)
	}
	if p.SourceMergePolicy != replace {
		maps.Copy(combined, source)
	}
	maps.Copy(combined, own)
	return combined
}
