package onepassword_test

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/keyferry/keyferry/internal/httpapi/httpapitest"
)

type (
	request = httpapitest.Request
	reply   = httpapitest.Reply
	object  = map[string]any
	texts   = map[string]string
)

const (
	connectToken  = "connect-token"
	strangerToken = "stranger-token"
	firstVault    = "vault000000000000000000001"
	secondVault   = "vault000000000000000000002"
	thirdVault    = "vault000000000000000000009"

	createRoute  = "POST /v1/vaults/{vault}/items"
	replaceRoute = "PUT /v1/vaults/{vault}/items/{item}"
)

var vaultIDs = []string{firstVault, secondVault, thirdVault}

type field struct {
	ID    string `json:"id"`
	Type  string `json:"type"`
	Label string `json:"label"`
	Value string `json:"value,omitempty"`
}

type file struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Path string `json:"content_path"`

	content string
}

type item struct {
	ID       string   `json:"id"`
	Title    string   `json:"title"`
	Category string   `json:"category"`
	State    string   `json:"state,omitempty"`
	Vault    texts    `json:"vault"`
	Version  int      `json:"version"`
	Tags     []string `json:"tags,omitempty"`
	Fields   []field  `json:"fields,omitempty"`
	Files    []file   `json:"files,omitempty"`
	// Novelty is a member that no client knows.
	Novelty string `json:"novelty,omitempty"`
}

// fieldsOf takes labels and values in turn.
func fieldsOf(pairs ...string) (fields []field) {
	for pair := range slices.Chunk(pairs, 2) {
		fields = append(fields, field{ID: pair[0], Type: "STRING", Label: pair[0], Value: pair[1]})
	}
	return fields
}

// emulator is a Connect server with the vaults "first", "second" and "last".
type emulator struct {
	// frozen, if set, is what reads see.
	items, frozen map[string]item
	created       int
	// changes counts the writes to each vault.
	changes map[string]int
	// spurious is how many of the next requests are denied for no reason.
	spurious int
}

func newEmulator() *emulator { return &emulator{items: map[string]item{}, changes: map[string]int{}} }

func (e *emulator) save(vault string, saved item) item {
	if saved.ID == "" {
		e.created++
		saved.ID = fmt.Sprintf("item%022d", e.created)
	}
	saved.Vault, saved.Version = texts{"id": vault}, e.items[saved.ID].Version+1
	saved.Category = cmp.Or(saved.Category, "LOGIN")
	for i := range saved.Files {
		saved.Files[i].ID = fmt.Sprintf("file%022d", i)
		saved.Files[i].Path = fmt.Sprintf("/v1/vaults/%s/items/%s/files/%s/content", vault, saved.ID, saved.Files[i].ID)
	}
	e.items[saved.ID] = saved
	e.changes[vault]++
	return saved
}

func (e *emulator) visible() map[string]item {
	if e.frozen != nil {
		return e.frozen
	}
	return e.items
}

func refuse(status int, message string) reply {
	return httpapitest.JSON(status, object{"status": status, "message": message})
}

func passes(r request, title string) bool {
	return r.FormValue("filter") == "" || r.FormValue("filter") == `title eq "`+title+`"`
}

func (e *emulator) routes() httpapitest.Routes {
	routes := httpapitest.Routes{
		"GET /v1/vaults": func(r request) reply {
			vaults := []object{}
			for i, id := range vaultIDs {
				if name := []string{"first", "second", "last"}[i]; passes(r, name) {
					vaults = append(vaults, object{"id": id, "name": name, "contentVersion": e.changes[id]})
				}
			}
			return httpapitest.JSON(http.StatusOK, vaults)
		},
		"GET /v1/vaults/{vault}": func(r request) reply {
			return httpapitest.JSON(http.StatusOK, texts{"id": r.PathValue("vault")})
		},
		"GET /v1/vaults/{vault}/items": e.list,
		createRoute:                    func(r request) reply { return e.write(r, item{}) },
		replaceRoute:                   e.onItem(e.write),
		"GET /v1/vaults/{vault}/items/{item}": e.onItem(func(_ request, found item) reply {
			return httpapitest.JSON(http.StatusOK, found)
		}),
		"DELETE /v1/vaults/{vault}/items/{item}": e.onItem(func(_ request, found item) reply {
			delete(e.items, found.ID)
			e.changes[found.Vault["id"]]++
			return reply{Status: http.StatusNoContent}
		}),
		"GET /v1/vaults/{vault}/items/{item}/files/{file}/content": e.onItem(func(r request, found item) reply {
			i := slices.IndexFunc(found.Files, func(f file) bool { return f.ID == r.PathValue("file") })
			return httpapitest.Text(http.StatusOK, found.Files[i].content).With("1Password-Connect-Version", "1.7.3")
		}),
	}
	for pattern, next := range routes {
		routes[pattern] = func(r request) reply {
			switch token, vault := r.Header.Get("Authorization"), r.PathValue("vault"); {
			case token == "Bearer "+strangerToken:
				return refuse(http.StatusForbidden, "vault is not in scope")
			case token != "Bearer "+connectToken:
				return refuse(http.StatusUnauthorized, "Invalid token signature")
			case e.spurious > 0:
				e.spurious--
				return refuse(http.StatusForbidden, "Authorization: token does not have access")
			case vault != "" && !slices.Contains(vaultIDs, vault):
				return refuse(http.StatusNotFound, "vault "+vault+" not found")
			}
			return next(r)
		}
	}
	return routes
}

func (e *emulator) list(r request) reply {
	listed := []item{}
	for _, id := range slices.Sorted(maps.Keys(e.visible())) {
		found := e.visible()[id]
		found.Fields, found.Files = nil, nil
		if found.Vault["id"] == r.PathValue("vault") && found.State == "" && passes(r, found.Title) {
			listed = append(listed, found)
		}
	}
	return httpapitest.JSON(http.StatusOK, listed)
}

func (e *emulator) onItem(next func(request, item) reply) func(request) reply {
	return func(r request) reply {
		found := e.visible()[r.PathValue("item")]
		if found.Vault["id"] != r.PathValue("vault") {
			return refuse(http.StatusNotFound, "item "+r.PathValue("item")+" not found")
		}
		return next(r, found)
	}
}

func (e *emulator) write(r request, old item) reply {
	var sent item
	if !r.Decode(&sent) || sent.Category == "" || sent.ID != old.ID {
		return refuse(http.StatusBadRequest, "invalid item "+string(r.Content))
	}
	sent.Files = slices.Clone(old.Files)
	return httpapitest.JSON(http.StatusOK, e.save(r.PathValue("vault"), sent))
}

// seedSamples stores one item of each kind.
func (e *emulator) seedSamples() (loginID string) {
	login := e.save(firstVault, item{
		Title: "login", Tags: []string{"prod"}, Novelty: "kept",
		Fields: fieldsOf("username", "app", "password", "p&ss <wörd>"),
		Files:  []file{{Name: "ca.pem", content: "\x00\xffpem"}},
	})
	e.save(firstVault, item{
		Title: "document", Category: "DOCUMENT", Fields: fieldsOf("note", ""),
		Files: []file{{Name: "a.txt", content: "A"}, {Name: "b.txt", content: "B"}},
	})
	e.save(secondVault, item{Title: "login", Fields: fieldsOf("password", "shadowed", "port", "5432")})
	e.save(secondVault, item{Title: "other", Tags: []string{"prod"}, Fields: fieldsOf("host", "db")})
	return login.ID
}
