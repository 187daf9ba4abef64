package vault

import (
	"bytes"
	"encoding/json"
	"maps"
	"time"

	genv1alpha1 "github.com/keyferry/keyferry/api/generators/v1alpha1"
	"github.com/keyferry/keyferry/internal/generator"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// staticPath matches the static roles of the database engine and of LDAP, on any mount.
var staticPath = driver.Pattern(`/static-creds?/`)

// rotationFields tell when a static role is rotated, and are no part of its credential.
var rotationFields = []string{"ttl", "last_vault_rotation", "rotation_period", "rotation_schedule", "rotation_window"}

// untilRotation reports whether a reply is that of a static role, and how long its password lasts.
func (r response) untilRotation() (time.Duration, bool) {
	ttl, _ := r.Data["ttl"].(json.Number)
	count, err := ttl.Int64()
	scheduled := r.Data["rotation_period"] != nil || r.Data["rotation_schedule"] != nil
	return seconds(max(0, int(count))), err == nil && scheduled && r.Data["last_vault_rotation"] != nil
}

// staticResult has no lease: the password is Vault's, and others read it too.
func staticResult(spec *settings, data map[string][]byte, left time.Duration) generator.Result {
	ends, credential := time.Now().Add(left), credentialIn(spec, data)
	return generator.Result{
		// Vault rounds the ttl to a second.
		Data: data, Expires: ends, ReplaceAt: ends.Add(time.Second),
		Same: func(earlier map[string][]byte) bool {
			return maps.EqualFunc(credentialIn(spec, earlier), credential, bytes.Equal)
		},
	}
}

func credentialIn(spec *settings, data map[string][]byte) map[string][]byte {
	credential := maps.Clone(data)
	if spec.ResultType == genv1alpha1.VaultResultRaw {
		var members map[string]json.RawMessage
		// What cannot be read has no members, and so equals no credential.
		_ = json.Unmarshal(data["data"], &members)
		credential = map[string][]byte{}
		for name, member := range members {
			credential[name] = member
		}
	}
	for _, name := range rotationFields {
		delete(credential, name)
	}
	return credential
}
