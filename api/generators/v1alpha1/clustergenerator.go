package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterGenerator is a generator that every namespace can use, as if it were its own.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories={external-secrets,external-secrets-generators}
type ClusterGenerator struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ClusterGeneratorSpec `json:"spec,omitzero"`
}

// ClusterGeneratorList is a list of ClusterGenerator objects.
// +kubebuilder:object:root=true
type ClusterGeneratorList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []ClusterGenerator `json:"items"`
}

// ClusterGeneratorSpec holds a generator of any kind.
type ClusterGeneratorSpec struct {
	// Kind is the generator's kind.
	// +required
	// +kubebuilder:validation:Enum=ACRAccessToken;BeyondtrustWorkloadCredentialsDynamicSecret;CloudsmithAccessToken;ECRAuthorizationToken;Fake;GCRAccessToken;GithubAccessToken;GitlabDeployToken;QuayAccessToken;Password;SSHKey;STSSessionToken;UUID;VaultDynamicSecret;Webhook;Grafana;MFA
	Kind string `json:"kind"`
	// Generator holds the spec of that kind.
	// +required
	Generator GeneratorSpec `json:"generator"`
}

// GeneratorSpec holds the spec of exactly one kind of generator.
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:MaxProperties=1
type GeneratorSpec struct {
	// ACRAccessTokenSpec is for kind ACRAccessToken.
	ACRAccessTokenSpec *ACRAccessTokenSpec `json:"acrAccessTokenSpec,omitempty"`
	// BeyondtrustWorkloadCredentialsDynamicSecretSpec is for kind
	// BeyondtrustWorkloadCredentialsDynamicSecret.
	BeyondtrustWorkloadCredentialsDynamicSecretSpec *BeyondtrustWorkloadCredentialsDynamicSecretSpec `json:"beyondtrustWorkloadCredentialsDynamicSecretSpec,omitempty"`
	// CloudsmithAccessTokenSpec is for kind CloudsmithAccessToken.
	CloudsmithAccessTokenSpec *CloudsmithAccessTokenSpec `json:"cloudsmithAccessTokenSpec,omitempty"`
	// ECRAuthorizationTokenSpec is for kind ECRAuthorizationToken.
	ECRAuthorizationTokenSpec *ECRAuthorizationTokenSpec `json:"ecrAuthorizationTokenSpec,omitempty"`
	// FakeSpec is for kind Fake.
	FakeSpec *FakeSpec `json:"fakeSpec,omitempty"`
	// GCRAccessTokenSpec is for kind GCRAccessToken.
	GCRAccessTokenSpec *GCRAccessTokenSpec `json:"gcrAccessTokenSpec,omitempty"`
	// GithubAccessTokenSpec is for kind GithubAccessToken.
	GithubAccessTokenSpec *GithubAccessTokenSpec `json:"githubAccessTokenSpec,omitempty"`
	// GitlabDeployTokenSpec is for kind GitlabDeployToken.
	GitlabDeployTokenSpec *GitlabDeployTokenSpec `json:"gitlabDeployTokenSpec,omitempty"`
	// GrafanaSpec is for kind Grafana.
	GrafanaSpec *GrafanaSpec `json:"grafanaSpec,omitempty"`
	// MFASpec is for kind MFA.
	MFASpec *MFASpec `json:"mfaSpec,omitempty"`
	// PasswordSpec is for kind Password.
	PasswordSpec *PasswordSpec `json:"passwordSpec,omitempty"`
	// QuayAccessTokenSpec is for kind QuayAccessToken.
	QuayAccessTokenSpec *QuayAccessTokenSpec `json:"quayAccessTokenSpec,omitempty"`
	// SSHKeySpec is for kind SSHKey.
	SSHKeySpec *SSHKeySpec `json:"sshKeySpec,omitempty"`
	// STSSessionTokenSpec is for kind STSSessionToken.
	STSSessionTokenSpec *STSSessionTokenSpec `json:"stsSessionTokenSpec,omitempty"`
	// UUIDSpec is for kind UUID.
	UUIDSpec *UUIDSpec `json:"uuidSpec,omitempty"`
	// VaultDynamicSecretSpec is for kind VaultDynamicSecret.
	VaultDynamicSecretSpec *VaultDynamicSecretSpec `json:"vaultDynamicSecretSpec,omitempty"`
	// WebhookSpec is for kind Webhook.
	WebhookSpec *WebhookSpec `json:"webhookSpec,omitempty"`
}
