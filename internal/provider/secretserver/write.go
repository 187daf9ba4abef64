package secretserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"mime/multipart"
	"net/http"
	"slices"
	"strconv"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// firstField is the property of an entry that has none.
const firstField = "(the first field)"

type object = map[string]any

type pushMetadata struct {
	FolderID   int `json:"folderId"`
	TemplateID int `json:"secretTemplateId"`
}

func locateTarget(target driver.Target) (at locator, templateID int, err error) {
	metadata, err := driver.DecodeMetadata[pushMetadata](target.Metadata)
	if err != nil {
		return at, 0, err
	}
	at, err = locate(target.Key)
	at.folder = cmp.Or(at.folder, max(0, metadata.FolderID))
	return at, metadata.TemplateID, err
}

func (s *session) Place(target driver.Target) (string, error) {
	at, _, err := locateTarget(target)
	return at.String(), err
}

// intoFields has a whole Secret go into the first field too, as JSON, unless another is named.
func intoFields(entries []driver.Entry) error {
	for i := range entries {
		entries[i].Property = cmp.Or(entries[i].Property, firstField)
	}
	return nil
}

func (s *session) Observe(ctx context.Context, target driver.Target) (driver.Remote, error) {
	at, templateID, err := locateTarget(target)
	if err != nil {
		return nil, err
	}
	found, err := s.lookUp(ctx, at, s.onlyNamed)
	switch {
	case err == nil && !found.Active && at.id > 0 && !target.Removing:
		err = fault.New(fault.Disabled, "the secret with this id is deactivated").Remedy("activate it, or push to a name")
	case fault.IsMissing(err) || (err == nil && !found.Active):
		found, err = secret{Name: at.name, FolderID: at.folder, SecretTemplateID: templateID}, nil
	}
	return remote{session: s, secret: found, removing: target.Removing}, err
}

type remote struct {
	session *session
	secret
	removing bool
}

// values has each field under every property that names it.
func (s secret) values() map[string][]byte {
	values := map[string][]byte{}
	for _, item := range slices.Backward(s.Items) {
		text := item.content().Raw()
		values[item.Slug], values[item.FieldName], values[firstField] = text, text, text
	}
	return values
}

func (r remote) Observation() driver.Observation {
	if r.ID == 0 {
		return driver.Observation{}
	}
	return driver.Observation{State: driver.Live, Value: value.FromMap(r.values()), Identity: r.identity(r.ID)}
}

func (r remote) identity(id int) string { return r.session.Traits().Endpoint + " " + strconv.Itoa(id) }

// changes returns the new texts by the index of their field. A field cannot be removed, only emptied.
func (r remote) changes(before, after map[string][]byte) (map[int]string, error) {
	changed := map[int]string{}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(after)), slices.Sorted(maps.Keys(before))) {
		if old, had := before[name]; had && bytes.Equal(old, after[name]) {
			continue
		}
		i := r.indexOf(name)
		if name == firstField && len(r.Items) > 0 {
			i = 0
		}
		if i < 0 {
			return nil, fault.New(fault.Invalid, "the secret's template has no field %q", name).
				Remedy("set property to the slug or name of one of its fields")
		}
		if other, taken := changed[i]; taken && other != string(after[name]) {
			return nil, fault.New(fault.Invalid, "two entries would put different values in field %q", r.Items[i].Slug)
		}
		if err := value.RequireText(after[name]); err != nil {
			return nil, err
		}
		changed[i] = string(after[name])
	}
	return changed, nil
}

func (r remote) Put(ctx context.Context, content value.Value) (written driver.Written, err error) {
	before := r.values()
	if r.ID == 0 {
		r.Items, err = r.templateFields(ctx)
		if err != nil {
			return written, err
		}
	}
	changed, err := r.changes(before, content.Entries())
	if err != nil {
		return written, err
	}
	if r.removing && r.isEmptyBut(changed) {
		return written, r.Delete(ctx)
	}
	r.ID, err = r.saveTexts(ctx, changed)
	if err != nil {
		return written, err
	}
	for i, text := range changed {
		if r.Items[i].IsFile && err == nil {
			err = r.saveFile(ctx, r.Items[i], text)
		}
	}
	return driver.Written{Identity: r.identity(r.ID)}, err
}

func (r remote) isEmptyBut(changed map[int]string) bool {
	for i, item := range r.Items {
		if _, emptied := changed[i]; !emptied && item.ItemValue != "" {
			return false
		}
	}
	return true
}

func (r remote) templateFields(ctx context.Context) (fields []field, err error) {
	if r.FolderID <= 0 || r.SecretTemplateID <= 0 {
		return nil, fault.New(fault.Invalid, "creating a secret needs folderId and secretTemplateId in the push metadata")
	}
	template, err := httpapi.JSON[struct {
		Fields []struct {
			SecretTemplateFieldID int
			FieldSlugName, Name   string
			IsFile                bool
		}
	}](ctx, r.session.client, httpapi.Request{
		Call: "GetTemplate", Path: "/api/v1/secret-templates/{}", Args: []string{strconv.Itoa(r.SecretTemplateID)},
	})
	for _, each := range template.Fields {
		fields = append(fields,
			field{FieldID: each.SecretTemplateFieldID, Slug: each.FieldSlugName, FieldName: each.Name, IsFile: each.IsFile})
	}
	return fields, fault.Wrap(err, "template %d", r.SecretTemplateID)
}

// saveTexts creates the secret, or sends it back with every member that the server gave, but for its files.
func (r remote) saveTexts(ctx context.Context, changed map[int]string) (id int, err error) {
	request := httpapi.Request{Call: "CreateSecret", Method: http.MethodPost, Path: "/api/v1/secrets/"}
	whole := object{"name": r.Name, "folderId": r.FolderID, "secretTemplateId": r.SecretTemplateID, "siteId": 0}
	var sent struct{ Items []object }
	if r.ID != 0 {
		request = r.request("UpdateSecret", http.MethodPut, "")
		if json.Unmarshal(r.body, &whole) != nil || json.Unmarshal(r.body, &sent) != nil || slices.ContainsFunc(
			sent.Items, func(item object) bool { return item == nil }) {
			return 0, httpapi.ErrMalformedReply
		}
	}
	items, needed := []object{}, r.ID == 0
	for i, item := range r.Items {
		text, isChanged := changed[i]
		switch {
		case item.IsFile:
			continue
		case r.ID != 0 && isChanged:
			sent.Items[i]["itemValue"], needed = text, true
			items = append(items, sent.Items[i])
		case r.ID != 0:
			items = append(items, sent.Items[i])
		case isChanged:
			items = append(items, object{"fieldId": item.FieldID, "itemValue": text})
		}
	}
	if !needed {
		return r.ID, nil
	}
	whole["items"], request.JSON = items, whole
	saved, err := r.session.callSecret(ctx, request)
	if fault.Is(err, fault.Invalid) {
		err = fault.From(err).Remedy("check that no required field is left empty, and that the value suits its field")
	}
	return saved.ID, err
}

func (r remote) request(call, method, below string, args ...string) httpapi.Request {
	return httpapi.Request{
		Call: call, Method: method, Path: "/api/v1/secrets/{}" + below, Args: append([]string{strconv.Itoa(r.ID)}, args...),
	}
}

func (r remote) saveFile(ctx context.Context, item field, text string) error {
	request := r.request("ClearFile", http.MethodPatch, "/general")
	request.JSON = object{"data": object{"secretFields": []object{{"slug": item.Slug, "dirty": true, "value": nil}}}}
	if text != "" {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		// Writing to memory cannot fail.
		part, _ := form.CreateFormFile("file", cmp.Or(item.Filename, "File.txt"))
		_, _ = part.Write([]byte(text))
		_ = form.Close()
		request = r.request("UploadFile", http.MethodPut, "/fields/{}", item.Slug)
		request.Body, request.Header = body.Bytes(), http.Header{"Content-Type": {form.FormDataContentType()}}
	}
	_, err := r.session.client.Do(ctx, request)
	return err
}

func (r remote) Delete(ctx context.Context) error {
	_, err := r.session.callSecret(ctx, r.request("DeleteSecret", http.MethodDelete, ""))
	return err
}
