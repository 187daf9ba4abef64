package kubernetes_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
)

func TestRead(t *testing.T) {
	f := newFixture(t)
	plain := newSecret("plain", map[string]string{"b": "<2>", "a": "1"})
	plain.Labels, plain.Annotations = map[string]string{"app.kubernetes.io/name": "db"}, map[string]string{"note": "a&b"}
	f.create(plain)
	mixed := map[string]string{"tls.crt": "exact", "config": `{"db":{"port":5432},"user":"app"}`, "binary": "\xff\x00"}
	f.create(newSecret("mixed", mixed))
	reader, fetch := f.reader(), esv1.MetadataPolicyFetch

	for want, ref := range map[string]esv1.RemoteRef{
		`{"a":"1","b":"<2>"}`: {Key: "plain", Version: "ignored"},
		"exact":               {Key: "mixed", Property: "tls.crt"},
		"5432":                {Key: "mixed", Property: "config.db.port"},
		"\xff\x00":            {Key: "mixed", Property: "binary"},
		`{"note":"a&b"}`:      {Key: "plain", MetadataPolicy: fetch, Property: "annotations"},
		"db":                  {Key: "plain", MetadataPolicy: fetch, Property: "labels.app.kubernetes.io/name"},
		`{"annotations":{"note":"a&b"},"labels":{"app.kubernetes.io/name":"db"}}`: {Key: "plain", MetadataPolicy: fetch},
	} {
		got, err := reader.Value(t.Context(), ref)
		must(t, err)
		equal(t, string(got), want)
	}
	equal(t, f.takeCalls(), "GetSecret GetSecret GetSecret")

	for ref, want := range map[esv1.RemoteRef]map[string]string{
		{Key: "mixed"}:                        mixed,
		{Key: "mixed", Property: "config"}:    {"db": `{"port":5432}`, "user": "app"},
		{Key: "plain", MetadataPolicy: fetch}: {"annotations": `{"note":"a&b"}`, "labels": `{"app.kubernetes.io/name":"db"}`},
	} {
		got, err := reader.Members(t.Context(), ref)
		must(t, err)
		equal(t, texts(got), want)
	}

	fails(t, f.get("mixed"), fault.Invalid, "UTF-8")
	fails(t, f.get("absent"), fault.NotFound, f.namespace)
	for _, key := range []string{"../../default/secrets/x", "default/x", "..", "x?watch=1", "Upper"} {
		fails(t, f.get(key), fault.Invalid, "not the name of a Secret")
	}
}

func TestFind(t *testing.T) {
	f := newFixture(t)
	labelled := newSecret("labelled", map[string]string{"k": "1"})
	labelled.Labels = map[string]string{"team": "a"}
	f.create(labelled)
	f.create(newSecret("named", map[string]string{"k": "2"}))
	f.create(newSecret("binary", map[string]string{"k": "\xff"}))
	byName := &esv1.FindName{Regexp: "^nam"}

	found, err := f.reader().Find(t.Context(), esv1.Find{Name: byName, Path: new("ignored")})
	must(t, err)
	equal(t, texts(found.Values), map[string]string{"named": `{"k":"2"}`})
	equal(t, f.takeCalls(), "ListSecrets")

	found, err = f.reader().Find(t.Context(), esv1.Find{Name: byName, Tags: labelled.Labels})
	must(t, err)
	equal(t, texts(found.Values), map[string]string{"labelled": `{"k":"1"}`})

	_, err = f.reader().Find(t.Context(), esv1.Find{})
	fails(t, err, fault.Invalid, "filter")
	_, err = f.reader().Find(t.Context(), esv1.Find{Tags: map[string]string{"team": "a,other!=b"}})
	fails(t, err, fault.Invalid, "labels")

	f.useToken(f.account("getter", rule("get")))
	_, err = f.reader().Find(t.Context(), esv1.Find{Name: byName})
	fails(t, err, fault.Denied, "may not list Secrets in namespace "+f.namespace)
}

func TestFindPagesThroughMoreThanOneReplyHolds(t *testing.T) {
	f := newFixture(t)
	for i := range 17 {
		f.create(newSecret(fmt.Sprintf("large-%02d", i), map[string]string{"k": strings.Repeat("x", corev1.MaxSecretSize)}))
	}
	found, err := f.reader().Find(t.Context(), esv1.Find{Name: &esv1.FindName{Regexp: "00|16"}})
	must(t, err)
	equal(t, slices.Sorted(maps.Keys(found.Values)), []string{"large-00", "large-16"})
	equal(t, f.takeCalls(), "ListSecrets ListSecrets ListSecrets ListSecrets")
}
