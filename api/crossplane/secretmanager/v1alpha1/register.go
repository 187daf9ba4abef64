// Package v1alpha1 holds the Secret Manager kinds of Crossplane's provider-jet-gcp.
//
// +groupName=secretmanager.gcp.jet.crossplane.io
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of these types.
var GroupVersion = schema.GroupVersion{Group: "secretmanager.gcp.jet.crossplane.io", Version: "v1alpha1"}

// AddToScheme adds these types to a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Secret{}, &SecretList{}, &SecretVersion{}, &SecretVersionList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
