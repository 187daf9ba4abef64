// Package webhook reaches any HTTP service through templates of its requests.
package webhook

import (
	"context"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// Provider returns the webhook provider.
func Provider() driver.Provider {
	return driver.Describe(driver.Description[esv1.WebhookProvider]{
		Field: "webhook",
		Services: []driver.Service{{
			Title: "Webhook", Page: "webhook.md", Tested: driver.RealServer, TestedAgainst: "local HTTP servers",
			Pull: true, Push: true, Versions: true, Properties: "Pull, by template", Binary: "One key",
		}},
		Check:                check,
		PerNamespace:         perNamespace,
		Servers:              Servers,
		UsesOperatorIdentity: driver.OwnIdentity[esv1.WebhookProvider],
		Open:                 open,
	})
}

// Servers returns the server of a store or generator, which cannot be told if a template has a say in it.
func Servers(spec *esv1.WebhookProvider) []driver.Server {
	literal, _, templated := strings.Cut(spec.URL, "{{")
	if _, rest, _ := strings.Cut(literal, "://"); templated && !strings.ContainsAny(rest, "/?") {
		return []driver.Server{{}}
	}
	return []driver.Server{{URL: literal}}
}

func open(ctx context.Context, spec *esv1.WebhookProvider, config driver.Config) (driver.Driver, error) {
	client, err := NewClient(ctx, spec, config.Refs, config.Calls)
	if err != nil {
		return nil, err
	}
	s := &session{client: client, endpoint: client.spec.URL, namespace: config.Namespace}
	if perNamespace(spec) {
		s.endpoint += " " + config.Namespace
	}
	return s, nil
}

func check(spec *esv1.WebhookProvider, clusterStore bool) error {
	for i, secret := range spec.Secrets {
		if namespace := secret.SecretRef.Namespace; clusterStore && (namespace == nil || *namespace == "") {
			return fault.New(fault.Invalid, "webhook.secrets[%d].secretRef needs a namespace in a ClusterSecretStore", i)
		}
	}
	return Check(spec)
}

// Check refuses a spec from which no request could be made.
func Check(spec *esv1.WebhookProvider) error {
	switch {
	case spec.URL == "":
		return fault.New(fault.Invalid, "webhook.url is empty")
	// Methods and header names are both HTTP tokens.
	case spec.Method != "" && !httpguts.ValidHeaderFieldName(spec.Method):
		return fault.New(fault.Invalid, "webhook.method is not an HTTP method")
	case spec.Timeout != nil && spec.Timeout.Duration < 0:
		return fault.New(fault.Invalid, "webhook.timeout is negative")
	}
	for name := range spec.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return fault.New(fault.Invalid, "webhook.headers has a name that HTTP does not allow").
				Remedy("use letters, digits and -")
		}
	}
	all := templates(spec)
	for _, field := range slices.Sorted(maps.Keys(all)) {
		if err := lenient().Check(field, all[field]); err != nil {
			return err
		}
	}
	return nil
}

// templates returns every template of a spec by its field.
func templates(spec *esv1.WebhookProvider) map[string]string {
	all := map[string]string{urlField: spec.URL, bodyField: spec.Body, pathField: spec.Result.JSONPath}
	for name, text := range spec.Headers {
		all[headerField(name)] = text
	}
	return all
}

// seesNamespace matches the field itself, and .remoteRef or the whole context being passed on.
var seesNamespace = driver.Pattern(`namespace|remoteRef[^.]|[\s({|=][.$][\s)|}]`)

// perNamespace errs towards true, which only costs sessions.
func perNamespace(spec *esv1.WebhookProvider) bool {
	for _, text := range templates(spec) {
		first, last := strings.Index(text, "{{"), strings.LastIndex(text, "}}")
		if first >= 0 && last > first && seesNamespace().MatchString(text[first:last+1]) {
			return true
		}
	}
	return false
}
