package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

// STSSessionToken makes temporary AWS credentials.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=stssessiontokens,categories={external-secrets,external-secrets-generators}
type STSSessionToken struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec STSSessionTokenSpec `json:"spec,omitzero"`
}

// STSSessionTokenList is a list of STSSessionToken objects.
// +kubebuilder:object:root=true
type STSSessionTokenList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []STSSessionToken `json:"items"`
}

// STSSessionTokenSpec says whose temporary credentials to make.
type STSSessionTokenSpec struct {
	// Region is the AWS region.
	// +required
	Region string `json:"region"`
	// Auth says how to log in. Unset means the operator's own credentials.
	Auth esv1.AWSAuth `json:"auth,omitzero"`
	// Role is the ARN of a role to assume.
	Role string `json:"role,omitempty"`
	// RequestParameters are passed to GetSessionToken.
	RequestParameters *STSRequestParameters `json:"requestParameters,omitempty"`
}

// STSRequestParameters are the parameters of GetSessionToken.
type STSRequestParameters struct {
	// SessionDuration is the credentials' lifetime in seconds.
	SessionDuration *int32 `json:"sessionDuration,omitempty"`
	// SerialNumber identifies an MFA device.
	SerialNumber *string `json:"serialNumber,omitempty"`
	// TokenCode is the code from that device.
	TokenCode *string `json:"tokenCode,omitempty"`
}
