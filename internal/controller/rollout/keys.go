package rollout

import (
	"hash/maphash"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/keyferry/keyferry/internal/marks"
	"github.com/keyferry/keyferry/internal/pull"
	"github.com/keyferry/keyferry/internal/spec/workload"
)

// maxKeyBytes bounds a list of changed keys. A longer one stands for all keys.
const maxKeyBytes = 16 << 10

var digestSeed = maphash.MakeSeed()

// keyDigests has a digest of each value. It never leaves the process.
type keyDigests map[string]uint64

func digestsOf(data map[string][]byte) keyDigests {
	digests := make(keyDigests, len(data))
	for key, value := range data {
		digests[key] = maphash.Bytes(digestSeed, value)
	}
	return digests
}

// changedKeys compares with what was last written. Where that is no longer known, every key has changed.
func (r *Restarter) changedKeys(existing, desired *corev1.Secret) (keys []string) {
	before, after := r.memory.keys, digestsOf(desired.Data)
	if existing != nil && (marks.SecretIntact(existing) || pull.Merges(r.es)) {
		before = digestsOf(existing.Data)
	}
	if before == nil {
		return []string{workload.AllKeys}
	}
	for key, digest := range after {
		if old, had := before[key]; !had || old != digest {
			keys = append(keys, key)
		}
	}
	for key := range before {
		if _, kept := after[key]; !kept {
			keys = append(keys, key)
		}
	}
	return keys
}

// stampedKeys returns the keys that a Secret's stamp is for.
func (r *Restarter) stampedKeys(secret *corev1.Secret) []string {
	return strings.Fields(secret.Annotations[pull.ChangedKeysAnnotation(r.es)])
}

func joinKeys(a, b []string) []string {
	keys := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
	if slices.Contains(keys, workload.AllKeys) || len(strings.Join(keys, " ")) > maxKeyBytes {
		return []string{workload.AllKeys}
	}
	return keys
}
