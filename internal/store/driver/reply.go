package driver

import (
	"errors"
	"io"
	"net/http"

	"github.com/keyferry/keyferry/internal/fault"
)

// BoundReplies makes reading any reply fail past MaxReplyBytes, with an error that Oversized knows.
func BoundReplies(next http.RoundTripper) http.RoundTripper { return boundedTransport{next} }

type boundedTransport struct{ next http.RoundTripper }

func (b boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.next.RoundTrip(request)
	if err == nil {
		response.Body = bound(response.Body)
	}
	return response, err
}

// ReadReply reads one reply under the same bound.
func ReadReply(response *http.Response) ([]byte, error) { return io.ReadAll(bound(response.Body)) }

func bound(body io.ReadCloser) io.ReadCloser { return http.MaxBytesReader(nil, body, MaxReplyBytes) }

// Oversized returns the fault for a reply that was over the bound, or nil if err is anything else.
func Oversized(err error) *fault.Error {
	if _, over := errors.AsType[*http.MaxBytesError](err); !over {
		return nil
	}
	return fault.New(fault.Invalid, "the reply is over the limit of %d MiB", MaxReplyBytes>>20).Because(err)
}
