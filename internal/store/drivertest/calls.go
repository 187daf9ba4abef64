package drivertest

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/httpapi/httpapitest"
	"github.com/keyferry/keyferry/internal/store"
)

func fiveMembers() members { return members{"a": canary, "b": "2", "c": "3", "d": "4", "e": "5"} }

// wantFewCalls fails if work makes more requests than one read may.
func (t *trial) wantFewCalls(work func()) {
	t.Helper()
	before := t.Server.Total()
	work()
	if calls, most := t.Server.Total()-before, max(1, t.CallsPerRead); calls < 1 || calls > most {
		t.Errorf("it took %d calls, want 1 to %d", calls, most)
	}
}

func (t *trial) mustRead(reader *store.Reader, key, property string) {
	t.Helper()
	_, err := reader.Value(t.Context(), esv1.RemoteRef{Key: key, Property: property})
	t.must(err, "read")
}

// propertiesShareARead also shows that the login is kept, and that a name is looked up once.
func propertiesShareARead(t *trial) {
	key := t.NewKey()
	t.Seed(t.T, key, fiveMembers())
	s := t.open(t.Spec)
	t.mustRead(s.Reader(time.Now()), key, "a")
	t.wantFewCalls(func() {
		reader := s.Reader(time.Now())
		for property := range fiveMembers() {
			t.mustRead(reader, key, property)
		}
	})
}

func syncsShareARead(t *trial) {
	keys := make([]string, 20)
	for i := range keys {
		keys[i] = t.NewKey()
		t.Seed(t.T, keys[i], fiveMembers())
	}
	s := t.open(t.Spec)
	t.mustRead(s.Reader(time.Now()), keys[0], "a")
	due := time.Now()
	t.wantFewCalls(func() {
		for _, key := range keys {
			t.mustRead(s.Reader(due), key, "a")
		}
	})
}

func logsInAgain(t *trial) {
	key := t.NewKey()
	t.Seed(t.T, key, fiveMembers())
	s := t.open(t.Spec)
	for range 2 {
		if !t.pulls {
			t.pushMembers(s, key, fiveMembers())
		}
		t.wantMembers(s, key, fiveMembers())
		t.ExpireLogins(t.T)
	}
}

// openImpatient returns a Store that has not logged in, and that does not retry.
func (t *trial) openImpatient() *store.Store {
	spec := t.Spec.DeepCopy()
	spec.RetrySettings = &esv1.RetrySettings{MaxRetries: new(int32(0))}
	return t.open(spec)
}

func badRepliesToReads(t *trial) {
	key := t.NewKey()
	t.Seed(t.T, key, members{"a": canary, key: canary})
	t.Server.BadReplies(t.T, httpapitest.Operation{Raw: t.Can.RawReplies, Run: func() (string, error) {
		return t.read(t.openImpatient(), key, "a")
	}})
	if !t.Can.Find {
		return
	}
	t.Run("find", func(inner *testing.T) {
		t.Server.BadReplies(inner, httpapitest.Operation{Raw: t.Can.RawReplies, Run: func() (string, error) {
			found, err := t.openImpatient().Reader(time.Now()).Find(t.Context(), t.find(key))
			return fmt.Sprintf("%q", found.Values), t.searched(err)
		}})
	})
}

// badRepliesToWrites holds a success to what the service then has.
func badRepliesToWrites(t *trial) {
	var key string
	fresh := func() {
		// Keys that pile up would make each call dearer where a service lists them all.
		if key != "" && t.Delete != nil && t.Versions != nil && t.Versions(t.T, key) > 0 {
			t.Delete(t.T, key)
		}
		key = t.NewKey()
	}
	pushed := func() { fresh(); t.push(t.open(t.Spec), key, keyEntry("a", "old")) }
	outcome := func(err error) (string, error) {
		if err != nil || t.Versions == nil {
			return "", err
		}
		return strconv.Itoa(t.Versions(t.T, key)) + " versions", nil
	}
	push := func() (string, error) {
		_, err := t.tryPush(t.openImpatient(), key, keyEntry("a", canary))
		return outcome(err)
	}
	remove := func() (string, error) { return outcome(t.tryRemove(t.openImpatient(), key, "a")) }
	for name, operation := range map[string]httpapitest.Operation{
		"create": {Prepare: fresh, Run: push},
		"update": {Prepare: pushed, Run: push},
		"delete": {Prepare: pushed, Run: remove},
	} {
		operation.Raw = t.Can.RawReplies || t.Can.SilentWrites
		t.Run(name, func(inner *testing.T) { t.Server.BadReplies(inner, operation) })
	}
}
