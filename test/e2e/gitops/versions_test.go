package gitops_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/keyferry/keyferry/internal/cli/migrate"
	"github.com/keyferry/keyferry/test/e2e/takeover/rig"
)

// sample is one intent, in the words of v1alpha1 and of the later versions, with the Secret that it must give.
type sample struct {
	alpha, later string
	want         map[string]string
}

func randomSample(random *rand.Rand) sample {
	extracts := []struct {
		ref  string
		data map[string]string
	}{
		{`{key: flat}`, map[string]string{"user": "ann", "password": "pw"}},
		{`{key: flat, version: "2"}`, map[string]string{"user": "bob"}},
		{`{key: deep, property: inner}`, map[string]string{"host": "db", "user": "cy"}},
		{`{key: flat, conversionStrategy: Unicode}`, map[string]string{"user": "ann", "password": "pw"}},
	}
	want := map[string]string{}
	var flat, wrapped []string
	for range 1 + random.IntN(3) {
		extract := extracts[random.IntN(len(extracts))]
		flat, wrapped = append(flat, extract.ref), append(wrapped, "{extract: "+extract.ref+"}")
		maps.Copy(want, extract.data)
	}
	common := "secretStoreRef: {name: fake}, refreshInterval: " + []string{"1h", "0s", "90m"}[random.IntN(3)]
	if random.IntN(2) == 0 {
		common += `, data: [{secretKey: user, remoteRef: {key: plain, version: "2"}}]`
		want["user"] = "two"
	}
	var alpha, later string
	switch random.IntN(3) {
	case 0: // base64encode is a function of engine v1 only
		const data = `data: {out: "{{ .user | base64encode | base64decode | toString | upper }}"}`
		alpha, later = "template: {"+data+"}", "template: {engineVersion: v1, "+data+"}"
		want = map[string]string{"out": strings.ToUpper(want["user"])}
	case 1:
		const data = `data: {out: "{{ .user | quote }}"}`
		alpha, later = "template: {engineVersion: v2, "+data+"}", "template: {"+data+"}"
		want = map[string]string{"out": `"` + want["user"] + `"`}
	}
	spec := func(entries []string, target string) string {
		return fmt.Sprintf("spec: {%s, dataFrom: [%s], target: {%s}}", common, strings.Join(entries, ", "), target)
	}
	return sample{spec(flat, alpha), spec(wrapped, later), want}
}

func everyVersionSyncsAlike(t *testing.T, c *rig.Cluster) {
	random := rand.New(rand.NewPCG(4, 2))
	for i := range 12 {
		s := randomSample(random)
		rewritten, err := migrate.Rewrite("sample",
			[]byte("{apiVersion: external-secrets.io/v1alpha1, kind: ExternalSecret, "+s.alpha+"}"), nil)
		rig.Must(t, err)
		_, migrated, _ := strings.Cut(strings.TrimSuffix(string(rewritten.Content), "}"), "ExternalSecret, ")

		var written []*rig.Object
		for j, form := range [][2]string{{"v1alpha1", s.alpha}, {"v1beta1", s.later}, {"v1", s.later}, {"v1", migrated}} {
			written = append(written,
				c.ApplyAs(t, flux, rig.New(t, form[0], "ExternalSecret", fmt.Sprintf("sample-%d-%d", i, j), "%s", form[1])))
		}
		for _, object := range written {
			c.AwaitReady(t, object, "True")
			if diff := cmp.Diff(s.want, c.SecretData(t, object.GetName())); diff != "" {
				t.Errorf("%s from %v:\n%s", object.GetName(), object.Object["spec"], diff)
			}
			for _, version := range versions {
				if diff := cmp.Diff(object.Object["spec"], c.Get(t, rig.At(version, object)).Object["spec"]); diff != "" {
					t.Errorf("%s reads differently at %s:\n%s", object.GetName(), version, diff)
				}
			}
		}
	}
}
