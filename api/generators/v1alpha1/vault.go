package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

// VaultDynamicSecret gets values from any Vault endpoint, such as database credentials.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=vaultdynamicsecrets,categories={external-secrets,external-secrets-generators}
type VaultDynamicSecret struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec VaultDynamicSecretSpec `json:"spec,omitzero"`
}

// VaultDynamicSecretList is a list of VaultDynamicSecret objects.
// +kubebuilder:object:root=true
type VaultDynamicSecretList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []VaultDynamicSecret `json:"items"`
}

// VaultDynamicSecretSpec describes a request to Vault.
type VaultDynamicSecretSpec struct {
	// Controller is the controller class that handles the generator. Unset, every class does.
	Controller string `json:"controller,omitempty"`
	// Provider says how to reach Vault. Its path and version play no part.
	// +required
	Provider esv1.VaultProvider `json:"provider"`
	// Path is the endpoint, such as database/creds/app.
	// +required
	Path string `json:"path"`
	// Method is GET, LIST or DELETE; anything else writes. Unset means GET.
	Method string `json:"method,omitempty"`
	// Parameters is the body of a write.
	Parameters *apiextensionsv1.JSON `json:"parameters,omitempty"`
	// GetParameters is the query of a GET.
	GetParameters map[string][]string `json:"getParameters,omitempty"`
	// ResultType is the part of the response that gives the values.
	// +kubebuilder:default=Data
	ResultType VaultResultType `json:"resultType,omitempty"`
	// AllowEmptyResponse accepts a response with nothing in it.
	// +kubebuilder:default=false
	AllowEmptyResponse bool `json:"allowEmptyResponse,omitempty"`
	// RetrySettings says how to repeat a call that failed.
	RetrySettings *esv1.RetrySettings `json:"retrySettings,omitempty"`
}

// VaultResultType is a part of a Vault response.
// +kubebuilder:validation:Enum=Data;Auth;Raw
type VaultResultType string

// The values of VaultResultType.
const (
	VaultResultData VaultResultType = "Data"
	VaultResultAuth VaultResultType = "Auth"
	VaultResultRaw  VaultResultType = "Raw"
)
