// Package kubernetes reads and writes the Secrets of a cluster, under the store's own identity.
package kubernetes

import (
	"context"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/cloud/kubeauth"
	"github.com/keyferry/keyferry/internal/spec/normalize"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// Provider returns the kubernetes provider.
func Provider() driver.Provider {
	return driver.Describe(driver.Description[esv1.KubernetesProvider]{
		Field: "kubernetes",
		Services: []driver.Service{{
			Title: "Kubernetes", Page: "kubernetes.md", Tested: driver.RealServer, TestedAgainst: "kube-apiserver",
			Pull: true, Push: true, Metadata: true, FindByName: true, FindByTags: true, Watches: true,
			Properties: "Yes", Binary: "Yes", CompareAndSwap: "Yes",
		}},
		Defaults:             defaults,
		Check:                check,
		Servers:              servers,
		UsesOperatorIdentity: driver.OwnIdentity[esv1.KubernetesProvider],
		Resolve:              resolve,
		Doubled:              "auth.serviceAccount",
		CommandLine:          driver.CommandLine[esv1.KubernetesProvider]{OwnCluster: ownCluster},
		Open:                 open,
	})
}

func defaults(provider *esv1.KubernetesProvider) {
	normalize.Default(&provider.RemoteNamespace, "default")
	normalize.Default(&provider.Server, &esv1.KubernetesServer{})
	server := provider.Server
	normalize.Default(&server.URL, kubeauth.DefaultServer)
	// A kubeconfig names its own server, and a server of nothing but defaults does not contradict it.
	if provider.AuthRef != nil && !kubeauth.NamesServer(server) {
		provider.Server = nil
	}
	if provider.Auth != nil && provider.Auth.ServiceAccount != nil {
		liftNestedServiceAccount(provider.Auth.ServiceAccount)
	}
}

// liftNestedServiceAccount lifts v1alpha1's nested reference, unless the flat one is there too.
func liftNestedServiceAccount(auth *esv1.KubernetesServiceAccountAuth) {
	if auth.Name == "" && auth.ServiceAccount != nil {
		auth.ServiceAccountSelector = *auth.ServiceAccount
	}
	auth.ServiceAccount = nil
}

func loginOf(spec *esv1.KubernetesProvider) kubeauth.Login {
	return kubeauth.Login{Field: "kubernetes", Server: spec.Server, Auth: spec.Auth, AuthRef: spec.AuthRef}
}

func servers(spec *esv1.KubernetesProvider) []driver.Server { return loginOf(spec).Servers() }

func ownCluster(spec *esv1.KubernetesProvider) *esv1.KubernetesServer {
	return loginOf(spec).OwnCluster()
}

func check(spec *esv1.KubernetesProvider, clusterStore bool) error {
	login := loginOf(spec)
	login.NeedsNamespaces = clusterStore
	return login.Check(clusterStore)
}

func open(ctx context.Context, spec *esv1.KubernetesProvider, config driver.Config) (driver.Driver, error) {
	connection, err := loginOf(spec).Connect(ctx, config.Refs)
	if err != nil {
		return nil, err
	}
	client, err := newClient(connection)
	if err != nil {
		return nil, err
	}
	return &session{
		client:       client,
		namespace:    spec.RemoteNamespace,
		clusterStore: config.StoreKind == string(esv1.StoreKindClusterSecretStore),
		calls:        config.Calls,
	}, nil
}

func resolve(spec *esv1.KubernetesProvider, key string) (driver.Place, error) {
	address, err := qualified(spec.RemoteNamespace, key)
	// A find's tags take the place of its name.
	found := func(query driver.Query) bool { return len(query.Tags) > 0 || query.MatchesName(key) }
	return driver.Place{Address: address, Found: found}, err
}
