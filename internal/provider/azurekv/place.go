package azurekv

import (
	"regexp"
	"strings"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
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

func place(_ *esv1.SecretStoreSpec, key string) driver.Place {
	prefix, name := split(key)
	if name = strings.ToLower(name); prefix != secretKind.prefix {
		return driver.Place{Names: []string{prefix + "/" + name}, Found: func(driver.Query) bool { return false }}
	}
	return driver.Place{Names: []string{name}, Found: func(query driver.Query) bool {
		if query.Name == nil {
			return true
		}
		// A listing has the name in the case that it was created in, which a key does not tell.
		anyCase, err := regexp.Compile("(?i)" + query.Name.String())
		return err != nil || anyCase.MatchString(name)
	}}
}
