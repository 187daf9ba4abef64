// Package drivertest is the conformance suite that every provider passes.
//
// It drives a provider through the real store.Pool. What it runs follows from the
// interfaces that the driver implements (Writer, Sender, Lister), from its Traits,
// and from Harness.Can.
package drivertest

import (
	"testing"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/httpapi/httpapitest"
	"github.com/keyferry/keyferry/internal/refs"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// Namespace is where the suite's SecretStore lives, and so where its credentials must be.
const Namespace = "conformance"

// Harness connects the suite to one provider and a running service.
// Cases run one after another, each with a new Pool and keys of its own.
type Harness struct {
	Provider driver.Provider
	// Spec is a normalised spec that may read, list, write and delete. Each case copies
	// it after seeding, so Seed may add to it.
	Spec *esv1.SecretStoreSpec
	// Cluster holds what the specs refer to, in Namespace. Optional.
	Cluster *refs.Static
	// OperatorIdentity is what --operator-identity-servers would say. Optional.
	OperatorIdentity driver.OperatorIdentity

	// NewKey returns a key that was never used, and that find reports under the same
	// name. Optional: the default is "k" and some lower-case letters and digits.
	NewKey func() string
	// Seed creates a secret behind the driver's back, with no marker. It holds the members
	// as the service's own shape, or else as the text of a JSON object.
	Seed func(t *testing.T, key string, members map[string]string)
	// Versions counts, behind the driver's back, the writes of a value to a key since it
	// was created; 0 for an absent one. Optional where the service cannot tell.
	Versions func(t *testing.T, key string) int

	// Denied is a spec that can open a session, but may neither read nor write. Optional.
	Denied *esv1.SecretStoreSpec
	// Alias is a spec that reaches the same secrets as Spec by another URL or identity. Optional.
	Alias *esv1.SecretStoreSpec
	// FindPath is the find.path under which the keys of NewKey are found. Optional.
	FindPath string

	// Server is the emulator of an HTTP service. With it the suite feeds the driver bad replies, and counts calls:
	// reading a key again, in a session that has read it before, may take CallsPerRead, or else one. Optional.
	Server       *httpapitest.Server
	CallsPerRead int

	// The following act behind the driver's back. Give each that the service allows.
	Delete       func(t *testing.T, key string)
	Rename       func(t *testing.T, key, newKey string)
	SeedNamesake func(t *testing.T, key string)
	ExpireLogins func(t *testing.T)
	// Tag gives a secret a tag whose name, and value if it has one, is the text.
	Tag func(t *testing.T, key, text string)
	// HideWrites keeps new writes out of reads until show is called, which may be twice. Needed where writes lag.
	HideWrites func(t *testing.T) (show func())
	// Peek returns the value of a key. Needed where the service never gives one back; Seed must then overwrite too.
	Peek func(t *testing.T, key string) (text string, found bool)

	Can Abilities
	// Inapplicable names the cases that the service's nature rules out, each with the reason.
	// The provider's own tests must cover what it does instead.
	Inapplicable map[string]string
}

// Abilities say what a service can do, where the driver's interfaces and Traits do not tell.
type Abilities struct {
	// CompareAndSwap says that a Put after someone else's write fails with fault.Conflict.
	CompareAndSwap bool
	// Binary says that a key pushed with no property keeps bytes that are not UTF-8.
	// A service of shape value.Map keeps them in a property.
	Binary bool
	// Find says that dataFrom.find by name works.
	Find bool
	// Fields says that a secret has text fields and no whole value, and that a find gives fields.
	Fields bool
	// RawReplies says that a good reply may hold any bytes, and SilentWrites that one to a write may be empty.
	RawReplies, SilentWrites bool
	// HidesAbsence says that the service answers for a secret that never existed as for one that is denied.
	HidesAbsence bool
	// RecordsPusher says that the driver keeps a driver.Pusher, and PusherInValue that this takes a write of the value.
	RecordsPusher, PusherInValue bool
	// MergesWholeSecret says that a whole Secret sets its keys, and keeps the other members.
	MergesWholeSecret bool
	// IgnoresDeletion says that a Sender keeps what it is asked to delete.
	IgnoresDeletion bool
}
