package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

// GeneratorState records a generated credential, so that it can be revoked later.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=gs,categories={external-secrets,external-secrets-generators}
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="GC Deadline",type=string,JSONPath=`.spec.garbageCollectionDeadline`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type GeneratorState struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   GeneratorStateSpec   `json:"spec,omitzero"`
	Status GeneratorStateStatus `json:"status,omitzero"`
}

// GeneratorStateList is a list of GeneratorState objects.
// +kubebuilder:object:root=true
type GeneratorStateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []GeneratorState `json:"items"`
}

// GeneratorStateSpec holds what is needed to revoke a credential.
type GeneratorStateSpec struct {
	// GarbageCollectionDeadline is when the credential is revoked. Unset, it is still in use.
	GarbageCollectionDeadline *metav1.Time `json:"garbageCollectionDeadline,omitempty"`
	// Resource is the generator as it was when it ran.
	// +required
	Resource *apiextensionsv1.JSON `json:"resource"`
	// State identifies the credential, in the generator's own form.
	// +required
	State *apiextensionsv1.JSON `json:"state"`
}

// Reasons of a GeneratorState's Ready condition.
const (
	ReasonCreated = "Created"
	ReasonError   = "Error"
)

// GeneratorStateStatus is the outcome of the last attempt to act on the state.
type GeneratorStateStatus struct {
	// ObservedGeneration is the generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions holds the Ready condition.
	Conditions []esv1.Condition `json:"conditions,omitempty"`
}
