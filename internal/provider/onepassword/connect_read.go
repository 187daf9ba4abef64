package onepassword

import (
	"cmp"
	"context"
	"iter"
	"net/http"
	"strconv"
	"strings"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// connectItem is an item as Connect gave it.
type connectItem struct {
	item
	vaultID string
	// retired is set for one that is archived or in the bin, and hasSections unless the only one is unnamed.
	retired, hasSections bool
	// body is the whole reply, which a write sends back.
	body []byte
}

func saysNoSuchItem(reply httpapi.Reply) bool {
	if reply.Status != http.StatusNotFound {
		return false
	}
	message := messageOf(reply)
	return strings.HasPrefix(message, "item ") && strings.HasSuffix(message, "not found")
}

// callItem makes a request whose reply is an item.
func (c *connect) callItem(ctx context.Context, vaultID string, request httpapi.Request) (connectItem, error) {
	reply, err := c.do(ctx, request)
	if err != nil {
		return connectItem{}, err
	}
	sent, err := httpapi.Decode[struct {
		ID, Title, Category, State string
		Version                    int
		Trashed                    bool
		Tags                       []string
		Sections, Fields           []struct{ ID, Label, Value string }
		Files                      []struct{ ID, Name string }
	}](reply)
	if err != nil || sent.ID == "" {
		return connectItem{}, cmp.Or[error](err, httpapi.ErrMalformedReply)
	}
	found := connectItem{
		item: item{
			id: sent.ID, title: sent.Title, version: strconv.Itoa(sent.Version), tags: sent.Tags,
			document: sent.Category == "DOCUMENT",
		},
		vaultID: vaultID, body: reply.Body, retired: sent.Trashed || sent.State == "ARCHIVED" || sent.State == "DELETED",
	}
	for _, section := range sent.Sections {
		found.hasSections = found.hasSections || section.ID != "" || section.Label != ""
	}
	for _, field := range sent.Fields {
		found.fields = append(found.fields, part{name: field.Label, text: field.Value})
	}
	for _, file := range sent.Files {
		found.files = append(found.files, part{name: file.Name, download: func(ctx context.Context) ([]byte, error) {
			content, err := c.do(ctx, httpapi.Request{
				Call: "GetFileContent", Path: "/v1/vaults/{}/items/{}/files/{}/content",
				Args: []string{vaultID, found.id, file.ID}, Header: http.Header{"Accept": {"*/*"}},
			})
			return content.Body, err
		}})
	}
	return found, nil
}

func (c *connect) byID(ctx context.Context, vaultID, id string) (connectItem, error) {
	return c.callItem(ctx, vaultID, httpapi.Request{
		Call: "GetItem", Path: "/v1/vaults/{}/items/{}", Args: []string{vaultID, id}, Missing: saysNoSuchItem,
	})
}

func (c *connect) listItems(ctx context.Context, vaultID, title string) ([]overview, error) {
	return c.list(ctx, httpapi.Request{Call: "ListItems", Path: "/v1/vaults/{}/items", Args: []string{vaultID}}, title)
}

func (c *connect) byTitle(ctx context.Context, vaultID, title string) (connectItem, error) {
	remembered := true
	resolve := func() (string, error) {
		remembered = false
		matches, err := c.listItems(ctx, vaultID, title)
		if err != nil {
			return "", err
		}
		only, err := driver.Only(matches)
		return only.ID, err
	}
	return driver.WithID(&c.itemIDs, vaultID+"/"+title, resolve, func(id string) (connectItem, error) {
		found, err := c.byID(ctx, vaultID, id)
		if err == nil && remembered && (found.retired || found.title != title) {
			return connectItem{}, driver.ErrMissing
		}
		return found, err
	})
}

func (c *connect) inVault(ctx context.Context, vaultID, key string) (connectItem, error) {
	if !isID(key) {
		return c.byTitle(ctx, vaultID, key)
	}
	found, asID := c.byID(ctx, vaultID, key)
	if !fault.IsMissing(asID) && !fault.Is(asID, fault.Invalid) {
		return found, asID
	}
	found, err := c.byTitle(ctx, vaultID, key)
	if fault.IsMissing(err) {
		return found, asID
	}
	return found, err
}

func (c *connect) BundleOf(selection driver.Selection) (driver.Ref, error) {
	return driver.Ref{Key: selection.Key}, refuseVersion(selection)
}

func (c *connect) Get(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	found, err := c.lookUp(ctx, ref.Key)
	return found.bundle(), err
}

// List gives fields. With tags it reads only the first vault and ignores the path, as ESO does: anything
// else would change the keys of Secrets that sync today.
func (c *connect) List(ctx context.Context, query driver.Query) iter.Seq2[driver.Listed, error] {
	vaults := c.vaults
	if len(query.Tags) > 0 {
		vaults, query.Path = vaults[:1], ""
	}
	return func(yield func(driver.Listed, error) bool) {
		for _, vault := range vaults {
			more, err := c.listVault(ctx, vault, query, func(entry driver.Listed) bool { return yield(entry, nil) })
			if err != nil {
				yield(driver.Listed{}, err)
			}
			if !more {
				return
			}
		}
	}
}

func (c *connect) listVault(
	ctx context.Context, vault string, query driver.Query, yield func(driver.Listed) bool,
) (more bool, err error) {
	vaultID, err := c.vaultID(ctx, vault)
	if err != nil {
		return false, err
	}
	items, err := c.listItems(ctx, vaultID, query.Path)
	if err != nil {
		return false, err
	}
	for _, entry := range items {
		if !query.MatchesTags(tagSet(entry.Tags)) || !query.Includes(entry.Title) {
			continue
		}
		found, err := c.byID(ctx, vaultID, entry.ID)
		if err != nil && !fault.IsMissing(err) {
			return false, err
		}
		met := map[string]bool{}
		for _, field := range found.fields {
			if met[field.name] && query.MatchesName(field.name) {
				return false, fault.Wrap(errRepeated(field.name), "item %q", found.title)
			}
			met[field.name] = true
			if !yield(found.listed(field)) {
				return false, nil
			}
		}
	}
	return true, nil
}
