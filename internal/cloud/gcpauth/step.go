package gcpauth

import (
	"context"
	"io"
	"net/http"
	"time"

	"golang.org/x/oauth2"

	"github.com/keyferry/keyferry/internal/fault"
)

const maxReplyBytes = 1 << 20

// step is one exchange with a token service, and how to explain its failure.
type step struct {
	doing, remedy string
}

// token runs one of the oauth2 library's token sources once.
func (s step) token(ctx context.Context, build func(context.Context) (oauth2.TokenSource, error)) (Token, error) {
	wire := &recorder{ctx: ctx}
	source, err := build(context.WithValue(ctx, oauth2.HTTPClient, wire.client()))
	if err != nil {
		return Token{}, s.explain(wire)
	}
	token, err := source.Token()
	if err != nil || token.AccessToken == "" {
		return Token{}, s.explain(wire)
	}
	if token.Expiry.IsZero() {
		token.Expiry = time.Now().Add(refreshMargin)
	}
	return Token{Value: token.AccessToken, Expiry: token.Expiry}, nil
}

func (s step) explain(wire *recorder) error {
	var problem *fault.Error
	switch {
	case wire.err != nil:
		return fault.Wrap(wire.err, "%s", s.doing)
	case wire.status == 0:
		problem = fault.New(fault.Unauthenticated, "the credentials are absent or malformed")
	case wire.status < http.StatusMultipleChoices:
		problem = fault.New(fault.Unauthenticated, "the reply holds no token")
	default:
		problem = fault.FromHTTPStatus(wire.status, wire.header)
		if fault.IsPassing(problem) {
			return fault.Wrap(problem, "%s", s.doing)
		}
	}
	return fault.Wrap(problem.WithKind(fault.Unauthenticated).Remedy("%s", s.remedy), "%s", s.doing)
}

// recorder notes how the last request ended, since the oauth2 library flattens errors
// into text that quotes the reply. It also adds the context, which the library drops.
type recorder struct {
	ctx    context.Context
	err    error
	status int
	header http.Header
}

func (r *recorder) client() *http.Client {
	return &http.Client{
		Transport:     r,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (r *recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request.WithContext(r.ctx))
	if err != nil {
		if r.err = fault.From(err); fault.Is(r.err, fault.Internal) {
			r.err = fault.New(fault.Unavailable, "the server is unreachable")
		}
		return nil, err
	}
	r.err, r.status, r.header = nil, response.StatusCode, response.Header
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.LimitReader(response.Body, maxReplyBytes), response.Body}
	return response, nil
}
