package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// WebhookProvider reaches any HTTP service.
type WebhookProvider struct {
	// URL is a template of the request's URL.
	// +required
	URL string `json:"url"`
	// Method is the HTTP method. Unset means GET to read and POST to push.
	Method string `json:"method,omitempty"`
	// Headers holds a template for each header.
	Headers map[string]string `json:"headers,omitempty"`
	// Body is a template of the request's body.
	Body string `json:"body,omitempty"`
	// Auth says how to log in.
	Auth *WebhookAuth `json:"auth,omitempty"`
	// Timeout limits each request.
	// +kubebuilder:validation:Format=duration
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// Result says where the value is in the response.
	Result WebhookResult `json:"result,omitzero"`
	// Secrets are offered to the templates. Each needs the label external-secrets.io/type=webhook.
	Secrets []WebhookSecret `json:"secrets,omitempty"`
	// CABundle holds PEM certificates to trust. It wins over caProvider.
	CABundle []byte `json:"caBundle,omitempty"`
	// CAProvider names PEM certificates to trust.
	CAProvider *CAProvider `json:"caProvider,omitempty"`
}

// WebhookAuth holds exactly one way to log in to an HTTP service.
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:MaxProperties=1
type WebhookAuth struct {
	// NTLM logs in with NTLM.
	NTLM *NTLMAuth `json:"ntlm,omitempty"`
}

// NTLMAuth logs in with NTLM.
type NTLMAuth struct {
	// UsernameSecret names the user name.
	// +required
	UsernameSecret SecretKeySelector `json:"usernameSecret"`
	// PasswordSecret names the password.
	// +required
	PasswordSecret SecretKeySelector `json:"passwordSecret"`
}

// WebhookResult says where the value is in a response.
type WebhookResult struct {
	// JSONPath selects the value. Unset means the whole body.
	JSONPath string `json:"jsonPath,omitempty"`
}

// WebhookSecret offers a Secret to a webhook's templates.
type WebhookSecret struct {
	// Name is what the templates call the Secret.
	// +required
	Name string `json:"name,omitempty"`
	// SecretRef names the Secret. All its keys are offered.
	// +required
	SecretRef SecretKeySelector `json:"secretRef"`
}
