// Package v1alpha1 holds the kinds that push to stores. The other kinds of this API version are in
// package v1.
//
// +groupName=external-secrets.io
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds of this package.
const (
	KindPushSecret        = "PushSecret"
	KindClusterPushSecret = "ClusterPushSecret"
)

var (
	// GroupVersion is the group and version of these types.
	GroupVersion = schema.GroupVersion{Group: "external-secrets.io", Version: "v1alpha1"}
	// SchemeBuilder registers these types.
	SchemeBuilder = runtime.NewSchemeBuilder(addKnownTypes)
	// AddToScheme adds these types to a scheme.
	AddToScheme = SchemeBuilder.AddToScheme
)

func addKnownTypes(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&PushSecret{}, &PushSecretList{},
		&ClusterPushSecret{}, &ClusterPushSecretList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
