package crds

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var kindLine = regexp.MustCompile(`(?m)^    kind: (\w+)$`)

// Names returns the name of each kind's CRD. It parses none of them, which would take a command most of its time.
func Names() map[schema.GroupKind]string {
	names := map[schema.GroupKind]string{}
	files, _ := fs.Glob(generated, "generated/*/*.yaml")
	for _, file := range files {
		document, _ := generated.ReadFile(file)
		name := strings.TrimSuffix(path.Base(file), ".yaml")
		_, group, _ := strings.Cut(name, ".")
		names[schema.GroupKind{Group: group, Kind: string(kindLine.FindSubmatch(document)[1])}] = name
	}
	return names
}

// Definition returns one CRD, with all its versions.
func Definition(name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	files, _ := fs.Glob(generated, path.Join("generated", "*", name+".yaml"))
	if len(files) != 1 {
		return nil, fmt.Errorf("there is no CRD %s", name)
	}
	document, err := generated.ReadFile(files[0])
	if older := olderVersions(name); err == nil && len(older) > 0 {
		document, err = addVersions(document, older)
	}
	if err != nil {
		return nil, err
	}
	parsed, err := Parse(document)
	if err != nil {
		return nil, err
	}
	return parsed[0], nil
}
