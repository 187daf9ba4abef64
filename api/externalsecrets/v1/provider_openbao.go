package v1

// OpenBaoProvider reaches a KV engine of OpenBao.
type OpenBaoProvider struct {
	// Server is OpenBao's URL.
	// +required
	Server string `json:"server"`
	// Path is the engine's mount. Unset means kv.
	Path *string `json:"path,omitempty"`
	// Version is the engine's version.
	// +kubebuilder:default=v2
	Version VaultKVVersion `json:"version,omitempty"`
	// Namespace is the OpenBao namespace.
	Namespace *string `json:"namespace,omitempty"`
	// Auth says how to log in.
	Auth *OpenBaoAuth `json:"auth,omitempty"`
	// CABundle holds PEM certificates to trust. It wins over caProvider.
	CABundle []byte `json:"caBundle,omitempty"`
	// CAProvider names PEM certificates to trust.
	CAProvider *CAProvider `json:"caProvider,omitempty"`
}

// OpenBaoAuth holds the ways to log in to OpenBao. Set exactly one.
type OpenBaoAuth struct {
	// Namespace is the OpenBao namespace to log in to, if not that of the secrets.
	Namespace *string `json:"namespace,omitempty"`
	// TokenSecretRef names a token.
	TokenSecretRef *SecretKeySelector `json:"tokenSecretRef,omitempty"`
	// AppRole logs in with a role ID and a secret ID.
	AppRole *VaultAppRole `json:"appRole,omitempty"`
	// UserPass logs in with a user name and password.
	UserPass *VaultUserPassAuth `json:"userPass,omitempty"`
}
