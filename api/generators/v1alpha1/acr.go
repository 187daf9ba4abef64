package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

// ACRAccessToken makes a token for Azure Container Registry.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=acraccesstokens,categories={external-secrets,external-secrets-generators}
type ACRAccessToken struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ACRAccessTokenSpec `json:"spec,omitzero"`
}

// ACRAccessTokenList is a list of ACRAccessToken objects.
// +kubebuilder:object:root=true
type ACRAccessTokenList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []ACRAccessToken `json:"items"`
}

// ACRAccessTokenSpec says which registry to log in to, and how.
type ACRAccessTokenSpec struct {
	// Registry is the registry's host, such as example.azurecr.io.
	// +required
	Registry string `json:"registry"`
	// Auth says how to log in to Azure.
	// +required
	Auth ACRAuth `json:"auth"`
	// TenantID is the Entra tenant.
	TenantID string `json:"tenantId,omitempty"`
	// Scope asks for an access token of this scope. Unset gives a refresh token.
	Scope string `json:"scope,omitempty"`
	// EnvironmentType is the Azure cloud.
	// +kubebuilder:default=PublicCloud
	EnvironmentType esv1.AzureEnvironmentType `json:"environmentType,omitzero"`
}

// ACRAuth holds the ways to log in to Azure. The first that is set wins.
type ACRAuth struct {
	// ServicePrincipal logs in with a client secret.
	ServicePrincipal *ACRServicePrincipal `json:"servicePrincipal,omitempty"`
	// ManagedIdentity logs in as the node's identity.
	ManagedIdentity *ACRManagedIdentity `json:"managedIdentity,omitempty"`
	// WorkloadIdentity logs in with a ServiceAccount token.
	WorkloadIdentity *ACRWorkloadIdentity `json:"workloadIdentity,omitempty"`
}

// ACRServicePrincipal logs in with a client secret.
type ACRServicePrincipal struct {
	// SecretRef names the credentials.
	// +required
	SecretRef ACRServicePrincipalSecretRef `json:"secretRef"`
}

// ACRServicePrincipalSecretRef names the credentials of an Entra application.
type ACRServicePrincipalSecretRef struct {
	// ClientID names the client ID.
	ClientID *esv1.SecretKeySelector `json:"clientId,omitempty"`
	// ClientSecret names the client secret.
	ClientSecret *esv1.SecretKeySelector `json:"clientSecret,omitempty"`
}

// ACRManagedIdentity logs in as a managed identity.
type ACRManagedIdentity struct {
	// IdentityID is the identity's client ID or resource ID.
	IdentityID string `json:"identityId,omitempty"`
}

// ACRWorkloadIdentity logs in with a ServiceAccount token.
type ACRWorkloadIdentity struct {
	// ServiceAccountRef names the ServiceAccount. Unset means the operator's.
	ServiceAccountRef *esv1.ServiceAccountSelector `json:"serviceAccountRef,omitempty"`
}
