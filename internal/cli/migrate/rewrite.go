package migrate

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/keyferry/keyferry/internal/cli/yamlfile"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// Rewritten is a file brought to v1.
type Rewritten struct {
	Content []byte
	// Objects counts those that changed.
	Objects int
	// Notes are the places that need a look by hand.
	Notes []string
}

// Rewrite brings one file to v1 by editing its text, so that all else stays byte for byte.
func Rewrite(path string, content []byte, providers []driver.Provider) (Rewritten, error) {
	file, err := yamlfile.Parse(path, content)
	if err != nil {
		return Rewritten{}, err
	}
	var changed []*yamlfile.Document
	result, editor := Rewritten{Content: content}, newEditor(file)
	wanted := make([]map[string]any, len(file.Documents))
	for i, d := range file.Documents {
		wanted[i], err = d.Object()
		old := hasOldVersion(d.APIVersion, d.Kind)
		if !old && (d.APIVersion != groupV1 || !hasV1(d.Kind)) {
			result.Notes = append(result.Notes, mentionsOfOldVersions(d)...)
			continue
		}
		if err != nil {
			return Rewritten{}, err
		}
		if found := shapesOf(wanted[i], providers); old || found.isOld() {
			if d.Field("sops") != nil {
				return Rewritten{}, d.Errorf("sops", "an edit would break the checksum of SOPS").Remedy("decrypt the file first")
			}
			editDocument(editor, d, found)
			found.lift(wanted[i])
			changed = append(changed, d)
		}
	}
	result.Objects = len(changed)
	if result.Objects == 0 {
		return result, nil
	}
	result.Content = file.Encode(editor.result())
	return result, verify(file, result.Content, wanted, changed[0])
}

func editDocument(e *editor, d *yamlfile.Document, found shapes) {
	e.replaceVersion(d.Field("apiVersion"))
	if list := d.List; list != nil && list.Kind == d.Kind+"List" {
		e.replaceVersion(list.Field("apiVersion"))
	}
	if found.implicitEngine {
		e.setMember(d.Field("spec.target.template"), "engineVersion", "v1")
	}
	for _, i := range found.flatEntries {
		e.wrap(d.Field("spec.dataFrom").Content[i], "extract", e.indentStep(d))
	}
	if found.doubled != nil {
		e.unwrap(d.Field(strings.Join(found.doubled, ".")))
	}
}

// verify reads the result back. It catches an edit that an anchor carries to where it does not belong.
func verify(before *yamlfile.File, content []byte, wanted []map[string]any, culprit *yamlfile.Document) error {
	after, err := yamlfile.Parse(before.Path, content)
	if err == nil && len(after.Documents) == len(wanted) {
		culprit = nil
		for i, d := range slices.Backward(after.Documents) {
			if got, _ := d.Object(); !reflect.DeepEqual(got, wanted[i]) {
				culprit = before.Documents[i]
			}
		}
	}
	if culprit == nil {
		return nil
	}
	return culprit.Errorf("", "editing the file would change the meaning of this object, so it was left as it is").
		Remedy("write out the anchors that it shares, or change it by hand")
}

// mentionsOfOldVersions finds what stops matching once its object is at v1, such as the target of a kustomize patch.
func mentionsOfOldVersions(d *yamlfile.Document) (notes []string) {
	if d.GroupVersionKind().Group == group && !hasV1(d.Kind) && d.Kind != "PushSecret" && d.Kind != "ClusterPushSecret" {
		return []string{
			d.Position("kind") + ": " + group + " has no such kind, so this object was left as it is; check its spelling",
		}
	}
	var visit func(node *yaml.Node)
	visit = func(node *yaml.Node) {
		if namesOldVersion(node) {
			notes = append(notes, fmt.Sprintf("%s:%d: this names an old version but is no object of its own; check it by hand",
				yamlfile.Name(d.File.Path), node.Line))
			return
		}
		for i, child := range node.Content {
			// The cluster keeps these itself.
			if node.Kind != yaml.MappingNode || i%2 == 0 || node.Content[i-1].Value != "metadata" {
				visit(child)
			}
		}
	}
	visit(d.Node)
	return notes
}

func namesOldVersion(node *yaml.Node) bool {
	if node.Kind == yaml.ScalarNode {
		return strings.Contains(node.Value, group+"/v1beta1") ||
			(strings.Contains(node.Value, "apiVersion: "+group+"/v1alpha1") && !strings.Contains(node.Value, "PushSecret"))
	}
	text := func(name string) string {
		if _, value := yamlfile.Member(node, name); value != nil {
			return value.Value
		}
		return ""
	}
	return hasOldVersion(text("apiVersion"), text("kind")) ||
		hasOldVersion(text("group")+"/"+text("version"), text("kind"))
}
