package drivertest

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/keyferry/keyferry/internal/refs"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// testCase is one promise that a provider keeps, if it applies.
type testCase struct {
	name    string
	applies bool
	run     func(*trial)
}

// Run runs every case that applies to the provider, each as a subtest.
func Run(t *testing.T, harness Harness) {
	t.Helper()
	if harness.Cluster == nil {
		harness.Cluster = &refs.Static{}
	}
	if harness.NewKey == nil {
		harness.NewKey = func() string { return "k" + strings.ToLower(rand.Text()[:16]) }
	}
	opened := (&trial{T: t, Harness: harness}).openDriver()
	_, writes := opened.(driver.Writer)
	_, sends := opened.(driver.Sender)
	if harness.Provider.ReadOnly == (writes || sends) {
		t.Fatalf("ReadOnly is %t, but the driver is a Writer: %t, a Sender: %t", harness.Provider.ReadOnly, writes, sends)
	}
	traits := opened.Traits()
	marks := writes && traits.Marks
	for _, c := range []testCase{
		{"absent is missing", true, absentIsMissing},
		{"denied is not missing", harness.Denied != nil, deniedIsNotMissing},
		{"reads what others wrote", true, readsWhatOthersWrote},
		{"find", harness.Can.Find, findsByName},
		{"hostile keys", true, hostileKeysStayApart},
		{"refuses pushes", harness.Provider.ReadOnly, refusesPushes},
		{"sends", sends, sendsAndUnsends},

		{"whole Secret round trip", writes, wholeRoundTrip},
		{"key round trip", writes, keyRoundTrip},
		{"properties make one version", writes, propertiesMakeOneVersion},
		{"no write when equal", writes, noWriteWhenEqual},
		{"back to an earlier value", writes, backToAnEarlierValue},
		{"exact bytes or a refusal", writes, exactBytesOrRefusal},
		{"if not exists", writes, ifNotExists},
		{"removing a property keeps the rest", writes, removingKeepsTheRest},
		{"delete and push again", writes, deleteAndPushAgain},
		{"concurrent properties", writes, concurrentProperties},
		{"stable identity", writes, stableIdentity},
		{"no value in an error", writes, noValueInAnError},
		{"stale write conflicts", writes && harness.Can.CompareAndSwap, staleWriteConflicts},

		{"foreign secrets are left alone", marks, foreignIsLeftAlone},
		{"adoptExisting", marks, adoptExisting},
		{"adoptExisting with an equal value", marks, adoptEqual},
	} {
		if c.applies {
			t.Run(c.name, func(t *testing.T) { c.run(&trial{T: t, Harness: harness, traits: traits, writes: writes}) })
		}
	}
}
