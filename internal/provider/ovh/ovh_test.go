package ovh_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi/httpapitest"
	"github.com/keyferry/keyferry/internal/provider/ovh"
	"github.com/keyferry/keyferry/internal/store"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/store/drivertest"
	"github.com/keyferry/keyferry/internal/value"
)

const withToken = `okmsid: ` + domain + `, casRequired: true,
  auth: {token: {tokenSecretRef: {name: credentials, key: token}}}`

type fixture struct {
	*drivertest.Fixture
	service emulator
	server  *httpapitest.Server
	spec    string
}

func start(t *testing.T, service emulator) fixture {
	server := httpapitest.Serve(t, service.routes())
	f := drivertest.NewFixture(t, ovh.Provider(), map[string]string{"token": "token\n", "wrong": "wrong"})
	return fixture{f, service, server, `server: "` + server.URL + `", ` + withToken}
}

func (f fixture) versions(path string) (versions []string) {
	f.server.Locked(func() { versions = slices.Clone(f.service[path]) })
	return versions
}

func (f fixture) wantVersions(path string, want ...string) {
	f.Helper()
	if got := f.versions(path); !slices.Equal(got, want) {
		f.Errorf("%s has the versions %q, want %q", path, got, want)
	}
}

type session interface {
	driver.Driver
	driver.Lister
	driver.Writer
	driver.Closer
}

type unarranged struct{ session }

func (u unarranged) Traits() driver.Traits {
	traits := u.session.Traits()
	traits.Arrange = nil
	return traits
}

// withoutNesting makes a property a plain member, as the suite expects. The tests below cover the real layout.
func withoutNesting(provider driver.Provider) driver.Provider {
	return provider.Wrapped(func(opened driver.Driver, _ driver.Config) driver.Driver {
		return unarranged{opened.(session)}
	})
}

func TestConformance(t *testing.T) {
	f := start(t, emulator{})
	drivertest.Run(t, drivertest.Harness{
		Provider: withoutNesting(ovh.Provider()), Cluster: f.Cluster, Server: f.server, Spec: f.Spec(f.spec),
		Denied: f.Spec(strings.Replace(f.spec, "key: token", "key: wrong", 1)),
		Alias:  f.Spec(strings.Replace(f.spec, domain, strings.ToUpper(domain), 1)),
		NewKey: func() string { return "team/app/" + rand.Text() }, FindPath: "team/",
		Seed: func(_ *testing.T, key string, members map[string]string) {
			f.server.Locked(func() { f.service[key] = []string{string(value.FromStrings(members).Raw())} })
		},
		Versions:     func(_ *testing.T, key string) int { return len(f.versions(key)) },
		Delete:       func(_ *testing.T, key string) { f.server.Locked(func() { delete(f.service, key) }) },
		Can:          drivertest.Abilities{Find: true, CompareAndSwap: true},
		Inapplicable: map[string]string{"exact bytes or a refusal": "its members hold only text"},
	})
}

func seeded() emulator {
	return emulator{
		"top":      {`{"a":"old"}`, `{"text":"<&>","n":1.50,"inner":{"b":[1,null],"a":true}}`},
		"dir/one":  {`{"a":"1"}`},
		"dir/in/2": {`{"a":"2"}`},
	}
}

func TestReads(t *testing.T) {
	service := seeded()
	service["dir/off"] = []string{""}
	f := start(t, service)
	opened := f.Open(f.spec)
	f.WantValue(opened, esv1.RemoteRef{Key: "top"},
		`{"inner":{"a":true,"b":[1,null]},"n":1.5,"text":"\u003c\u0026\u003e"}`)
	f.WantValue(opened, esv1.RemoteRef{Key: "top", Version: "1", Property: "a"}, "old")
	f.WantValue(opened, esv1.RemoteRef{Key: "top", Property: "inner.b.0"}, "1")
	f.WantReadFault(opened, esv1.RemoteRef{Key: "top", Version: "latest"}, fault.Invalid, "number")
	f.WantReadFault(opened, esv1.RemoteRef{Key: "top", MetadataPolicy: esv1.MetadataPolicyFetch}, fault.Unsupported)
	f.WantReadFault(opened, esv1.RemoteRef{Key: "dir/off"}, fault.Disabled)
	f.WantFind(opened, esv1.Find{Path: new("dir")}, map[string]string{"dir/one": `{"a":"1"}`, "dir/in/2": `{"a":"2"}`})
	f.WantFind(opened, esv1.Find{Name: &esv1.FindName{Regexp: "/2"}}, map[string]string{"dir/in/2": `{"a":"2"}`})
	for _, find := range []esv1.Find{{Path: new("/dir")}, {Tags: map[string]string{"a": "b"}}} {
		_, err := opened.Reader(time.Now()).Find(t.Context(), find)
		f.WantFault(err, fault.Invalid)
	}
	f.WantReadFault(f.Open(strings.Replace(f.spec, "734b", "0000", 1)), esv1.RemoteRef{Key: "top"}, fault.Invalid, "404")
}

func TestJSONIsEmbeddedOnlyIfItReadsBack(t *testing.T) {
	f := start(t, emulator{})
	opened := f.Open(f.spec)
	for text, member := range map[string]string{
		"123": "123", "true": "true", "1.5": "1.5", "{\"b\": 1,\n\"a\": [null]}": `{"a":[null],"b":1}`,
		"1.10": `"1.10"`, "null": `"null"`, `"a"`: `"\"a\""`, "123\n": `"123\n"`, "": `""`, "007": `"007"`,
		"12345678901234567891": `"12345678901234567891"`, "[1.10]": `"[1.10]"`, "1e+21": `"1e+21"`,
	} {
		flat, nested := rand.Text(), rand.Text()
		for range 2 {
			f.Must(f.Push(opened, flat, "", text))
			f.Must(f.Push(opened, nested, "a.b", text))
		}
		f.wantVersions(flat, `{"source":`+member+`}`)
		f.wantVersions(nested, `{"a.b":{"source":`+member+`}}`)
	}
	for _, property := range []string{"", "a"} {
		f.WantFault(f.Push(opened, "binary", property, "\xff"), fault.Invalid, "Base64")
		f.WantFault(f.PushWhole(opened, "binary", property, map[string]string{"a": "\xff"}), fault.Invalid, "Base64")
	}
	f.WantFault(f.PushWhole(opened, "empty", "", nil), fault.Invalid, "no keys")
}

func TestEntriesAreMergedAndOthersKeepTheirType(t *testing.T) {
	const theirs = `"theirs":"123","void":null`
	f := start(t, emulator{"key": {`{` + theirs + `}`}})
	opened := f.Open(f.spec)
	entry := func(secretKey, property string) store.Entry {
		piece := value.Piece{Property: property, Content: value.FromBytes([]byte("x"))}
		return store.Entry{SecretKey: secretKey, Piece: piece}
	}
	_, err := opened.Push(t.Context(), store.Change{
		Target:  driver.Target{Key: "key"},
		Entries: []store.Entry{entry("a", ""), entry("b", ""), entry("c", "p"), entry("d", "p")},
	})
	f.Must(err)
	f.Must(f.RemovePushed(opened, "key", "p"))
	f.wantVersions("key", `{`+theirs+`}`, `{"a":"x","b":"x","p":{"c":"x","d":"x"},`+theirs+`}`,
		`{"a":"x","b":"x",`+theirs+`}`)
}

func TestARehearsalHasTheRealLayout(t *testing.T) {
	f, rehearsal := start(t, emulator{}), &store.Rehearsal{}
	f.Must(f.Push(f.Open(f.spec), "key", "p", "x"))
	dry := drivertest.NewFixture(t, rehearsal.Of(ovh.Provider()), map[string]string{"token": "token"})
	f.Must(dry.Push(dry.Open(f.spec), "key", "p", "x"))
	if effects := rehearsal.Take(); len(effects) > 0 {
		t.Errorf("diff would show %d changes", len(effects))
	}
}

func TestLogins(t *testing.T) {
	f := start(t, emulator{})
	f.Must(f.Validate(f.spec))
	f.WantFault(f.Validate(strings.Replace(f.spec, domain, "../other", 1)), fault.Invalid, "UUID")
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, &key.PublicKey, key)
	f.Must(err)
	data := f.Cluster.SecretList[0].Data
	data["crt"] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	data["key"] = pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	server := httpapitest.ServeTLS(t, f.service.routes())
	f.Must(f.Validate(fmt.Sprintf(`server: %q, okmsid: %s, auth: {mtls: {caBundle: %s,
  certSecretRef: {name: credentials, key: crt}, keySecretRef: {name: credentials, key: key}}}`,
		server.URL, domain, base64.StdEncoding.EncodeToString(server.CA))))
}
