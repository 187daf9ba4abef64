package v1

// GCPSMProvider reaches Google Cloud Secret Manager.
type GCPSMProvider struct {
	// ProjectID is the project that holds the secrets.
	ProjectID string `json:"projectID,omitempty"`
	// Location is the region of regional secrets.
	Location string `json:"location,omitempty"`
	// Auth says how to log in. Unset means the operator's own credentials.
	Auth GCPSMAuth `json:"auth,omitzero"`
	// SecretVersionSelectionPolicy is LatestOrFetch to read the newest enabled version when the latest is
	// not enabled.
	// +kubebuilder:default=LatestOrFail
	SecretVersionSelectionPolicy GCPVersionSelectionPolicy `json:"secretVersionSelectionPolicy,omitempty"`
}

// GCPVersionSelectionPolicy says what to read when the latest version is disabled or destroyed.
type GCPVersionSelectionPolicy string

// The values of GCPVersionSelectionPolicy.
const (
	GCPVersionLatestOrFail  GCPVersionSelectionPolicy = "LatestOrFail"
	GCPVersionLatestOrFetch GCPVersionSelectionPolicy = "LatestOrFetch"
)

// GCPSMAuth holds the ways to log in to Google Cloud. The first that is set wins.
type GCPSMAuth struct {
	// SecretRef names a service account key.
	SecretRef *GCPSMAuthSecretRef `json:"secretRef,omitempty"`
	// WorkloadIdentity uses GKE Workload Identity.
	WorkloadIdentity *GCPWorkloadIdentity `json:"workloadIdentity,omitempty"`
	// WorkloadIdentityFederation exchanges an outside identity for a Google one.
	WorkloadIdentityFederation *GCPWorkloadIdentityFederation `json:"workloadIdentityFederation,omitempty"`
}

// GCPSMAuthSecretRef names a service account key.
type GCPSMAuthSecretRef struct {
	// SecretAccessKeySecretRef names the key's JSON.
	SecretAccessKeySecretRef *SecretKeySelector `json:"secretAccessKeySecretRef,omitempty"`
}

// GCPWorkloadIdentity logs in as a ServiceAccount of a GKE cluster.
type GCPWorkloadIdentity struct {
	// ServiceAccountRef names the ServiceAccount.
	// +required
	ServiceAccountRef ServiceAccountSelector `json:"serviceAccountRef"`
	// ClusterLocation is the cluster's region or zone. Unset, the metadata server is asked.
	ClusterLocation string `json:"clusterLocation,omitempty"`
	// ClusterName is the cluster's name. Unset, the metadata server is asked.
	ClusterName string `json:"clusterName,omitempty"`
	// ClusterProjectID is the cluster's project. Unset, the metadata server is asked.
	ClusterProjectID string `json:"clusterProjectID,omitempty"`
}

// GCPWorkloadIdentityFederation exchanges an outside identity for a Google one. Set one of credConfig,
// serviceAccountRef and awsSecurityCredentials.
type GCPWorkloadIdentityFederation struct {
	// CredConfig names a credential configuration of type external_account.
	CredConfig *ConfigMapKeySelector `json:"credConfig,omitempty"`
	// ServiceAccountRef names the ServiceAccount whose token is exchanged.
	ServiceAccountRef *ServiceAccountSelector `json:"serviceAccountRef,omitempty"`
	// AWSSecurityCredentials is the AWS identity that is exchanged.
	AWSSecurityCredentials *GCPAWSCredentials `json:"awsSecurityCredentials,omitempty"`
	// Audience is the workload identity pool provider.
	Audience string `json:"audience,omitempty"`
	// ExternalTokenEndpoint is the only URL that credConfig may get a token from.
	ExternalTokenEndpoint string `json:"externalTokenEndpoint,omitempty"`
	// GCPServiceAccountEmail is the Google service account to impersonate.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:Pattern=`^.*@.*\.iam\.gserviceaccount\.com$`
	GCPServiceAccountEmail string `json:"gcpServiceAccountEmail,omitempty"`
}

// GCPAWSCredentials is an AWS identity to exchange at Google.
type GCPAWSCredentials struct {
	// Region is the AWS region.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=50
	// +kubebuilder:validation:Pattern=`^[a-z0-9-]+$`
	Region string `json:"region"`
	// AWSCredentialsSecretRef names a Secret with aws_access_key_id, aws_secret_access_key and,
	// optionally, aws_session_token.
	// +required
	AWSCredentialsSecretRef SecretReference `json:"awsCredentialsSecretRef"`
}
