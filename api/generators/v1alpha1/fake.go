package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Fake gives fixed values, for trials and tests.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=fakes,categories={external-secrets,external-secrets-generators}
type Fake struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec FakeSpec `json:"spec,omitzero"`
}

// FakeList is a list of Fake objects.
// +kubebuilder:object:root=true
type FakeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []Fake `json:"items"`
}

// FakeSpec holds fixed values.
type FakeSpec struct {
	// Controller is the controller class that handles the generator. Unset, every class does.
	Controller string `json:"controller,omitempty"`
	// Data holds the keys and their values.
	Data map[string]string `json:"data,omitempty"`
}
