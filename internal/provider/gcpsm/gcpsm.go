// Package gcpsm is the provider for Google Cloud Secret Manager.
package gcpsm

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/util/cache"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/cloud/gcpauth"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/spec/normalize"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// Provider returns the row for gcpsm in the table of providers.
func Provider(options Options) driver.Provider { return NewConnector(options).Provider() }

// Provider returns a row whose sessions share their quota with the Connector's other Clients.
func (c *Connector) Provider() driver.Provider {
	return driver.Describe(driver.Description[esv1.GCPSMProvider]{
		Field: "gcpsm",
		Services: []driver.Service{{
			Title: "Google Secret Manager", Page: "gcpsm.md", Tested: driver.MakersSDK,
			Pull: true, Push: true, Metadata: true, Versions: true, FindByName: true, FindByTags: true,
			Properties: "Yes", Binary: "Without a property", Marker: "Label", ReadsLag: true,
		}},
		Defaults: func(spec *esv1.GCPSMProvider) {
			normalize.Default(&spec.SecretVersionSelectionPolicy, esv1.GCPVersionLatestOrFail)
		},
		Check:                check,
		Servers:              driver.FixedServers[esv1.GCPSMProvider],
		UsesOperatorIdentity: func(spec *esv1.GCPSMProvider) bool { return gcpauth.IsAmbient(spec.Auth) },
		Audit: func(ctx context.Context, spec *esv1.GCPSMProvider, config driver.Config) error {
			return gcpauth.Audit(ctx, gcpauth.ForStore(config), spec.Auth)
		},
		Resolve: resolve,
		CommandLine: driver.CommandLine[esv1.GCPSMProvider]{
			AsCaller: func(spec *esv1.GCPSMProvider, _ *esv1.SecretKeySelector) {
				spec.ProjectID, spec.Auth = namedProject(spec), esv1.GCPSMAuth{}
			},
		},
		Open: c.open,
	})
}

func check(spec *esv1.GCPSMProvider, _ bool) error {
	project := namedProject(spec)
	switch policy := spec.SecretVersionSelectionPolicy; {
	case project == "" && spec.Auth.SecretRef != nil:
		return fault.New(fault.Invalid, "projectID is required with auth.secretRef")
	case project != "" && !projectID().MatchString(project):
		return fault.New(fault.Invalid, "%q is not a project's id or number", project)
	case spec.Location != "" && !locationID().MatchString(spec.Location):
		return fault.New(fault.Invalid, "location %q is not a region", spec.Location).Remedy("write it as in europe-west1")
	case policy != "" && policy != esv1.GCPVersionLatestOrFail && policy != esv1.GCPVersionLatestOrFetch:
		return fault.New(fault.Invalid, "secretVersionSelectionPolicy must be LatestOrFail or LatestOrFetch")
	}
	return gcpauth.Check(spec.Auth)
}

func namedProject(spec *esv1.GCPSMProvider) string {
	if spec.Auth.WorkloadIdentity != nil {
		return cmp.Or(spec.ProjectID, spec.Auth.WorkloadIdentity.ClusterProjectID)
	}
	return spec.ProjectID
}

// session is one store's use of one project and location.
type session struct {
	client *Client
	spec   *esv1.GCPSMProvider
	parent string
	// pushed holds, by key, the metadata of our secrets as it was last read.
	pushed *cache.LRUExpireCache
}

func (c *Connector) open(ctx context.Context, spec *esv1.GCPSMProvider, config driver.Config) (driver.Driver, error) {
	auth := gcpauth.ForStore(config)
	auth.Endpoints = c.options.Tokens
	identity, err := gcpauth.New(ctx, auth, spec.Auth)
	if err != nil {
		return nil, err
	}
	project := namedProject(spec)
	if project == "" {
		project, err = gcpauth.Project(ctx)
		if err != nil {
			return nil, err
		}
	}
	if _, err := identity.Token(ctx); err != nil {
		return nil, err
	}
	client, err := c.Connect(identity, spec.Location, config.Calls)
	if err != nil {
		return nil, err
	}
	opened := &session{
		client: client, spec: spec, parent: "projects/" + project, pushed: cache.NewLRUExpireCache(maxRemembered),
	}
	if spec.Location != "" {
		opened.parent += "/locations/" + spec.Location
	}
	return opened, nil
}

func (s *session) Traits() driver.Traits {
	return driver.Traits{
		Endpoint: s.client.connector.endpoint(s.spec.Location) + "/" + s.parent,
		Shape:    value.Bytes,
		Lookup:   value.NameThenPath,
		Members:  value.AsWritten,
		Find:     driver.FindTraits{Precedence: driver.NameWins, NeedsFilter: true},
		Marks:    true,
	}
}

// Classify has nothing to do: the Client classifies, since it knows which permission a call needs.
func (*session) Classify(error) *fault.Error { return nil }

func (s *session) Validate(ctx context.Context) error {
	_, err := s.client.identity.Token(ctx)
	return err
}

func (s *session) Close(context.Context) error {
	s.client.Close()
	return nil
}

func (s *session) secretName(key string) string { return s.parent + "/secrets/" + key }
