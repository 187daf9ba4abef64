// Package dvls is the provider for the credential entries of Devolutions Server.
package dvls

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// Spec is spec.provider.dvls.
type Spec struct {
	// ServerURL is the server.
	ServerURL string `json:"serverUrl" required:"true"`
	// Insecure allows a serverUrl of plain HTTP. It does not turn the verification of TLS off.
	Insecure bool `json:"insecure"`
	// Vault is the name or UUID of the vault. Without it, every key must name its vault.
	Vault string `json:"vault"`
	// Auth is how the store logs in.
	Auth Auth `json:"auth" required:"true"`
}

// Auth is how a store logs in.
type Auth struct {
	// SecretRef logs in as an application identity.
	SecretRef Application `json:"secretRef" required:"true"`
}

// Application says where the credentials of an application identity are.
type Application struct {
	// AppID holds its key.
	AppID esv1.SecretKeySelector `json:"appId" required:"true"`
	// AppSecret holds its secret.
	AppSecret esv1.SecretKeySelector `json:"appSecret" required:"true"`
}

// Provider returns the provider for spec.provider.dvls.
func Provider() driver.Provider {
	return driver.Describe(driver.Description[Spec]{
		Field: "dvls",
		Services: []driver.Service{{
			Title: "Devolutions Server", Page: "dvls.md", Tested: driver.ComparedWithESO,
			Pull: true, Push: true, Properties: "Pull",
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
	server, err := httpapi.ParseURL("dvls.serverUrl", spec.ServerURL)
	switch auth := spec.Auth.SecretRef; {
	case err != nil:
		return err
	case server.Scheme != "https" && !spec.Insecure:
		return fault.New(fault.Invalid, "dvls.serverUrl is not HTTPS").Remedy("set insecure: true to allow that")
	case spec.Vault != strings.TrimSpace(spec.Vault):
		return fault.New(fault.Invalid, "dvls.vault starts or ends with white space")
	case slices.Contains([]string{auth.AppID.Name, auth.AppID.Key, auth.AppSecret.Name, auth.AppSecret.Key}, ""):
		return fault.New(fault.Invalid, "dvls.auth.secretRef.appId and appSecret each need a name and a key")
	}
	return nil
}

// address is a key taken apart. It has either an id or a name.
type address struct {
	// vault is empty where the store names it.
	vault, id string
	// folder has the server's separator, a backslash.
	folder, name string
}

func parseKey(spec *Spec, key string) (address, error) {
	key = strings.TrimSpace(key)
	if spec.Vault == "" {
		vault, id, _ := strings.Cut(key, "/")
		vault, id = strings.TrimSpace(vault), strings.TrimSpace(id)
		if uuid.Validate(vault) != nil || uuid.Validate(id) != nil {
			return address{}, fault.New(fault.Invalid, "the key is not <vault UUID>/<entry UUID>").
				Remedy("to use names, set vault in the store")
		}
		return address{vault: vault, id: id}, nil
	}
	if uuid.Validate(key) == nil {
		return address{id: key}, nil
	}
	key = strings.ReplaceAll(key, "/", `\`)
	last := strings.LastIndex(key, `\`)
	if key[last+1:] == "" {
		return address{}, fault.New(fault.Invalid, "the key names no entry").Remedy("write a UUID, a name or folder/name")
	}
	return address{folder: key[:max(last, 0)], name: key[last+1:]}, nil
}

func (a address) String() string {
	if a.id != "" {
		return strings.ToLower(strings.TrimPrefix(a.vault+"/"+a.id, "/"))
	}
	if a.folder == "" {
		return a.name
	}
	return strings.ReplaceAll(a.folder, `\`, "/") + "/" + a.name
}

func resolve(spec *Spec, key string) (driver.Place, error) {
	at, err := parseKey(spec, key)
	return driver.Place{Name: at.String(), Uncertain: at.id != ""}, err
}
