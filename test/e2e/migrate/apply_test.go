package migrate_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/keyferry/keyferry/test/e2e/takeover/rig"
	"github.com/keyferry/keyferry/test/testenv"
)

const (
	group = "external-secrets.io"
	flux  = "kustomize-controller"
	// The duration is one that a typed client would respell.
	alphaSpec = `spec: {refreshInterval: 90m, secretStoreRef: {name: fake}, dataFrom: [{key: login}], ` +
		`target: {template: {data: {out: "{{ .password | toString }}"}}}}`
)

// oldCluster began on v0.4 and was upgraded to v0.15, whose webhooks are now gone.
type oldCluster struct {
	*rig.Cluster
	dead, dir string
	pulls     []*rig.Object
}

func startOldCluster(t *testing.T, old bool) *oldCluster {
	c := &oldCluster{Cluster: rig.Start(t, testenv.ClusterOptions{Old: old}), dead: rig.DeadWebhook(t), dir: t.TempDir()}
	install := func(versions ...string) {
		for _, kind := range []string{"ExternalSecret", "SecretStore"} {
			rig.Must(t, c.InstallCRDs(asJSON(t, oldCRD(t, group, kind, versions...))))
		}
	}
	install("v1alpha1")
	c.ApplyAs(t, flux, rig.New(t, "v1alpha1", "SecretStore", "fake",
		`metadata: {annotations: {note: %[1]s}}, `+
			`spec: {provider: {fake: {data: [{key: login, valueMap: {password: %[1]s}}]}}}`,
		secretValue))
	for i := range 8 {
		spec := alphaSpec
		if i == 0 { // It is going to be stored at v1beta1, where ESO's conversion spelt the engine out.
			spec = strings.Replace(spec, "template: {", "template: {engineVersion: v1, ", 1)
		}
		pull := c.ApplyAs(t, flux,
			rig.New(t, "v1alpha1", "ExternalSecret", fmt.Sprint("pull-", i), `metadata: {labels: {app: shop}}, `+spec))
		c.Patch(t, "external-secrets", pull, `status: {syncedResourceVersion: 1-a}`)
		c.pulls = append(c.pulls, c.Patch(t, "editor", pull, `metadata: {labels: {first: a}}`))
	}
	// With no managedFields to fold, it must be stored anew all the same.
	c.pulls[6] = c.Patch(t, "editor", c.pulls[6], `metadata: {managedFields: [{}]}`)
	install("v1alpha1", "v1beta1")
	c.Patch(t, "editor", rig.At("v1beta1", c.pulls[0]), `metadata: {labels: {second: b}}`)
	c.setWebhook(t, "ExternalSecret", "v1beta1")
	c.setWebhook(t, "SecretStore", "v1beta1")
	c.Create(t, "helm", webhookConfiguration(t, "externalsecret-validate", "externalsecrets", c.dead))
	c.Create(t, "helm", webhookConfiguration(t, "policy-engine", "clusterpushsecrets", c.dead))
	return c
}

// setWebhook waits until the dead webhook is in force, which a read at the version given shows.
func (c *oldCluster) setWebhook(t *testing.T, kind, failing string) {
	c.Patch(t, "helm", oldCRD(t, group, kind), `spec: {conversion: %s}`, rig.Conversion(c.dead))
	probe := rig.New(t, failing, kind, map[string]string{"ExternalSecret": "pull-1", "SecretStore": "fake"}[kind], "")
	testenv.Eventually(t, func() error {
		if _, err := c.Resource(probe).
			Get(t.Context(), probe.GetName(), metav1.GetOptions{}); err == nil ||
			!strings.Contains(err.Error(), "conversion webhook") {
			return fmt.Errorf("want a failure of the webhook, have %w", err)
		}
		return nil
	})
}

// applyThrough runs --apply behind a proxy. The interceptor sees each write, and passes it on by calling forward.
func (c *oldCluster) applyThrough(t *testing.T, intercept func(request string, forward func())) *exec.Cmd {
	target, err := url.Parse(c.Config.Host)
	rig.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(c.Config)
	rig.Must(t, err)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if forward := func() { proxy.ServeHTTP(w, r) }; r.Method == http.MethodGet {
			forward()
		} else {
			intercept(r.Method+" "+filepath.Base(r.URL.Path), forward)
		}
	}))
	t.Cleanup(server.Close)
	rig.Must(t, os.WriteFile(kubeconfig, fmt.Appendf(nil,
		"{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}",
		server.URL), 0o600))
	return command(t, c.dir, kubeconfig, "--apply")
}

// killAfter lets a write happen, and kills the command before it hears of it.
func (c *oldCluster) killAfter(t *testing.T, last string) {
	reached := make(chan struct{})
	process := c.applyThrough(t, func(request string, forward func()) {
		if forward(); request == last {
			reached <- struct{}{}
			<-reached
		}
	})
	var log strings.Builder
	process.Stdout, process.Stderr = &log, &log
	rig.Must(t, process.Start())
	ended := make(chan error, 1)
	go func() { ended <- process.Wait() }()
	select {
	case <-reached:
		rig.Must(t, process.Process.Kill())
		if err := <-ended; err == nil {
			t.Errorf("it finished although it was killed:\n%s", &log)
		}
		close(reached)
	case err := <-ended:
		t.Fatalf("it ended with %v before %s:\n%s", err, last, &log)
	}
}

func TestApplySurvivesKillsAndOtherWriters(t *testing.T) {
	t.Parallel()
	rig.OnBothServers(t, func(t *testing.T, old bool) {
		c := startOldCluster(t, old)
		wantAll(t, output(t, command(t, c.dir, c.Kubeconfig), true), "cannot be read", "name a conversion webhook",
			"externalsecret-validate", "externalsecrets.external-secrets.io: v1alpha1, v1beta1")

		c.killAfter(t, "PUT externalsecrets."+group)
		c.killAfter(t, "PATCH pull-2")
		if got := c.storedVersions(t, "ExternalSecret"); len(got) != 3 {
			t.Errorf("storedVersions are %v before all objects were rewritten", got)
		}
		var raced sync.Map
		policy := c.Create(t, "admin",
			webhookConfiguration(t, "refusing", "secretstores", rig.RefusingWebhook(t, secretValue)))
		c.awaitPolicy(t, true)
		text := output(t, c.applyThrough(t, func(request string, forward func()) {
			switch _, again := raced.LoadOrStore(request, true); {
			case request == "PATCH pull-4" && !again:
				c.Patch(t, "racer", rig.At("v1beta1", c.pulls[4]), `metadata: {labels: {raced: c}}`)
			case request == "PATCH pull-7" && !again:
				c.Delete(t, c.pulls[7])
			}
			forward()
		}), false)
		wantAll(t, text, "Rewrote 8 of 8 externalsecrets",
			"Could not rewrite SecretStore default/fake: an admission webhook refused it")
		if got := c.storedVersions(t, "SecretStore"); len(got) != 3 {
			t.Errorf("storedVersions are %v although an object was refused", got)
		}
		c.Delete(t, policy)
		c.awaitPolicy(t, false)
		wantAll(t, output(t, command(t, c.dir, c.Kubeconfig, "--apply"), true), "The cluster is migrated", "use engine v1",
			"flat dataFrom")
		c.pulls = c.pulls[:7]

		c.checkObjects(t)
		c.checkSavedFiles(t)
		c.Get(t, webhookConfiguration(t, "policy-engine", "", "{}"))
		again := output(t, c.applyThrough(t, func(request string, forward func()) {
			t.Errorf("a repeated run wrote: %s", request)
			forward()
		}), true)
		if strings.Contains(again, "Fixed by --apply") || strings.Contains(again, "Saved") {
			t.Errorf("a repeated run found work:\n%s", again)
		}

		// Flux still owns what it applied, so it can take a label away.
		if labels := c.ApplyAs(t, flux, rig.New(t, "v1", "ExternalSecret", "pull-0", alphaSpec)).
			GetLabels(); labels["app"] != "" ||
			len(labels) != 2 {
			t.Errorf("labels after an apply without any: %v", labels)
		}
		// Behind a dead webhook, only what is truly stored at v1 can be read there.
		c.setWebhook(t, "ExternalSecret", "v1beta1")
		operator := c.RunOperator(t)
		wantAll(t, operator.Logs(), "conversion webhook", "keyferry migrate")
		for _, pull := range c.pulls {
			c.AwaitReady(t, rig.At("v1", pull), "True")
			if data := c.SecretData(t, pull.GetName()); data["out"] != secretValue {
				t.Errorf("%s synced to %v", pull.GetName(), data)
			}
		}
	})
}

func (c *oldCluster) awaitPolicy(t *testing.T, refusing bool) {
	probe := rig.New(t, "v1", "SecretStore", "probe", `spec: {provider: {fake: {data: []}}}`)
	testenv.Eventually(t, func() error {
		if _, err := c.Resource(probe).
			Create(t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); (err != nil) != refusing {
			return fmt.Errorf("want a refusal: %t, have %w", refusing, err)
		}
		return nil
	})
}

func (c *oldCluster) storedVersions(t *testing.T, kind string) []string {
	versions, _, _ := unstructured.NestedStringSlice(c.Get(t, oldCRD(t, group, kind)).Object, "status", "storedVersions")
	return versions
}

func (c *oldCluster) checkObjects(t *testing.T) {
	for _, kind := range []string{"ExternalSecret", "SecretStore"} {
		if got := c.storedVersions(t, kind); !slices.Equal(got, []string{"v1"}) {
			t.Errorf("storedVersions of %s are %v", kind, got)
		}
	}
	for i, before := range c.pulls {
		after := c.Get(t, rig.At("v1", before))
		got := []any{
			after.GetGeneration(), rig.Text(after, "spec", "refreshInterval"),
			after.Object["spec"].(map[string]any)["dataFrom"], rig.Text(after, "spec", "target", "template", "engineVersion"),
		}
		if diff := cmp.Diff([]any{int64(1), "90m", []any{map[string]any{"key": "login"}}, "v1"}, got); diff != "" {
			t.Errorf("%s changed:\n%s", after.GetName(), diff)
		}
		want := owners(before, "v1alpha1")
		switch i {
		case 0:
			want["editor Update "] = `{"f:metadata":{"f:labels":{"f:first":{},"f:second":{}}}}`
		case 4:
			want["racer Update "] = `{"f:metadata":{"f:labels":{"f:raced":{}}}}`
		}
		if diff := cmp.Diff(want, owners(after, "v1")); diff != "" || len(after.GetManagedFields()) != len(want) {
			t.Errorf("the owners of %s changed:\n%s%v", after.GetName(), diff, after.GetManagedFields())
		}
	}
}

func owners(object *rig.Object, version string) map[string]string {
	fields := map[string]string{}
	for _, entry := range object.GetManagedFields() {
		if text, _ := entry.FieldsV1.MarshalJSON(); entry.APIVersion == group+"/"+version {
			fields[fmt.Sprintf("%s %s %s", entry.Manager, entry.Operation, entry.Subresource)] = string(text)
		}
	}
	return fields
}

func (c *oldCluster) checkSavedFiles(t *testing.T) {
	entries, err := os.ReadDir(c.dir)
	rig.Must(t, err)
	var all string
	for _, entry := range entries {
		info, err := entry.Info()
		rig.Must(t, err)
		content, err := os.ReadFile(filepath.Join(c.dir, entry.Name()))
		rig.Must(t, err)
		if all += string(content); info.Mode() != 0o600 || strings.Contains(all, secretValue) {
			t.Errorf("%s has mode %v, or holds a value", entry.Name(), info.Mode())
		}
	}
	wantAll(t, all, `"strategy":"Webhook"`, `"kind":"CustomResourceDefinition"`, `"name":"externalsecret-validate"`,
		`"object":"SecretStore default/fake"`, `"object":"ExternalSecret default/pull-0"`, `"manager":"racer"`)
}
