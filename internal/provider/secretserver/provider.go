// Package secretserver is the provider for Delinea Secret Server, on its own or behind the Delinea Platform.
package secretserver

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
)

const urlField = "secretserver.serverURL"

// Provider returns the provider for spec.provider.secretserver.
func Provider() driver.Provider {
	return driver.Describe(driver.Description[Spec]{
		Field: "secretserver",
		Services: []driver.Service{{
			Title: "Delinea Secret Server", Page: "secretserver.md", Tested: driver.ComparedWithESO,
			Pull: true, Push: true, Properties: "Fields", NeverMissingInESO: true,
		}},
		Check:                check,
		NeedsNamespaces:      true,
		Servers:              func(spec *Spec) []driver.Server { return []driver.Server{{URL: spec.ServerURL}} },
		UsesOperatorIdentity: driver.OwnIdentity[Spec],
		Resolve:              resolve,
		Open:                 open,
	})
}

func check(spec *Spec, _ bool) error {
	var credentials error
	switch {
	case spec.Token != nil:
		credentials = spec.Token.Check("secretserver.token")
	case spec.Username == nil || spec.Password == nil:
		credentials = fault.New(fault.Invalid, "secretserver needs token, or username and password")
	default:
		credentials = cmp.Or(spec.Username.Check("secretserver.username"), spec.Password.Check("secretserver.password"))
	}
	_, err := httpapi.ParseURL(urlField, spec.ServerURL)
	return cmp.Or(credentials, err)
}

// locator is what a key says. It always has a name, which for an id is the fallback.
type locator struct {
	name, path string
	// id and folder are 0 if they are not given.
	id, folder int
}

func locate(key string) (at locator, err error) {
	rest, inFolder := strings.CutPrefix(key, "folderId:")
	number, name, _ := strings.Cut(rest, "/")
	folder, _ := strconv.Atoi(number)
	switch {
	case inFolder && folder > 0 && name != "":
		at = locator{name: name, folder: folder}
	case strings.HasPrefix(key, "/"):
		at = locator{name: key[strings.LastIndex(key, "/")+1:], path: key}
	default:
		id, _ := strconv.ParseInt(key, 10, 64)
		at = locator{name: key, id: int(max(0, id))}
	}
	if strings.TrimSpace(at.name) == "" {
		return at, fault.New(fault.Invalid, "the key names no secret").
			Remedy("write an id, a name, /folder/name or folderId:ID/name")
	}
	return at, nil
}

// folderMark starts the canonical name of a key in a folder, which a scope for names like "f*" must not include.
const folderMark = ":"

func (l locator) String() string {
	if l.folder > 0 && l.path == "" && l.id == 0 {
		return folderMark + strconv.Itoa(l.folder) + "/" + l.name
	}
	return cmp.Or(l.path, l.name)
}

func resolve(_ *Spec, key string) (driver.Place, error) {
	at, err := locate(key)
	place := driver.Place{
		Name: at.String(), Uncertain: at.id > 0 || strings.HasPrefix(key, folderMark), Found: driver.NeverFound,
	}
	if at.name != key {
		place.Aliases = []string{at.name}
	}
	return place, err
}
