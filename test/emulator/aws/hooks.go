package aws

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
)

// Reply is an answer to a call.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
	// Lost lets the call take effect, and then closes the connection with no answer.
	Lost bool
}

// Success answers with JSON.
func Success(body any) *Reply {
	text, _ := json.Marshal(body)
	return &Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {"application/x-amz-json-1.1"}}, Body: text}
}

// Refuse answers with an error, in the protocol of the call.
func (c Call) Refuse(code, message string) *Reply {
	reply := Success(map[string]string{"__type": code, "message": message})
	if c.header.Get("X-Amz-Target") == "" {
		reply.Header.Set("Content-Type", "text/xml")
		reply.Body = fmt.Appendf(nil, "<ErrorResponse><Error><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>",
			html.EscapeString(code), html.EscapeString(message))
	}
	reply.Status = http.StatusBadRequest
	return reply
}

// Deny answers as IAM does.
func Deny(call Call) *Reply {
	return call.Refuse("AccessDeniedException", "not authorized to perform "+call.Action)
}

// Lose drops the reply.
func Lose(Call) *Reply { return &Reply{Lost: true} }

// Throttle asks for fewer calls, with a Retry-After header unless seconds is 0.
func Throttle(seconds int) Hook {
	return func(call Call) *Reply {
		reply := call.Refuse("ThrottlingException", "Rate exceeded")
		if seconds > 0 {
			reply.Header.Set("Retry-After", strconv.Itoa(seconds))
		}
		return reply
	}
}

// EmptyFirstPage starts a listing with a page that has nothing but a token.
func EmptyFirstPage(call Call) *Reply {
	if call.Text("NextToken") != "" {
		return nil
	}
	return Success(map[string]string{"NextToken": startToken})
}

// On applies a hook to some actions only.
func On(hook Hook, actions ...string) Hook {
	return func(call Call) *Reply {
		if !slices.Contains(actions, call.Action) {
			return nil
		}
		return hook(call)
	}
}

// From applies a hook to the calls of one access key only.
func From(accessKey string, hook Hook) Hook {
	return func(call Call) *Reply {
		if call.AccessKey != accessKey {
			return nil
		}
		return hook(call)
	}
}

// Once applies a hook to the first call that reaches it.
func Once(hook Hook) Hook {
	var used atomic.Bool
	return func(call Call) *Reply {
		if used.Swap(true) {
			return nil
		}
		return hook(call)
	}
}
