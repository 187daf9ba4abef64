package onepassword_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi/httpapitest"
	"github.com/keyferry/keyferry/internal/provider/onepassword"
	"github.com/keyferry/keyferry/internal/store"
	"github.com/keyferry/keyferry/internal/store/drivertest"
	"github.com/keyferry/keyferry/test/hermetic"
)

func TestMain(m *testing.M) {
	defer hermetic.Apply()()
	m.Run()
}

type connectFixture struct {
	*drivertest.Fixture
	service *emulator
	server  *httpapitest.Server
}

func newConnectFixture(t *testing.T) connectFixture {
	service := newEmulator()
	credentials := texts{"token": connectToken + "\n", "stranger": strangerToken, "wrong": "wrong"}
	return connectFixture{
		drivertest.NewFixture(t, onepassword.ConnectProvider(), credentials), service, httpapitest.Serve(t, service.routes()),
	}
}

func (f connectFixture) spec(token, vaults string) string {
	return fmt.Sprintf(`connectHost: %q, vaults: {%s},
		auth: {secretRef: {connectTokenSecretRef: {name: credentials, key: %s}}}`, f.server.URL, vaults, token)
}

func (f connectFixture) withSamples() (opened *store.Store, loginID string) {
	f.server.Locked(func() { loginID = f.service.seedSamples() })
	return f.Open(f.spec("token", "second: 2, first: 1")), loginID
}

func (f connectFixture) save(vault string, saved item) (stored item) {
	f.server.Locked(func() { stored = f.service.save(vault, saved) })
	return stored
}

func (f connectFixture) titled(title string) (found item) {
	f.server.Locked(func() {
		for _, each := range f.service.items {
			if each.Title == title && (found.ID == "" || each.ID < found.ID) {
				found = each
			}
		}
	})
	return found
}

func (f connectFixture) edit(title string, change func(*item)) {
	found := f.titled(title)
	change(&found)
	f.save(found.Vault["id"], found)
}

func TestConnectConformance(t *testing.T) {
	f := newConnectFixture(t)
	drivertest.Run(t, drivertest.Harness{
		Provider: onepassword.ConnectProvider(), Cluster: f.Cluster, Server: f.server,
		Spec: f.Spec(f.spec("token", "first: 1")), Alias: f.Spec(f.spec("token", firstVault+": 1")),
		Denied: f.Spec(f.spec("stranger", "first: 1")),
		Seed: func(t *testing.T, key string, members texts) {
			seeded := item{Title: key}
			for label, text := range members {
				seeded.Fields = append(seeded.Fields, fieldsOf(label, text)...)
			}
			f.save(firstVault, seeded)
			// A find reads every item, and bad replies are tried at each of its requests.
			t.Cleanup(func() { f.server.Locked(func() { clear(f.service.items) }) })
		},
		SeedNamesake: func(_ *testing.T, key string) { f.save(firstVault, item{Title: key}) },
		Versions:     func(_ *testing.T, key string) int { return f.titled(key).Version },
		Delete: func(_ *testing.T, key string) {
			id := f.titled(key).ID
			f.server.Locked(func() { delete(f.service.items, id) })
		},
		Rename: func(_ *testing.T, key, newKey string) { f.edit(key, func(found *item) { found.Title = newKey }) },
		Tag:    func(_ *testing.T, key, tag string) { f.edit(key, func(found *item) { found.Tags = []string{tag} }) },
		HideWrites: func(*testing.T) func() {
			f.server.Locked(func() { f.service.frozen = maps.Clone(f.service.items) })
			return func() { f.server.Locked(func() { f.service.frozen = nil }) }
		},
		Can: drivertest.Abilities{Find: true, Fields: true, SilentWrites: true},
	})
}

func TestConnectSpecs(t *testing.T) {
	f := newConnectFixture(t)
	f.Must(f.Validate(f.spec("token", "first: 1, "+secondVault+": 2")))
	f.WantFault(f.Validate(f.spec("wrong", "first: 1")), fault.Unauthenticated)
	f.WantFault(f.Validate(f.spec("token", "first: 1, second: 1")), fault.Invalid, "different number")
	f.WantFault(f.Validate(f.spec("token", "")), fault.Invalid, "at least one")
	for _, vault := range []string{"typo", "vault000000000000000000003"} {
		f.WantFault(f.Validate(f.spec("token", vault+": 1")), fault.Invalid, vault)
		f.WantReadFault(f.Open(f.spec("token", vault+": 1")), esv1.RemoteRef{Key: "login"}, fault.Invalid)
	}
	f.server.Locked(func() { f.service.spurious = 2 })
	f.Must(f.Validate(f.spec("token", "first: 1")))
	f.ClusterStore = true
	f.WantFault(f.Validate(f.spec("token", "first: 1")), fault.Invalid, "needs a namespace")
}

func TestFiveFieldsOfAnItemNeedAtMostTwoCalls(t *testing.T) {
	for vault, want := range map[string]int{firstVault: 1, secondVault: 2, thirdVault: 2} {
		f := newConnectFixture(t)
		f.save(vault, item{Title: "db", Fields: fieldsOf("a", "1", "b", "2", "c", "3", "d", "4", "e", "5")})
		opened := f.Open(f.spec("token", "first: 1, second: 2, last: 3"))
		f.WantValue(opened, esv1.RemoteRef{Key: "db", Property: "a"}, "1")
		before, reader := f.server.Total(), opened.Reader(time.Now())
		for _, label := range []string{"a", "b", "c", "d", "e"} {
			_, err := reader.Value(t.Context(), esv1.RemoteRef{Key: "db", Property: label})
			f.Must(err)
		}
		if calls := f.server.Total() - before; calls != want {
			t.Errorf("in %s they took %d calls, want %d", vault, calls, want)
		}
	}
}

func TestConnectProperties(t *testing.T) {
	f := newConnectFixture(t)
	opened, id := f.withSamples()
	f.save(secondVault, item{Title: `say "hi"`, Fields: fieldsOf("twice", "1", "twice", "2", "once", "3")})
	for _, test := range [][3]string{
		{"login", "", "p&ss <wörd>"}, {id, "field/username", "app"}, {"login", "file/ca.pem", "\x00\xffpem"},
		{"document", "", "A"}, {"document", "b.txt", "B"}, {"document", "field/note", ""}, {`say "hi"`, "once", "3"},
		{f.titled("other").ID, "host", "db"},
	} {
		f.WantValue(opened, esv1.RemoteRef{Key: test[0], Property: test[1]}, test[2])
	}
	f.WantExtract(opened, esv1.RemoteRef{Key: "document"}, texts{"a.txt": "A", "b.txt": "B"})
	f.WantExtract(opened, esv1.RemoteRef{Key: "login", Property: "file/"}, texts{"ca.pem": "\x00\xffpem"})
	f.WantExtract(opened, esv1.RemoteRef{Key: "login", Property: "absent"}, texts{})
	f.WantReadFault(opened, esv1.RemoteRef{Key: `say "hi"`, Property: "twice"}, fault.Invalid, "several")
	f.WantReadFault(opened, esv1.RemoteRef{Key: "login", Version: "1"}, fault.Invalid, "version")
	f.WantReadFault(f.OpenScoped(f.spec("token", "first: 1"), "item*"), esv1.RemoteRef{Key: id}, fault.Denied, "scope")

	f.WantFind(opened, esv1.Find{Name: &esv1.FindName{Regexp: "^p"}}, texts{"password": "p&ss <wörd>", "port": "5432"})
	f.WantFind(opened, esv1.Find{Path: new("other")}, texts{"host": "db"})
	_, err := opened.Reader(time.Now()).Find(t.Context(), esv1.Find{})
	f.WantFault(err, fault.Invalid, "twice")
	f.WantFault(f.Push(opened, `say "hi"`, "twice", "4"), fault.Invalid, "several")
	f.Must(f.Push(opened, `say "hi"`, "once", "4"))
}

func TestARememberedIDHidesNeitherAnEarlierVaultNorAnArchive(t *testing.T) {
	f := newConnectFixture(t)
	opened, _ := f.withSamples()
	host := esv1.RemoteRef{Key: "other", Property: "host"}
	f.WantValue(opened, host, "db")
	override := f.save(firstVault, item{Title: "other", Fields: fieldsOf("host", "override")})
	f.WantValue(opened, host, "override")
	override.State = "ARCHIVED"
	f.save(firstVault, override)
	f.WantValue(opened, host, "db")
}

func TestAVaultIsPassedOverOnlyWhileItIsUnchangedAndTheItemIsFound(t *testing.T) {
	f := newConnectFixture(t)
	opened, host := f.Open(f.spec("token", "first: 1, second: 2, last: 3")), esv1.RemoteRef{Key: "db", Property: "host"}
	put := func(vault, text string) item { return f.save(vault, item{Title: "db", Fields: fieldsOf("host", text)}) }
	deepest := put(thirdVault, "deepest")
	f.WantValue(opened, host, "deepest")
	override := put(secondVault, "override")
	f.WantValue(opened, host, "override")
	delete(f.service.items, override.ID)
	f.WantValue(opened, host, "deepest")
	f.WantValue(opened, host, "deepest")

	// The item moves, and the listing is late to tell.
	delete(f.service.items, deepest.ID)
	put(firstVault, "moved")
	f.service.changes[firstVault]--
	f.WantValue(opened, host, "moved")
}

func TestConnectPushesKeepWhatIsNotTheirs(t *testing.T) {
	f := newConnectFixture(t)
	opened, _ := f.withSamples()
	f.Must(f.PushWithMetadata(opened, "new", "", "1", `{"vault": "second", "tags": ["a"]}`))
	f.Must(f.PushWithMetadata(opened, "new", "", "1", `{"tags": ["b"]}`))
	if made := f.titled("new"); made.Vault["id"] != secondVault || made.Tags[0] != "b" || made.Category != "SERVER" {
		t.Errorf("the new item is %+v", made)
	}
	f.WantFault(f.PushWithMetadata(opened, "next", "", "1", `{"vault": "third"}`), fault.Invalid, "third")
	f.Must(f.RemovePushed(opened, "login", ""))
	f.Must(f.RemovePushed(opened, "login", "username"))
	if left := f.titled("login"); len(left.Fields) > 0 || len(left.Files) != 1 || left.Novelty != "kept" {
		t.Errorf("what is left is %+v", left)
	}
}
