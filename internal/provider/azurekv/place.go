package azurekv

import (
	"regexp"
	"strings"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// split takes a key apart: name, secret/name, cert/name or key/name. Further segments are ignored.
func split(key string) (prefix, name string) {
	prefix, rest, prefixed := strings.Cut(key, "/")
	if !prefixed {
		prefix, rest = secretKind.prefix, key
	}
	name, _, _ = strings.Cut(rest, "/")
	return prefix, name
}

func checkName(prefix, name string) error {
	switch {
	case prefix != secretKind.prefix && prefix != certificateKind.prefix && prefix != keyKind.prefix:
		return fault.New(fault.Invalid, "a Key Vault name cannot contain a slash").
			Remedy("write name, secret/name, cert/name or key/name")
	case !namePattern().MatchString(name):
		return fault.New(fault.Invalid, "a Key Vault name is limited to 1 to 127 letters, digits and hyphens")
	case prefix == certificateKind.prefix && (strings.EqualFold(name, "contacts") || strings.EqualFold(name, "issuers")):
		return fault.New(fault.Invalid, "Key Vault reserves the certificate names contacts and issuers")
	}
	return nil
}

// resolve ignores case, as the service does.
func resolve(_ *esv1.AzureKVProvider, key string) (driver.Place, error) {
	prefix, name := split(key)
	err := checkName(prefix, name)
	name = strings.ToLower(name)
	if prefix != secretKind.prefix {
		return driver.Place{Name: prefix + "/" + name, Found: driver.NeverFound}, err
	}
	return driver.Place{Name: name, Found: func(query driver.Query) bool {
		if query.Name == nil {
			return true
		}
		// A listing has the name in the case that it was created in, which a key does not tell.
		anyCase, err := regexp.Compile("(?i)" + query.Name.String())
		return err != nil || anyCase.MatchString(name)
	}}, err
}
