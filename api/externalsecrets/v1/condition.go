package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Condition is one aspect of an object's state.
type Condition struct {
	// Type names the aspect, such as Ready.
	// +required
	Type string `json:"type"`
	// Status is True, False or Unknown.
	// +required
	Status corev1.ConditionStatus `json:"status"`
	// Reason is the cause in one word.
	Reason string `json:"reason,omitempty"`
	// Message is the cause in full, with the remedy where there is one.
	Message string `json:"message,omitempty"`
	// LastTransitionTime is when the status last changed.
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitzero"`
}

// Condition types. Deleted appears only in metrics.
const (
	ConditionReady   = "Ready"
	ConditionDeleted = "Deleted"
)

// Reasons of an ExternalSecret whose target is a Secret.
const (
	ReasonSecretSynced      = "SecretSynced"
	ReasonSecretDeleted     = "SecretDeleted"
	ReasonSecretMissing     = "SecretMissing"
	ReasonSecretSyncedError = "SecretSyncedError"
)

// Reasons of an ExternalSecret whose target is a manifest.
const (
	ReasonResourceSynced      = "ResourceSynced"
	ReasonResourceDeleted     = "ResourceDeleted"
	ReasonResourceMissing     = "ResourceMissing"
	ReasonResourceSyncedError = "ResourceSyncedError"
)

// Reasons of an ExternalSecret's events.
const (
	ReasonCreated               = "Created"
	ReasonUpdated               = "Updated"
	ReasonDeleted               = "Deleted"
	ReasonMissingProviderSecret = "MissingProviderSecret"
	ReasonUpdateFailed          = "UpdateFailed"
)

// Reasons of a store. The last two appear only in events.
const (
	ReasonValid                 = "Valid"
	ReasonValidationUnknown     = "ValidationUnknown"
	ReasonInvalidProviderConfig = "InvalidProviderConfig"
	ReasonStoreUnmaintained     = "StoreUnmaintained"
	ReasonStoreDeprecated       = "StoreDeprecated"
)
