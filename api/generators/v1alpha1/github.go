package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// GithubAccessToken makes an installation token for a GitHub App.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=githubaccesstokens,categories={external-secrets,external-secrets-generators}
type GithubAccessToken struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec GithubAccessTokenSpec `json:"spec,omitzero"`
}

// GithubAccessTokenList is a list of GithubAccessToken objects.
// +kubebuilder:object:root=true
type GithubAccessTokenList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []GithubAccessToken `json:"items"`
}

// GithubAccessTokenSpec says which installation the token is for.
type GithubAccessTokenSpec struct {
	// URL is the API's URL. Unset means GitHub's own.
	URL string `json:"url,omitempty"`
	// AppID is the app.
	// +required
	AppID string `json:"appID"`
	// InstallID is the app's installation.
	// +required
	InstallID string `json:"installID"`
	// Repositories limits the token to these repositories.
	Repositories []string `json:"repositories,omitempty"`
	// Permissions limits the token to these permissions.
	Permissions map[string]string `json:"permissions,omitempty"`
	// Auth says how to log in as the app.
	// +required
	Auth GithubAuth `json:"auth"`
}

// GithubAuth logs in as a GitHub App.
type GithubAuth struct {
	// PrivateKey is the app's RSA key.
	// +required
	PrivateKey StoredCredential `json:"privateKey"`
}
