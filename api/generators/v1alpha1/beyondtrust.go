package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

// BeyondtrustWorkloadCredentialsDynamicSecret makes short-lived credentials at BeyondTrust.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=beyondtrustworkloadcredentialsdynamicsecrets,categories={external-secrets,external-secrets-generators}
type BeyondtrustWorkloadCredentialsDynamicSecret struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec BeyondtrustWorkloadCredentialsDynamicSecretSpec `json:"spec,omitzero"`
}

// BeyondtrustWorkloadCredentialsDynamicSecretList is a list of BeyondtrustWorkloadCredentialsDynamicSecret objects.
// +kubebuilder:object:root=true
type BeyondtrustWorkloadCredentialsDynamicSecretList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []BeyondtrustWorkloadCredentialsDynamicSecret `json:"items"`
}

// BeyondtrustWorkloadCredentialsDynamicSecretSpec says which dynamic secret to ask for.
type BeyondtrustWorkloadCredentialsDynamicSecretSpec struct {
	// Controller is the controller class that handles the generator. Unset, every class does.
	Controller string `json:"controller,omitempty"`
	// Provider says how to reach the service.
	// +required
	Provider BeyondtrustProvider `json:"provider"`
	// RetrySettings says how to repeat a call that failed.
	RetrySettings *esv1.RetrySettings `json:"retrySettings,omitempty"`
}

// BeyondtrustProvider reaches BeyondTrust Workload Credentials.
type BeyondtrustProvider struct {
	// Server is the service.
	// +required
	Server BeyondtrustServer `json:"server"`
	// Auth says how to log in.
	// +required
	Auth BeyondtrustAuth `json:"auth"`
	// FolderPath is the secret's folder and name.
	FolderPath string `json:"folderPath,omitempty"`
	// CABundle holds PEM certificates to trust. It wins over caProvider.
	CABundle []byte `json:"caBundle,omitempty"`
	// CAProvider names PEM certificates to trust.
	CAProvider *esv1.CAProvider `json:"caProvider,omitempty"`
}

// BeyondtrustServer is a BeyondTrust site.
type BeyondtrustServer struct {
	// APIURL is the API's URL.
	// +required
	APIURL string `json:"apiUrl"`
	// SiteID is the site.
	// +required
	SiteID string `json:"siteId"`
}

// BeyondtrustAuth says how to log in to BeyondTrust.
type BeyondtrustAuth struct {
	// APIKey logs in with an API key.
	// +required
	APIKey BeyondtrustAPIKey `json:"apikey"`
}

// BeyondtrustAPIKey names an API key.
type BeyondtrustAPIKey struct {
	// Token names the key.
	// +required
	Token esv1.SecretKeySelector `json:"token"`
}
