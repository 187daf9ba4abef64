package drivertest

import (
	"encoding/base64"
	"maps"
	"strconv"
	"strings"
	"sync"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

const binary = canary + "\x30\x82\xff\xfe\x00"

func sendsAndUnsends(t *trial) {
	s, key := t.open(t.Spec), t.NewKey()
	text := awkward()["escapes"] + canary
	for _, next := range []string{text, text, "other", text} {
		t.push(s, key, keyEntry("", next))
		t.wantValue(s, key, "", next)
	}
	t.wantVersions(key, 3)
	if _, err := t.tryPush(s, key, keyEntry("", binary)); err == nil || t.Can.Binary {
		t.must(err, "push bytes")
		t.wantValue(s, key, "", binary)
	} else {
		t.wantFault(err, fault.Invalid, "encoding: Base64")
	}
	t.must(t.tryRemove(s, key, ""), "delete")
	if !t.Can.IgnoresDeletion {
		t.wantMissing(s, key)
	}
}

func wholeRoundTrip(t *trial) {
	s, key := t.open(t.Spec), t.NewKey()
	for i, data := range []members{awkward(), {"replaced": canary}} {
		t.push(s, key, wholeEntry(data))
		if t.observe(key).Observation().Base64Members {
			for name, text := range data {
				data[name] = base64.StdEncoding.EncodeToString([]byte(text))
			}
		}
		if t.Can.MergesWholeSecret {
			maps.Copy(data, awkward())
		}
		t.wantMembers(s, key, data)
		t.wantVersions(key, i+1)
	}
}

func keyRoundTrip(t *trial) {
	s, key, text := t.open(t.Spec), t.NewKey(), awkward()["escapes"]+canary
	_, err := t.tryPush(s, key, keyEntry("", text))
	if t.traits.Shape == value.Bytes {
		t.must(err, "push")
		t.wantValue(s, key, "", text)
		return
	}
	t.wantFault(err, fault.Invalid, "property")
	t.wantMissing(s, key)
	if t.traits.Shape == value.Object {
		nested := keyEntry("", `{"text": "`+canary+`", "number": 1.50, "nested": {"list": [1, true, null]}}`)
		t.push(s, key, nested)
		t.push(s, key, nested)
		t.wantValue(s, key, "text", canary)
		t.wantValue(s, key, "nested", `{"list":[1,true,null]}`)
		t.wantVersions(key, 1)
	}
}

func propertiesMakeOneVersion(t *trial) {
	s, key, data := t.open(t.Spec), t.NewKey(), awkward()
	t.push(s, key, propertyEntries(data)...)
	t.wantMembers(s, key, data)
	t.wantVersions(key, 1)
	seen := t.observe(key).Observation()
	if seen.State != driver.Live || seen.Marked != t.traits.Marks || seen.Misconfigured {
		t.Errorf("after a push the secret is observed as %+v", seen)
	}

	t.push(s, key, keyEntry("plain", "changed"), keyEntry("added", canary))
	data["plain"], data["added"] = "changed", canary
	t.wantMembers(s, key, data)
	t.wantVersions(key, 2)
}

func noWriteWhenEqual(t *trial) {
	first, second := t.open(t.Spec), t.open(t.Spec)
	forms := [][]store.Entry{propertyEntries(awkward())}
	if t.traits.Push.IgnoresProperty {
		forms[0] = []store.Entry{keyEntry("", awkward()["escapes"])}
	}
	if !t.traits.Push.NeedsSecretKey {
		forms = append(forms, []store.Entry{wholeEntry(awkward())})
	}
	for _, entries := range forms {
		key := t.NewKey()
		if !t.push(first, key, entries...).Writes {
			t.Error("the first push claims to have written nothing")
		}
		if t.push(first, key, entries...).Writes || t.push(second, key, entries...).Writes {
			t.Error("an equal value was written again")
		}
		t.wantVersions(key, 1)
	}
}

// rehearsalForeseesThePush holds `keyferry diff` to what a push then stores.
func rehearsalForeseesThePush(t *trial) {
	rehearsal, rehearsed := &store.Rehearsal{}, *t
	rehearsed.Provider = rehearsal.Of(t.Provider)
	key, entry := t.NewKey(), keyEntry("a", canary)
	verb := store.Creates
	// Some services take a push only into an entry that a person has made.
	if t.observe(key).Observation().State != driver.Absent {
		verb = store.Updates
	}
	t.push(rehearsed.open(t.Spec), key, entry)
	if effects := rehearsal.Take(); len(effects) != 1 || effects[0].Verb != verb {
		t.Errorf("it foresees %d effects, want one with verb %d", len(effects), verb)
	}
	t.wantMissing(t.open(t.Spec), key)

	t.push(t.open(t.Spec), key, entry)
	*rehearsal = store.Rehearsal{}
	t.push(rehearsed.open(t.Spec), key, entry)
	if effects := rehearsal.Take(); len(effects) > 0 {
		t.Error("it foresees a write of what is stored already")
	}
}

// backToAnEarlierValue catches an idempotency token that is made from the value alone.
func backToAnEarlierValue(t *trial) {
	s, key := t.open(t.Spec), t.NewKey()
	for i, text := range []string{"A", "B", "A", "B"} {
		t.push(s, key, keyEntry("a", text))
		t.wantPushed(s, key, text)
		t.wantVersions(key, i+1)
	}
}

func exactBytesOrRefusal(t *trial) {
	s, push, keepsBytes := t.open(t.Spec), t.traits.Push, t.traits.Shape == value.Map && !t.Can.Fields
	for _, form := range []struct {
		entry    store.Entry
		property string
		exact    bool
	}{
		{keyEntry("", binary), "", t.Can.Binary && t.traits.Shape == value.Bytes},
		{keyEntry("a", binary), "a", keepsBytes},
		{wholeEntry(members{"a": binary}), "a", keepsBytes},
	} {
		if (form.property == "" && t.traits.Shape == value.Map) || (form.property != "" && push.IgnoresProperty) ||
			(form.entry.SecretKey == "" && push.NeedsSecretKey) {
			continue
		}
		key, want := t.NewKey(), binary
		if form.entry.SecretKey == "" && t.observe(key).Observation().Base64Members {
			form.exact, want = true, base64.StdEncoding.EncodeToString([]byte(binary))
		}
		_, err := t.tryPush(s, key, form.entry)
		if form.exact {
			t.must(err, "push bytes")
			t.wantValue(s, key, form.property, want)
		} else {
			t.wantFault(err, fault.Invalid, "encoding: Base64")
			t.wantMissing(s, key)
		}
	}
}

func ifNotExists(t *trial) {
	s, key := t.open(t.Spec), t.NewKey()
	for _, data := range []members{{"a": "first"}, {"a": "second", "b": "second"}, {"b": "third"}} {
		_, err := s.Push(t.Context(), store.Change{Target: t.target(key), Entries: propertyEntries(data), IfNotExists: true})
		t.must(err, "push")
	}
	t.wantMembers(s, key, members{"a": "first", "b": "second"})
	t.wantVersions(key, 2)
}

func removingKeepsTheRest(t *trial) {
	s, key := t.open(t.Spec), t.NewKey()
	t.push(s, key, propertyEntries(members{"a": "1", "b": "2", "c": canary})...)
	for range 2 {
		t.must(t.tryRemove(s, key, "a", "b"), "remove two properties")
		t.wantMembers(s, key, members{"c": canary})
		t.wantVersions(key, 2)
	}
	t.must(t.tryRemove(s, key, "c"), "remove the last property")
	t.wantMissing(s, key)
}

func deleteAndPushAgain(t *trial) {
	s, key := t.open(t.Spec), t.NewKey()
	for range 2 {
		t.push(s, key, keyEntry("a", canary))
		t.wantPushed(s, key, canary)
		t.deleteKey(s, key, "a")
		t.wantMissing(s, key)
		t.deleteKey(s, key, "a")
	}
}

// concurrentProperties relies on the key's lock. With compare-and-swap it also races two
// Pools, of which one may run out of attempts, but never lose a write that it reported.
func concurrentProperties(t *trial) {
	stores, key, want := []*store.Store{t.open(t.Spec)}, t.NewKey(), members{}
	if t.Can.CompareAndSwap {
		stores = append(stores, t.open(t.Spec))
	}
	t.push(stores[0], key, keyEntry("first", canary))
	want["first"] = canary
	var pushes sync.WaitGroup
	for i := range 30 {
		name := "p" + strconv.Itoa(i)
		want[name] = canary + name
		pushes.Go(func() {
			var err error
			for range 30 {
				_, err = t.tryPush(stores[i%len(stores)], key, keyEntry(name, canary+name))
				if !fault.Is(err, fault.Conflict) {
					break
				}
			}
			if err != nil {
				t.Errorf("push %s: %v", name, err)
			}
		})
	}
	pushes.Wait()
	t.wantMembers(stores[0], key, want)
}

func stableIdentity(t *trial) {
	s, key := t.open(t.Spec), t.NewKey()
	created := t.push(s, key, keyEntry("a", "1")).Identity
	if updated := t.push(s, key, keyEntry("a", "2")).Identity; updated != created {
		t.Error("the identity changed with the value")
	}
	others := []*store.Store{t.open(t.Spec)}
	if t.Alias != nil {
		others = append(others, t.open(t.Alias))
	}
	for _, other := range others {
		identity, err := other.Identify(t.Context(), t.target(key))
		t.must(err, "identify")
		if identity != created {
			t.Error("the identity differs through another store")
		}
	}
	if t.push(s, t.NewKey(), keyEntry("a", "2")).Identity == created {
		t.Error("two secrets have one identity")
	}
}

// noValueInAnError provokes refusals around the canary, for which every error is searched.
func noValueInAnError(t *trial) {
	s, oversized := t.open(t.Spec), strings.Repeat(canary, 100_000)
	for _, entry := range []store.Entry{
		keyEntry("a", oversized),
		keyEntry("a", "{{"+canary+"}}"),
		keyEntry("", `{"`+canary+`": 1, "`+canary+`": "\ud800`+canary+`"`),
		keyEntry("", `{"`+canary+`": 1, "`+canary+`": 2}`),
	} {
		key := t.NewKey()
		if _, err := t.tryPush(s, key, entry); err != nil {
			t.wantFault(err, fault.Invalid)
			t.wantMissing(s, key)
		}
		_, _ = t.read(s, key, "absent.property")
		t.must(t.tryRemove(s, key, ""), "delete")
	}
}

func staleWriteConflicts(t *trial) {
	s, key := t.open(t.Spec), t.NewKey()
	stale, err := value.Empty(t.traits.Shape).With(keyEntry("a", "stale").Piece)
	t.must(err, "make a value")
	opened := t.openDriver()
	// The first round observes an absent secret, and the second a live one.
	for _, newer := range []string{"created", "updated"} {
		remote, err := opened.(driver.Writer).Observe(t.Context(), t.target(key))
		t.must(err, "observe")
		t.push(s, key, keyEntry("a", newer))
		_, err = remote.Put(t.Context(), stale)
		t.wantFault(classified(opened, err), fault.Conflict)
		t.wantPushed(s, key, newer)
	}
}
