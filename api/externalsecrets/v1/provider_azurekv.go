package v1

// AzureKVProvider reaches Azure Key Vault.
type AzureKVProvider struct {
	// VaultURL is the vault's URL.
	// +required
	VaultURL string `json:"vaultUrl"`
	// AuthType says how to log in.
	// +kubebuilder:default=ServicePrincipal
	AuthType AzureAuthType `json:"authType,omitempty"`
	// TenantID is the Entra tenant.
	TenantID string `json:"tenantId,omitempty"`
	// EnvironmentType is the Azure cloud.
	// +kubebuilder:default=PublicCloud
	EnvironmentType AzureEnvironmentType `json:"environmentType,omitempty"`
	// AuthSecretRef names the credentials.
	AuthSecretRef *AzureKVAuth `json:"authSecretRef,omitempty"`
	// ServiceAccountRef names the ServiceAccount of WorkloadIdentity.
	ServiceAccountRef *ServiceAccountSelector `json:"serviceAccountRef,omitempty"`
	// IdentityID is the client ID of a managed identity.
	IdentityID string `json:"identityId,omitempty"`
	// UseAzureSDK must be true for customCloudConfig.
	// +kubebuilder:default=false
	UseAzureSDK bool `json:"useAzureSDK,omitempty"`
	// CustomCloudConfig holds the endpoints of another cloud, such as Azure Stack.
	CustomCloudConfig *AzureCustomCloudConfig `json:"customCloudConfig,omitempty"`
}

// AzureAuthType is a way to log in to Azure.
// +kubebuilder:validation:Enum=ServicePrincipal;ManagedIdentity;WorkloadIdentity
type AzureAuthType string

// The values of AzureAuthType.
const (
	AzureAuthServicePrincipal AzureAuthType = "ServicePrincipal"
	AzureAuthManagedIdentity  AzureAuthType = "ManagedIdentity"
	AzureAuthWorkloadIdentity AzureAuthType = "WorkloadIdentity"
)

// AzureEnvironmentType is an Azure cloud.
// +kubebuilder:validation:Enum=PublicCloud;USGovernmentCloud;ChinaCloud;GermanCloud;AzureStackCloud
type AzureEnvironmentType string

// The values of AzureEnvironmentType.
const (
	AzureEnvironmentPublicCloud       AzureEnvironmentType = "PublicCloud"
	AzureEnvironmentUSGovernmentCloud AzureEnvironmentType = "USGovernmentCloud"
	AzureEnvironmentChinaCloud        AzureEnvironmentType = "ChinaCloud"
	AzureEnvironmentGermanCloud       AzureEnvironmentType = "GermanCloud"
	AzureEnvironmentAzureStackCloud   AzureEnvironmentType = "AzureStackCloud"
)

// AzureKVAuth names the credentials of an Entra application.
type AzureKVAuth struct {
	// ClientID names the client ID.
	ClientID *SecretKeySelector `json:"clientId,omitempty"`
	// TenantID names the tenant ID.
	TenantID *SecretKeySelector `json:"tenantId,omitempty"`
	// ClientSecret names the client secret.
	ClientSecret *SecretKeySelector `json:"clientSecret,omitempty"`
	// ClientCertificate names the client certificate and its key.
	ClientCertificate *SecretKeySelector `json:"clientCertificate,omitempty"`
}

// AzureCustomCloudConfig holds the endpoints of an Azure cloud.
type AzureCustomCloudConfig struct {
	// ActiveDirectoryEndpoint is the URL to log in at.
	// +required
	ActiveDirectoryEndpoint string `json:"activeDirectoryEndpoint"`
	// KeyVaultEndpoint is the URL of the Key Vault service.
	KeyVaultEndpoint string `json:"keyVaultEndpoint,omitempty"`
	// KeyVaultDNSSuffix is the domain of the vaults.
	KeyVaultDNSSuffix string `json:"keyVaultDNSSuffix,omitempty"`
	// ResourceManagerEndpoint is the URL of Resource Manager.
	ResourceManagerEndpoint string `json:"resourceManagerEndpoint,omitempty"`
}
