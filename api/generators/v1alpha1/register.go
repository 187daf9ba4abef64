// Package v1alpha1 holds the generators: kinds that make values in place of reading them. Every
// reference in a generator resolves in the consumer's namespace.
//
// +groupName=generators.external-secrets.io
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
	KindACRAccessToken                              = "ACRAccessToken"
	KindBeyondtrustWorkloadCredentialsDynamicSecret = "BeyondtrustWorkloadCredentialsDynamicSecret"
	KindCloudsmithAccessToken                       = "CloudsmithAccessToken"
	KindClusterGenerator                            = "ClusterGenerator"
	KindECRAuthorizationToken                       = "ECRAuthorizationToken"
	KindFake                                        = "Fake"
	KindGCRAccessToken                              = "GCRAccessToken"
	KindGeneratorState                              = "GeneratorState"
	KindGithubAccessToken                           = "GithubAccessToken"
	KindGitlabDeployToken                           = "GitlabDeployToken"
	KindGrafana                                     = "Grafana"
	KindMFA                                         = "MFA"
	KindPassword                                    = "Password"
	KindQuayAccessToken                             = "QuayAccessToken"
	KindSSHKey                                      = "SSHKey"
	KindSTSSessionToken                             = "STSSessionToken"
	KindUUID                                        = "UUID"
	KindVaultDynamicSecret                          = "VaultDynamicSecret"
	KindWebhook                                     = "Webhook"
)

var (
	// GroupVersion is the group and version of these types.
	GroupVersion = schema.GroupVersion{Group: "generators.external-secrets.io", Version: "v1alpha1"}
	// SchemeBuilder registers these types.
	SchemeBuilder = runtime.NewSchemeBuilder(addKnownTypes)
	// AddToScheme adds these types to a scheme.
	AddToScheme = SchemeBuilder.AddToScheme
)

func addKnownTypes(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&ACRAccessToken{}, &ACRAccessTokenList{},
		&BeyondtrustWorkloadCredentialsDynamicSecret{}, &BeyondtrustWorkloadCredentialsDynamicSecretList{},
		&CloudsmithAccessToken{}, &CloudsmithAccessTokenList{},
		&ClusterGenerator{}, &ClusterGeneratorList{},
		&ECRAuthorizationToken{}, &ECRAuthorizationTokenList{},
		&Fake{}, &FakeList{},
		&GCRAccessToken{}, &GCRAccessTokenList{},
		&GeneratorState{}, &GeneratorStateList{},
		&GithubAccessToken{}, &GithubAccessTokenList{},
		&GitlabDeployToken{}, &GitlabDeployTokenList{},
		&Grafana{}, &GrafanaList{},
		&MFA{}, &MFAList{},
		&Password{}, &PasswordList{},
		&QuayAccessToken{}, &QuayAccessTokenList{},
		&SSHKey{}, &SSHKeyList{},
		&STSSessionToken{}, &STSSessionTokenList{},
		&UUID{}, &UUIDList{},
		&VaultDynamicSecret{}, &VaultDynamicSecretList{},
		&Webhook{}, &WebhookList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
