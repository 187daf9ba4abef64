package driver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/refs"
	"github.com/keyferry/keyferry/internal/value"
)

// The marker that says a remote secret may be overwritten and deleted.
const (
	MarkerKey   = "managed-by"
	MarkerValue = "external-secrets"
)

// Writer is a Driver that can be pushed to. The Store locks the key, observes it,
// checks ownership, merges, and calls at most one method of each Remote that it observed.
type Writer interface {
	// Observe reads the present state. Absence is a State, not an error.
	// It also refuses bad Target.Metadata, so that nothing is half written.
	Observe(ctx context.Context, target Target) (Remote, error)
}

// PushTraits say how a service's pushes differ from the rule, by which property names a member.
type PushTraits struct {
	// IgnoresProperty makes every entry write, and every removal delete, the whole value.
	IgnoresProperty bool
	// DefaultProperty is where one key goes, and what a removal takes, if no property is given.
	DefaultProperty string
	// SecretKeyIsProperty makes the key's own name that default, for writes.
	SecretKeyIsProperty bool
	// NeedsSecretKey refuses to push a whole Secret.
	NeedsSecretKey bool
	// WholeIgnoresProperty makes a whole Secret replace the value, and its removal delete it, whatever the property.
	WholeIgnoresProperty bool
	// EscapesHTML writes <, > and & as \u003c and so on in the JSON of a whole Secret.
	EscapesHTML bool
	// Lags says that a write shows in Observe only later. The next push of the key waits for that.
	Lags bool
}

// Entry is one part of a push.
type Entry struct {
	value.Piece
	// SecretKey is the source key, or empty for a whole Secret.
	SecretKey string
	// Encoded says that the content is in base64 already.
	Encoded bool
	// IfNotExists leaves this entry out if its place is taken.
	IfNotExists bool
}

// Target is the remote secret of a push or a deletion.
type Target struct {
	// Key is as the user wrote it.
	Key string
	// Metadata is the entries' push metadata.
	Metadata PushMetadata
	// Source describes the Secret that is pushed.
	Source Source
	// Pusher is who pushes. It is zero for a removal.
	Pusher Pusher
	// Removing is set when a property or the whole secret is to go. Metadata then
	// only helps to find the secret, and Put must leave every setting as it is.
	Removing bool
	// Partial is set when only properties are written, so that the secret may be shared.
	Partial bool
	// Recorded is set when the pushing object's status already names this key.
	Recorded bool
	// Refs reads what Metadata refers to, in the pushing object's namespace.
	Refs refs.Resolver
}

// Source describes a pushed Secret, for services that copy more than its data.
type Source struct {
	Type                string
	Labels, Annotations map[string]string
	// TypeRequired says that a template names the type, as opposed to the source merely having it.
	TypeRequired bool
}

// Remote is a remote secret as it was observed. It keeps the revision that guards a write.
type Remote interface {
	Observation() Observation
	// Put stores content as one new version, with the marker and the target's settings,
	// and keeps the settings it was not asked about. It creates what is absent, in an order
	// that never leaves a value unmarked. Where the service can tell, it fails with
	// fault.Conflict if the secret has changed since it was observed.
	Put(ctx context.Context, content value.Value) (Written, error)
	// Delete removes the whole secret. An absent one is a success.
	Delete(ctx context.Context) error
}

// Configurer is a Remote whose Observation can have Misconfigured set.
type Configurer interface {
	// Configure applies the marker and the target's settings, and adds no version.
	Configure(ctx context.Context) error
}

// Recoverer is a Remote that must be brought back from the Deleted state before a write.
type Recoverer interface {
	// Recover returns once the secret can be observed again.
	Recover(ctx context.Context) error
}

// State is the state of a remote secret.
type State uint8

// The states.
const (
	// Absent holds nothing and belongs to nobody.
	Absent State = iota
	// Live has a value that can be read.
	Live
	// Empty exists but has no value.
	Empty
	// Deleted was deleted and has left a trace.
	Deleted
	// Unreadable has a value that cannot be read, so it can be replaced but not merged with.
	Unreadable
)

// Observation is what the Store decides on.
type Observation struct {
	State State
	// Value is set when State is Live.
	Value value.Value
	// Marked says that the secret carries the marker.
	Marked bool
	// Cluster is what the secret holds under ClusterKey, if anything.
	Cluster string
	// Misconfigured says that the marker, the Pusher or a setting that the target asks for is not in place.
	Misconfigured bool
	// Identity is the same for one remote secret through every store, URL and spelling,
	// and differs between secrets: an ARN, say. It may be empty while the secret is Absent.
	Identity string
	// Ambiguous says that the service withheld a part of Identity, so that another store may give
	// this secret another one. A driver that ever sets it always sets Family, to the part that is
	// never withheld. A deletion spares what is wanted under an ambiguous identity of the same Family.
	Ambiguous bool
	Family    string
	// Revision is for a service that never gives a value back, whose secrets are Unreadable. It changes with
	// each write, as a time of update does. While it is that of our last write, an equal value is not written.
	Revision string
	// Base64Members says that a whole Secret is stored with its values in base64.
	Base64Members bool
	// Holds, if set, marks a secret that cannot be read back as it was written, such as an
	// imported key. It has no properties, and Holds tells whether it already is that content.
	Holds func(content value.Value) bool
}

// Written is the result of a Put.
type Written struct {
	// Identity is as in Observation.
	Identity string
}

// Sender is a Driver that can be pushed to but not observed. Each entry is sent on its
// own, with no merging, marker or property.
type Sender interface {
	Send(ctx context.Context, message Message) error
	// Unsend deletes a key. An absent one is a success.
	Unsend(ctx context.Context, key string) error
}

// Message is one entry for a Sender.
type Message struct {
	Key string
	// SecretKey is empty for a whole Secret, whose Payload is then a JSON object.
	SecretKey string
	Payload   []byte
}

// Placer is a Writer whose push metadata can move a key to another place.
type Placer interface {
	// Place is to a Target what Place.Address is to a key.
	Place(target Target) (string, error)
}

// PushMetadata is the JSON of an entry's metadata, or nil.
type PushMetadata []byte

const (
	metadataAPIVersion = "kubernetes.external-secrets.io/v1alpha1"
	metadataKind       = "PushSecretMetadata"
)

// DecodeMetadata reads push metadata into a provider's own type and refuses unknown
// fields. The old flat form, with no envelope, is read as if it were the spec.
func DecodeMetadata[Spec any](metadata PushMetadata) (Spec, error) {
	var spec Spec
	if len(metadata) == 0 {
		return spec, nil
	}
	var envelope struct {
		APIVersion string          `json:"apiVersion"`
		Kind       string          `json:"kind"`
		Spec       json.RawMessage `json:"spec"`
	}
	text := []byte(metadata)
	if json.Unmarshal(text, &envelope) == nil &&
		(envelope.APIVersion != "" || envelope.Kind != "" || envelope.Spec != nil) {
		if envelope.APIVersion != metadataAPIVersion || envelope.Kind != metadataKind {
			return spec, fault.New(fault.Invalid, "the push metadata has the wrong envelope").
				Remedy("set apiVersion: %s and kind: %s", metadataAPIVersion, metadataKind)
		}
		if err := decodeStrictly(text, &envelope); err != nil || envelope.Spec == nil {
			return spec, err
		}
		text = envelope.Spec
	}
	return spec, decodeStrictly(text, &spec)
}

func decodeStrictly[T any](text []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		return nil
	}
	problem := "a malformed value"
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		problem = "a value of the wrong type at " + mismatch.Field
	} else if field, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		problem = "the unknown field " + field
	}
	return fault.New(fault.Invalid, "the push metadata has %s", problem).Remedy("the provider's page lists its fields")
}
