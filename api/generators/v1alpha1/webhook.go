package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

// Webhook gets values from the JSON object that an HTTP service returns.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=webhooks,categories={external-secrets,external-secrets-generators}
type Webhook struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec WebhookSpec `json:"spec,omitzero"`
}

// WebhookList is a list of Webhook objects.
// +kubebuilder:object:root=true
type WebhookList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []Webhook `json:"items"`
}

// WebhookSpec describes the request, as a webhook store does.
type WebhookSpec struct {
	esv1.WebhookProvider `json:",inline"`
}
