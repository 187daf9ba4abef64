package packed

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
)

// sourceOf lists and watches one namespace, or all. client-go's own decoding goes over each event
// many times, and holds a whole list in memory twice.
func sourceOf(api rest.Interface, namespace string) toolscache.ListerWatcher {
	open := func(ctx context.Context, options metav1.ListOptions) (io.ReadCloser, error) {
		request := api.Get().Namespace(namespace).Resource(resource.Resource).
			SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
		if options.TimeoutSeconds != nil {
			request = request.Timeout(time.Duration(*options.TimeoutSeconds) * time.Second)
		}
		return request.Stream(ctx)
	}
	return &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			reply, err := open(ctx, options)
			if err != nil {
				return nil, err
			}
			defer reply.Close()
			return readList(reply)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.Watch = true
			reply, err := open(ctx, options)
			if err != nil {
				return nil, err
			}
			return watch.NewStreamWatcher(events{reply: reply, lines: bufio.NewReader(reply)},
				apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")), nil
		},
	}
}

// readList packs each item as it arrives.
func readList(reply io.Reader) (*internalversion.List, error) {
	list, decoder := &internalversion.List{}, json.NewDecoder(reply)
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var member json.Token
		switch member, err = decoder.Token(); {
		case err != nil:
		case member == "items":
			list.Items, err = readItems(decoder)
		case member == "metadata":
			err = decoder.Decode(&list.ListMeta)
		default:
			err = decoder.Decode(&json.RawMessage{})
		}
	}
	if err == nil {
		_, err = decoder.Token()
	}
	if err == nil && list.ResourceVersion == "" {
		err = errors.New("the reply is no list")
	}
	return list, err
}

func readItems(decoder *json.Decoder) (items []runtime.Object, err error) {
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	var object json.RawMessage
	for decoder.More() {
		if err := decoder.Decode(&object); err != nil {
			return nil, err
		}
		items = append(items, itemOf(string(object)))
	}
	_, err = decoder.Token()
	return items, err
}

// events decodes a watch, in which the API server writes each event as one line.
type events struct {
	reply io.Closer
	lines *bufio.Reader
}

func (e events) Decode() (watch.EventType, runtime.Object, error) {
	line, err := e.lines.ReadString('\n')
	if err != nil {
		return "", nil, err
	}
	kind, object := watch.EventType(strings.Clone(gjson.Get(line, "type").Str)), gjson.Get(line, "object").Raw
	var other runtime.Object = &metav1.Status{}
	switch kind {
	case watch.Added, watch.Modified, watch.Deleted:
		return kind, itemOf(object), nil
	case watch.Bookmark:
		other = &metav1.PartialObjectMetadata{}
	}
	return kind, other, json.Unmarshal([]byte(object), other)
}

func (e events) Close() { _ = e.reply.Close() }
