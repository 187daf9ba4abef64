// Command crdgen finishes the CRDs that controller-gen makes, with what markers
// cannot say, and sorts them into the sets that internal/operator/crds embeds.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const (
	coreSet       = "core"
	crossplaneSet = "crossplane"
)

// manifest is a CRD without its status.
type manifest struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta                            `json:"metadata"`
	Spec            apiextensionsv1.CustomResourceDefinitionSpec `json:"spec"`
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "crdgen:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: crdgen INPUT_DIR OUTPUT_DIR")
	}
	inputs, err := os.ReadDir(args[0])
	if err != nil {
		return err
	}
	var crds []*manifest
	for _, input := range inputs {
		crd, err := load(filepath.Join(args[0], input.Name()))
		if err != nil {
			return fmt.Errorf("%s: %w", input.Name(), err)
		}
		crds = append(crds, crd)
	}
	return replaceSets(args[1], crds)
}

func load(path string) (*manifest, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	crd := &manifest{}
	if err := yaml.UnmarshalStrict(content, crd); err != nil {
		return nil, err
	}
	return crd, finish(crd)
}

func finish(crd *manifest) error {
	crd.Metadata.Annotations = nil
	if setOf(crd) == coreSet {
		crd.Metadata.Labels = map[string]string{"external-secrets.io/component": "controller"}
	}
	// Left out, the strategy of a CRD that is already installed would stay, and its webhook with it.
	crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}
	for _, version := range crd.Spec.Versions {
		root := version.Schema.OpenAPIV3Schema
		walk(root, constrainDuration)
		walk(root, unwrapDescription)
		defaultStatus(crd, root)
		for _, change := range changesFor(crd.Metadata.Name) {
			if err := edit(root, strings.Split(change.path, "."), change.apply); err != nil {
				return fmt.Errorf("%s: %w", change.path, err)
			}
		}
	}
	return nil
}

func setOf(crd *manifest) string {
	if strings.HasSuffix(crd.Spec.Group, "crossplane.io") {
		return crossplaneSet
	}
	return coreSet
}

func replaceSets(dir string, crds []*manifest) error {
	for _, set := range []string{coreSet, crossplaneSet} {
		if err := os.RemoveAll(filepath.Join(dir, set)); err != nil {
			return err
		}
	}
	for _, crd := range crds {
		content, err := sortedJSON(crd)
		if err != nil {
			return err
		}
		path := filepath.Join(dir, setOf(crd), crd.Metadata.Name+".json")
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, append(content, '\n'), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// sortedJSON also sorts the members of defaults, which are held as text, as writing them as YAML does.
func sortedJSON(crd *manifest) ([]byte, error) {
	var tree any
	text, err := json.Marshal(crd)
	if err := cmp.Or(err, json.Unmarshal(text, &tree)); err != nil {
		return nil, err
	}
	return json.MarshalIndent(tree, "", "\t")
}
