package v1alpha1

import esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"

// StoredCredential is a credential in a Secret.
type StoredCredential struct {
	// SecretRef names the credential.
	// +required
	SecretRef esv1.SecretKeySelector `json:"secretRef"`
}
