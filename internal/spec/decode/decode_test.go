package decode_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	gcpv1 "github.com/keyferry/keyferry/api/crossplane/gcp/v1alpha1"
	smv1 "github.com/keyferry/keyferry/api/crossplane/secretmanager/v1alpha1"
	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	esv1alpha1 "github.com/keyferry/keyferry/api/externalsecrets/v1alpha1"
	genv1alpha1 "github.com/keyferry/keyferry/api/generators/v1alpha1"
	"github.com/keyferry/keyferry/internal/operator/crds"
	"github.com/keyferry/keyferry/internal/spec/decode"
)

var scheme = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(esv1.AddToScheme, esv1alpha1.AddToScheme, genv1alpha1.AddToScheme,
		smv1.AddToScheme, gcpv1.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		panic(err)
	}
	return scheme
}()

// reply is a server that sends its text in pieces.
type reply string

func (r reply) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{
		Header: http.Header{"Content-Type": {"application/json"}},
		Body:   io.NopCloser(iotest.HalfReader(strings.NewReader(string(r)))),
	}, nil
}

func receive(t *testing.T, path, text string) string {
	t.Helper()
	transport := decode.Transport{Next: reply(text), Scheme: scheme, Groups: []string{"ours"}}
	response, err := transport.RoundTrip(httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
	must(t, err)
	defer response.Body.Close()
	received, err := io.ReadAll(response.Body)
	must(t, err)
	return string(received)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bounds returns values at and past the bounds of a schema's type, and one of another type.
func bounds(node apiextensionsv1.JSONSchemaProps) []string {
	switch {
	case node.Type == "integer" || node.XIntOrString:
		return strings.Fields(`2147483647 2147483648 -2147483648 -2147483649 9223372036854775807 9223372036854775808
			-9223372036854775808 -9223372036854775809 1e+30 0.5 "hunter2"`)
	case node.Format == "date-time":
		return strings.Fields(`"0000-01-01T00:00:00Z" "9999-12-31T23:59:59Z" "10000-01-01T00:00:00Z"
			"2020-01-01t00:00:00z" "2020-01-01T00:00:00+99:99" "2016-12-31T23:59:60Z" ""`)
	case strings.Contains(node.Pattern, "µ"):
		return strings.Fields(`"2562047h" "2562048h" "-2562048h" "1d" "10" "" 10`)
	case node.Format == "byte":
		return strings.Fields(`"" "QQ==" "QQ" "hunter2!"`)
	case node.Type == "object":
		return []string{`["hunter2"]`}
	}
	return []string{`{"hunter2":1}`}
}

// eachBound visits the JSON of a value that holds one such value and nothing else, with that one's path.
func eachBound(path string, node apiextensionsv1.JSONSchemaProps, visit func(path, text string)) {
	for _, text := range bounds(node) {
		visit(path, text)
	}
	below := func(step, format string, child apiextensionsv1.JSONSchemaProps) {
		eachBound(path+step, child, func(path, text string) { visit(path, fmt.Sprintf(format, text)) })
	}
	for name, child := range node.Properties {
		below("."+name, `{"`+name+`":%s}`, child)
	}
	if node.Items != nil {
		below("[0]", "[%s]", *node.Items.Schema)
	}
	if more := node.AdditionalProperties; more != nil && more.Schema != nil {
		below(".any", `{"any":%s}`, *more.Schema)
	}
}

func object(kind schema.GroupVersionKind, name, more string) string {
	return fmt.Sprintf(`{"apiVersion":"%s","kind":%q,"metadata":{"name":%q}%s}`,
		kind.GroupVersion(), kind.Kind, name, more)
}

// failureInList lists an object between two healthy ones as a typed client would, and returns what is wrong with it.
func failureInList(t *testing.T, kind schema.GroupVersionKind, text string) error {
	t.Helper()
	list, err := scheme.New(kind.GroupVersion().WithKind(kind.Kind + "List"))
	must(t, err)
	sent := fmt.Sprintf(`{"items":[%s,%s,%s]}`+"\n", object(kind, "before", ""), text, object(kind, "after", ""))
	received := receive(t, "/apis/ours/v1/things", sent)
	must(t, kubejson.Unmarshal([]byte(received), list))
	items, err := meta.ExtractList(list)
	must(t, err)
	if len(items) != 3 || decode.Failure(items[0].(metav1.Object)) != nil ||
		decode.Failure(items[2].(metav1.Object)) != nil || items[1].(metav1.Object).GetName() != "it" {
		t.Fatalf("%.500s became %.500s", sent, received)
	}
	failure := decode.Failure(items[1].(metav1.Object))
	if failure == nil && received != sent {
		t.Errorf("%.500s was changed, and not marked", sent)
	}
	return failure
}

func TestEveryFieldAtAndPastItsBounds(t *testing.T) {
	core, coreErr := crds.CoreDefinitions()
	crossplane, err := crds.CrossplaneDefinitions()
	all, err := slices.Concat(core, crossplane), errors.Join(coreErr, err)
	must(t, err)
	tried, refused := 0, 0
	for _, crd := range all {
		version := crd.Spec.Versions[0]
		kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
		for _, top := range []string{"spec", "status"} {
			eachBound(top, version.Schema.OpenAPIV3Schema.Properties[top], func(path, value string) {
				text := object(kind, "it", fmt.Sprintf(",%q:%s", top, value))
				alone, _ := scheme.New(kind)
				fits, failure := kubejson.Unmarshal([]byte(text), alone) == nil, failureInList(t, kind, text)
				named := failure != nil && strings.HasPrefix(failure.Error(), path+" cannot be read") &&
					!strings.Contains(failure.Error(), "hunter2")
				if (fits && failure != nil) || (!fits && !named) {
					t.Errorf("%s: got %v", text, failure)
				}
				tried++
				if !fits {
					refused++
				}
			})
		}
	}
	t.Logf("%d values, of which %d do not fit", tried, refused)
	if refused == 0 || refused == tried {
		t.Error("the values are all on one side of the bounds")
	}
}

var store = esv1.GroupVersion.WithKind("SecretStore")

func TestNestingThatFailsOnlyInAList(t *testing.T) {
	const depth = 9995
	deep := strings.Repeat("[", depth) + strings.Repeat("]", depth)
	text := object(store, "it", `,"spec":{"provider":{"akeyless":{"x":`+deep+`}}}`)
	must(t, kubejson.Unmarshal([]byte(text), &esv1.SecretStore{}))
	if err := failureInList(t, store, text); err == nil || !strings.HasPrefix(err.Error(), "spec.provider.akeyless.x[0]") {
		t.Errorf("got %v", err)
	}
}

const tooManyRetries = `,"spec":{"controller":"kept","retrySettings":{"maxRetries":2147483648}}`

func TestWatchesAndSingleObjects(t *testing.T) {
	bad := object(store, "it", tooManyRetries)
	good := `{"type":"ADDED","object":` + object(store, "other", "") + "}\n"
	lines := slices.Collect(strings.Lines(
		receive(t, "/prefix/apis/ours/v1/things", good+`{"type":"ADDED","object":`+bad+"}\n"+good+bad)))
	if len(lines) != 4 || lines[0] != good || lines[2] != good {
		t.Fatalf("got %q", lines)
	}
	var event struct{ Object esv1.SecretStore }
	var single esv1.SecretStore
	must(t, json.Unmarshal([]byte(lines[1]), &event))
	must(t, json.Unmarshal([]byte(lines[3]), &single))
	for _, got := range []esv1.SecretStore{event.Object, single} {
		if decode.Failure(&got) == nil || got.Spec.Controller != "kept" {
			t.Errorf("got %+v", got)
		}
		if len(validation.ValidateAnnotations(got.Annotations, nil)) == 0 {
			t.Error("the API server would store the pruned object")
		}
	}
	if got := receive(t, "/apis/theirs/v1/things", bad); got != bad {
		t.Errorf("another group's object became %s", got)
	}
	for end := range len(bad) {
		if got := receive(t, "/apis/ours/v1/things", bad[:end]); got != bad[:end] {
			t.Errorf("a reply that was cut off became %s", got)
		}
	}
}

func TestOnlyWatchesLoseTheirManagedFields(t *testing.T) {
	const fields = `[{"manager":"flux"}]`
	owned := `{"metadata":{"managedFields":` + fields + `,"name":"it"},"spec":{"managedFields":1}}`
	event := `{"type":"ADDED","object":` + owned + "}\n"
	if got := receive(t, "/apis/ours/v1/things", event+owned); got != strings.Replace(event, fields, "null", 1)+owned {
		t.Errorf("got %s", got)
	}
}

func TestObjectNamesEachFieldAndKeepsTheRest(t *testing.T) {
	var content map[string]any
	must(t, kubejson.Unmarshal([]byte(object(store, "it",
		tooManyRetries+`,"status":{"conditions":[{"type":"A"},{"type":"B","lastTransitionTime":"soon"}]}`)), &content))
	got, err := decode.Object[esv1.SecretStore](content)
	const want = "spec.retrySettings.maxRetries, status.conditions[1].lastTransitionTime cannot be read"
	if err == nil || !strings.HasPrefix(err.Error(), want) || got.Spec.Controller != "kept" ||
		len(got.Status.Conditions) != 2 {
		t.Errorf("got %+v, %v", got, err)
	}
}
