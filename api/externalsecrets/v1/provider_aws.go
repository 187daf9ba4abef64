package v1

// AWSProvider reaches a secret service of AWS.
type AWSProvider struct {
	// Service is the service.
	// +required
	Service AWSService `json:"service"`
	// Region is the AWS region.
	// +required
	Region string `json:"region"`
	// Auth says how to log in. Unset means the operator's own credentials.
	Auth AWSAuth `json:"auth,omitzero"`
	// Role is the ARN of a role to assume.
	Role string `json:"role,omitempty"`
	// AdditionalRoles are assumed in order, before role.
	AdditionalRoles []string `json:"additionalRoles,omitempty"`
	// ExternalID is passed when role is assumed.
	ExternalID string `json:"externalID,omitempty"`
	// SessionTags are passed when role is assumed.
	SessionTags []AWSTag `json:"sessionTags,omitempty"`
	// SessionTagsPolicy is Simple to tag the session with the namespace and store, or Custom to add
	// customSessionTags as well.
	// +kubebuilder:default=None
	SessionTagsPolicy AWSSessionTagsPolicy `json:"sessionTagsPolicy,omitempty"`
	// CustomSessionTags are the further tags of policy Custom.
	CustomSessionTags map[string]string `json:"customSessionTags,omitempty"`
	// TransitiveTagKeys are the session tags that pass on to chained roles.
	TransitiveTagKeys []string `json:"transitiveTagKeys,omitempty"`
	// SecretsManager says how Secrets Manager deletes.
	SecretsManager *AWSSecretsManager `json:"secretsManager,omitempty"`
	// Prefix is put in front of every key.
	Prefix string `json:"prefix,omitempty"`
}

// AWSService is a secret service of AWS.
// +kubebuilder:validation:Enum=SecretsManager;ParameterStore;CertificateManager
type AWSService string

// The values of AWSService.
const (
	AWSServiceSecretsManager     AWSService = "SecretsManager"
	AWSServiceParameterStore     AWSService = "ParameterStore"
	AWSServiceCertificateManager AWSService = "CertificateManager"
)

// AWSSessionTagsPolicy says which tags a role session gets.
// +kubebuilder:validation:Enum=None;Simple;Custom
type AWSSessionTagsPolicy string

// The values of AWSSessionTagsPolicy.
const (
	AWSSessionTagsNone   AWSSessionTagsPolicy = "None"
	AWSSessionTagsSimple AWSSessionTagsPolicy = "Simple"
	AWSSessionTagsCustom AWSSessionTagsPolicy = "Custom"
)

// AWSTag is a session tag.
type AWSTag struct {
	// Key is the tag's name.
	// +required
	Key string `json:"key"`
	// Value is the tag's value.
	// +required
	Value string `json:"value"`
}

// AWSSecretsManager says how Secrets Manager deletes.
type AWSSecretsManager struct {
	// ForceDeleteWithoutRecovery deletes at once and for good.
	ForceDeleteWithoutRecovery bool `json:"forceDeleteWithoutRecovery,omitempty"`
	// RecoveryWindowInDays is how long a deleted secret can be restored, from 7 to 30. Unset means 30.
	RecoveryWindowInDays int64 `json:"recoveryWindowInDays,omitempty"`
}

// AWSAuth holds the ways to log in to AWS.
type AWSAuth struct {
	// SecretRef names an access key.
	SecretRef *AWSAuthSecretRef `json:"secretRef,omitempty"`
	// JWT gets credentials for a ServiceAccount. In a store it wins over secretRef.
	JWT *AWSJWTAuth `json:"jwt,omitempty"`
}

// AWSAuthSecretRef names an access key.
type AWSAuthSecretRef struct {
	// AccessKeyIDSecretRef names the key's ID.
	AccessKeyIDSecretRef *SecretKeySelector `json:"accessKeyIDSecretRef,omitempty"`
	// SecretAccessKeySecretRef names the key's secret.
	SecretAccessKeySecretRef *SecretKeySelector `json:"secretAccessKeySecretRef,omitempty"`
	// SessionTokenSecretRef names the session token of a temporary key.
	SessionTokenSecretRef *SecretKeySelector `json:"sessionTokenSecretRef,omitempty"`
}

// AWSJWTAuth exchanges a ServiceAccount token for AWS credentials.
type AWSJWTAuth struct {
	// ServiceAccountRef names a ServiceAccount with the annotation eks.amazonaws.com/role-arn.
	ServiceAccountRef *ServiceAccountSelector `json:"serviceAccountRef,omitempty"`
}
