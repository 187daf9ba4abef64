package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// WorkloadKind is a kind that can be rolled.
// +kubebuilder:validation:Enum=Deployment;StatefulSet;DaemonSet
type WorkloadKind string

// The values of WorkloadKind.
const (
	WorkloadDeployment  WorkloadKind = "Deployment"
	WorkloadStatefulSet WorkloadKind = "StatefulSet"
	WorkloadDaemonSet   WorkloadKind = "DaemonSet"
)

// RolloutTarget names workloads in the ExternalSecret's namespace. Set one of name and selector.
// +kubebuilder:validation:MinProperties=2
// +kubebuilder:validation:MaxProperties=2
type RolloutTarget struct {
	// Kind is the kind of the workloads.
	// +required
	Kind WorkloadKind `json:"kind"`
	// Name names one workload.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name,omitempty"`
	// Selector matches workloads by their own labels.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// RolloutStatus says how far the workloads have followed the Secret.
type RolloutStatus struct {
	// Change is the stamp of the latest change of the data.
	Change string `json:"change,omitempty"`
	// SeenAt is when that change was noticed. A workload that was restarted since has the new data.
	SeenAt metav1.MicroTime `json:"seenAt,omitzero"`
	// Pending are the workloads that are yet to be restarted.
	Pending []RolloutTarget `json:"pending,omitempty"`
	// WaitingSince is when the first of the changes that they wait for was noticed.
	WaitingSince metav1.Time `json:"waitingSince,omitzero"`
	// Message says which workloads were not restarted for that change, and why.
	Message string `json:"message,omitempty"`
}
