package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterExternalSecret keeps an ExternalSecret in each of many namespaces.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=ces,categories={external-secrets,externalsecrets}
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Store",type=string,JSONPath=`.spec.externalSecretSpec.secretStoreRef.name`
// +kubebuilder:printcolumn:name="Refresh Interval",type=string,JSONPath=`.spec.refreshTime`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
type ClusterExternalSecret struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   ClusterExternalSecretSpec   `json:"spec,omitzero"`
	Status ClusterExternalSecretStatus `json:"status,omitzero"`
}

// ClusterExternalSecretList is a list of ClusterExternalSecret objects.
// +kubebuilder:object:root=true
type ClusterExternalSecretList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	// +required
	Items []ClusterExternalSecret `json:"items"`
}

// ClusterExternalSecretSpec says which ExternalSecret to put in which namespaces.
type ClusterExternalSecretSpec struct {
	// ExternalSecretSpec is the spec of each ExternalSecret.
	// +required
	ExternalSecretSpec ExternalSecretSpec `json:"externalSecretSpec"`
	// ExternalSecretName is the name of each ExternalSecret. Unset, it is this object's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	ExternalSecretName string `json:"externalSecretName,omitempty"`
	// ExternalSecretMetadata is put on each ExternalSecret.
	ExternalSecretMetadata ChildMetadata `json:"externalSecretMetadata,omitzero"`
	// NamespaceSelector selects namespaces by label.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// NamespaceSelectors selects the namespaces that match any of these.
	NamespaceSelectors []metav1.LabelSelector `json:"namespaceSelectors,omitempty"`
	// Namespaces selects namespaces by name.
	Namespaces []string `json:"namespaces,omitempty"`
	// RefreshTime is the time between checks of the namespaces. Unset means 1h, and 0 means no timer.
	// +kubebuilder:validation:Format=duration
	RefreshTime *metav1.Duration `json:"refreshTime,omitempty"`
}

// ChildMetadata is metadata for the objects that a cluster-scoped object keeps in namespaces.
type ChildMetadata struct {
	// Annotations are set on each object.
	Annotations map[string]string `json:"annotations,omitempty"`
	// Labels are set on each object.
	Labels map[string]string `json:"labels,omitempty"`
}

// ClusterExternalSecretStatus says where the ExternalSecret exists.
type ClusterExternalSecretStatus struct {
	// ObservedGeneration is the generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions holds the Ready condition.
	Conditions []Condition `json:"conditions,omitempty"`
	// ExternalSecretName is the name that the ExternalSecrets have.
	ExternalSecretName string `json:"externalSecretName,omitempty"`
	// ProvisionedNamespaces are the namespaces that have the ExternalSecret.
	ProvisionedNamespaces []string `json:"provisionedNamespaces,omitempty"`
	// FailedNamespaces are the namespaces that should have it and do not.
	FailedNamespaces []NamespaceFailure `json:"failedNamespaces,omitempty"`
}

// NamespaceFailure says why a namespace lacks its object.
type NamespaceFailure struct {
	// Namespace is the namespace's name.
	// +required
	Namespace string `json:"namespace"`
	// Reason is the cause.
	Reason string `json:"reason,omitempty"`
}
