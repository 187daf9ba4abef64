package ovh

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/url"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// isAbsent compares the whole code, since others of its category are about the domain.
func isAbsent(reply httpapi.Reply) bool {
	const secretNotFound = 17125377
	return !reply.Succeeded() && gjson.GetBytes(reply.Body, "error_code").Int() == secretNotFound
}

type storedSecret struct {
	Metadata struct {
		CurrentVersion uint32
		CASRequired    bool
	}
	Version *struct {
		ID    uint32
		State string
		Data  map[string]json.RawMessage
	}
}

func (s *session) read(ctx context.Context, key, version string) (storedSecret, error) {
	query := url.Values{"includeData": {"true"}}
	if version != "" {
		if _, err := strconv.ParseUint(version, 10, 32); err != nil {
			return storedSecret{}, fault.New(fault.Invalid, "version %.40q is not a number", version)
		}
		query.Set("version", version)
	}
	stored, err := httpapi.JSON[storedSecret](ctx, s.client, httpapi.Request{
		Call: "GetSecret", Path: "/v2/secret/{}", Args: []string{key}, Query: query, Missing: isAbsent,
	})
	if err == nil && stored.Version == nil {
		err = httpapi.ErrMalformedReply
	}
	return stored, err
}

func (s *session) Get(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	stored, err := s.read(ctx, ref.Key, ref.Version)
	if err != nil {
		return driver.Secret{}, err
	}
	if len(stored.Version.Data) == 0 {
		return driver.Secret{}, fault.New(fault.Disabled, "this version of the secret has no data").
			Remedy("activate it, or add one that has")
	}
	// A Merger gives numbers their shortest form.
	var shortened value.Merger
	_, err = shortened.Add(encode(stored.Version.Data))
	return driver.Secret{Value: value.FromObject(shortened.JSON()), Version: fmt.Sprint(stored.Version.ID)}, err
}

// Metadata refuses, so that a value never lands where a description was asked for.
func (s *session) Metadata(context.Context, driver.Ref) (driver.Secret, error) {
	return driver.Secret{}, fault.New(fault.Unsupported, "this provider does not serve metadataPolicy: Fetch")
}

func (s *session) List(ctx context.Context, query driver.Query) iter.Seq2[driver.Listed, error] {
	return func(yield func(driver.Listed, error) bool) {
		root := strings.TrimSuffix(query.Path, "/")
		if query.Path != "" && hasEmptySegment(root) {
			yield(driver.Listed{}, fault.New(fault.Invalid, "find.path has a leading or doubled slash").Remedy("write a/b"))
			return
		}
		for folders := []string{root}; len(folders) > 0; folders = folders[1:] {
			paths, err := s.children(ctx, folders[0])
			if err != nil {
				yield(driver.Listed{}, err)
				return
			}
			for _, path := range paths {
				folder, isFolder := strings.CutSuffix(path, "/")
				if isFolder && query.Reaches(path) {
					folders = append(folders, folder)
				} else if !isFolder && !yield(driver.Listed{Name: path, Key: path}, nil) {
					return
				}
			}
		}
	}
}

// children returns whole paths. Those of folders end in a slash.
func (s *session) children(ctx context.Context, folder string) (paths []string, err error) {
	request := httpapi.Request{
		Call: "ListFolder", Path: "/v1/secret/metadata/", Query: url.Values{"list": {"true"}}, Missing: isAbsent,
	}
	if folder != "" {
		request.Path, request.Args = request.Path+"{}", []string{folder}
		folder += "/"
	}
	listing, err := httpapi.JSON[struct{ Data *struct{ Keys []string } }](ctx, s.client, request)
	switch {
	case fault.IsMissing(err):
		return nil, nil
	case err != nil || listing.Data == nil:
		return nil, cmp.Or[error](err, httpapi.ErrMalformedReply)
	}
	for _, name := range listing.Data.Keys {
		if strings.Trim(name, "/") != "" {
			paths = append(paths, folder+name)
		}
	}
	return paths, nil
}
