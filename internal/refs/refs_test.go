package refs

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
)

// twoTenants holds objects named it, whose content is the name of their namespace.
func twoTenants() *Static {
	cluster := &Static{Tokens: func(namespace, _ string, audiences []string) (string, error) {
		return namespace + strings.Join(audiences, ""), nil
	}}
	for _, namespace := range []string{"shop", "bank"} {
		meta := metav1.ObjectMeta{Namespace: namespace, Name: "it"}
		cluster.SecretList = append(cluster.SecretList,
			corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{"k": []byte(namespace)}})
		cluster.ConfigMapList = append(cluster.ConfigMapList,
			corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"k": namespace}})
		cluster.ServiceAccountList = append(cluster.ServiceAccountList, corev1.ServiceAccount{ObjectMeta: meta})
	}
	return cluster
}

func TestWhereReferencesLead(t *testing.T) {
	cluster := twoTenants()
	for name, test := range map[string]struct {
		resolver Resolver
		named    *string
		want     string
	}{
		"own":                {In(cluster, "shop"), nil, "shop"},
		"another is ignored": {In(cluster, "shop"), new("bank"), "shop"},
		"referent":           {ForClusterStore(cluster, "shop"), nil, "shop"},
		"empty is referent":  {ForClusterStore(cluster, "shop"), new(""), "shop"},
		"named":              {ForClusterStore(cluster, "shop"), new("bank"), "bank"},
	} {
		account := esv1.ServiceAccountSelector{Namespace: test.named, Name: "it", Audiences: []string{"2"}}
		secret, _ := test.resolver.SecretKey(t.Context(), esv1.SecretKeySelector{Namespace: test.named, Name: "it", Key: "k"})
		text, _ := test.resolver.ConfigMapKey(t.Context(), test.named, "it", "k")
		token, _ := test.resolver.Token(t.Context(), account, time.Minute, "1")
		found, err := test.resolver.ServiceAccount(t.Context(), account)
		if err != nil || found.Namespace != test.want || string(secret) != test.want || text != test.want ||
			token != test.want+"12" {
			t.Errorf("%s: have %q %q %q %v, %v", name, secret, text, token, found, err)
		}
	}
	if all, err := In(cluster, "shop").Secrets(t.Context(), labels.Everything()); err != nil || len(all) != 1 {
		t.Errorf("a selector found %d Secrets, %v", len(all), err)
	}
	if _, err := ForClusterStore(cluster, "").Secrets(t.Context(), labels.Everything()); !fault.Is(err, fault.Invalid) {
		t.Errorf("a selector with no namespace: %v", err)
	}
}

func TestAbsenceIsNeverAMissingRemoteSecret(t *testing.T) {
	for _, test := range []struct{ namespace, name, key, cause string }{
		{"shop", "other", "k", "Secret shop/other does not exist"},
		{"shop", "it", "l", `Secret shop/it has no key "l" (it has: k)`},
		{"shop", "", "k", "no name"},
		{"", "it", "k", "no namespace"},
	} {
		_, err := ForClusterStore(twoTenants(),
			test.namespace).SecretKey(t.Context(), esv1.SecretKeySelector{Name: test.name, Key: test.key})
		if err == nil || fault.IsMissing(err) || !strings.Contains(err.Error(), test.cause) {
			t.Errorf("%+v: have %v", test, err)
		}
	}
}

func TestCollect(t *testing.T) {
	var provider esv1.SecretStoreProvider
	err := yaml.UnmarshalStrict(
		[]byte(`vault: {server: "https://vault.example.com", caProvider: {type: ConfigMap, name: ca, namespace: pki},
  auth: {tokenSecretRef: {name: token, namespace: ""},
    kubernetes: {mountPath: m, role: r, serviceAccountRef: {name: app}, secretRef: {key: nameless}}}}`),
		&provider,
	)
	if err != nil {
		t.Fatal(err)
	}
	have := map[string]string{}
	for _, ref := range Collect("provider", &provider) {
		have[ref.Field] = fmt.Sprint(ForClusterStore(nil, "shop").Object(ref), " ", ref.Namespace != nil, " ", ref.CA)
	}
	const want = "map[provider.vault.auth.kubernetes.serviceAccountRef:ServiceAccount shop/app false false " +
		"provider.vault.auth.tokenSecretRef:Secret shop/token false false " +
		"provider.vault.caProvider:ConfigMap pki/ca true true]"
	if fmt.Sprint(have) != want {
		t.Errorf("have %v", have)
	}
}

func TestCA(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	cluster := twoTenants()
	cluster.ConfigMapList[0].Data["ca"], cluster.SecretList[0].Data["ca"] = string(certificate), certificate
	for name, test := range map[string]struct {
		bundle   []byte
		provider *esv1.CAProvider
		cause    string
	}{
		"bundle wins":   {certificate, &esv1.CAProvider{Type: "Secret", Name: "absent"}, ""},
		"encoded twice": {base64.StdEncoding.AppendEncode(nil, certificate), nil, ""},
		"ConfigMap":     {nil, &esv1.CAProvider{Type: "ConfigMap", Name: "it", Key: "ca"}, ""},
		"Secret":        {nil, &esv1.CAProvider{Type: "Secret", Name: "it", Key: "ca"}, ""},
		"no certificate": {
			nil, &esv1.CAProvider{Type: "Secret", Name: "it", Key: "k"}, "caProvider holds no PEM certificate",
		},
	} {
		have, err := In(cluster, "shop").CA(t.Context(), test.bundle, test.provider)
		if (test.cause == "" && string(have) != string(certificate)) ||
			(test.cause != "" && (err == nil || err.Error() != test.cause)) {
			t.Errorf("%s: have %q, %v", name, have, err)
		}
	}
	if pool, err := In(cluster, "shop").CAPool(t.Context(), nil, nil); pool != nil || err != nil {
		t.Errorf("with no CA the system's roots apply, but have %v, %v", pool, err)
	}
}
