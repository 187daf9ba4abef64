package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/keyferry/keyferry/internal/store/driver"
)

// An identity is a digest. If the driver gives a Kin, the digest of that and one of these stand in front.
const (
	exactMark = "."
	vagueMark = "~"
)

// identify returns an opaque name for a remote secret, the same through every store if the driver can tell.
func (s *Store) identify(at site, seen driver.Observation) string {
	digest := func(text string) string {
		sum := sha256.Sum256([]byte(s.backend.provider.Field + "\x00" + text))
		return hex.EncodeToString(sum[:12])
	}
	identity := digest(cmp.Or(seen.Identity, at.address))
	switch {
	case seen.Kin == "":
		return identity
	case seen.Vague:
		return digest(seen.Kin) + vagueMark + identity
	}
	return digest(seen.Kin) + exactMark + identity
}

// Kin returns what all the identities have in common that MayBeSame as this one.
func Kin(identity string) string {
	if end := strings.IndexAny(identity, exactMark+vagueMark); end >= 0 {
		return identity[:end]
	}
	return identity
}

// MayBeSame reports whether two identities could name one remote secret.
func MayBeSame(a, b string) bool {
	return a == b || (Kin(a) == Kin(b) && strings.Contains(a, vagueMark) != strings.Contains(b, vagueMark))
}
