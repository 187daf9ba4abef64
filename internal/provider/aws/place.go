package aws

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// arnSuffix is what Secrets Manager adds to a name in its ARN. A partial ARN leaves it out.
var arnSuffix = driver.Pattern(`-[A-Za-z0-9]{6}$`)

// resolve names a secret as the service does, with the store's prefix. An ARN's account and region are left aside.
func resolve(spec *esv1.AWSProvider, key string) (driver.Place, error) {
	within := prefix(spec.Prefix)
	if spec.Service == esv1.AWSServiceCertificateManager {
		return resolveCertificate(within, key)
	}
	idOf, locate := within.join, locateSecret
	if spec.Service == esv1.AWSServiceParameterStore {
		idOf, locate = within.parameterID, locateParameter
	}
	place := locate(within, string(within)+key)
	switch whole := locate(within, key); {
	case arn.IsARN(key):
		place = whole
	case within != "" && strings.HasPrefix(key, string(within)):
		// Someone who does not know the store may have written the name in full.
		joined := place.Found
		place.Aliases = append(place.Aliases, whole.Names()...)
		place.Found = func(query driver.Query) bool { return joined(query) || whole.Found(query) }
	}
	id, err := idOf(key)
	place.Address, place.Uncertain = id, arn.IsARN(id) || arn.IsARN(key)
	return place, err
}

func locateSecret(within prefix, id string) driver.Place {
	names := secretNames(id)
	return driver.Place{Name: names[0], Aliases: names[1:], Found: func(query driver.Query) bool {
		start, err := within.narrow(query.Path)
		return err == nil &&
			slices.ContainsFunc(names,
				func(name string) bool { return strings.HasPrefix(name, start) && query.MatchesName(name) })
	}}
}

// secretNames gives both readings of an ARN that may or may not end in a suffix. Six
// lower-case letters are far more often a word, as in "db-secret", than a random suffix.
func secretNames(id string) []string {
	parsed, err := arn.Parse(id)
	if err != nil {
		return []string{id}
	}
	name := strings.TrimPrefix(parsed.Resource, "secret:")
	switch suffix := arnSuffix().FindString(name); {
	case suffix == "":
		return []string{name}
	case strings.Trim(suffix, "-abcdefghijklmnopqrstuvwxyz") == "":
		return []string{name, strings.TrimSuffix(name, suffix)}
	default:
		return []string{strings.TrimSuffix(name, suffix), name}
	}
}

func locateParameter(within prefix, id string) driver.Place {
	if parsed, err := arn.Parse(strings.Trim(id, " ")); err == nil {
		id = strings.TrimPrefix(parsed.Resource, "parameter")
	}
	// A version or label may follow, and outside a hierarchy the leading slash is optional.
	bare, _, _ := strings.Cut(strings.TrimPrefix(strings.Trim(id, " "), "/"), ":")
	name := "/" + bare
	return driver.Place{Name: name, Found: func(query driver.Query) bool {
		inside := within.isARN() || strings.HasPrefix(bare, strings.TrimPrefix(string(within), "/"))
		return inside && strings.HasPrefix(name, strings.TrimRight(query.Path, "/")+"/") &&
			(query.MatchesName(name) || (!strings.Contains(bare, "/") && query.MatchesName(bare)))
	}}
}
