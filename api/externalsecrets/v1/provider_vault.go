package v1

// VaultProvider reaches a KV engine of HashiCorp Vault.
type VaultProvider struct {
	// Server is Vault's URL, such as https://vault.example.com:8200.
	// +required
	Server string `json:"server"`
	// Path is the engine's mount. Unset, each key starts with the mount.
	Path *string `json:"path,omitempty"`
	// Version is the engine's version.
	// +kubebuilder:default=v2
	Version VaultKVVersion `json:"version,omitempty"`
	// Namespace is the Vault namespace.
	Namespace *string `json:"namespace,omitempty"`
	// Auth says how to log in.
	Auth *VaultAuth `json:"auth,omitempty"`
	// CABundle holds PEM certificates to trust. It wins over caProvider.
	CABundle []byte `json:"caBundle,omitempty"`
	// CAProvider names PEM certificates to trust.
	CAProvider *CAProvider `json:"caProvider,omitempty"`
	// TLS is a client certificate for the connection.
	TLS *VaultClientTLS `json:"tls,omitempty"`
	// ReadYourWrites makes each request wait for the state of earlier writes.
	ReadYourWrites bool `json:"readYourWrites,omitempty"`
	// ForwardInconsistent sends a request to the leader when a standby is behind.
	ForwardInconsistent bool `json:"forwardInconsistent,omitempty"`
	// Headers are added to each request.
	Headers map[string]string `json:"headers,omitempty"`
	// CheckAndSet describes the engine's check-and-set setting.
	CheckAndSet *VaultCheckAndSet `json:"checkAndSet,omitempty"`
}

// VaultKVVersion is the version of a KV engine.
// +kubebuilder:validation:Enum=v1;v2
type VaultKVVersion string

// The values of VaultKVVersion.
const (
	VaultKVV1 VaultKVVersion = "v1"
	VaultKVV2 VaultKVVersion = "v2"
)

// VaultClientTLS is a client certificate.
type VaultClientTLS struct {
	// CertSecretRef names the PEM certificate. The key defaults to tls.crt.
	CertSecretRef *SecretKeySelector `json:"certSecretRef,omitempty"`
	// KeySecretRef names the PEM private key. The key defaults to tls.key.
	KeySecretRef *SecretKeySelector `json:"keySecretRef,omitempty"`
}

// VaultCheckAndSet describes a KV v2 engine's check-and-set setting.
type VaultCheckAndSet struct {
	// Required says that the engine refuses writes without check-and-set.
	Required bool `json:"required,omitempty"`
}

// VaultAuth holds the ways to log in to Vault.
type VaultAuth struct {
	// Namespace is the Vault namespace to log in to, if not that of the secrets.
	Namespace *string `json:"namespace,omitempty"`
	// TokenSecretRef names a Vault token.
	TokenSecretRef *SecretKeySelector `json:"tokenSecretRef,omitempty"`
	// AppRole logs in with a role ID and a secret ID.
	AppRole *VaultAppRole `json:"appRole,omitempty"`
	// Kubernetes logs in with a ServiceAccount token.
	Kubernetes *VaultKubernetesAuth `json:"kubernetes,omitempty"`
	// LDAP logs in as an LDAP user.
	LDAP *VaultLDAPAuth `json:"ldap,omitempty"`
	// UserPass logs in with a user name and password.
	UserPass *VaultUserPassAuth `json:"userPass,omitempty"`
	// JWT logs in with a JWT.
	JWT *VaultJWTAuth `json:"jwt,omitempty"`
	// Cert logs in with a client certificate.
	Cert *VaultCertAuth `json:"cert,omitempty"`
	// IAM logs in with an AWS identity.
	IAM *VaultIAMAuth `json:"iam,omitempty"`
	// GCP logs in with a Google Cloud identity.
	GCP *VaultGCPAuth `json:"gcp,omitempty"`
}

// VaultAppRole logs in with a role ID and a secret ID.
type VaultAppRole struct {
	// Path is the auth method's mount.
	// +required
	// +kubebuilder:default=approle
	Path string `json:"path,omitempty"`
	// RoleID is the role ID.
	RoleID string `json:"roleId,omitempty"`
	// RoleRef names the role ID, in place of roleId.
	RoleRef *SecretKeySelector `json:"roleRef,omitempty"`
	// SecretRef names the secret ID.
	// +required
	SecretRef SecretKeySelector `json:"secretRef"`
}

// VaultKubernetesAuth logs in with a ServiceAccount token.
type VaultKubernetesAuth struct {
	// MountPath is the auth method's mount.
	// +required
	// +kubebuilder:default=kubernetes
	MountPath string `json:"mountPath,omitempty"`
	// Role is the Vault role.
	// +required
	Role string `json:"role"`
	// ServiceAccountRef names the ServiceAccount to log in as.
	ServiceAccountRef *ServiceAccountSelector `json:"serviceAccountRef,omitempty"`
	// SecretRef names a stored token. The key defaults to token.
	SecretRef *SecretKeySelector `json:"secretRef,omitempty"`
}

// VaultLDAPAuth logs in as an LDAP user.
type VaultLDAPAuth struct {
	// Path is the auth method's mount.
	// +required
	// +kubebuilder:default=ldap
	Path string `json:"path,omitempty"`
	// Username is the user's name.
	// +required
	Username string `json:"username"`
	// SecretRef names the password.
	SecretRef *SecretKeySelector `json:"secretRef,omitempty"`
}

// VaultUserPassAuth logs in with a user name and password.
type VaultUserPassAuth struct {
	// Path is the auth method's mount.
	// +required
	// +kubebuilder:default=userpass
	Path string `json:"path,omitempty"`
	// Username is the user's name.
	// +required
	Username string `json:"username"`
	// SecretRef names the password.
	SecretRef *SecretKeySelector `json:"secretRef,omitempty"`
}

// VaultJWTAuth logs in with a JWT.
type VaultJWTAuth struct {
	// Path is the auth method's mount.
	// +required
	// +kubebuilder:default=jwt
	Path string `json:"path,omitempty"`
	// Role is the Vault role.
	Role string `json:"role,omitempty"`
	// SecretRef names a stored JWT.
	SecretRef *SecretKeySelector `json:"secretRef,omitempty"`
	// KubernetesServiceAccountToken requests the JWT from Kubernetes.
	KubernetesServiceAccountToken *VaultServiceAccountToken `json:"kubernetesServiceAccountToken,omitempty"`
}

// VaultServiceAccountToken requests a token from Kubernetes.
type VaultServiceAccountToken struct {
	// ServiceAccountRef names the ServiceAccount.
	// +required
	ServiceAccountRef ServiceAccountSelector `json:"serviceAccountRef"`
	// Audiences are the token's audiences. Unset means vault.
	Audiences []string `json:"audiences,omitempty"`
	// ExpirationSeconds is the token's lifetime. Unset means 600.
	ExpirationSeconds *int64 `json:"expirationSeconds,omitempty"`
}

// VaultCertAuth logs in with a client certificate.
type VaultCertAuth struct {
	// Path is the auth method's mount.
	// +kubebuilder:default=cert
	Path string `json:"path,omitempty"`
	// VaultRole is the certificate role to log in against.
	VaultRole string `json:"vaultRole,omitempty"`
	// ClientCert names the PEM certificate.
	ClientCert *SecretKeySelector `json:"clientCert,omitempty"`
	// SecretRef names the PEM private key.
	SecretRef *SecretKeySelector `json:"secretRef,omitempty"`
}

// VaultIAMAuth logs in with an AWS identity.
type VaultIAMAuth struct {
	// Path is the auth method's mount. Unset means aws.
	Path string `json:"path,omitempty"`
	// Region is the AWS region.
	Region string `json:"region,omitempty"`
	// Role is an AWS role to assume first.
	Role string `json:"role,omitempty"`
	// VaultRole is the Vault role.
	// +required
	VaultRole string `json:"vaultRole"`
	// ExternalID is passed when the AWS role is assumed.
	ExternalID string `json:"externalID,omitempty"`
	// VaultAWSIAMServerID is the value of the X-Vault-AWS-IAM-Server-ID header.
	VaultAWSIAMServerID string `json:"vaultAwsIamServerID,omitempty"`
	// SecretRef names an access key.
	SecretRef *AWSAuthSecretRef `json:"secretRef,omitempty"`
	// JWT gets credentials for a ServiceAccount.
	JWT *AWSJWTAuth `json:"jwt,omitempty"`
}

// VaultGCPAuth logs in with a Google Cloud identity.
type VaultGCPAuth struct {
	// Path is the auth method's mount.
	// +kubebuilder:default=gcp
	Path string `json:"path,omitempty"`
	// Role is the Vault role.
	// +required
	Role string `json:"role"`
	// ProjectID is the Google Cloud project.
	ProjectID string `json:"projectID,omitempty"`
	// Location is the Google Cloud region.
	Location string `json:"location,omitempty"`
	// SecretRef names a service account key.
	SecretRef *GCPSMAuthSecretRef `json:"secretRef,omitempty"`
	// WorkloadIdentity uses GKE Workload Identity.
	WorkloadIdentity *GCPWorkloadIdentity `json:"workloadIdentity,omitempty"`
	// ServiceAccountRef names a Kubernetes ServiceAccount.
	ServiceAccountRef *ServiceAccountSelector `json:"serviceAccountRef,omitempty"`
}
