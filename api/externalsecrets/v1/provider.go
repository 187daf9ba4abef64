package v1

import "k8s.io/apimachinery/pkg/runtime"

// SecretStoreProvider holds the settings of exactly one service. Providers that are not built are kept
// as they were written, so that another controller class can serve them.
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:MaxProperties=1
type SecretStoreProvider struct {
	// AWS is AWS Secrets Manager or Parameter Store.
	AWS *AWSProvider `json:"aws,omitempty"`
	// AzureKV is Azure Key Vault.
	AzureKV *AzureKVProvider `json:"azurekv,omitempty"`
	// Fake serves values from this spec, for trials and tests.
	Fake *FakeProvider `json:"fake,omitempty"`
	// GCPSM is Google Cloud Secret Manager.
	GCPSM *GCPSMProvider `json:"gcpsm,omitempty"`
	// Kubernetes is the Secrets of a namespace in this or another cluster.
	Kubernetes *KubernetesProvider `json:"kubernetes,omitempty"`
	// OpenBao is a KV engine of OpenBao.
	OpenBao *OpenBaoProvider `json:"openBao,omitempty"`
	// Vault is a KV engine of HashiCorp Vault.
	Vault *VaultProvider `json:"vault,omitempty"`
	// Webhook is any HTTP service.
	Webhook *WebhookProvider `json:"webhook,omitempty"`
	// Akeyless is not built.
	Akeyless *runtime.RawExtension `json:"akeyless,omitempty"`
	// Alibaba is not built.
	Alibaba *runtime.RawExtension `json:"alibaba,omitempty"`
	// Barbican is not built.
	Barbican *runtime.RawExtension `json:"barbican,omitempty"`
	// Beyondtrust is not built.
	Beyondtrust *runtime.RawExtension `json:"beyondtrust,omitempty"`
	// Beyondtrustworkloadcredentials is not built.
	Beyondtrustworkloadcredentials *runtime.RawExtension `json:"beyondtrustworkloadcredentials,omitempty"`
	// Bitwardensecretsmanager is not built.
	Bitwardensecretsmanager *runtime.RawExtension `json:"bitwardensecretsmanager,omitempty"`
	// Chef is not built.
	Chef *runtime.RawExtension `json:"chef,omitempty"`
	// Cloudrusm is not built.
	Cloudrusm *runtime.RawExtension `json:"cloudrusm,omitempty"`
	// Conjur is not built.
	Conjur *runtime.RawExtension `json:"conjur,omitempty"`
	// CRD is not built.
	CRD *runtime.RawExtension `json:"crd,omitempty"`
	// Delinea is not built.
	Delinea *runtime.RawExtension `json:"delinea,omitempty"`
	// Device42 is not built.
	Device42 *runtime.RawExtension `json:"device42,omitempty"`
	// Doppler is not built.
	Doppler *runtime.RawExtension `json:"doppler,omitempty"`
	// DVLS is not built.
	DVLS *runtime.RawExtension `json:"dvls,omitempty"`
	// Fortanix is not built.
	Fortanix *runtime.RawExtension `json:"fortanix,omitempty"`
	// Github is not built.
	Github *runtime.RawExtension `json:"github,omitempty"`
	// Gitlab is not built.
	Gitlab *runtime.RawExtension `json:"gitlab,omitempty"`
	// IBM is not built.
	IBM *runtime.RawExtension `json:"ibm,omitempty"`
	// Infisical is not built.
	Infisical *runtime.RawExtension `json:"infisical,omitempty"`
	// Keepersecurity is not built.
	Keepersecurity *runtime.RawExtension `json:"keepersecurity,omitempty"`
	// Nebiusmysterybox is not built.
	Nebiusmysterybox *runtime.RawExtension `json:"nebiusmysterybox,omitempty"`
	// Ngrok is not built.
	Ngrok *runtime.RawExtension `json:"ngrok,omitempty"`
	// Onboardbase is not built.
	Onboardbase *runtime.RawExtension `json:"onboardbase,omitempty"`
	// Onepassword is not built.
	Onepassword *runtime.RawExtension `json:"onepassword,omitempty"`
	// OnepasswordSDK is not built.
	OnepasswordSDK *runtime.RawExtension `json:"onepasswordSDK,omitempty"`
	// Oracle is not built.
	Oracle *runtime.RawExtension `json:"oracle,omitempty"`
	// OVH is not built.
	OVH *runtime.RawExtension `json:"ovh,omitempty"`
	// Passbolt is not built.
	Passbolt *runtime.RawExtension `json:"passbolt,omitempty"`
	// Passworddepot is not built.
	Passworddepot *runtime.RawExtension `json:"passworddepot,omitempty"`
	// Previder is not built.
	Previder *runtime.RawExtension `json:"previder,omitempty"`
	// Pulumi is not built.
	Pulumi *runtime.RawExtension `json:"pulumi,omitempty"`
	// Scaleway is not built.
	Scaleway *runtime.RawExtension `json:"scaleway,omitempty"`
	// Secretserver is not built.
	Secretserver *runtime.RawExtension `json:"secretserver,omitempty"`
	// Senhasegura is not built.
	Senhasegura *runtime.RawExtension `json:"senhasegura,omitempty"`
	// Volcengine is not built.
	Volcengine *runtime.RawExtension `json:"volcengine,omitempty"`
	// Yandexcertificatemanager is not built.
	Yandexcertificatemanager *runtime.RawExtension `json:"yandexcertificatemanager,omitempty"`
	// Yandexlockbox is not built.
	Yandexlockbox *runtime.RawExtension `json:"yandexlockbox,omitempty"`
}
