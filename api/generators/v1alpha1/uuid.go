package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// UUID makes a random UUID.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=uuids,categories={external-secrets,external-secrets-generators}
type UUID struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec UUIDSpec `json:"spec,omitzero"`
}

// UUIDList is a list of UUID objects.
// +kubebuilder:object:root=true
type UUIDList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []UUID `json:"items"`
}

// UUIDSpec is empty: a UUID has no settings.
type UUIDSpec struct{}
