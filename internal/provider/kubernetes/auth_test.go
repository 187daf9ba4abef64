package kubernetes_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/refs/live"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/test/hermetic"
)

func adminKubeconfig() clientcmdapi.Config {
	return clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			"c": {Server: cluster.Config.Host, CertificateAuthorityData: cluster.Config.CAData},
		},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{
			"u": {ClientCertificateData: cluster.Config.CertData, ClientKeyData: cluster.Config.KeyData},
		},
		Contexts:       map[string]*clientcmdapi.Context{"x": {Cluster: "c", AuthInfo: "u"}},
		CurrentContext: "x",
	}
}

func (f *fixture) useKubeconfig(config clientcmdapi.Config) {
	text, err := clientcmd.Write(config)
	must(f, err)
	f.spec.Auth, f.spec.Server, f.spec.AuthRef = nil, &esv1.KubernetesServer{URL: "kubernetes.default"}, f.credential(text)
}

func TestCertificateAuth(t *testing.T) {
	f := newFixture(t)
	f.create(newSecret("s", nil))
	pair, err := cluster.ClientCertificate("holder")
	must(t, err)
	f.grant(f.namespace, "holder", rule("get"))
	f.spec.Auth = &esv1.KubernetesAuth{
		Cert: &esv1.KubernetesCertAuth{ClientCert: f.credential(pair.Cert), ClientKey: f.credential(pair.Key)},
	}
	ca := f.credential(cluster.Config.CAData)
	f.spec.Server.CABundle, f.spec.Server.CAProvider = nil, &esv1.CAProvider{
		Type: esv1.CAProviderSecret, Name: ca.Name, Key: ca.Key,
	}
	must(t, f.get("s"))

	f.spec.Server.CAProvider = nil
	fails(t, f.get("s"), fault.Invalid, "unknown authority")
	f.spec.Auth.Cert.ClientKey = f.credential([]byte(marker))
	fails(t, f.get("s"), fault.Invalid, "PEM pair")
}

func TestServiceAccountAuth(t *testing.T) {
	f := newFixture(t)
	f.create(newSecret("s", nil))
	issuer := live.Cluster{Core: cluster.Clientset.CoreV1()}
	account := "full"
	// This cluster grants ten minutes, whatever is asked for.
	f.local.Tokens = func(namespace, name string, audiences []string) (string, error) {
		equal(t, namespace+"/"+name, home+"/reader")
		return issuer.Token(t.Context(), f.namespace, account, audiences, 10*time.Minute)
	}
	f.spec.Auth = &esv1.KubernetesAuth{
		ServiceAccount: &esv1.KubernetesServiceAccountAuth{
			ServiceAccountSelector: esv1.ServiceAccountSelector{Name: "reader"},
		},
	}
	before := time.Now()
	session := f.driver()
	_, err := session.Get(t.Context(), driver.Ref{Key: "s"})
	must(t, err)
	renewer := session.(driver.Renewer)
	if due := renewer.RenewAt().Add(-8 * time.Minute); due.Before(before) || due.After(time.Now()) {
		t.Errorf("renewal is due at %v, not after 8 of the token's 10 minutes", renewer.RenewAt())
	}

	account = "powerless"
	f.account(account, rule("watch"))
	must(t, renewer.Renew(t.Context()))
	_, err = session.Get(t.Context(), driver.Ref{Key: "s"})
	fails(t, err, fault.Denied, "may not get")
}

func TestKubeconfig(t *testing.T) {
	f := newFixture(t)
	f.create(newSecret("s", nil))
	config := adminKubeconfig()
	f.useKubeconfig(config)
	must(t, f.get("s"))

	config.AuthInfos["u"].Impersonate = "nobody"
	f.useKubeconfig(config)
	fails(t, f.get("s"), fault.Denied, "may not get")

	config.AuthInfos["u"] = &clientcmdapi.AuthInfo{Token: f.account("getter", rule("get"))}
	f.useKubeconfig(config)
	must(t, f.get("s"))

	f.spec.AuthRef = f.credential([]byte("clusters: " + marker))
	fails(t, f.get("s"), fault.Invalid, "not a kubeconfig")
}

func TestKubeconfigGetsNothingFromTheOperator(t *testing.T) {
	f := newFixture(t)
	f.create(newSecret("s", nil))
	t.Setenv("KUBECONFIG", cluster.Kubeconfig)
	var err error
	f.local.OwnToken, err = cluster.ServiceAccountToken(f.namespace, "full")
	must(t, err)
	file := filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(file, []byte(f.local.OwnToken), 0o600))

	for field, user := range map[string]*clientcmdapi.AuthInfo{
		"exec":               {Exec: &clientcmdapi.ExecConfig{Command: file, APIVersion: "client.authentication.k8s.io/v1"}},
		"auth-provider":      {AuthProvider: &clientcmdapi.AuthProviderConfig{Name: "oidc"}},
		"tokenFile":          {TokenFile: file},
		"client-certificate": {ClientCertificate: file},
		"client-key":         {ClientKey: file},
	} {
		config := adminKubeconfig()
		config.AuthInfos["u"] = user
		f.useKubeconfig(config)
		fails(t, f.get("s"), fault.Invalid, "sets "+field+",")
	}
	config := adminKubeconfig()
	config.Clusters["c"].CertificateAuthority = file
	f.useKubeconfig(config)
	fails(t, f.get("s"), fault.Invalid, "sets certificate-authority,")

	f.useKubeconfig(clientcmdapi.Config{})
	fails(t, f.get("s"), fault.Invalid, "current-context")
	config = adminKubeconfig()
	config.AuthInfos["u"] = &clientcmdapi.AuthInfo{}
	f.useKubeconfig(config)
	fails(t, f.get("s"), fault.Denied, "may not get")
}

func TestValidation(t *testing.T) {
	f := newFixture(t)
	validate := func() (unknown bool, err error) {
		found, err := f.pool().Validate(t.Context(), f.definition())
		return found.Doubt != nil, err
	}
	named := rule("get")
	named.ResourceNames = []string{"one"}
	f.useToken(f.account("named", named))
	unknown, err := validate()
	must(t, err)
	equal(t, unknown, false)
	equal(t, f.takeCalls(), "CreateSelfSubjectRulesReview ListSecrets WatchSecrets")

	f.useToken(f.account("lister", rule("list")))
	_, err = validate()
	fails(t, err, fault.Denied, "may not get Secrets in namespace "+f.namespace)
	equal(t, f.takeCalls(), "CreateSelfSubjectRulesReview CreateSelfSubjectAccessReview")

	f.useToken(marker)
	_, err = validate()
	fails(t, err, fault.Unauthenticated, "credentials")

	f.spec.Server.URL = hermetic.DeadAddr
	unknown, err = validate()
	must(t, err)
	equal(t, unknown, true)
}

func TestCheck(t *testing.T) {
	f := newFixture(t)
	valid, ref := f.spec, &esv1.SecretKeySelector{Name: "n", Key: "k"}
	for _, test := range []struct {
		text         string
		clusterStore bool
		edit         func(*esv1.KubernetesProvider)
	}{
		{"cannot be combined", false, func(p *esv1.KubernetesProvider) { p.AuthRef, p.Server = ref, nil }},
		{"cannot be combined", false, func(p *esv1.KubernetesProvider) { p.AuthRef, p.Auth = ref, nil }},
		{"exactly one", false, func(p *esv1.KubernetesProvider) { p.Auth = nil }},
		{"exactly one", false, func(p *esv1.KubernetesProvider) { p.Auth.Cert = &esv1.KubernetesCertAuth{} }},
		{"bearerToken needs a name", false, func(p *esv1.KubernetesProvider) { p.Auth.Token.BearerToken = nil }},
		{"bearerToken needs a namespace", true, func(p *esv1.KubernetesProvider) { p.Auth.Token.BearerToken = ref }},
		{"clientKey needs a name", false, func(p *esv1.KubernetesProvider) {
			p.Auth = &esv1.KubernetesAuth{Cert: &esv1.KubernetesCertAuth{ClientCert: ref}}
		}},
		{"caProvider.namespace", false, func(p *esv1.KubernetesProvider) {
			p.Server.CAProvider = &esv1.CAProvider{Type: esv1.CAProviderSecret, Name: "ca", Namespace: new("other")}
		}},
		{"malformed", false, func(p *esv1.KubernetesProvider) { p.Server.URL = "ftp://" + marker }},
	} {
		f.spec, f.id.Namespace = valid.DeepCopy(), home
		if test.clusterStore {
			f.id.Namespace = ""
		}
		test.edit(f.spec)
		fails(t, f.pool().Check(f.definition()), fault.Invalid, test.text)
	}
}
