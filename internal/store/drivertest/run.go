package drivertest

import (
	"crypto/rand"
	"slices"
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
	checkService(t, harness.service(), opened)
	_, writes := opened.(driver.Writer)
	_, sends := opened.(driver.Sender)
	base := trial{Harness: harness, traits: opened.Traits(), pulls: harness.service().Pull, writes: writes}
	cases := slices.Concat(readingCases(base), writingCases(base), []testCase{{"sends", sends, sendsAndUnsends}})
	for name := range harness.Inapplicable {
		if !slices.ContainsFunc(cases, func(c testCase) bool { return c.name == name && c.applies }) {
			t.Errorf("Inapplicable names %q, which is no case that would run", name)
		}
	}
	for _, c := range cases {
		if !c.applies {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			if reason, ruledOut := harness.Inapplicable[c.name]; ruledOut {
				t.Skip(reason)
			}
			own := base
			own.T = t
			c.run(&own)
		})
	}
}

func readingCases(t trial) []testCase {
	counts := t.pulls && t.Server != nil
	return []testCase{
		{"absent is missing", t.pulls, absentIsMissing},
		{"denied is not missing", t.Denied != nil, deniedIsNotMissing},
		{"reads what others wrote", t.pulls, readsWhatOthersWrote},
		{"find", t.Can.Find && !t.Can.Fields, findsByName},
		{"find gives fields", t.Can.Find && t.Can.Fields, findsFields},
		{"find by tags", t.Tag != nil, findsByTags},
		{"hostile keys", true, hostileKeysStayApart},
		{"key scope: reads", t.pulls, scopeLimitsReads},
		{"key scope: finds", t.Can.Find, scopeLimitsFinds},
		{"key scope: writes", t.service().Push, scopeLimitsWrites},
		{"refuses pushes", !t.service().Push, refusesPushes},

		{"follows a name that was deleted", t.pulls && t.Delete != nil, followsADeletedName},
		{"follows a name that was renamed", t.pulls && t.Rename != nil, followsARenamedName},
		{"namesakes are refused", t.pulls && t.SeedNamesake != nil, namesakesAreRefused},
		{"logs in again", t.ExpireLogins != nil, logsInAgain},

		{"properties share a read", counts, propertiesShareARead},
		{"syncs share a read", counts && t.service().ReadsWhole, syncsShareARead},
		{"bad replies to reads", counts, badRepliesToReads},
	}
}

func writingCases(t trial) []testCase {
	push := t.traits.Push
	properties, marks := t.writes && !push.IgnoresProperty, t.writes && t.traits.Marks
	hasDefault := push.DefaultProperty != "" || push.SecretKeyIsProperty
	return []testCase{
		{"whole Secret round trip", t.writes && !push.NeedsSecretKey, wholeRoundTrip},
		{"whole Secret is refused", push.NeedsSecretKey, wholeSecretIsRefused},
		{"key round trip", t.writes && !hasDefault, keyRoundTrip},
		{"key goes to its default property", hasDefault, keyGoesToItsDefault},
		{"property is ignored", push.IgnoresProperty, propertyIsIgnored},
		{"properties make one version", properties, propertiesMakeOneVersion},
		{"no write when equal", t.writes && t.pulls, noWriteWhenEqual},
		{"a rehearsal foresees the push", t.writes && t.pulls, rehearsalForeseesThePush},
		{"our own record spares a write", t.writes && !t.pulls, ownRecordSparesAWrite},
		{"back to an earlier value", t.writes, backToAnEarlierValue},
		{"exact bytes or a refusal", t.writes, exactBytesOrRefusal},
		{"if not exists", properties, ifNotExists},
		{"removing a property keeps the rest", properties, removingKeepsTheRest},
		{"delete and push again", t.writes, deleteAndPushAgain},
		{"concurrent properties", properties, concurrentProperties},
		{"stable identity", t.writes, stableIdentity},
		{"no value in an error", t.writes, noValueInAnError},
		{"stale write conflicts", t.writes && t.Can.CompareAndSwap, staleWriteConflicts},
		{"lagging writes make no twin", push.Lags, laggingWritesMakeNoTwin},
		{"bad replies to writes", t.writes && t.Server != nil, badRepliesToWrites},

		{"what exists is ours", t.writes && !marks, unmarkedIsOurs},
		{"foreign secrets are left alone", marks, foreignIsLeftAlone},
		{"adoptExisting", marks, adoptExisting},
		{"adoptExisting with an equal value", marks, adoptEqual},
		{"another cluster's secrets are left alone", t.writes && t.Can.RecordsPusher, anotherClustersIsLeftAlone},
		{"naming the cluster adds no version", t.writes && t.Can.RecordsPusher, namingAddsNoVersion},
	}
}

// service returns what the provider says that it can do with Spec, which openDriver has shown to be readable.
func (h Harness) service() driver.Service {
	settings, _ := h.Provider.Read(h.Spec)
	return settings.Service()
}

// checkService holds a driver to what its row promises.
func checkService(t *testing.T, service driver.Service, opened driver.Driver) {
	t.Helper()
	_, writes := opened.(driver.Writer)
	_, sends := opened.(driver.Sender)
	_, lists := opened.(driver.Lister)
	_, describes := opened.(driver.MetadataReader)
	if service.Push != (writes || sends) {
		t.Fatalf("Push is %t, but the driver is a Writer: %t, a Sender: %t", service.Push, writes, sends)
	}
	if _, watches := opened.(driver.Watcher); watches != service.Watches {
		t.Fatalf("Watches is %t, but the driver is a Watcher: %t", service.Watches, watches)
	}
	_, bundles := opened.(driver.Bundler)
	if !bundles && (service.Finds() != lists || (service.Metadata && !describes) || service.ReadsWhole) {
		t.Fatalf("the row says %+v, but the driver is a Lister: %t, a MetadataReader: %t", service, lists, describes)
	}
	if marks := opened.Traits().Marks; marks != (service.Marker != "") {
		t.Fatalf("Marker is %q, but Traits.Marks is %t", service.Marker, marks)
	}
}
