package onepassword_test

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	op "github.com/1password/onepassword-sdk-go"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/provider/onepassword"
	"github.com/keyferry/keyferry/internal/store"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/store/drivertest"
)

const (
	sdkAuth = `auth: {serviceAccountSecretRef: {name: credentials, key: token}}, `
	inVault = sdkAuth + `vault: first`
)

type sdkFixture struct {
	*drivertest.Fixture
	*doubles
}

func newSDKFixture(t *testing.T) sdkFixture {
	sdk := &doubles{items: map[string]op.Item{}}
	credentials := texts{"token": "ops_token\n", "wrong": "ops_wrong"}
	return sdkFixture{drivertest.NewFixture(t, onepassword.SDKProviderWith(sdk.logIn), credentials), sdk}
}

func (f sdkFixture) seed(_ *testing.T, title string, members texts) {
	seeded := op.Item{Title: title}
	for name, text := range members {
		seeded.Fields = append(seeded.Fields, op.ItemField{ID: name, Title: name, Value: text})
	}
	f.locked(func() { f.save(seeded) })
}

func (f sdkFixture) titled(title string) (found op.Item) {
	f.locked(func() { found, _ = driver.Only(f.matching(title)) })
	return found
}

func (f sdkFixture) edit(title string, change func(*op.Item)) {
	found := f.titled(title)
	change(&found)
	f.locked(func() { f.save(found) })
}

func (f sdkFixture) wantCalls(want int, work func()) {
	f.Helper()
	f.locked(func() { f.calls = 0 })
	work()
	f.locked(func() {
		if f.calls != want {
			f.Errorf("it took %d calls, want %d", f.calls, want)
		}
	})
}

// byReference spells the suite's key and property as the one key that this provider takes in spec.data.
type byReference struct{ vaultDriver }

type vaultDriver interface {
	driver.Driver
	driver.Bundler
	driver.Lister
	driver.Writer
}

func (r byReference) BundleOf(selection driver.Selection) (driver.Ref, error) {
	// No reference can name a title that has a slash.
	selection.Extract = selection.Extract || strings.Contains(selection.Key, "/")
	if !selection.Extract {
		selection.Key += "/" + cmp.Or(selection.Property, "password")
	}
	return r.vaultDriver.BundleOf(selection)
}

func (r byReference) Get(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	secret, err := r.vaultDriver.Get(ctx, ref)
	return secret, fault.Wrap(err, "%q", ref.Key)
}

func TestSDKConformance(t *testing.T) {
	f := newSDKFixture(t)
	provider := onepassword.SDKProviderWith(f.logIn).Wrapped(func(opened driver.Driver, _ driver.Config) driver.Driver {
		return byReference{opened.(vaultDriver)}
	})
	drivertest.Run(t, drivertest.Harness{
		Provider: provider, Cluster: f.Cluster, Spec: f.Spec(inVault), Alias: f.Spec(sdkAuth + "vault: " + firstVault),
		Seed: func(t *testing.T, key string, members texts) {
			f.seed(t, key, members)
			t.Cleanup(func() { f.locked(func() { clear(f.items) }) })
		},
		SeedNamesake: func(t *testing.T, key string) { f.seed(t, key, nil) },
		Versions:     func(_ *testing.T, key string) int { return int(f.titled(key).Version) },
		Rename:       func(_ *testing.T, key, newKey string) { f.edit(key, func(found *op.Item) { found.Title = newKey }) },
		Tag: func(_ *testing.T, key, tag string) {
			f.edit(key, func(found *op.Item) { found.Tags = []string{tag} })
		},
		Can: drivertest.Abilities{Find: true, Fields: true},
	})
}

func TestSDKSpecsAndErrors(t *testing.T) {
	f := newSDKFixture(t)
	for spec, want := range (texts{inVault: "1Password SDK", inVault + ", integrationInfo: {name: app}": "app"}) {
		f.Must(f.Validate(spec))
		if f.info != (onepassword.IntegrationInfo{Name: want, Version: "v1.0.0"}) {
			t.Errorf("the SDK was told %v", f.info)
		}
	}
	f.WantFault(f.Validate(inVault+", environment: a"), fault.Invalid, "exactly one")
	f.WantFault(f.Validate(sdkAuth+"vault: typo"), fault.Invalid, "0 vaults")
	f.WantFault(f.Validate(strings.Replace(inVault, "key: token", "key: wrong", 1)), fault.Unauthenticated)
	for failure, kind := range map[error]fault.Kind{
		&op.RateLimitExceededError{}: fault.Throttled, errors.New("resource not found: hunter2"): fault.Invalid,
		errors.New("wasm error: out of bounds memory access"): fault.Unavailable, errors.New("Forbidden"): fault.Denied,
	} {
		f.locked(func() { f.failure = failure })
		err := f.Push(f.Open(inVault), "db", "", "1")
		f.WantFault(err, kind)
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the SDK's text shows: %v", err)
		}
	}
}

func TestTheReferencesOfASyncTakeOneCall(t *testing.T) {
	f := newSDKFixture(t)
	f.seed(t, "db", texts{"a": "1", "b": "2", "c": "3", "d": "4", "e": "5"})
	reader := f.Open(inVault).Reader(time.Now())
	refs := []esv1.RemoteRef{
		{Key: "db/a"}, {Key: "/db/b"}, {Key: "db/c", Property: "ignored"}, {Key: "db/d"}, {Key: "db/e"},
	}
	f.wantCalls(1, func() {
		reader.Prefetch(t.Context(), refs)
		for i, ref := range refs {
			if got, err := reader.Value(t.Context(), ref); string(got) != strconv.Itoa(i+1) {
				t.Errorf("%s gave %q and %v", ref.Key, got, err)
			}
		}
	})
	f.WantReadFault(f.Open(inVault), esv1.RemoteRef{Key: "db"}, fault.Invalid, "item/field")
}

func TestTheCacheServesReadsButNoPush(t *testing.T) {
	f := newSDKFixture(t)
	f.seed(t, "db", texts{"a": "1"})
	opened := f.Open(inVault + ", cache: {}")
	read := func(want texts) {
		f.WantValue(opened, esv1.RemoteRef{Key: "db/a"}, want["a"])
		f.WantExtract(opened, esv1.RemoteRef{Key: "db"}, want)
		f.WantFind(opened, esv1.Find{}, want)
	}
	f.wantCalls(3, func() { read(texts{"a": "1"}) })
	f.edit("db", func(found *op.Item) { found.Fields = []op.ItemField{{ID: "a", Title: "a", Value: "2"}} })
	f.wantCalls(0, func() { read(texts{"a": "1"}) })
	f.Must(f.Push(opened, "db", "b", "3"))
	read(texts{"a": "2", "b": "3"})
	for _, small := range []string{"ttl: 1ns", "maxSize: 1"} {
		opened = f.Open(inVault + ", cache: {" + small + "}")
		read(texts{"a": "2", "b": "3"})
		f.wantCalls(1, func() { f.WantValue(opened, esv1.RemoteRef{Key: "db/a"}, "2") })
	}
}

func TestSDKFilesAndPushes(t *testing.T) {
	f := newSDKFixture(t)
	f.seed(t, "doc", texts{"a": "1"})
	f.edit("doc", func(found *op.Item) {
		found.Category, found.Document = op.ItemCategoryDocument, &op.FileAttributes{ID: "own", Name: "own.txt"}
		found.Files = []op.ItemFile{{FieldID: "field", Attributes: op.FileAttributes{ID: "more", Name: "more.txt"}}}
	})
	opened, id := f.Open(inVault), f.titled("doc").ID
	f.WantExtract(opened, esv1.RemoteRef{Key: id}, texts{"own.txt": id + ":own", "more.txt": id + ":more"})
	f.WantFind(opened, esv1.Find{Path: new("doc")}, texts{"a": "1", "more.txt": id + ":more"})
	f.Must(f.RemovePushed(opened, "doc", "a"))
	if left := f.titled("doc"); left.Document == nil || len(left.Fields) > 0 {
		t.Errorf("what is left is %+v", left)
	}

	f.Must(f.PushWithMetadata(opened, "new", "site", "1", `{"fieldType": "URL", "tags": ["a"]}`))
	f.Must(f.Push(opened, "new", "site", "2"))
	made := f.titled("new")
	if made.Fields[0].FieldType != op.ItemFieldTypeURL || !slices.Equal(made.Tags, []string{"a"}) {
		t.Errorf("the new item is %+v", made)
	}
	f.Must(f.PushWhole(opened, "new", "ignored", texts{"b": "3"}))
	f.WantExtract(opened, esv1.RemoteRef{Key: "new"}, texts{"b": "3"})
	f.Must(opened.Remove(t.Context(), store.Removal{
		Target: driver.Target{Key: "new"}, Properties: []string{"ignored"}, WholeSecrets: []string{"ignored"},
	}))
	f.WantReadFault(opened, esv1.RemoteRef{Key: "new/b"}, fault.NotFound)
}

func TestEnvironments(t *testing.T) {
	f := newSDKFixture(t)
	f.variables = []op.EnvironmentVariable{{Name: "A", Value: "1"}, {Name: "B", Value: "2"}}
	const spec = sdkAuth + "environment: id"
	opened, all := f.Open(spec), texts{"A": "1", "B": "2"}
	f.WantValue(opened, esv1.RemoteRef{Key: "A"}, "1")
	f.WantReadFault(opened, esv1.RemoteRef{Key: "C"}, fault.NotFound)
	f.WantExtract(opened, esv1.RemoteRef{Key: "ignored"}, all)
	f.WantExtract(opened, esv1.RemoteRef{Key: "ignored", Property: "B"}, texts{"B": "2"})
	f.WantFind(opened, esv1.Find{Name: &esv1.FindName{Regexp: "ignored"}}, all)
	f.WantFault(f.Push(opened, "A", "", "3"), fault.Unsupported)

	scoped := f.OpenScoped(spec, "A")
	f.WantFind(scoped, esv1.Find{}, texts{"A": "1"})
	_, err := scoped.Reader(time.Now()).Members(t.Context(), esv1.RemoteRef{Key: "A"})
	f.WantFault(err, fault.Denied, "scope")
}
