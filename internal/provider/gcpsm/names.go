package gcpsm

import (
	"path"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
)

const latest = "latest"

var (
	secretID      = driver.Pattern(`^[A-Za-z0-9_-]{1,255}$`)
	versionID     = driver.Pattern(`^[A-Za-z0-9_-]{1,63}$`)
	projectID     = driver.Pattern(`^[a-z0-9][a-z0-9.:-]*$`)
	locationID    = driver.Pattern(`^[a-z0-9-]+$`)
	filterWord    = driver.Pattern(`^[a-z0-9][a-z0-9_-]*$`)
	annotationKey = driver.Pattern(`^[A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?$`)
)

// isLabelValue is no regexp, since a counted repeat of Unicode classes compiles to megabytes.
func isLabelValue(text string) bool {
	return utf8.RuneCountInString(text) <= 63 && !strings.ContainsFunc(text, func(r rune) bool {
		return r != '_' && r != '-' && !unicode.In(r, unicode.Ll, unicode.Lo, unicode.N)
	})
}

func isLabelKey(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.In(first, unicode.Ll, unicode.Lo) && isLabelValue(text)
}

func checkKey(key string) error {
	if secretID().MatchString(key) {
		return nil
	}
	return fault.New(fault.Invalid, "a Secret Manager id is 1 to 255 letters, digits, hyphens and underscores").
		Remedy("give the bare id, with the project and location in the store")
}

func versionName(secret string, number int64) string {
	return secret + "/versions/" + strconv.FormatInt(number, 10)
}

// numberOf returns the number in a version's name, or 0.
func numberOf(version string) int64 {
	number, _ := strconv.ParseInt(path.Base(version), 10, 64)
	return number
}

func projectOf(resource string) string {
	project, _, _ := strings.Cut(strings.TrimPrefix(resource, "projects/"), "/")
	return project
}

// resolve also places the full name of a secret or version, which notifications have and no spec may.
func resolve(_ *esv1.GCPSMProvider, key string) (driver.Place, error) {
	id := key
	if _, rest, full := strings.Cut(key, "/secrets/"); full {
		id, _, _ = strings.Cut(rest, "/")
	}
	return driver.Place{Name: id, Found: func(query driver.Query) bool {
		return strings.HasPrefix(id, query.Path) && query.MatchesName(id)
	}}, checkKey(key)
}
