// Package marks holds the labels, annotations, finalizers and digests that keyferry
// shares with External Secrets Operator, so that either can take over from the other.
package marks

import (
	"crypto/md5"
	"crypto/sha3"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Marks on a target.
const (
	ManagedLabel       = "reconcile.external-secrets.io/managed"
	CreatedByLabel     = "reconcile.external-secrets.io/created-by"
	DataHashAnnotation = "reconcile.external-secrets.io/data-hash"
	// AdoptAnnotation, set to "true" by its owner, lets a hand-made target lose keys.
	AdoptAnnotation = "keyferry.io/adopt"
)

// ForceSyncAnnotation is mirrored from a ClusterExternalSecret to its children.
const ForceSyncAnnotation = "external-secrets.io/force-sync"

// Finalizers.
const (
	ExternalSecretFinalizer        = "externalsecrets.external-secrets.io/externalsecret-cleanup"
	ClusterExternalSecretFinalizer = "externalsecrets.external-secrets.io/clusterexternalsecret-cleanup"
	PushSecretFinalizer            = "pushsecret.externalsecrets.io/finalizer"
	StoreFinalizer                 = "secretstore.externalsecrets.io/finalizer"
	// NamespaceFinalizerPrefix starts the finalizers that are inherited on Namespaces. None is ever added.
	NamespaceFinalizerPrefix = "externalsecrets.external-secrets.io/ces-"
)

// Hash is the digest of every mark: SHA3-224 in hex.
func Hash(text []byte) string {
	sum := sha3.Sum224(text)
	return hex.EncodeToString(sum[:])
}

// oldHash is the digest that releases before v0.16.2 wrote. It is only ever compared with.
func oldHash(text []byte) string {
	sum := md5.Sum(text)
	return hex.EncodeToString(sum[:])
}

// IsOldHash reports whether a mark was written by such a release.
func IsOldHash(mark string) bool { return len(mark) == 2*md5.Size }

// Matches reports whether a mark is either digest of text.
func Matches(mark string, text []byte) bool {
	if IsOldHash(mark) {
		return mark == oldHash(text)
	}
	return mark == Hash(text)
}

// DataText is what the data hash of a Secret covers: the map as Go's %+v prints it.
func DataText(data map[string][]byte) []byte {
	text := []byte("map[")
	for i, key := range slices.Sorted(maps.Keys(data)) {
		if i > 0 {
			text = append(text, ' ')
		}
		text = append(append(text, key...), ":["...)
		for j, b := range data[key] {
			if j > 0 {
				text = append(text, ' ')
			}
			text = strconv.AppendUint(text, uint64(b), 10)
		}
		text = append(text, ']')
	}
	return append(text, ']')
}

// Intact reports whether a target still holds what was last written to it. The oldest
// releases set no managed label, so it is not asked of a target with their digest.
func Intact(target metav1.Object, content []byte) bool {
	hash := target.GetAnnotations()[DataHashAnnotation]
	return (target.GetLabels()[ManagedLabel] == "true" || IsOldHash(hash)) && Matches(hash, content)
}

// SecretIntact reports whether a Secret still holds what was last written to it.
func SecretIntact(secret *corev1.Secret) bool { return Intact(secret, DataText(secret.Data)) }

// CreatedBy returns the values that the created-by label of an owner's target may have, the current one first.
func CreatedBy(owner metav1.Object) []string {
	text := []byte(owner.GetNamespace() + "/" + owner.GetName())
	return []string{Hash(text), oldHash(text)}
}

// SyncedVersion is the value of status.syncedResourceVersion for an object as it is now.
func SyncedVersion(object metav1.Object) string {
	return fmt.Sprintf("%d-%s", object.GetGeneration(), Hash(metadataText(object)))
}

// IsSyncedVersion reports whether an object is as it was when version was recorded.
func IsSyncedVersion(object metav1.Object, version string) bool {
	return version == SyncedVersion(object) ||
		version == fmt.Sprintf("%d-%s", object.GetGeneration(), oldHash(metadataText(object)))
}

func metadataText(object metav1.Object) []byte {
	return fmt.Appendf(nil, "{annotations:%+v labels:%+v}", object.GetAnnotations(), object.GetLabels())
}
