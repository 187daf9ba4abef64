package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

// GCRAccessToken makes a token for Google's container registries.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=gcraccesstokens,categories={external-secrets,external-secrets-generators}
type GCRAccessToken struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec GCRAccessTokenSpec `json:"spec,omitzero"`
}

// GCRAccessTokenList is a list of GCRAccessToken objects.
// +kubebuilder:object:root=true
type GCRAccessTokenList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []GCRAccessToken `json:"items"`
}

// GCRAccessTokenSpec says how to log in to Google Cloud.
type GCRAccessTokenSpec struct {
	// Auth says how to log in.
	// +required
	Auth esv1.GCPSMAuth `json:"auth"`
	// ProjectID is the Google Cloud project.
	// +required
	ProjectID string `json:"projectID"`
}
