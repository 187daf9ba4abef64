package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// GitlabDeployToken makes a GitLab deploy token.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=gitlabdeploytokens,categories={external-secrets,external-secrets-generators}
type GitlabDeployToken struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec GitlabDeployTokenSpec `json:"spec,omitzero"`
}

// GitlabDeployTokenList is a list of GitlabDeployToken objects.
// +kubebuilder:object:root=true
type GitlabDeployTokenList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []GitlabDeployToken `json:"items"`
}

// GitlabDeployTokenSpec describes the token. Set exactly one of projectID and groupID.
type GitlabDeployTokenSpec struct {
	// URL is GitLab's URL. Unset means GitLab's own.
	URL string `json:"url,omitempty"`
	// ProjectID is the project that the token is for.
	// +kubebuilder:validation:MinLength=1
	ProjectID string `json:"projectID,omitempty"`
	// GroupID is the group that the token is for.
	// +kubebuilder:validation:MinLength=1
	GroupID string `json:"groupID,omitempty"`
	// Name is the token's name.
	// +required
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name,omitempty"`
	// Scopes are what the token may do.
	// +required
	Scopes []string `json:"scopes"`
	// Username is the token's user name. Unset, GitLab picks one.
	Username string `json:"username,omitempty"`
	// ExpiresAt is when the token expires.
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`
	// Auth says how to log in.
	// +required
	Auth GitlabAuth `json:"auth"`
}

// GitlabAuth logs in to GitLab.
type GitlabAuth struct {
	// Token is an access token that may manage deploy tokens.
	// +required
	Token StoredCredential `json:"token"`
}
