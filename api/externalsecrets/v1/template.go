package v1

import corev1 "k8s.io/api/core/v1"

// Template shapes a Secret from the values that were read.
type Template struct {
	// Type is the Secret's type.
	Type corev1.SecretType `json:"type,omitempty"`
	// EngineVersion selects the template functions.
	// +kubebuilder:default=v2
	EngineVersion EngineVersion `json:"engineVersion,omitempty"`
	// Metadata is put on the Secret.
	Metadata TemplateMetadata `json:"metadata,omitzero"`
	// MergePolicy is Merge to keep the values that were read beside the output.
	// +kubebuilder:default=Replace
	MergePolicy TemplateMergePolicy `json:"mergePolicy,omitempty"`
	// Data holds a Go template for each key.
	Data map[string]string `json:"data,omitempty"`
	// TemplateFrom takes templates from elsewhere.
	TemplateFrom []TemplateFrom `json:"templateFrom,omitempty"`
}

// EngineVersion selects a set of template functions.
// +kubebuilder:validation:Enum=v1;v2
type EngineVersion string

// The values of EngineVersion.
const (
	EngineV1 EngineVersion = "v1"
	EngineV2 EngineVersion = "v2"
)

// TemplateMergePolicy says whether a template's input stays beside its output.
// +kubebuilder:validation:Enum=Replace;Merge
type TemplateMergePolicy string

// The values of TemplateMergePolicy.
const (
	TemplateMergePolicyReplace TemplateMergePolicy = "Replace"
	TemplateMergePolicyMerge   TemplateMergePolicy = "Merge"
)

// TemplateMetadata is metadata for a target.
type TemplateMetadata struct {
	// Annotations holds a Go template for each annotation.
	Annotations map[string]string `json:"annotations,omitempty"`
	// Labels holds a Go template for each label.
	Labels map[string]string `json:"labels,omitempty"`
	// Finalizers are added to the target.
	Finalizers []string `json:"finalizers,omitempty"`
}

// TemplateFrom is a source of templates.
type TemplateFrom struct {
	// ConfigMap takes templates from a ConfigMap.
	ConfigMap *TemplateRef `json:"configMap,omitempty"`
	// Secret takes templates from a Secret.
	Secret *TemplateRef `json:"secret,omitempty"`
	// Literal is a template that renders a YAML map of keys and values.
	Literal *string `json:"literal,omitempty"`
	// Target is where the output goes: Data, Annotations, Labels or, in a manifest, a path.
	// +kubebuilder:default=Data
	Target string `json:"target,omitempty"`
	// ValuesDecodingStrategy says how to decode the rendered values. Unset means None.
	ValuesDecodingStrategy DecodingStrategy `json:"valuesDecodingStrategy,omitempty"`
}

// The targets of a TemplateFrom that a Secret has. Letter case does not matter.
const (
	TemplateTargetData        = "Data"
	TemplateTargetAnnotations = "Annotations"
	TemplateTargetLabels      = "Labels"
)

// TemplateRef names templates in an object of the same namespace.
type TemplateRef struct {
	// Name is the object's name.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name,omitempty"`
	// Items are the keys that hold templates.
	// +required
	Items []TemplateRefItem `json:"items"`
}

// TemplateRefItem names one template.
type TemplateRefItem struct {
	// Key is the key that holds the template.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	Key string `json:"key"`
	// TemplateAs is Values to render one value, or KeysAndValues to render a YAML map.
	// +kubebuilder:default=Values
	TemplateAs TemplateAs `json:"templateAs,omitempty"`
}

// TemplateAs says what a template renders.
// +kubebuilder:validation:Enum=Values;KeysAndValues
type TemplateAs string

// The values of TemplateAs.
const (
	TemplateAsValues        TemplateAs = "Values"
	TemplateAsKeysAndValues TemplateAs = "KeysAndValues"
)
