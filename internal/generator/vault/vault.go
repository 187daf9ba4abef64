// Package vault is the generator that takes its values from any Vault endpoint, and looks after their leases.
package vault

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	genv1alpha1 "github.com/keyferry/keyferry/api/generators/v1alpha1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/generator"
	"github.com/keyferry/keyferry/internal/provider/vault"
	"github.com/keyferry/keyferry/internal/store/driver"
)

type settings = genv1alpha1.VaultDynamicSecretSpec

// logoutTimeout is the time that ending an unused login gets, even after its run was cancelled.
const logoutTimeout = 5 * time.Second

// Kind returns the kind VaultDynamicSecret.
func Kind() generator.Kind {
	return generator.NewKind(genv1alpha1.KindVaultDynamicSecret, generator.Methods[settings]{
		Describe: describe, Generate: generate, Renew: renew, Revoke: revoke,
		Servers:              func(spec *settings) []driver.Server { return vault.Servers(&spec.Provider) },
		UsesOperatorIdentity: func(spec *settings) bool { return vault.UsesOperatorIdentity(&spec.Provider) },
		Audit: func(ctx context.Context, spec *settings, env generator.Env) error {
			return vault.Audit(ctx, &spec.Provider, driver.Config{Refs: env.Refs, OperatorIdentity: env.OperatorIdentity})
		},
	})
}

var (
	passwordPath = driver.Pattern(`^/?sys/policies/password/[^/]+/generate$`)
	randomPath   = driver.Pattern(`^/?sys/tools/random(/|$)`)
)

func describe(spec *settings) generator.Output {
	switch onlyData := spec.ResultType == "" || spec.ResultType == genv1alpha1.VaultResultData; {
	case onlyData && passwordPath().MatchString(spec.Path):
		return generator.Output{Keys: []string{"password"}, Lasting: true}
	case onlyData && randomPath().MatchString(spec.Path):
		return generator.Output{Keys: []string{"random_bytes"}, Lasting: true}
	}
	// A PKI engine gives the expiration of its certificate.
	return generator.Output{Rereadable: staticPath().MatchString(spec.Path), Expiry: generator.UnixSecondsIn("expiration")}
}

func connect(ctx context.Context, spec *settings, env generator.Env) (*vault.Client, error) {
	provider := spec.Provider.DeepCopy()
	provider.Path, provider.CheckAndSet = nil, nil
	vault.Defaults(provider)
	if err := vault.Check(provider); err != nil {
		return nil, fault.Wrap(err, "provider")
	}
	config := driver.Config{Refs: env.Refs, OperatorIdentity: env.OperatorIdentity, Calls: env.Calls}
	// Google credentials are the tenant's whatever namespace is named, and must not pass for an administrator's.
	if auth := provider.Auth; auth != nil && auth.GCP != nil && auth.GCP.SecretRef != nil &&
		auth.GCP.SecretRef.SecretAccessKeySecretRef != nil {
		auth.GCP.SecretRef.SecretAccessKeySecretRef.Namespace = nil
	}
	return vault.NewClient(ctx, provider, config)
}

func generate(ctx context.Context, spec *settings, env generator.Env) (result generator.Result, err error) {
	if spec.Path == "" {
		return result, fault.New(fault.Invalid, "path is empty").Remedy("name an endpoint, such as database/creds/app")
	}
	client, err := connect(ctx, spec, env)
	if err != nil {
		return result, err
	}
	defer client.Close()
	session, err := client.Login(ctx)
	if err != nil {
		return result, err
	}
	defer func() {
		// This also ends a lease whose reply was lost.
		if result.Lease == nil {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), logoutTimeout)
			defer cancel()
			_ = session.Revoke(ctx)
		}
	}()
	asked := time.Now()
	request := requestOf(spec)
	reply, err := session.Do(ctx, request)
	if reply.Status == http.StatusNotFound && !reply.NothingThere() {
		return result, fault.New(fault.Invalid, "Vault has no endpoint at %q", spec.Path).
			Remedy("check path and method, and that the engine is mounted")
	}
	if err != nil && !reply.NothingThere() {
		return result, fault.Wrap(vault.ExplainEndpoint(request, reply, err), "path %q", spec.Path)
	}
	granted, err := parseResponse(reply)
	if err != nil {
		return result, err
	}
	result.Data, err = granted.values(spec)
	if err != nil {
		return result, err
	}
	if left, static := granted.untilRotation(); static && granted.LeaseID == "" {
		return staticResult(spec, result.Data, left), nil
	}
	held := newLease(ctx, client, session, granted, asked)
	result.Expires = held.expires()
	if held.ID != "" || held.Token != nil {
		result.Lease = held.encode()
	}
	return result, nil
}

func requestOf(spec *settings) vault.Request {
	request := vault.Request{Call: "GenerateSecret", Method: spec.Method, Path: spec.Path}
	switch spec.Method {
	case "", http.MethodGet:
		request.Method, request.Query = http.MethodGet, spec.GetParameters
	case "LIST":
		request.Method, request.Query = http.MethodGet, url.Values{"list": {"true"}}
	case http.MethodDelete:
	default:
		request.Method, request.Body = http.MethodPut, struct{}{}
		if spec.Parameters != nil && len(spec.Parameters.Raw) > 0 {
			request.Body = json.RawMessage(spec.Parameters.Raw)
		}
	}
	return request
}
