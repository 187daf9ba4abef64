package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

// CloudsmithAccessToken makes a token for Cloudsmith.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=cloudsmithaccesstokens,categories={external-secrets,external-secrets-generators}
type CloudsmithAccessToken struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec CloudsmithAccessTokenSpec `json:"spec,omitzero"`
}

// CloudsmithAccessTokenList is a list of CloudsmithAccessToken objects.
// +kubebuilder:object:root=true
type CloudsmithAccessTokenList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []CloudsmithAccessToken `json:"items"`
}

// CloudsmithAccessTokenSpec says which Cloudsmith service account to log in as.
type CloudsmithAccessTokenSpec struct {
	// APIURL is the API's URL. Unset means Cloudsmith's own.
	APIURL string `json:"apiUrl,omitempty"`
	// OrgSlug is the organisation.
	// +required
	OrgSlug string `json:"orgSlug"`
	// ServiceSlug is the Cloudsmith service account.
	// +required
	ServiceSlug string `json:"serviceSlug"`
	// ServiceAccountRef names the ServiceAccount whose token is exchanged.
	// +required
	ServiceAccountRef esv1.ServiceAccountSelector `json:"serviceAccountRef"`
}
