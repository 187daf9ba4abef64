package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SSHKey makes an SSH key pair.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=sshkeys,categories={external-secrets,external-secrets-generators}
type SSHKey struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec SSHKeySpec `json:"spec,omitzero"`
}

// SSHKeyList is a list of SSHKey objects.
// +kubebuilder:object:root=true
type SSHKeyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []SSHKey `json:"items"`
}

// SSHKeySpec describes an SSH key pair.
type SSHKeySpec struct {
	// KeyType is the algorithm.
	// +kubebuilder:default=rsa
	KeyType SSHKeyType `json:"keyType,omitempty"`
	// KeySize is the size in bits. Unset means 2048 for rsa and 256 for ecdsa.
	// +kubebuilder:validation:Minimum=256
	// +kubebuilder:validation:Maximum=8192
	KeySize *int `json:"keySize,omitempty"`
	// Comment is put after the public key.
	Comment string `json:"comment,omitempty"`
}

// SSHKeyType is the algorithm of an SSH key.
// +kubebuilder:validation:Enum=rsa;ecdsa;ed25519
type SSHKeyType string

// The values of SSHKeyType.
const (
	SSHKeyTypeRSA     SSHKeyType = "rsa"
	SSHKeyTypeECDSA   SSHKeyType = "ecdsa"
	SSHKeyTypeEd25519 SSHKeyType = "ed25519"
)
