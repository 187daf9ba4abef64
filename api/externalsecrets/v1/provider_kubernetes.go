package v1

// KubernetesProvider reaches the Secrets of one namespace in a cluster.
type KubernetesProvider struct {
	// Server is the API server.
	Server *KubernetesServer `json:"server,omitempty"`
	// Auth says how to log in to the server.
	Auth *KubernetesAuth `json:"auth,omitempty"`
	// AuthRef names a kubeconfig, in place of server and auth.
	AuthRef *SecretKeySelector `json:"authRef,omitempty"`
	// RemoteNamespace is the namespace of the Secrets.
	// +kubebuilder:default=default
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	RemoteNamespace string `json:"remoteNamespace,omitempty"`
}

// KubernetesServer is an API server.
type KubernetesServer struct {
	// URL is the server's address.
	// +kubebuilder:default="kubernetes.default"
	URL string `json:"url,omitempty"`
	// CABundle holds PEM certificates to trust. It wins over caProvider.
	CABundle []byte `json:"caBundle,omitempty"`
	// CAProvider names PEM certificates to trust.
	CAProvider *CAProvider `json:"caProvider,omitempty"`
}

// KubernetesAuth holds exactly one way to log in to an API server.
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:MaxProperties=1
type KubernetesAuth struct {
	// Cert logs in with a client certificate.
	Cert *KubernetesCertAuth `json:"cert,omitempty"`
	// Token logs in with a stored token.
	Token *KubernetesTokenAuth `json:"token,omitempty"`
	// ServiceAccount logs in as a ServiceAccount of this cluster.
	ServiceAccount *KubernetesServiceAccountAuth `json:"serviceAccount,omitempty"`
}

// KubernetesCertAuth logs in with a client certificate.
type KubernetesCertAuth struct {
	// ClientCert names the PEM certificate.
	ClientCert *SecretKeySelector `json:"clientCert,omitempty"`
	// ClientKey names the PEM private key.
	ClientKey *SecretKeySelector `json:"clientKey,omitempty"`
}

// KubernetesTokenAuth logs in with a stored token.
type KubernetesTokenAuth struct {
	// BearerToken names the token.
	BearerToken *SecretKeySelector `json:"bearerToken,omitempty"`
}

// KubernetesServiceAccountAuth logs in as a ServiceAccount.
type KubernetesServiceAccountAuth struct {
	ServiceAccountSelector `json:",inline"`
	// ServiceAccount is the older, nested form of the fields beside it.
	ServiceAccount *ServiceAccountSelector `json:"serviceAccount,omitempty"`
}
