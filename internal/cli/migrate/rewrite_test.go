package migrate_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/keyferry/keyferry/internal/cli/migrate"
	"github.com/keyferry/keyferry/internal/provider/fake"
	"github.com/keyferry/keyferry/internal/provider/kubernetes"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// Each case is a diff: lines that start with - are in the input only, and those with + in the result only.
var rewrites = map[string]string{
	"block style": `
 # Comments, één of them not ASCII, stay.
 ---
-apiVersion: external-secrets.io/v1alpha1 # was v1alpha1
+apiVersion: external-secrets.io/v1 # was v1alpha1
 kind: ExternalSecret
 spec:
   target:
     template:
+      engineVersion: v1
       # about data
       data:
         a:   '{{ .a | toString }}'
 
   dataFrom:
-  - key: a # first
-    # about the property
-    property: >-
-      b
+  - extract:
+      key: a # first
+      # about the property
+      property: >-
+        b
 # at the margin
-    version: "1"
+      version: "1"
   # about the second
-  - {key: "}", property: it's} # }
+  - {extract: {key: "}", property: it's}} # }
   - extract: {key: c}
 ---
 apiVersion: external-secrets.io/v1alpha1
 kind: PushSecret
 spec: {template: {}}
 ---
 apiVersion: example.com/v1beta1
 kind: SecretStore`,
	"engines that stay": `
-apiVersion: "external-secrets.io/v1beta1"
+apiVersion: "external-secrets.io/v1"
 kind: ExternalSecret
 spec: {target: {template: {type: Opaque}}}
 ---
 kind: ExternalSecret
-apiVersion: 'external-secrets.io/v1alpha1'
+apiVersion: 'external-secrets.io/v1'
 spec: {target: {template: {engineVersion: v2}}}`,
	"empty template, null engine and a wide indent": `
-apiVersion: external-secrets.io/v1alpha1
+apiVersion: external-secrets.io/v1
 kind: ExternalSecret
-spec: {target: {name: één, template: {}}}
+spec: {target: {name: één, template: {engineVersion: v1}}}
 ---
-apiVersion: external-secrets.io/v1alpha1
+apiVersion: external-secrets.io/v1
 kind: ExternalSecret
 spec:
     target:
         template:
-            engineVersion:
+            engineVersion: v1
     dataFrom:
-        - key: a
+        - extract:
+              key: a`,
	"nested service account": `
 kind: List
 items:
-- apiVersion: external-secrets.io/v1alpha1
+- apiVersion: external-secrets.io/v1
   kind: SecretStore
   spec:
     provider:
       kubernetes:
         auth:
           serviceAccount:
-            serviceAccount:
-              name: a # who
-              namespace: b
+            name: a # who
+            namespace: b
         remoteNamespace: c
-- apiVersion: external-secrets.io/v1beta1
+- apiVersion: external-secrets.io/v1
   kind: ClusterSecretStore
-  spec: {provider: {kubernetes: {auth: {serviceAccount: { serviceAccount: {name: a} }}}}}
+  spec: {provider: {kubernetes: {auth: {serviceAccount: {name: a}}}}}`,
	"anchors": `
-apiVersion: &v1alpha1 external-secrets.io/v1alpha1
+apiVersion: &v1alpha1 external-secrets.io/v1
 kind: ExternalSecret
 spec:
   data: [{secretKey: a, remoteRef: &ref {key: a}}]
   dataFrom:
-  - *ref
+  - {extract: *ref}
   - &entry
-    key: b
+    extract:
+      key: b
   - *entry`,
	"JSON": `
 {
-	"apiVersion": "external-secrets.io\/v1alpha1", "kind": "ExternalSecret",
+	"apiVersion": "external-secrets.io\/v1", "kind": "ExternalSecret",
 	"spec": {
-		"dataFrom": [{"key": "a\"}"}],
+		"dataFrom": [{"extract": {"key": "a\"}"}}],
 		"target": {"template": {
+			"engineVersion": "v1",
 			"type": "Opaque"
 		}}
 	}
 }
-{"apiVersion":"external-secrets.io/v1alpha1","kind":"ExternalSecretList","items":[{"spec":{"target":{"template":{}}}}]}
+{"apiVersion":"external-secrets.io/v1","kind":"ExternalSecretList",` +
		`"items":[{"spec":{"target":{"template":{"engineVersion": "v1"}}}}]}`,
}

func side(diff string, sign byte) string {
	var lines []string
	for _, line := range strings.Split(diff, "\n")[1:] {
		if line == "" || line[0] == ' ' || line[0] == sign {
			lines = append(lines, line[min(1, len(line)):])
		}
	}
	return strings.Join(lines, "\n")
}

func rewrite(content []byte) (migrate.Rewritten, error) {
	return migrate.Rewrite("f", content, []driver.Provider{fake.Provider(), kubernetes.Provider()})
}

func TestRewriteChangesNothingElse(t *testing.T) {
	savings := map[string]func(string) string{
		"LF":   func(text string) string { return text + "\n" },
		"CRLF": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16": func(text string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		},
	}
	for name, diff := range rewrites {
		for saving, save := range savings {
			t.Run(name+"/"+saving, func(t *testing.T) {
				result, err := rewrite([]byte(save(side(diff, '-'))))
				must(t, err)
				if diff := cmp.Diff(save(side(diff, '+')), string(result.Content)); diff != "" || len(result.Notes) > 0 {
					t.Fatal(diff, result.Notes)
				}
				if again, err := rewrite(result.Content); err != nil || again.Objects != 0 {
					t.Errorf("a second pass changed %d objects: %v", again.Objects, err)
				}
			})
		}
	}
}

const oldStore = "apiVersion: external-secrets.io/v1beta1\nkind: SecretStore\n"

func TestRewriteRefusesWhatItWouldDamage(t *testing.T) {
	for content, want := range map[string]string{
		"kind: List\nitems:\n- {apiVersion: &v external-secrets.io/v1alpha1, kind: SecretStore}\n" +
			"- {apiVersion: *v, kind: PushSecret}": "f:4: editing the file would change",
		oldStore + "sops: {mac: x}":     "f:3: an edit would break",
		oldStore + "spec: {a: 1, a: 2}": "f:3: this field is already set",
	} {
		if _, err := rewrite([]byte(content)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRewritePointsAtWhatItCannotChange(t *testing.T) {
	result, err := rewrite([]byte(`kind: Kustomization
metadata: {ownerReferences: [{apiVersion: external-secrets.io/v1beta1, kind: ExternalSecret}]}
patches:
- target: {group: external-secrets.io, version: v1beta1, kind: ExternalSecret}
- target: {group: external-secrets.io, version: v1alpha1, kind: PushSecret}
- patch: |
    apiVersion: external-secrets.io/v1alpha1
    kind: SecretStore
---
{apiVersion: external-secrets.io/v1alpha1, kind: Externalsecret}
`))
	must(t, err)
	if notes := result.Notes; len(notes) != 3 || !strings.HasPrefix(notes[0], "f:4:") ||
		!strings.HasPrefix(notes[1], "f:6:") ||
		!strings.Contains(notes[2], "no such kind") {
		t.Errorf("got %q", notes)
	}
}

func TestFilesRewritesWhatItCanInPlace(t *testing.T) {
	dir, elsewhere := t.TempDir(), filepath.Join(t.TempDir(), "store.yaml")
	must(t, os.WriteFile(elsewhere, []byte(oldStore), 0o640))
	must(t, os.Symlink(elsewhere, filepath.Join(dir, "link.yaml")))
	must(t, os.WriteFile(filepath.Join(dir, "broken.yaml"), []byte(oldStore+"\ta: b"), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "chart.yaml"), []byte("{{- if .Values.a }}"), 0o600))
	newStore := strings.Replace(oldStore, "v1beta1", "v1", 1)
	for _, pass := range []struct {
		dryRun        bool
		stored, piped string
	}{{true, oldStore, ""}, {false, newStore, newStore}} {
		var stdout, log bytes.Buffer
		err := migrate.Files(
			migrate.FileOptions{
				Paths: []string{dir, "-"}, DryRun: pass.dryRun, Stdin: strings.NewReader(oldStore), Stdout: &stdout, Log: &log,
			},
		)
		if err == nil || !strings.HasPrefix(err.Error(), "1 file could not") ||
			!strings.Contains(log.String(), "broken.yaml:") ||
			!strings.Contains(log.String(), "2 of 4 files") {
			t.Errorf("got %v after:\n%s", err, &log)
		}
		if stored, _ := os.ReadFile(elsewhere); string(stored) != pass.stored || stdout.String() != pass.piped {
			t.Errorf("dry run %t stored %q and printed %q", pass.dryRun, stored, &stdout)
		}
	}
	if info, err := os.Stat(elsewhere); err != nil || info.Mode() != 0o640 {
		t.Errorf("the mode changed: %v, %v", info, err)
	}
}

func FuzzRewrite(f *testing.F) {
	for _, diff := range rewrites {
		f.Add([]byte(side(diff, '-')))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		result, err := rewrite(content)
		if err != nil {
			return
		}
		if json.Valid(content) && !json.Valid(result.Content) {
			t.Errorf("JSON became %s", result.Content)
		}
		if _, err := rewrite(result.Content); err != nil {
			t.Errorf("the result cannot be read: %v", err)
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
