package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keyferry/keyferry/api/crossplane/common"
)

// Secret is a secret in Secret Manager, without its versions.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories={crossplane,managed,gcpjet}
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=`.status.conditions[?(@.type=='Ready')].status`
// +kubebuilder:printcolumn:name="SYNCED",type=string,JSONPath=`.status.conditions[?(@.type=='Synced')].status`
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type=string,JSONPath=`.metadata.annotations.crossplane\.io/external-name`
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=`.metadata.creationTimestamp`
type Secret struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what is wanted.
	// +required
	Spec SecretSpec `json:"spec"`
	// Status is what was last seen.
	Status SecretStatus `json:"status,omitzero"`
}

// SecretList is a list of Secrets.
// +kubebuilder:object:root=true
type SecretList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Secret `json:"items"`
}

// ResourceSpec returns the part of the spec that every managed kind has.
func (s *Secret) ResourceSpec() *common.ResourceSpec { return &s.Spec.ResourceSpec }

// ResourceStatus returns the part of the status that every kind has.
func (s *Secret) ResourceStatus() *common.Status { return &s.Status.Status }

// SecretSpec describes a remote secret.
type SecretSpec struct {
	common.ResourceSpec `json:",inline"`
	// ForProvider holds the secret's settings.
	// +required
	ForProvider SecretParameters `json:"forProvider"`
}

// SecretParameters are a secret's settings. An optional one that is unset is left as it is.
type SecretParameters struct {
	// SecretID is the secret's id. It cannot be changed.
	// +required
	SecretID string `json:"secretId"`
	// Project holds the secret. Unset, it is the ProviderConfig's. It cannot be changed.
	Project string `json:"project,omitempty"`
	// Replication holds one item. It cannot be changed.
	// +required
	Replication []Replication `json:"replication"`
	// Labels replace the secret's labels.
	Labels map[string]string `json:"labels,omitzero"`
	// Topics are told of changes to the secret.
	Topics []Topic `json:"topics,omitzero"`
	// Rotation holds at most one item, and needs topics.
	Rotation []Rotation `json:"rotation,omitzero"`
	// ExpireTime is when Google deletes the secret, in RFC 3339.
	ExpireTime string `json:"expireTime,omitempty"`
	// TTL is how long after it is set Google deletes the secret, such as 3600s.
	TTL string `json:"ttl,omitempty"`
}

// Replication says where a secret is kept. Set one of its fields.
type Replication struct {
	// Automatic lets Google choose.
	Automatic bool `json:"automatic,omitempty"`
	// UserManaged holds one item.
	UserManaged []UserManaged `json:"userManaged,omitempty"`
}

// UserManaged lists the places of a secret.
type UserManaged struct {
	// Replicas are the places.
	// +required
	Replicas []Replica `json:"replicas"`
}

// Replica is one place of a secret.
type Replica struct {
	// Location is a region.
	// +required
	Location string `json:"location"`
	// CustomerManagedEncryption holds at most one item.
	CustomerManagedEncryption []Encryption `json:"customerManagedEncryption,omitempty"`
}

// Encryption names the key that a replica is encrypted with.
type Encryption struct {
	// KMSKeyName is the key's full name.
	// +required
	KMSKeyName string `json:"kmsKeyName"`
}

// Topic is a Pub/Sub topic.
type Topic struct {
	// Name is the topic's full name.
	// +required
	Name string `json:"name"`
}

// Rotation says when the topics are told to rotate a secret.
type Rotation struct {
	// NextRotationTime is the first time, in RFC 3339.
	NextRotationTime string `json:"nextRotationTime,omitempty"`
	// RotationPeriod is the wait between two times, such as 3600s.
	RotationPeriod string `json:"rotationPeriod,omitempty"`
}

// SecretStatus is the state of a Secret.
type SecretStatus struct {
	common.Status `json:",inline"`
	// AtProvider describes the remote secret.
	AtProvider SecretObservation `json:"atProvider,omitzero"`
}

// SecretObservation describes a remote secret.
type SecretObservation struct {
	// ID is the secret's full name, with the project as it was given.
	ID string `json:"id,omitempty"`
	// Name is the secret's full name, with the project's number.
	Name string `json:"name,omitempty"`
	// CreateTime is when the secret was created.
	CreateTime string `json:"createTime,omitempty"`
}
