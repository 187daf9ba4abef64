package v1

// ExternalSecretData reads one value.
type ExternalSecretData struct {
	// SecretKey is the key that the value gets.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	SecretKey string `json:"secretKey"`
	// RemoteRef says what to read.
	// +required
	RemoteRef RemoteRef `json:"remoteRef"`
	// SourceRef names a store for this entry alone. Generators work only in dataFrom.
	SourceRef *SourceRef `json:"sourceRef,omitempty"`
	// Optional leaves the entry out, and lists it in the status, if its remote key or property is missing.
	Optional bool `json:"optional,omitempty"`
}

// RemoteRef names a remote secret, or a part of one.
type RemoteRef struct {
	// Key is the secret's name in the store.
	// +required
	Key string `json:"key"`
	// Property selects a member of a structured secret.
	Property string `json:"property,omitempty"`
	// Version selects a version. Unset means the latest.
	Version string `json:"version,omitempty"`
	// MetadataPolicy is Fetch to read tags or labels in place of the value. Unset means None.
	MetadataPolicy MetadataPolicy `json:"metadataPolicy,omitempty"`
	// ConversionStrategy says how to replace characters that a key may not have. Unset means Default.
	ConversionStrategy ConversionStrategy `json:"conversionStrategy,omitempty"`
	// DecodingStrategy says how to decode values. Unset means None.
	DecodingStrategy DecodingStrategy `json:"decodingStrategy,omitempty"`
	// NullBytePolicy is Fail to refuse values with a zero byte. Unset means Ignore.
	NullBytePolicy NullBytePolicy `json:"nullBytePolicy,omitempty"`
}

// MetadataPolicy chooses between a secret's value and its metadata.
// +kubebuilder:validation:Enum=None;Fetch
type MetadataPolicy string

// The values of MetadataPolicy.
const (
	MetadataPolicyNone  MetadataPolicy = "None"
	MetadataPolicyFetch MetadataPolicy = "Fetch"
)

// ConversionStrategy says how to replace characters that a Secret's key may not have.
// +kubebuilder:validation:Enum=Default;Unicode
type ConversionStrategy string

// The values of ConversionStrategy.
const (
	ConversionDefault ConversionStrategy = "Default"
	ConversionUnicode ConversionStrategy = "Unicode"
)

// DecodingStrategy says how to decode a value.
// +kubebuilder:validation:Enum=Auto;Base64;Base64URL;None
type DecodingStrategy string

// The values of DecodingStrategy.
const (
	DecodingAuto      DecodingStrategy = "Auto"
	DecodingBase64    DecodingStrategy = "Base64"
	DecodingBase64URL DecodingStrategy = "Base64URL"
	DecodingNone      DecodingStrategy = "None"
)

// NullBytePolicy says whether a value may hold a zero byte.
// +kubebuilder:validation:Enum=Ignore;Fail
type NullBytePolicy string

// The values of NullBytePolicy.
const (
	NullBytePolicyIgnore NullBytePolicy = "Ignore"
	NullBytePolicyFail   NullBytePolicy = "Fail"
)

// SourceRef names the store or the generator of one entry.
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:MaxProperties=1
type SourceRef struct {
	// StoreRef names a store.
	StoreRef *SecretStoreRef `json:"storeRef,omitempty"`
	// GeneratorRef names a generator.
	GeneratorRef *GeneratorRef `json:"generatorRef,omitempty"`
}

// ExternalSecretDataFrom reads many values, by one of extract, find or a generator.
type ExternalSecretDataFrom struct {
	// Extract makes a key of each member of one remote secret.
	Extract *RemoteRef `json:"extract,omitempty"`
	// Find makes a key of each remote secret that matches.
	Find *Find `json:"find,omitempty"`
	// Rewrite changes the keys, step by step.
	Rewrite []Rewrite `json:"rewrite,omitempty"`
	// SourceRef names a generator, or a store for this entry alone.
	SourceRef *SourceRef `json:"sourceRef,omitempty"`
	// Optional leaves the entry out, and lists it in the status, if its remote key or property is missing.
	Optional bool `json:"optional,omitempty"`
	// Regenerate says when a generator makes new values. Unset means OnRefresh.
	Regenerate RegeneratePolicy `json:"regenerate,omitempty"`
	// Key is the v1alpha1 form of extract.key.
	Key string `json:"key,omitempty"`
	// Property is the v1alpha1 form of extract.property.
	Property string `json:"property,omitempty"`
	// Version is the v1alpha1 form of extract.version.
	Version string `json:"version,omitempty"`
	// ConversionStrategy is the v1alpha1 form of extract.conversionStrategy.
	ConversionStrategy ConversionStrategy `json:"conversionStrategy,omitempty"`
}

// Find selects remote secrets.
type Find struct {
	// Path limits the search to a folder or prefix.
	Path *string `json:"path,omitempty"`
	// Name selects by name.
	Name *FindName `json:"name,omitempty"`
	// Tags selects by tags or labels, all of which must match.
	Tags map[string]string `json:"tags,omitempty"`
	// ConversionStrategy says how to replace characters that a key may not have. Unset means Default.
	ConversionStrategy ConversionStrategy `json:"conversionStrategy,omitempty"`
	// DecodingStrategy says how to decode values. Unset means None.
	DecodingStrategy DecodingStrategy `json:"decodingStrategy,omitempty"`
	// NullBytePolicy is Fail to refuse values with a zero byte. Unset means Ignore.
	NullBytePolicy NullBytePolicy `json:"nullBytePolicy,omitempty"`
}

// FindName selects remote secrets by name.
type FindName struct {
	// Regexp is an unanchored RE2 expression.
	Regexp string `json:"regexp,omitempty"`
}

// Rewrite is one step that changes keys. Set one of its fields.
type Rewrite struct {
	// Regexp replaces matches in each key.
	Regexp *RewriteRegexp `json:"regexp,omitempty"`
	// Transform renders each key through a template.
	Transform *RewriteTransform `json:"transform,omitempty"`
	// Merge merges values that are JSON objects.
	Merge *RewriteMerge `json:"merge,omitempty"`
}

// RewriteRegexp replaces matches in a key.
type RewriteRegexp struct {
	// Source is an RE2 expression.
	// +required
	Source string `json:"source"`
	// Target replaces each match, and may name groups as $1 or ${name}.
	// +required
	Target string `json:"target"`
}

// RewriteTransform renders a key through a template.
type RewriteTransform struct {
	// Template is a Go template in which .value is the key.
	// +required
	Template string `json:"template"`
}

// RewriteMerge merges JSON objects one level deep.
type RewriteMerge struct {
	// Into is the key that gets the result under strategy JSON.
	// +kubebuilder:default=""
	Into string `json:"into,omitempty"`
	// Priority lists keys to merge last, in order. The last one wins.
	Priority []string `json:"priority,omitempty"`
	// PriorityPolicy says whether a key in priority may be absent.
	// +kubebuilder:default=Strict
	PriorityPolicy MergePriorityPolicy `json:"priorityPolicy,omitempty"`
	// ConflictPolicy says whether a member may repeat.
	// +kubebuilder:default=Error
	ConflictPolicy MergeConflictPolicy `json:"conflictPolicy,omitempty"`
	// Strategy is Extract for a key per member, or JSON for one key.
	// +kubebuilder:default=Extract
	Strategy MergeStrategy `json:"strategy,omitempty"`
}

// MergePriorityPolicy says whether a prioritised key may be absent.
// +kubebuilder:validation:Enum=IgnoreNotFound;Strict
type MergePriorityPolicy string

// The values of MergePriorityPolicy.
const (
	MergePriorityIgnoreNotFound MergePriorityPolicy = "IgnoreNotFound"
	MergePriorityStrict         MergePriorityPolicy = "Strict"
)

// MergeConflictPolicy says whether a merged member may repeat.
// +kubebuilder:validation:Enum=Ignore;Error
type MergeConflictPolicy string

// The values of MergeConflictPolicy.
const (
	MergeConflictIgnore MergeConflictPolicy = "Ignore"
	MergeConflictError  MergeConflictPolicy = "Error"
)

// MergeStrategy is the form of a merge's result.
// +kubebuilder:validation:Enum=Extract;JSON
type MergeStrategy string

// The values of MergeStrategy.
const (
	MergeStrategyExtract MergeStrategy = "Extract"
	MergeStrategyJSON    MergeStrategy = "JSON"
)
