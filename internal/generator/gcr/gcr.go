// Package gcr is the generator of tokens for Google's container registries.
package gcr

import (
	"cmp"
	"context"
	"strconv"

	genv1alpha1 "github.com/keyferry/keyferry/api/generators/v1alpha1"
	"github.com/keyferry/keyferry/internal/cloud/gcpauth"
	"github.com/keyferry/keyferry/internal/generator"
)

// Kind returns the kind GCRAccessToken. The zero Endpoints are Google's own.
func Kind(endpoints gcpauth.Endpoints) generator.Kind {
	return generator.NewKind(genv1alpha1.KindGCRAccessToken, generator.Methods[genv1alpha1.GCRAccessTokenSpec]{
		Describe: func(*genv1alpha1.GCRAccessTokenSpec) generator.Output {
			return generator.Output{Keys: []string{"expiry", "password", "username"}}
		},
		Generate: func(ctx context.Context, spec *genv1alpha1.GCRAccessTokenSpec, env generator.Env) (generator.Result, error) {
			config := gcpauth.Config{Refs: env.Refs, Calls: env.Calls, Endpoints: endpoints}
			// A ClusterGenerator reads the tenant's credentials, which must not get the administrator's rights.
			if !env.Cluster {
				config.OperatorIdentity = env.OperatorIdentity
			}
			auth := *spec.Auth.DeepCopy()
			if workload := auth.WorkloadIdentity; workload != nil {
				workload.ClusterProjectID = cmp.Or(workload.ClusterProjectID, spec.ProjectID)
			}
			source, err := gcpauth.New(ctx, config, auth)
			if err != nil {
				return generator.Result{}, err
			}
			token, err := source.Token(ctx)
			if err != nil {
				return generator.Result{}, err
			}
			return generator.Result{Expires: token.Expiry, Data: generator.Texts(map[string]string{
				"username": "oauth2accesstoken",
				"password": token.Value,
				"expiry":   strconv.FormatInt(token.Expiry.Unix(), 10),
			})}, nil
		},
	})
}
