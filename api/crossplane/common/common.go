// Package common holds what Crossplane's kinds share.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
package common

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

// Crossplane's annotations and finalizers.
const (
	AnnotationExternalName    = "crossplane.io/external-name"
	AnnotationPaused          = "crossplane.io/paused"
	AnnotationCreatePending   = "crossplane.io/external-create-pending"
	AnnotationCreateSucceeded = "crossplane.io/external-create-succeeded"
	AnnotationCreateFailed    = "crossplane.io/external-create-failed"

	FinalizerManaged = "finalizer.managedresource.crossplane.io"
	FinalizerInUse   = "in-use.crossplane.io"
)

// SecretTypeConnection is the type of a connection secret.
const SecretTypeConnection corev1.SecretType = "connection.crossplane.io/v1alpha1"

// The types of a Condition.
const (
	TypeReady       = "Ready"
	TypeSynced      = "Synced"
	TypeTerminating = "Terminating"
)

// The reasons of a Condition.
const (
	ReasonAvailable        = "Available"
	ReasonCreating         = "Creating"
	ReasonDeleting         = "Deleting"
	ReasonReconcileSuccess = "ReconcileSuccess"
	ReasonReconcileError   = "ReconcileError"
	ReasonReconcilePaused  = "ReconcilePaused"
	ReasonInUse            = "InUse"
)

// Condition is one aspect of an object's state.
type Condition struct {
	// Type is the aspect.
	// +required
	Type string `json:"type"`
	// Status is True, False or Unknown.
	// +required
	Status corev1.ConditionStatus `json:"status"`
	// Reason is the cause in one word.
	// +required
	Reason string `json:"reason"`
	// Message is the cause for people.
	Message string `json:"message,omitempty"`
	// Failure is the cause as data.
	Failure *esv1.Failure `json:"failure,omitempty"`
	// LastTransitionTime is when the status last changed.
	// +required
	LastTransitionTime metav1.Time `json:"lastTransitionTime"`
}

// Status is the part of a status that every kind has.
type Status struct {
	// Conditions are the object's state.
	Conditions []Condition `json:"conditions,omitempty"`
	// ObservedGeneration is the generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
}

// DeletionPolicy says what happens to the remote object when its Kubernetes object is deleted.
// +kubebuilder:validation:Enum=Orphan;Delete
type DeletionPolicy string

// The values of DeletionPolicy.
const (
	DeletionOrphan DeletionPolicy = "Orphan"
	DeletionDelete DeletionPolicy = "Delete"
)

// ResourceSpec is the part of a spec that every managed kind has.
type ResourceSpec struct {
	// DeletionPolicy is Delete to remove the remote object with this one, or Orphan to leave it.
	// +kubebuilder:default=Delete
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
	// ProviderConfigRef names the ProviderConfig to log in with.
	// +kubebuilder:default={"name":"default"}
	ProviderConfigRef *Reference `json:"providerConfigRef,omitempty"`
	// ProviderRef is deprecated and has no effect.
	ProviderRef *Reference `json:"providerRef,omitempty"`
	// WriteConnectionSecretToRef names a Secret to write the connection details to.
	WriteConnectionSecretToRef *SecretReference `json:"writeConnectionSecretToRef,omitempty"`
	// PublishConnectionDetailsTo is kept but has no effect.
	PublishConnectionDetailsTo *Publication `json:"publishConnectionDetailsTo,omitempty"`
}

// Reference names a cluster-scoped object.
type Reference struct {
	// Name is the object's name.
	// +required
	Name string `json:"name"`
}

// SecretReference names a Kubernetes Secret.
type SecretReference struct {
	// Name is the Secret's name.
	// +required
	Name string `json:"name"`
	// Namespace is the Secret's namespace.
	// +required
	Namespace string `json:"namespace"`
}

// SecretKeySelector names one key of a Kubernetes Secret.
type SecretKeySelector struct {
	SecretReference `json:",inline"`
	// Key is the key in the Secret's data.
	// +required
	Key string `json:"key"`
}

// Publication names a secret in one of Crossplane's external secret stores.
type Publication struct {
	// Name is the secret's name.
	// +required
	Name string `json:"name"`
	// ConfigRef names a StoreConfig.
	// +kubebuilder:default={"name":"default"}
	ConfigRef *Reference `json:"configRef,omitempty"`
	// Metadata describes the secret.
	Metadata *PublicationMetadata `json:"metadata,omitempty"`
}

// PublicationMetadata describes a published secret.
type PublicationMetadata struct {
	// Labels are the secret's labels.
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations are the secret's annotations.
	Annotations map[string]string `json:"annotations,omitempty"`
	// Type is the secret's type.
	Type string `json:"type,omitempty"`
}
