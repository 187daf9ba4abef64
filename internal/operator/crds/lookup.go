package crds

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/tidwall/gjson"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Names returns the name of each kind's CRD. It parses none of them, which would take a command most of its time.
func Names() map[schema.GroupKind]string {
	names := map[schema.GroupKind]string{}
	files, _ := fs.Glob(generated, "generated/*/*.json")
	for _, file := range files {
		document, _ := generated.ReadFile(file)
		name := strings.TrimSuffix(path.Base(file), ".json")
		_, group, _ := strings.Cut(name, ".")
		names[schema.GroupKind{Group: group, Kind: gjson.GetBytes(document, "spec.names.kind").Str}] = name
	}
	return names
}

// CoreDefinitions is Parse(Core()), without writing each CRD as YAML to read it again.
func CoreDefinitions() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	return definitions("core")
}

// CrossplaneDefinitions is the same for Crossplane().
func CrossplaneDefinitions() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	return definitions("crossplane")
}

func definitions(set string) (all []*apiextensionsv1.CustomResourceDefinition, err error) {
	files, _ := fs.Glob(generated, path.Join("generated", set, "*.json"))
	for _, file := range files {
		crd, err := Definition(strings.TrimSuffix(path.Base(file), ".json"))
		if err != nil {
			return nil, err
		}
		all = append(all, crd)
	}
	return all, nil
}

// Definition returns one CRD, with all its versions.
func Definition(name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	files, _ := fs.Glob(generated, path.Join("generated", "*", name+".json"))
	if len(files) != 1 {
		return nil, fmt.Errorf("there is no CRD %s", name)
	}
	document, err := generated.ReadFile(files[0])
	if err != nil {
		return nil, err
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	// Defaults are kept as they are spelt, indentation and all.
	if err := json.Unmarshal([]byte(gjson.GetBytes(document, "@ugly").Raw), crd); err != nil {
		return nil, err
	}
	appendVersions(&crd.Spec, olderVersions(name))
	return crd, nil
}
