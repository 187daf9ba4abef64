package packed

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/spec/decode"
)

func object(namespace, name string, version int, spec string) string {
	return fmt.Sprintf(`{"apiVersion":"external-secrets.io/v1","kind":"ExternalSecret","metadata":{"managedFields":`+
		`[{"manager":"flux"}],"name":%q,"namespace":%q,"resourceVersion":"%d","uid":"u"},"spec":%s}`,
		name, namespace, version, spec)
}

func list(objects ...string) string {
	return `{"items":[` + strings.Join(objects, ",") + `],"kind":"ExternalSecretList","metadata":{"resourceVersion":"9"}}`
}

func event(kind, object string) string { return `{"type":"` + kind + `","object":` + object + "}\n" }

// otherKinds stands for controller-runtime's cache.
type otherKinds struct{ cache.Cache }

func (otherKinds) Start(context.Context) error           { return nil }
func (otherKinds) WaitForCacheSync(context.Context) bool { return true }

func newCache(t *testing.T, serve http.HandlerFunc) *Cache {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		serve(w, r)
	}))
	t.Cleanup(server.Close)
	c, err := New(&rest.Config{Host: server.URL, QPS: -1}, nil)
	if err != nil {
		t.Fatal(err)
	}
	c.Cache = otherKinds{}
	return c
}

func TestHandlersSeeEveryChangeAlsoAcrossAWatchThatExpires(t *testing.T) {
	const unfit = `{"refreshInterval":"soon"}`
	replies := make(chan string, 3)
	replies <- list(object("a", "kept", 1, `{}`), object("a", "unfit", 2, unfit), object("a", "dropped", 3, `{}`))
	replies <- event("MODIFIED", object("a", "unfit", 10, `{}`)) +
		event("BOOKMARK", `{"metadata":{"resourceVersion":"11"}}`) +
		event("ADDED", object("b", "brief", 12, unfit)) + event("DELETED", object("b", "brief", 13, unfit)) +
		event("ERROR", `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}`)
	replies <- list(object("a", "kept", 1, `{}`), object("a", "unfit", 10, `{}`), object("a", "new", 14, `{}`))
	c := newCache(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("sendInitialEvents") {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		select {
		case reply := <-replies:
			fmt.Fprint(w, reply)
		case <-r.Context().Done():
		}
	})
	seen := make(chan string, 16)
	note := func(what string, object any) {
		es := object.(*esv1.ExternalSecret)
		seen <- fmt.Sprintln(what, es.Name, es.ResourceVersion, decode.Failure(es) == nil, len(es.ManagedFields))
	}
	watched, _ := c.GetInformer(t.Context(), &esv1.ExternalSecret{})
	_, _ = watched.AddEventHandler(toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    func(added any, initial bool) { note(map[bool]string{true: "initial", false: "added"}[initial], added) },
		UpdateFunc: func(before, after any) { note("was", before); note("is", after) },
		DeleteFunc: func(deleted any) { note("deleted", deleted) },
	})
	if err := c.Start(t.Context()); err != nil || !c.WaitForCacheSync(t.Context()) {
		t.Fatal(err)
	}
	for _, want := range []string{
		"initial kept 1 true", "initial unfit 2 false", "initial dropped 3 true", "was unfit 2 false", "is unfit 10 true",
		"added brief 12 false", "deleted brief 12 false", "added new 14 true", "deleted dropped 3 true",
	} {
		if got := <-seen; got != want+" 0\n" {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	err := c.Get(t.Context(), types.NamespacedName{Namespace: "a", Name: "dropped"}, &esv1.ExternalSecret{})
	if !apierrors.IsNotFound(err) {
		t.Errorf("reading a deleted object: %v", err)
	}
}

// Taken for whole, it would make objects look deleted.
func TestAListThatIsCutOffAnywhereIsAnError(t *testing.T) {
	whole := list(object("a", "one", 1, `{}`), object("a", "two", 2, `{}`))
	for length := range len(whole) {
		if _, err := readList(strings.NewReader(whole[:length])); err == nil {
			t.Fatalf("it took %s", whole[:length])
		}
	}
	if read, err := readList(strings.NewReader(whole)); err != nil || len(read.Items) != 2 {
		t.Fatal(read, err)
	}
}

func TestAnIndexFollowsEditsAndReadsGiveCopies(t *testing.T) {
	c := newCache(t, nil)
	_ = c.IndexField(t.Context(), &esv1.ExternalSecret{}, "target",
		func(object client.Object) []string { return []string{object.(*esv1.ExternalSecret).Spec.Target.Name} })
	put := func(namespace, name, target string) {
		_ = c.feeds[0].Update(itemOf(object(namespace, name, 1, `{"data":[{}],"target":{"name":"`+target+`"}}`)))
	}
	wantWriters := func(namespace string, want ...string) {
		t.Helper()
		var found esv1.ExternalSecretList
		err := c.List(t.Context(), &found, client.InNamespace(namespace), client.MatchingFields{"target": "db"})
		var names []string
		for _, es := range found.Items {
			names, es.Spec.Data[0].SecretKey = append(names, es.Name+es.Spec.Data[0].SecretKey), "scribble"
		}
		if err != nil || !slices.Equal(names, want) {
			t.Fatalf("got %v and %v, want %v", names, err, want)
		}
	}
	put("a", "one", "db")
	put("a", "two", "db")
	put("b", "three", "db")
	wantWriters("a", "one", "two")
	put("a", "one", "elsewhere")
	wantWriters("", "two", "three")
	_ = c.feeds[0].Replace(nil, "")
	if len(c.objects.texts)+len(c.objects.indexed) != 0 {
		t.Errorf("it keeps %v and %v", c.objects.texts, c.objects.indexed)
	}
}

func TestAStatusUpdateSendsTheSpecAsStoredOrLeavesItToAPatch(t *testing.T) {
	const spec = `{"fromALaterRelease":12345678901234567890,"refreshInterval":"60m"}`
	answers, sent := make(chan int, 1), make(chan string, 1)
	c := newCache(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent <- string(body)
		w.WriteHeader(<-answers)
		fmt.Fprint(w, object("a", "db", 8, spec))
	})
	_ = c.feeds[0].Add(itemOf(object("a", "db", 7, spec)))
	for _, step := range []struct {
		uid     types.UID
		answer  int // 0 if no request may be made
		version string
		fails   bool
	}{
		{uid: "u", answer: http.StatusOK, version: "8"},
		{uid: "a predecessor's"},
		{uid: "u", answer: http.StatusConflict},
		{uid: "u", answer: http.StatusInternalServerError, fails: true},
		{uid: "u", answer: http.StatusForbidden},
		{uid: "u"},
	} {
		es := &esv1.ExternalSecret{}
		es.Namespace, es.Name, es.UID = "a", "db", step.uid
		answers <- max(step.answer, http.StatusOK)
		version, err := c.UpdateStatus(t.Context(), es, []byte(`{"syncedSpec":"x"}`))
		if version != step.version || (err != nil) != step.fails || (len(sent) == 1) != (step.answer != 0) {
			t.Fatalf("%+v: got %q and %v after %d requests", step, version, err, len(sent))
		}
		if step.answer == 0 {
			<-answers
			continue
		}
		got := gjson.Get(<-sent, `[spec,status,metadata.resourceVersion]`).Raw
		if got != `[`+spec+`,{"syncedSpec":"x"},"7"]` {
			t.Fatalf("it sent %s", got)
		}
	}
}
