package crds

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// manifest is a CRD without its status.
type manifest struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta                            `json:"metadata"`
	Spec            apiextensionsv1.CustomResourceDefinitionSpec `json:"spec"`
}

// olderVersions lists what a CRD serves beside its stored version. Never drop
// one: the API server refuses a CRD that omits a version it has ever stored.
func olderVersions(crdName string) []string {
	switch crdName {
	case "externalsecrets.external-secrets.io",
		"secretstores.external-secrets.io",
		"clustersecretstores.external-secrets.io":
		return []string{"v1beta1", "v1alpha1"}
	case "clusterexternalsecrets.external-secrets.io":
		return []string{"v1beta1"}
	default:
		return nil
	}
}

// appendVersions serves the one schema of a CRD under further version names.
func appendVersions(spec *apiextensionsv1.CustomResourceDefinitionSpec, names []string) {
	for _, name := range names {
		version := spec.Versions[0].DeepCopy()
		version.Name, version.Storage = name, false
		if spec.Names.Kind == "ExternalSecret" && name == "v1alpha1" {
			defaultToEngineV1(version.Schema.OpenAPIV3Schema)
		}
		spec.Versions = append(spec.Versions, *version)
	}
}

// defaultToEngineV1 makes the only difference between versions: v1alpha1's templates were written for engine v1.
func defaultToEngineV1(root *apiextensionsv1.JSONSchemaProps) {
	template := root.Properties["spec"].Properties["target"].Properties["template"]
	engine := template.Properties["engineVersion"]
	engine.Default = &apiextensionsv1.JSON{Raw: []byte(`"v1"`)}
	template.Properties["engineVersion"] = engine
}
