package decode

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// mark is the annotation that lists what was pruned from an object. With its space it is not a valid name,
// so nobody can set it, and the API server refuses an update that would store the pruned object.
const mark = "undecodable fields"

// Reason is that of the Ready condition of an object that could not be decoded.
const Reason = "Undecodable"

// Failure returns a fault if an object that came through Transport could not be decoded whole.
// Such an object must not be acted on.
func Failure(object metav1.Object) error {
	if fields, marked := object.GetAnnotations()[mark]; marked {
		return Fields{fields}.Fault()
	}
	return nil
}

// Transport makes every object of some API groups decodable, by pruning and marking those that are not.
// A typed client fails a whole list or watch for one such object, and lets nobody replace its decoder.
type Transport struct {
	Next   http.RoundTripper
	Scheme *runtime.Scheme
	Groups []string
}

// RoundTrip implements http.RoundTripper.
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.Next.RoundTrip(request)
	_, path, _ := strings.Cut(request.URL.Path, "/apis/")
	group, _, _ := strings.Cut(path, "/")
	if err != nil || !slices.Contains(t.Groups, group) ||
		!strings.HasPrefix(response.Header.Get("Content-Type"), runtime.ContentTypeJSON) {
		return response, err
	}
	response.ContentLength = -1
	response.Body = &body{Closer: response.Body, lines: bufio.NewReader(response.Body), repair: t.repair}
	return response, nil
}

// WrappedRoundTripper lets client-go reach the connections below.
func (t Transport) WrappedRoundTripper() http.RoundTripper { return t.Next }

// repair takes an object, a list, or an event of a watch.
func (t Transport) repair(line []byte) []byte {
	// Only caches watch, and they keep no managedFields.
	line = Without(line, "object.metadata.managedFields")
	whole := gjson.ParseBytes(line)
	objects := []gjson.Result{whole}
	if object := whole.Get("object"); object.IsObject() {
		objects[0] = object
	} else if items := whole.Get("items"); items.IsArray() {
		objects = items.Array()
	}
	var repaired []byte
	copied := 0
	for _, object := range objects {
		kind := schema.FromAPIVersionAndKind(object.Get("apiVersion").Str, object.Get("kind").Str)
		into, text := t.Scheme.AllKnownTypes()[kind], line[object.Index:object.Index+len(object.Raw)]
		if into != nil && !Fits(text, into) {
			repaired = append(append(repaired, line[copied:object.Index]...), PruneAndMark(text, into)...)
			copied = object.Index + len(text)
		}
	}
	if repaired == nil {
		return line
	}
	return append(repaired, line[copied:]...)
}

// Without overwrites one value of JSON with null, so that nothing has to decode it, and returns the result.
func Without(text []byte, path string) []byte {
	found := gjson.GetBytes(text, path)
	if found.Index == 0 {
		return text
	}
	return slices.Replace(text, found.Index, found.Index+len(found.Raw), []byte("null")...)
}

// PruneAndMark makes an object that does not fit its type decodable, as one that Failure knows.
func PruneAndMark(text []byte, into reflect.Type) []byte {
	rest, fields := Prune(text, into)
	marked, err := sjson.SetBytes(rest, "metadata.annotations."+mark, fields.Error())
	if err != nil || !gjson.ValidBytes(text) {
		return text
	}
	return marked
}

// body repairs a reply line by line: the API server writes each list, object and event as one line.
type body struct {
	io.Closer
	lines   *bufio.Reader
	repair  func(line []byte) []byte
	pending bytes.Reader
	err     error
}

func (b *body) Read(p []byte) (int, error) {
	if b.pending.Len() == 0 && b.err == nil {
		var line []byte
		line, b.err = b.lines.ReadBytes('\n')
		b.pending.Reset(b.repair(line))
	}
	if b.pending.Len() == 0 {
		return 0, b.err
	}
	return b.pending.Read(p)
}
