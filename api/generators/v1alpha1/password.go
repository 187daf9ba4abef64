package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Password makes random passwords.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=passwords,categories={external-secrets,external-secrets-generators}
type Password struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec PasswordSpec `json:"spec,omitzero"`
}

// PasswordList is a list of Password objects.
// +kubebuilder:object:root=true
type PasswordList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []Password `json:"items"`
}

// PasswordSpec describes a random password.
type PasswordSpec struct {
	// Length is the number of characters.
	// +required
	// +kubebuilder:default=24
	Length int `json:"length,omitempty"`
	// Digits is the exact number of digits. Unset means a quarter of the length.
	Digits *int `json:"digits,omitempty"`
	// Symbols is the exact number of symbols. Unset means a quarter of the length.
	Symbols *int `json:"symbols,omitempty"`
	// SymbolCharacters are the symbols to choose from.
	SymbolCharacters *string `json:"symbolCharacters,omitempty"`
	// NoUpper leaves out upper-case letters.
	// +required
	// +kubebuilder:default=false
	NoUpper bool `json:"noUpper,omitempty"`
	// AllowRepeat lets a character appear more than once.
	// +required
	// +kubebuilder:default=false
	AllowRepeat bool `json:"allowRepeat,omitempty"`
	// SecretKeys are the keys that each get a password of their own. Unset means password.
	SecretKeys []string `json:"secretKeys,omitempty"`
	// Encoding is applied to the finished password.
	// +kubebuilder:default=raw
	Encoding PasswordEncoding `json:"encoding,omitempty"`
}

// PasswordEncoding says how a password is encoded.
// +kubebuilder:validation:Enum=base64;base64url;base32;hex;raw
type PasswordEncoding string

// The values of PasswordEncoding.
const (
	PasswordEncodingBase64    PasswordEncoding = "base64"
	PasswordEncodingBase64URL PasswordEncoding = "base64url"
	PasswordEncodingBase32    PasswordEncoding = "base32"
	PasswordEncodingHex       PasswordEncoding = "hex"
	PasswordEncodingRaw       PasswordEncoding = "raw"
)
