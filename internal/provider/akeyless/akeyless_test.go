package akeyless_test

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi/httpapitest"
	"github.com/keyferry/keyferry/internal/provider/akeyless"
	"github.com/keyferry/keyferry/internal/store"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/store/drivertest"
	"github.com/keyferry/keyferry/internal/value"
	"github.com/keyferry/keyferry/test/hermetic"
)

func TestMain(m *testing.M) {
	defer hermetic.Apply()()
	m.Run()
}

type fixture struct {
	*drivertest.Fixture
	service *emulator
	server  *httpapitest.Server
}

func newFixture(t *testing.T) fixture {
	service, credentials := newEmulator(), map[string]string{"token": "jwt\n"}
	for _, name := range []string{"writer", "stranger", "api_key", "aws_iam", "gcp", "azure_ad", "k3y", "other"} {
		credentials[name] = name
	}
	server := httpapitest.Serve(t, service.routes())
	return fixture{drivertest.NewFixture(t, akeyless.Provider(), credentials), service, server}
}

func (f fixture) withAuth(auth string) string {
	return fmt.Sprintf(`akeylessGWApiURL: "%s/v2", authSecretRef: {%s}`, f.server.URL, auth)
}

func access(id, accessType, param string) string {
	return fmt.Sprintf(`secretRef: {accessID: {name: credentials, key: %s}, accessType: {name: credentials, key: %s}, `+
		`accessTypeParam: {name: credentials, key: %s}}`, id, accessType, param)
}

func (f fixture) as(id string) string { return f.withAuth(access(id, "api_key", "k3y")) }

// proof logs in, and returns a member of the login that is in base64.
func (f fixture) proof(auth, member string) (text string) {
	f.Helper()
	f.Must(f.Validate(f.withAuth(auth)))
	f.server.Locked(func() { text = f.service.lastLogin[member] })
	decoded, err := base64.StdEncoding.DecodeString(text)
	f.Must(err)
	return string(decoded)
}

func TestConformance(t *testing.T) {
	f := newFixture(t)
	drivertest.Run(t, drivertest.Harness{
		Provider: akeyless.Provider(), Cluster: f.Cluster, Server: f.server,
		Spec: f.Spec(f.as("writer")), Alias: f.Spec(f.as("other")), Denied: f.Spec(f.as("stranger")),
		NewKey: func() string { return "/app/k" + rand.Text() },
		Seed: func(_ *testing.T, key string, members map[string]string) {
			f.server.Locked(func() { f.service.add(key, "STATIC_SECRET", string(value.FromStrings(members).Raw())) })
		},
		Versions: func(_ *testing.T, key string) (count int) {
			f.server.Locked(func() { count = len(cmp.Or(f.service.items[key], &item{}).versions) })
			return count
		},
		Tag: func(_ *testing.T, key, text string) {
			f.server.Locked(func() { f.service.items[key].tags = []string{text} })
		},
		Delete:       func(_ *testing.T, key string) { f.server.Locked(func() { delete(f.service.items, key) }) },
		ExpireLogins: func(*testing.T) { f.server.Locked(func() { clear(f.service.issued) }) },
		Can:          drivertest.Abilities{Find: true, SilentWrites: true, RecordsPusher: true, MergesWholeSecret: true},
	})
}

func TestEachTypeGivesItsValue(t *testing.T) {
	f := newFixture(t)
	opened := f.Open(f.as("writer") + ", ignoreCache: true")
	for key, want := range map[string]string{
		"typed/dynamic":      `{"ttl":1.5,"user":"\u003ctmp\u003e"}`,
		"/typed/custom":      "text",
		"/typed/target":      `{"a":"1","b":"2"}`,
		"/typed/password":    `{"password":"p","username":"u"}`,
		"/typed/certificate": `{"certificate_pem":"CERT","private_key_pem":"KEY"}`,
	} {
		f.WantValue(opened, esv1.RemoteRef{Key: key}, want)
	}
	f.WantValue(opened, esv1.RemoteRef{Key: "/static/db", Version: "1"}, "old")
	f.WantValue(opened, esv1.RemoteRef{Key: "/static/db", Version: "latest", Property: "a.b"}, "dotted")
	_, err := f.Read(opened, esv1.RemoteRef{Key: "/static/empty"})
	f.WantFault(err, fault.Disabled, "empty")
	f.server.Locked(func() {
		if f.service.lastRead.IgnoreCache != "true" {
			t.Error("ignoreCache was not passed on")
		}
	})

	reader, before := opened.Reader(time.Now()), f.server.Calls("POST /v2/get-dynamic-secret-value")
	for _, property := range []string{"user", "ttl"} {
		_, err := reader.Value(t.Context(), esv1.RemoteRef{Key: "/typed/dynamic", Property: property})
		f.Must(err)
	}
	if issued := f.server.Calls("POST /v2/get-dynamic-secret-value") - before; issued != 1 {
		t.Errorf("two properties came from %d dynamic credentials", issued)
	}
}

func TestWhatESOPushedToWithNoMarkerIsUpdatedButNeverDeleted(t *testing.T) {
	f := newFixture(t)
	opened, target := f.Open(f.as("writer")), driver.Target{Key: "static/db", Recorded: true}
	entry := store.Entry{SecretKey: "added", Piece: value.Piece{Content: value.FromBytes([]byte("new"))}}
	_, err := opened.Push(t.Context(), store.Change{Target: target, Entries: []store.Entry{entry}})
	f.Must(err)
	f.Must(opened.Remove(t.Context(), store.Removal{Target: target, Properties: []string{""}}))
	f.WantValue(opened, esv1.RemoteRef{Key: "/static/db"}, `{"a":{"n":1.50},"a.b":"dotted","added":"new"}`)
	f.WantFault(f.Push(opened, "/typed/dynamic", "a", "1"), fault.Invalid, "not a static secret")
}

func TestTheAPIIsFoundAtTheURLOrAtV2(t *testing.T) {
	f := newFixture(t)
	f.Must(f.Validate(strings.Replace(f.as("writer"), "/v2", "/console", 1)))
	routes := httpapitest.Routes{
		"POST /api":      func(request) reply { return refuse(http.StatusBadRequest, "unknown command") },
		"POST /api/auth": f.service.logIn,
	}
	secure := httpapitest.ServeTLS(t, routes)
	spec := strings.Replace(f.as("writer"), f.server.URL+"/v2", secure.URL+"/api/", 1)
	f.Must(f.Validate(spec + ", caBundle: " + base64.StdEncoding.EncodeToString(secure.CA)))
}

func TestKubernetesLogins(t *testing.T) {
	f := newFixture(t)
	named := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: drivertest.Namespace, Name: name}
	}
	f.Cluster.ServiceAccountList = []corev1.ServiceAccount{
		{ObjectMeta: named("old"), Secrets: []corev1.ObjectReference{{Name: "old"}}},
	}
	f.Cluster.SecretList = append(f.Cluster.SecretList, corev1.Secret{
		ObjectMeta: named("old"), Type: corev1.SecretTypeServiceAccountToken,
		Data: map[string][]byte{"token": []byte("stored")},
	})
	const auth = `kubernetesAuth: {accessID: writer, k8sConfName: cluster, `
	for source, want := range map[string]string{
		`serviceAccountRef: {name: app}}`: "token-of-app", `serviceAccountRef: {name: old}}`: "stored",
		`secretRef: {name: credentials}}`: "jwt",
	} {
		if got := f.proof(auth+source, "k8s-service-account-token"); got != want {
			t.Errorf("%s sent %q, want %q", source, got, want)
		}
	}
	f.WantFault(f.Validate(f.withAuth(auth+"}")), fault.Invalid, "serviceAccountRef or secretRef")
	f.WantFault(f.Validate(f.withAuth("")), fault.Invalid, "accessID")
	f.WantFault(f.Validate(f.withAuth(access("writer", "api_key", "other"))), fault.Unauthenticated)
	f.WantFault(f.Validate(f.withAuth(access("writer", "other", "k3y"))), fault.Invalid, "accessType")
}

func TestCloudLoginsAreTheOperators(t *testing.T) {
	f := newFixture(t)
	node := httpapitest.Serve(t, httpapitest.Routes{
		"GET /computeMetadata/v1/instance/service-accounts/default/identity": func(r request) reply {
			return httpapitest.Text(http.StatusOK, "audience "+r.FormValue("audience"))
		},
		"GET /azure": func(r request) reply {
			token := r.FormValue("resource") + " " + r.FormValue("object_id") + r.FormValue("principal_id")
			return httpapitest.JSON(http.StatusOK, object{"access_token": token, "expires_in": 3600})
		},
	})
	t.Setenv("GCE_METADATA_HOST", strings.TrimPrefix(node.URL, "http://"))
	t.Setenv("IDENTITY_ENDPOINT", node.URL+"/azure")
	t.Setenv("IDENTITY_HEADER", "header")
	t.Setenv("AZURE_ENVIRONMENT", "AzureChinaCloud")
	for accessType, want := range map[string]string{
		"gcp": "audience other", "azure_ad": "https://management.chinacloudapi.cn other",
		"aws_iam": base64.StdEncoding.EncodeToString([]byte("https://sts.amazonaws.com/")),
	} {
		auth := access("writer", accessType, "other")
		f.OperatorIdentity.Servers = nil
		f.WantFault(f.Validate(f.withAuth(auth)), fault.Denied, "--operator-identity-servers")
		f.OperatorIdentity.Servers = []string{f.server.URL}
		if got := f.proof(auth, "cloud-id"); !strings.Contains(got, want) {
			t.Errorf("%s sent %q, want %q in it", accessType, got, want)
		}
	}
}
