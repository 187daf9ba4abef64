package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

// MFA makes a time-based one-time password.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=mfas,categories={external-secrets,external-secrets-generators}
type MFA struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec MFASpec `json:"spec,omitzero"`
}

// MFAList is a list of MFA objects.
// +kubebuilder:object:root=true
type MFAList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []MFA `json:"items"`
}

// MFASpec describes a time-based one-time password.
type MFASpec struct {
	// Secret names the seed, in base32.
	// +required
	Secret esv1.SecretKeySelector `json:"secret"`
	// Length is the number of digits. Unset means 6.
	Length int `json:"length,omitempty"`
	// TimePeriod is how many seconds a password lasts. Unset means 30.
	TimePeriod int `json:"timePeriod,omitempty"`
	// Algorithm is the hash function. Unset means SHA1.
	Algorithm string `json:"algorithm,omitempty"`
	// When is the moment to make the password for. Unset means now.
	When *metav1.Time `json:"when,omitempty"`
}
