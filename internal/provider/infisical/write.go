package infisical

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"unicode"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

func (s *session) Observe(ctx context.Context, target driver.Target) (driver.Remote, error) {
	at, err := s.spec.Scope.locate(target.Key)
	if err != nil {
		return nil, err
	}
	observed := &remote{session: s, at: at}
	found, err := s.read(ctx, at, false)
	switch {
	case fault.IsMissing(err) || (target.Removing && errors.Is(err, errNoFolder)):
		return observed, nil
	case err != nil:
		return nil, err
	case found.Hidden:
		observed.seen.State = driver.Unreadable
	default:
		observed.seen = driver.Observation{State: driver.Live, Value: found.content().Value}
	}
	observed.projectID = found.ProjectID
	return observed, observed.identify(ctx)
}

// trim leaves what the server would keep, or else each push would find a difference:
// it drops the white space around a value, but for one final newline.
func trim(entries []driver.Entry) error {
	// These are the characters of JavaScript's trim.
	isSpace := func(r rune) bool { return r == '\ufeff' || (unicode.IsSpace(r) && r != '\u0085') }
	for i, entry := range entries {
		if entry.Property != "" || entry.Content.Shape() != value.Bytes {
			continue
		}
		kept := bytes.TrimFunc(entry.Content.Raw(), isSpace)
		if bytes.HasSuffix(entry.Content.Raw(), []byte("\n")) {
			kept = append(bytes.Clone(kept), '\n')
		}
		entries[i].Content = value.FromBytes(kept)
	}
	return nil
}

type remote struct {
	session   *session
	at        address
	projectID string
	seen      driver.Observation
}

// identify looks the project up if no secret has told its id. That is not remembered, since a slug can move.
func (r *remote) identify(ctx context.Context) (err error) {
	if r.projectID == "" {
		r.projectID, err = r.session.projectID(ctx)
	}
	r.seen.Identity = r.projectID + "/" + r.session.spec.Scope.Environment + r.at.String()
	return err
}

func (s *session) projectID(ctx context.Context) (string, error) {
	request := httpapi.Request{Call: "GetProject", Path: "/v1/projects/slug/{}", Args: []string{s.spec.Scope.Project}}
	reply, err := s.client.Do(ctx, request)
	if reply.Status == http.StatusNotFound {
		// Older servers call a project a workspace.
		request.Path = "/v1/workspace/slug/{}"
		reply, err = s.client.Do(ctx, request)
	}
	if err != nil {
		return "", fault.Wrap(err, "looking up projectSlug")
	}
	project, err := httpapi.Decode[struct{ ID string }](reply)
	if err == nil && project.ID == "" {
		err = httpapi.ErrMalformedReply
	}
	return project.ID, err
}

func (r *remote) Observation() driver.Observation { return r.seen }

func (r *remote) Put(ctx context.Context, content value.Value) (driver.Written, error) {
	if err := value.RequireText(content.Raw()); err != nil {
		return driver.Written{}, err
	}
	if err := r.identify(ctx); err != nil {
		return driver.Written{}, err
	}
	request := httpapi.Request{Call: "UpdateSecret", Method: http.MethodPatch}
	if r.seen.State == driver.Absent {
		request = httpapi.Request{Call: "CreateSecret", Method: http.MethodPost}
	}
	err := r.send(ctx, request, map[string]any{"secretValue": string(content.Raw()), "skipMultilineEncoding": true})
	return driver.Written{Identity: r.seen.Identity}, err
}

func (r *remote) Delete(ctx context.Context) error {
	request := httpapi.Request{Call: "DeleteSecret", Method: http.MethodDelete, Missing: isMissing}
	err := r.send(ctx, request, map[string]any{})
	if fault.IsMissing(err) {
		return nil
	}
	return err
}

func (r *remote) send(ctx context.Context, request httpapi.Request, body map[string]any) error {
	body["workspaceId"], body["environment"] = r.projectID, r.session.spec.Scope.Environment
	body["secretPath"] = r.at.folder
	request.Path, request.Args, request.JSON = secretsPath+"/{}", []string{r.at.name}, body
	reply, err := httpapi.JSON[struct{ Secret, Approval *struct{} }](ctx, r.session.client, request)
	switch {
	case err != nil || reply.Secret != nil:
		return err
	case reply.Approval != nil:
		return fault.New(fault.Denied, "Infisical holds the change until someone approves it").
			Remedy("approve it, or push to a folder that has no approval policy")
	}
	return httpapi.ErrMalformedReply
}
