// Package crds holds the CustomResourceDefinitions that keyferry serves.
//
// The files in generated/ are made by hack/generate.sh and hold one version of
// each kind, as JSON, which is read far faster than YAML. The older versions
// are added when a set is asked for.
package crds

import (
	"bufio"
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

//go:embed generated
var generated embed.FS

// Core returns the CRDs of external-secrets.io and its generators as multi-document YAML.
func Core() []byte { return mustRender("core") }

// Crossplane returns the CRDs of Crossplane's kinds as multi-document YAML.
func Crossplane() []byte { return mustRender("crossplane") }

// Parse reads multi-document YAML that holds nothing but CRDs.
func Parse(manifests []byte) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	var crds []*apiextensionsv1.CustomResourceDefinition
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(manifests)))
	for number := 1; ; number++ {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return crds, nil
		}
		var crd *apiextensionsv1.CustomResourceDefinition
		if err == nil {
			err = yaml.UnmarshalStrict(document, &crd)
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("document %d: %w", number, err)
		case crd == nil: // only comments or blank lines
		case crd.Kind != "CustomResourceDefinition":
			return nil, fmt.Errorf("document %d: kind is %q, not CustomResourceDefinition", number, crd.Kind)
		default:
			crds = append(crds, crd)
		}
	}
}

// mustRender can fail only on a broken build, since its input is compiled in.
func mustRender(set string) []byte {
	manifests, err := render(set)
	if err != nil {
		panic(fmt.Sprintf("the embedded CRDs are broken; run make generate: %v", err))
	}
	return manifests
}

func render(set string) (manifests []byte, err error) {
	all, err := definitions(set)
	if err != nil {
		return nil, err
	}
	for _, crd := range all {
		document, err := yaml.Marshal(manifest{TypeMeta: crd.TypeMeta, Metadata: crd.ObjectMeta, Spec: crd.Spec})
		if err != nil {
			return nil, err
		}
		manifests = append(append(manifests, "---\n"...), document...)
	}
	return manifests, nil
}
