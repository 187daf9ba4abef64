package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keyferry/keyferry/api/crossplane/common"
)

// SecretVersion keeps a version of a remote secret equal to one key of a Kubernetes Secret.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories={crossplane,managed,gcpjet}
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=`.status.conditions[?(@.type=='Ready')].status`
// +kubebuilder:printcolumn:name="SYNCED",type=string,JSONPath=`.status.conditions[?(@.type=='Synced')].status`
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type=string,JSONPath=`.metadata.annotations.crossplane\.io/external-name`
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=`.metadata.creationTimestamp`
type SecretVersion struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what is wanted.
	// +required
	Spec SecretVersionSpec `json:"spec"`
	// Status is what was last seen.
	Status SecretVersionStatus `json:"status,omitzero"`
}

// SecretVersionList is a list of SecretVersions.
// +kubebuilder:object:root=true
type SecretVersionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []SecretVersion `json:"items"`
}

// ResourceSpec returns the part of the spec that every managed kind has.
func (v *SecretVersion) ResourceSpec() *common.ResourceSpec { return &v.Spec.ResourceSpec }

// ResourceStatus returns the part of the status that every kind has.
func (v *SecretVersion) ResourceStatus() *common.Status { return &v.Status.Status }

// SupersededVersions says what happens to a version once a newer one holds the value.
// +kubebuilder:validation:Enum=Keep;Disable;Destroy
type SupersededVersions string

// The values of SupersededVersions.
const (
	SupersededKeep    SupersededVersions = "Keep"
	SupersededDisable SupersededVersions = "Disable"
	SupersededDestroy SupersededVersions = "Destroy"
)

// SecretVersionSpec describes a version and its source.
type SecretVersionSpec struct {
	common.ResourceSpec `json:",inline"`
	// ForProvider holds the version's settings.
	// +required
	ForProvider SecretVersionParameters `json:"forProvider"`
	// SupersededVersions says what happens to the earlier versions that this object made.
	// +kubebuilder:default=Keep
	SupersededVersions SupersededVersions `json:"supersededVersions,omitempty"`
}

// SecretVersionParameters are a version's settings.
type SecretVersionParameters struct {
	// Secret is the remote secret, as projects/PROJECT/secrets/ID. It cannot be changed.
	// +required
	Secret string `json:"secret"`
	// SecretDataSecretRef names the value. When the value changes, a version is added.
	// +required
	SecretDataSecretRef common.SecretKeySelector `json:"secretDataSecretRef"`
	// Enabled is false to disable the version.
	Enabled *bool `json:"enabled,omitempty"`
}

// SecretVersionStatus is the state of a SecretVersion.
type SecretVersionStatus struct {
	common.Status `json:",inline"`
	// AtProvider describes the current version.
	AtProvider SecretVersionObservation `json:"atProvider,omitzero"`
	// Imported says that this object did not make the current version, so supersededVersions will spare it.
	Imported bool `json:"imported,omitempty"`
}

// SecretVersionObservation describes a version.
type SecretVersionObservation struct {
	// ID is the same as name.
	ID string `json:"id,omitempty"`
	// Name is the version's full name, with the project's number.
	Name string `json:"name,omitempty"`
	// CreateTime is when the version was added.
	CreateTime string `json:"createTime,omitempty"`
	// DestroyTime is when the version was destroyed.
	DestroyTime string `json:"destroyTime,omitempty"`
}
