package v1

// FakeProvider serves values from its own spec, for trials and tests.
type FakeProvider struct {
	// Data are the secrets.
	// +required
	Data []FakeData `json:"data"`
	// ValidationResult is what validation reports: 0 valid, 1 unknown, 2 failed.
	ValidationResult FakeValidationResult `json:"validationResult,omitzero"`
}

// FakeValidationResult is what the validation of a fake store reports.
type FakeValidationResult int

// The values of FakeValidationResult.
const (
	FakeValidationReady FakeValidationResult = iota
	FakeValidationUnknown
	FakeValidationError
)

// FakeData is one version of a fake secret.
type FakeData struct {
	// Key is the secret's name.
	// +required
	Key string `json:"key"`
	// Value is the secret's value.
	Value string `json:"value,omitempty"`
	// ValueMap is the older way to give a value with members.
	ValueMap map[string]string `json:"valueMap,omitempty"`
	// Version is the version that a reader must ask for.
	Version string `json:"version,omitempty"`
}
