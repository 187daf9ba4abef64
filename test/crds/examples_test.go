package crds_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/keyferry/keyferry/internal/operator/crds"
	"github.com/keyferry/keyferry/test/testenv"
)

// TestEveryExampleApplies checks every manifest that the documentation shows. No operator runs and
// none of them is stored, so nothing is sent to the hosts that they name.
func TestEveryExampleApplies(t *testing.T) {
	t.Parallel()
	cluster := current.get(t)
	must(t, cluster.InstallCRDs(crds.Crossplane()))
	kube := clientOf(t, cluster)
	root, err := testenv.RepoRoot()
	must(t, err)
	files, checked := os.DirFS(root), map[string]int{}
	for _, top := range []string{"README.md", "docs", "examples"} {
		must(t, fs.WalkDir(files, top, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := fs.ReadFile(files, name)
			for _, found := range examplesIn(name, string(text)) {
				if checked[top]++; !t.Run(found.place, func(t *testing.T) { must(t, dryRun(t, kube, found.text)) }) {
					t.Logf("%s is:\n%s", found.place, found.text)
				}
			}
			return err
		}))
	}
	if checked["docs"] == 0 || checked["examples"] == 0 {
		t.Errorf("too few examples were found: %v", checked)
	}
}

func TestMistakesInAnExampleAreCaught(t *testing.T) {
	t.Parallel()
	kube := clientOf(t, current.get(t))
	const head = "apiVersion: external-secrets.io/v1\nkind: ExternalSecret\nmetadata: {name: db}\nspec:\n" +
		"  dataFrom: [extract: {key: db}]\n"
	for addition, valid := range map[string]bool{
		"":                               true,
		"  refreshIntervall: 1h":         false,
		"  refreshPolicy: Sometimes":     false,
		"  dataFrom: [find: {path: db}]": false,
		"---\napiVersion: v1\nkind: Sec": false,
	} {
		page := "1. Step\n\n   ```yaml\n   " + strings.ReplaceAll(head+addition, "\n",
			"\n   ") + "\n   ```\n```yaml\nreplicas: 2\n```\n"
		found := examplesIn("page.md", page)
		if len(found) != 1 {
			t.Fatalf("found %q", found)
		}
		if err := dryRun(t, kube, found[0].text); (err == nil) != valid {
			t.Errorf("with %q: %v", addition, err)
		}
	}
}

type example struct{ place, text string }

var (
	yamlBlock  = regexp.MustCompile("(?ms)^( *)```ya?ml[^\n]*\n(.*?)^ *```")
	apiVersion = regexp.MustCompile(`(?m)^apiVersion:`)
)

func examplesIn(name, text string) (found []example) {
	switch path.Ext(name) {
	case ".yaml", ".yml":
		return []example{{name, text}}
	case ".md":
		for _, at := range yamlBlock.FindAllStringSubmatchIndex(text, -1) {
			indent, block := text[at[2]:at[3]], text[at[4]:at[5]]
			if block = strings.ReplaceAll("\n"+block, "\n"+indent, "\n"); apiVersion.MatchString(block) {
				found = append(found, example{fmt.Sprintf("%s:%d", name, 1+strings.Count(text[:at[0]], "\n")), block})
			}
		}
	}
	return found
}

func clientOf(t *testing.T, cluster *testenv.Cluster) client.Client {
	kube, err := client.New(cluster.Config, client.Options{FieldOwner: "test"})
	must(t, err)
	return kube
}

func dryRun(t *testing.T, kube client.Client, manifests string) error {
	documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifests)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		object := &unstructured.Unstructured{}
		if err := errors.Join(err, yaml.UnmarshalStrict(document, &object.Object)); err != nil {
			return err
		}
		if len(object.Object) == 0 {
			continue
		}
		if err := dryRunObject(t, kube, object); err != nil {
			return fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
}

func dryRunObject(t *testing.T, kube client.Client, object *unstructured.Unstructured) error {
	if object.GetNamespace() == "" {
		object.SetNamespace(metav1.NamespaceDefault)
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: object.GetNamespace()}}
	if err := kube.Create(t.Context(), namespace); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	// The server refuses unknown fields in an apply.
	return kube.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(object), client.DryRunAll,
		client.ForceOwnership)
}
