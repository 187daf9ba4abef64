package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keyferry/keyferry/api/crossplane/common"
)

// ProviderConfig says how to log in to Google Cloud.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories={crossplane,provider,gcpjet}
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="SECRET-NAME",type=string,JSONPath=`.spec.credentials.secretRef.name`,priority=1
type ProviderConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what is wanted.
	// +required
	Spec ProviderConfigSpec `json:"spec"`
	// Status is what was last seen.
	Status ProviderConfigStatus `json:"status,omitzero"`
}

// ProviderConfigList is a list of ProviderConfigs.
// +kubebuilder:object:root=true
type ProviderConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ProviderConfig `json:"items"`
}

// ProviderConfigSpec is a project and the credentials for it.
type ProviderConfigSpec struct {
	// ProjectID is the project of Secrets that name none.
	// +required
	ProjectID string `json:"projectID"`
	// Credentials says where the Google credentials JSON is.
	// +required
	Credentials Credentials `json:"credentials"`
}

// CredentialsSource is a kind of place for credentials.
// +kubebuilder:validation:Enum=None;Secret;InjectedIdentity;Environment;Filesystem
type CredentialsSource string

// The values of CredentialsSource.
const (
	SourceNone             CredentialsSource = "None"
	SourceSecret           CredentialsSource = "Secret"
	SourceInjectedIdentity CredentialsSource = "InjectedIdentity"
	SourceEnvironment      CredentialsSource = "Environment"
	SourceFilesystem       CredentialsSource = "Filesystem"
)

// Credentials says where a Google credentials JSON is.
type Credentials struct {
	// Source picks one of the other fields. None and InjectedIdentity mean the operator's own identity.
	// +required
	Source CredentialsSource `json:"source"`
	// SecretRef is for source Secret.
	SecretRef *common.SecretKeySelector `json:"secretRef,omitempty"`
	// Env is for source Environment.
	Env *EnvSelector `json:"env,omitempty"`
	// Fs is for source Filesystem.
	Fs *FsSelector `json:"fs,omitempty"`
}

// EnvSelector names one of the operator's environment variables.
type EnvSelector struct {
	// Name is the variable's name.
	// +required
	Name string `json:"name"`
}

// FsSelector names one of the operator's files.
type FsSelector struct {
	// Path is the file's path.
	// +required
	Path string `json:"path"`
}

// ProviderConfigStatus says how much a ProviderConfig is used.
type ProviderConfigStatus struct {
	common.Status `json:",inline"`
	// Users counts the Secrets and SecretVersions that name it.
	Users int64 `json:"users,omitempty"`
}
