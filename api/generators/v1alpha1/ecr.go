package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

// ECRAuthorizationToken makes a token for Amazon Elastic Container Registry.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=ecrauthorizationtokens,categories={external-secrets,external-secrets-generators}
type ECRAuthorizationToken struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ECRAuthorizationTokenSpec `json:"spec,omitzero"`
}

// ECRAuthorizationTokenList is a list of ECRAuthorizationToken objects.
// +kubebuilder:object:root=true
type ECRAuthorizationTokenList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []ECRAuthorizationToken `json:"items"`
}

// ECRAuthorizationTokenSpec says which registry to log in to, and how.
type ECRAuthorizationTokenSpec struct {
	// Region is the AWS region.
	// +required
	Region string `json:"region"`
	// Auth says how to log in. Unset means the operator's own credentials.
	Auth esv1.AWSAuth `json:"auth,omitzero"`
	// Role is the ARN of a role to assume.
	Role string `json:"role,omitempty"`
	// Scope is public for ECR Public. Unset means private.
	Scope string `json:"scope,omitempty"`
}
