package azure

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Collection is the secrets, certificates or keys of the vault, spelled as in URLs and permissions.
type Collection string

// The collections.
const (
	Secrets      Collection = "secrets"
	Certificates Collection = "certificates"
	Keys         Collection = "keys"
)

// Version is one version of an object. It inherits nothing from the one before.
type Version struct {
	// ID is set by the emulator.
	ID         string
	Tags       map[string]string
	Attributes Attributes

	// Value and ContentType are a secret's.
	Value, ContentType string
	// Managed marks the secret behind a certificate.
	Managed bool
	// Certificate is DER.
	Certificate []byte
	// Policy is a certificate's. It alone stays when an import has none.
	Policy json.RawMessage
	// Key is the JWK as it was imported. Replies have only its public members.
	Key map[string]any
}

// Attributes are those of a version. Times are in Unix seconds.
type Attributes struct {
	Enabled   *bool `json:"enabled,omitempty"`
	Expires   int64 `json:"exp,omitempty"`
	NotBefore int64 `json:"nbf,omitempty"`
	Created   int64 `json:"created,omitempty"`
	Updated   int64 `json:"updated,omitempty"`
}

type entryKey struct {
	collection Collection
	name       string
}

func keyOf(collection Collection, name string) entryKey {
	return entryKey{collection, strings.ToLower(name)}
}

type entry struct {
	collection Collection
	// name keeps the case that it was created with.
	name     string
	versions []Version
	deleted  bool
	// pending is how many more requests find it between live and deleted.
	pending int
}

func (o *entry) live() bool    { return o != nil && !o.deleted && o.pending == 0 }
func (o *entry) inTrash() bool { return o != nil && o.deleted && o.pending == 0 }

// version finds a version by its ID, or the current one by "".
func (o *entry) version(id string) *Version {
	if !o.live() {
		return nil
	}
	for i := range slices.Backward(o.versions) {
		if id == "" || strings.EqualFold(id, o.versions[i].ID) {
			return &o.versions[i]
		}
	}
	return nil
}

// Add stores a version as somebody else would, and returns its ID.
func (e *Emulator) Add(collection Collection, name string, version Version) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.add(collection, name, version).version("").ID
}

func (e *Emulator) add(collection Collection, name string, version Version) *entry {
	found := e.entries[keyOf(collection, name)]
	if found == nil {
		found = &entry{collection: collection, name: name}
		e.entries[keyOf(collection, name)] = found
	}
	id := make([]byte, 16)
	_, _ = rand.Read(id)
	version.ID = hex.EncodeToString(id)
	version.Attributes.Created, version.Attributes.Updated = time.Now().Unix(), time.Now().Unix()
	if version.Attributes.Enabled == nil {
		version.Attributes.Enabled = new(true)
	}
	found.versions = append(found.versions, version)
	return found
}

// Versions returns the versions of a live or deleted object, oldest first.
func (e *Emulator) Versions(collection Collection, name string) []Version {
	e.mu.Lock()
	defer e.mu.Unlock()
	if found := e.entries[keyOf(collection, name)]; found != nil {
		return slices.Clone(found.versions)
	}
	return nil
}

// Edit changes the current version of a live object.
func (e *Emulator) Edit(collection Collection, name string, edit func(*Version)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	edit(e.entries[keyOf(collection, name)].version(""))
}

// Delete soft-deletes an object at once.
func (e *Emulator) Delete(collection Collection, name string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.entries[keyOf(collection, name)].deleted = true
}

// IsDeleted reports whether an object is soft-deleted, or on its way there.
func (e *Emulator) IsDeleted(collection Collection, name string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	found := e.entries[keyOf(collection, name)]
	return found != nil && found.deleted
}

// SetLag makes each deletion and recovery last for that many requests about the object.
// Meanwhile it is neither live nor deleted.
func (e *Emulator) SetLag(requests int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.lag = requests
}
