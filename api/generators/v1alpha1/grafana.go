package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

// Grafana makes a token for a Grafana service account.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=grafanas,categories={external-secrets,external-secrets-generators}
type Grafana struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec GrafanaSpec `json:"spec,omitzero"`
}

// GrafanaList is a list of Grafana objects.
// +kubebuilder:object:root=true
type GrafanaList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []Grafana `json:"items"`
}

// GrafanaSpec says which service account the token is for.
type GrafanaSpec struct {
	// URL is Grafana's URL.
	// +required
	URL string `json:"url"`
	// Auth says how to log in.
	// +required
	Auth GrafanaAuth `json:"auth"`
	// ServiceAccount is the account, which is created if it is absent.
	// +required
	ServiceAccount GrafanaServiceAccount `json:"serviceAccount"`
}

// GrafanaAuth holds the ways to log in to Grafana.
type GrafanaAuth struct {
	// Token names a service account token.
	Token *esv1.SecretKeySelector `json:"token,omitempty"`
	// Basic logs in with a user name and password.
	Basic *GrafanaBasicAuth `json:"basic,omitempty"`
}

// GrafanaBasicAuth logs in with a user name and password.
type GrafanaBasicAuth struct {
	// Username is the user's name.
	// +required
	Username string `json:"username"`
	// Password names the password.
	// +required
	Password esv1.SecretKeySelector `json:"password"`
}

// GrafanaServiceAccount is a service account in Grafana.
type GrafanaServiceAccount struct {
	// Name is the account's name.
	// +required
	Name string `json:"name,omitempty"`
	// Role is the role that a new account gets.
	// +required
	Role string `json:"role"`
	// SecondsToLive is the token's lifetime. Unset, it does not expire.
	// +kubebuilder:validation:Minimum=1
	SecondsToLive *int64 `json:"secondsToLive,omitempty"`
}
