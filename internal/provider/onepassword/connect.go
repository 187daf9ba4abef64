package onepassword

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

type connect struct {
	spec   *ConnectSpec
	client *httpapi.Client
	// vaults are as the spec spells them, by rank, and vaultIDs holds the id of each title among them.
	vaults   []string
	vaultIDs sync.Map
	// itemIDs goes by vault id and title.
	itemIDs driver.IDs
	// passed holds, for each key, the []vaultState of the vaults ahead of the one in which it was last found.
	passed sync.Map
}

var _ interface {
	driver.Bundler
	driver.Lister
	driver.Writer
	driver.Validator
	driver.Closer
} = (*connect)(nil)

func openConnect(ctx context.Context, spec *ConnectSpec, config driver.Config) (driver.Driver, error) {
	token, err := config.Refs.SecretKey(ctx, spec.Auth.SecretRef.ConnectTokenSecretRef)
	if err != nil {
		return nil, err
	}
	client, err := httpapi.New(httpapi.Options{
		URL: spec.ConnectHost, URLField: "onepassword.connectHost", Service: "1Password/Connect", Calls: config.Calls,
		Header: http.Header{"Authorization": {"Bearer " + strings.TrimSpace(string(token))}},
	})
	if err != nil {
		return nil, err
	}
	byRank := func(a, b string) int { return cmp.Compare(spec.Vaults[a], spec.Vaults[b]) }
	return &connect{spec: spec, client: client, vaults: slices.SortedFunc(maps.Keys(spec.Vaults), byRank)}, nil
}

func (c *connect) Traits() driver.Traits {
	return driver.Traits{
		Endpoint: c.spec.ConnectHost + "?" + url.Values{"vault": c.vaults}.Encode(),
		Shape:    value.Map,
		Lookup:   value.Ignored,
		Find:     driver.FindTraits{Tags: driver.AllKeysAreTags, Namesakes: driver.FirstWins},
		Push:     driver.PushTraits{DefaultProperty: defaultField, NeedsSecretKey: true, Lags: true},
	}
}

func (c *connect) Classify(error) *fault.Error { return nil }

func (c *connect) Close(context.Context) error {
	c.client.Close()
	return nil
}

func messageOf(reply httpapi.Reply) string {
	refusal, _ := httpapi.Decode[struct{ Message string }](reply)
	return strings.ToLower(refusal.Message)
}

// do repeats a request that was denied in the words with which Connect 1.7 sometimes denies a good token.
func (c *connect) do(ctx context.Context, request httpapi.Request) (reply httpapi.Reply, err error) {
	const attempts = 3
	for range attempts {
		reply, err = c.client.Do(ctx, request)
		if reply.Status != http.StatusForbidden || !strings.HasPrefix(messageOf(reply), "authorization") {
			break
		}
	}
	return reply, err
}

// overview is an entry in a listing of vaults or items.
type overview struct {
	ID, Name, Title string
	Tags            []string
	ContentVersion  *int
}

// list gives what has a title, or everything for the empty one.
func (c *connect) list(ctx context.Context, request httpapi.Request, title string) ([]overview, error) {
	// The filter has no documented way to escape these.
	filtered := title != "" && !strings.ContainsAny(title, `"\`)
	if filtered {
		request.Query = url.Values{"filter": {`title eq "` + title + `"`}}
	}
	reply, err := c.do(ctx, request)
	if err != nil {
		return nil, err
	}
	all, err := httpapi.Decode[[]overview](reply)
	return slices.DeleteFunc(all, func(entry overview) bool {
		own := cmp.Or(entry.Title, entry.Name)
		// Whether case matters is for the server's filter to say.
		return title != "" && own != title && (!filtered || !strings.EqualFold(own, title))
	}), err
}

func (c *connect) vaultID(ctx context.Context, vault string) (string, error) {
	if isID(vault) {
		return vault, nil
	}
	if id, known := c.vaultIDs.Load(vault); known {
		return id.(string), nil
	}
	matches, err := c.list(ctx, httpapi.Request{Call: "ListVaults", Path: "/v1/vaults"}, vault)
	if err != nil {
		return "", err
	}
	if len(matches) != 1 || vault == "" {
		return "", fault.New(fault.Invalid, "the token sees %d vaults called %q", len(matches), vault).
			Remedy("correct onepassword.vaults, or give the token access")
	}
	c.vaultIDs.Store(vault, matches[0].ID)
	return matches[0].ID, nil
}

// Validate also learns of a title that has passed to another vault.
func (c *connect) Validate(ctx context.Context) error {
	c.vaultIDs.Clear()
	for _, vault := range c.vaults {
		_, err := c.vaultID(ctx, vault)
		if isID(vault) {
			_, err = c.do(ctx, httpapi.Request{Call: "GetVault", Path: "/v1/vaults/{}", Args: []string{vault}})
		}
		if err != nil {
			return fault.Wrap(err, "vault %q", vault)
		}
	}
	return nil
}
