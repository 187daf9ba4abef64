package vault

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// version is one version of a KV v2 secret.
type version struct {
	Data     json.RawMessage
	Metadata struct {
		Version   int
		Destroyed bool
		Custom    map[string]string `json:"custom_metadata"`
	}
}

// deletedVersion returns the version that a 404 describes, or nil if it describes none.
func deletedVersion(reply Reply) *version {
	described, err := decode[version](reply.Data)
	if err != nil || described.Metadata.Version == 0 {
		return nil
	}
	return &described
}

func (v version) gone() error {
	if v.Metadata.Destroyed {
		return fault.New(fault.Deleted, "version %d of the secret was destroyed", v.Metadata.Version).
			Remedy("write a new version")
	}
	return fault.New(fault.Deleted, "version %d of the secret was deleted", v.Metadata.Version).
		Remedy("undelete it, or write a new version")
}

// history is the metadata of a KV v2 secret.
type history struct {
	CreatedTime        string            `json:"created_time"`
	CurrentVersion     int               `json:"current_version"`
	DeleteVersionAfter string            `json:"delete_version_after"`
	Custom             map[string]string `json:"custom_metadata"`
	// MetadataVersion is OpenBao's. Vault has none.
	MetadataVersion *int `json:"current_metadata_version"`
}

// flat is what Fetch gives and what the tags of a find are compared with.
func (h history) flat() map[string]string {
	flat := map[string]string{
		"created_time":         h.CreatedTime,
		"current_version":      strconv.Itoa(h.CurrentVersion),
		"delete_version_after": h.DeleteVersionAfter,
	}
	maps.Copy(flat, h.Custom)
	return flat
}

func (e *engine) Get(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	at, err := e.layout.locate(ref.Key)
	if err != nil {
		return driver.Secret{}, err
	}
	read, err := e.readVersion(ctx, at, ref.Version)
	if err != nil {
		return driver.Secret{}, err
	}
	secret := driver.Secret{Value: value.FromObject(read.Data)}
	if at.versioned {
		secret.Version = strconv.Itoa(read.Metadata.Version)
	}
	return secret, nil
}

// readVersion reads a secret of either KV version. With fault.Deleted it still returns the metadata.
func (e *engine) readVersion(ctx context.Context, at location, selector string) (version, error) {
	request := Request{Call: callRead, Method: http.MethodGet, Path: at.data()}
	if selector != "" {
		if _, err := strconv.ParseUint(selector, 10, 31); err != nil && at.versioned {
			return version{}, fault.New(fault.Invalid, "version %q is not a whole number", selector).
				Remedy("leave version out to read the newest")
		}
		request.Query = url.Values{"version": {selector}}
	}
	reply, err := e.request(ctx, at, request)
	switch {
	case fault.Is(err, fault.Deleted):
		return *deletedVersion(reply), err
	case selector != "" && at.versioned && fault.Is(err, fault.NotFound):
		return version{}, fault.Wrap(err, "version %s", selector)
	case err != nil:
		return version{}, err
	}
	read := version{Data: reply.Data}
	if at.versioned {
		read, err = decode[version](reply.Data)
	}
	if err != nil || !bytes.HasPrefix(read.Data, []byte("{")) {
		if _, err := e.mountOf(ctx, at); err != nil {
			return version{}, err
		}
		return version{}, errMalformed
	}
	return read, nil
}

func (e *engine) readHistory(ctx context.Context, at location) (history, error) {
	reply, err := e.request(ctx, at, Request{Call: callRead, Method: http.MethodGet, Path: at.metadata()})
	if err != nil {
		return history{}, err
	}
	return decode[history](reply.Data)
}

func (d vaultDriver) Metadata(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	if !d.layout.versioned {
		return driver.Secret{}, fault.New(fault.Invalid, "KV v1 keeps no metadata").Remedy("leave metadataPolicy out")
	}
	at, err := d.layout.locate(ref.Key)
	if err != nil {
		return driver.Secret{}, err
	}
	read, err := d.readHistory(ctx, at)
	if fault.IsMissing(err) {
		// With Fetch, an absent secret does not set off a deletionPolicy.
		err = fault.From(err).WithKind(fault.Invalid)
	}
	if err != nil {
		return driver.Secret{}, err
	}
	return driver.Secret{Value: value.FromStrings(read.flat()), Version: strconv.Itoa(read.CurrentVersion)}, nil
}
