package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

// QuayAccessToken makes a token for a Quay robot account.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=quayaccesstokens,categories={external-secrets,external-secrets-generators}
type QuayAccessToken struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec QuayAccessTokenSpec `json:"spec,omitzero"`
}

// QuayAccessTokenList is a list of QuayAccessToken objects.
// +kubebuilder:object:root=true
type QuayAccessTokenList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []QuayAccessToken `json:"items"`
}

// QuayAccessTokenSpec says which robot account to log in as.
type QuayAccessTokenSpec struct {
	// URL is the registry's host. Unset means Quay's own.
	URL string `json:"url,omitempty"`
	// RobotAccount is the robot account.
	// +required
	RobotAccount string `json:"robotAccount"`
	// ServiceAccountRef names the ServiceAccount whose token is exchanged.
	// +required
	ServiceAccountRef esv1.ServiceAccountSelector `json:"serviceAccountRef"`
}
