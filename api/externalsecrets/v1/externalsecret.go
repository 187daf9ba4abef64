package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ExternalSecret keeps a Secret filled from stores and generators.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=es,categories={external-secrets,externalsecrets}
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="StoreType",type=string,JSONPath=`.spec.secretStoreRef.kind`
// +kubebuilder:printcolumn:name="Store",type=string,JSONPath=`.spec.secretStoreRef.name`
// +kubebuilder:printcolumn:name="Refresh Interval",type=string,JSONPath=`.spec.refreshInterval`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Last Sync",type=date,JSONPath=`.status.refreshTime`
type ExternalSecret struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   ExternalSecretSpec   `json:"spec,omitzero"`
	Status ExternalSecretStatus `json:"status,omitzero"`
}

// ExternalSecretList is a list of ExternalSecret objects.
// +kubebuilder:object:root=true
type ExternalSecretList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []ExternalSecret `json:"items"`
}

// ExternalSecretSpec says what to read, when, and where to put it.
type ExternalSecretSpec struct {
	// SecretStoreRef is the store of every entry that names none of its own.
	SecretStoreRef SecretStoreRef `json:"secretStoreRef,omitzero"`
	// Target is the object to write.
	// +kubebuilder:default={creationPolicy:Owner,deletionPolicy:Retain}
	Target ExternalSecretTarget `json:"target,omitzero"`
	// RefreshPolicy says what causes a sync. Unset means Periodic.
	RefreshPolicy RefreshPolicy `json:"refreshPolicy,omitempty"`
	// RefreshInterval is the time between periodic syncs, such as 15m. With 0 there is one sync only.
	// +kubebuilder:default="1h0m0s"
	// +kubebuilder:validation:Format=duration
	RefreshInterval *metav1.Duration `json:"refreshInterval,omitempty"`
	// SyncWindows limits when periodic syncs happen.
	SyncWindows *SyncWindows `json:"syncWindows,omitempty"`
	// Data reads one value for each entry. It wins over dataFrom.
	Data []ExternalSecretData `json:"data,omitempty"`
	// DataFrom reads many values for each entry. A later entry wins.
	DataFrom []ExternalSecretDataFrom `json:"dataFrom,omitempty"`
	// ExpandKeys replaces $(namespace) and $(name), which are this object's, in remote keys and find paths.
	ExpandKeys bool `json:"expandKeys,omitempty"`
	// Suspend stops all syncing, repairs and retries included, until it is unset. Deletion still cleans up.
	Suspend bool `json:"suspend,omitempty"`
}

// RefreshPolicy says what causes a sync.
// +kubebuilder:validation:Enum=CreatedOnce;Periodic;OnChange
type RefreshPolicy string

// The values of RefreshPolicy.
const (
	RefreshPolicyCreatedOnce RefreshPolicy = "CreatedOnce"
	RefreshPolicyPeriodic    RefreshPolicy = "Periodic"
	RefreshPolicyOnChange    RefreshPolicy = "OnChange"
)

// SyncWindowKind says whether windows permit or forbid syncs.
// +kubebuilder:validation:Enum=allow;deny
type SyncWindowKind string

// The values of SyncWindowKind.
const (
	SyncWindowAllow SyncWindowKind = "allow"
	SyncWindowDeny  SyncWindowKind = "deny"
)

// SyncWindows limits periodic syncs to, or keeps them out of, recurring periods.
type SyncWindows struct {
	// Kind is allow to sync only inside a window, or deny to sync only outside all of them.
	// +required
	Kind SyncWindowKind `json:"kind"`
	// Windows are the periods.
	// +required
	Windows []SyncWindow `json:"windows"`
}

// SyncWindow is a recurring period.
type SyncWindow struct {
	// Schedule is when the window opens, as a cron expression in UTC.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:Pattern=`^(@(annually|yearly|monthly|weekly|daily|midnight|hourly)|@every [^\s]+.*|[^\s]+( [^\s]+){4})$`
	Schedule string `json:"schedule"`
	// Duration is how long the window stays open.
	// +required
	// +kubebuilder:validation:Format=duration
	Duration *metav1.Duration `json:"duration"`
}

// ExternalSecretTarget is the object that an ExternalSecret writes.
type ExternalSecretTarget struct {
	// Name is the target's name. Unset, it is the ExternalSecret's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name,omitempty"`
	// CreationPolicy says whether the target is created, and who owns it.
	// +kubebuilder:default=Owner
	CreationPolicy CreationPolicy `json:"creationPolicy,omitempty"`
	// DeletionPolicy says what happens when remote secrets are missing.
	// +kubebuilder:default=Retain
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
	// Template shapes the target.
	Template *Template `json:"template,omitempty"`
	// Manifest makes the target an object of another kind than Secret.
	Manifest *ManifestReference `json:"manifest,omitempty"`
	// Immutable makes the Secret immutable, so its data is written once.
	Immutable bool `json:"immutable,omitempty"`
	// RolloutRestart lists the workloads that are restarted when the Secret's data changes.
	RolloutRestart []RolloutTarget `json:"rolloutRestart,omitempty"`
	// RestartConsumers also restarts every workload of the namespace that uses a key that has changed.
	RestartConsumers bool `json:"restartConsumers,omitempty"`
	// RolloutPolicy slows the restarts down.
	RolloutPolicy RolloutPolicy `json:"rolloutPolicy,omitzero"`
	// Validations must all hold for new data, or else the target keeps what it has.
	// +kubebuilder:validation:MaxItems=32
	Validations []Validation `json:"validations,omitempty"`
}

// CreationPolicy says whether a target is created, and who owns it.
// +kubebuilder:validation:Enum=Owner;Orphan;Merge;None;CreateOrMerge
type CreationPolicy string

// The values of CreationPolicy.
const (
	CreationPolicyOwner         CreationPolicy = "Owner"
	CreationPolicyOrphan        CreationPolicy = "Orphan"
	CreationPolicyMerge         CreationPolicy = "Merge"
	CreationPolicyNone          CreationPolicy = "None"
	CreationPolicyCreateOrMerge CreationPolicy = "CreateOrMerge"
)

// DeletionPolicy says what happens to a target when remote secrets are missing.
// +kubebuilder:validation:Enum=Delete;Merge;Retain
type DeletionPolicy string

// The values of DeletionPolicy.
const (
	DeletionPolicyDelete DeletionPolicy = "Delete"
	DeletionPolicyMerge  DeletionPolicy = "Merge"
	DeletionPolicyRetain DeletionPolicy = "Retain"
)

// ManifestReference is the kind of a target.
type ManifestReference struct {
	// APIVersion is the target's API version.
	// +required
	// +kubebuilder:validation:MinLength=1
	APIVersion string `json:"apiVersion"`
	// Kind is the target's kind.
	// +required
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`
}

// ExternalSecretStatus is the outcome of the last sync.
type ExternalSecretStatus struct {
	SyncStatus `json:",inline"`

	// Binding names the target Secret, for servicebinding.io.
	Binding corev1.LocalObjectReference `json:"binding,omitzero"`
	// TargetFields are the fields that this object keeps in a target that it does not own, such as data.password.
	TargetFields []string `json:"targetFields,omitempty"`
	// Sources are the remote secrets that the target holds.
	Sources []RemoteSource `json:"sources,omitempty"`
	// OmittedSources is how many sources did not fit in the list.
	OmittedSources int32 `json:"omittedSources,omitempty"`
	// MissingOptional names the optional entries that were left out, up to 32 of them.
	MissingOptional []string `json:"missingOptional,omitempty"`
	// Rollout says how far the workloads have followed the Secret.
	Rollout RolloutStatus `json:"rollout,omitzero"`
	// History holds the last five changes of the data, the newest first.
	History []DataChange `json:"history,omitempty"`
	// Held is set while a rollback keeps the target at earlier remote versions.
	Held *Hold `json:"held,omitempty"`
	// Certificate is the certificate in the target that expires first.
	Certificate *CertificateExpiry `json:"certificate,omitempty"`
}

// RemoteSource is a remote secret that was read.
type RemoteSource struct {
	// Store is the store's kind and name.
	Store string `json:"store,omitempty"`
	// Key is the remote key.
	Key string `json:"key,omitempty"`
	// Version is the version that was read, if the service has versions.
	Version string `json:"version,omitempty"`
}
