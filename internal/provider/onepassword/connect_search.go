package onepassword

import (
	"context"
	"slices"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// fewVaults are as quickly asked one by one as all are listed.
const fewVaults = 2

// vaultState is a vault's content as of one listing. It is zero if the server did not say.
type vaultState struct {
	id      string
	version int
}

// lookUp searches the vaults by rank. A new item in an earlier one takes precedence, so
// those are passed over only while a listing shows that nothing in them has changed.
func (c *connect) lookUp(ctx context.Context, key string) (connectItem, error) {
	if key == "" {
		return connectItem{}, fault.New(fault.Invalid, "the key is empty").Remedy("give the title or id of an item")
	}
	remembered, known := c.passed.Load(key)
	passed, _ := remembered.([]vaultState)
	var states []vaultState
	if len(c.vaults) > fewVaults && (!known || len(passed) >= fewVaults) {
		states = c.vaultStates(ctx)
	}
	unchanged := len(states) > 0 && slices.Equal(passed, states[:len(passed)]) && !slices.Contains(passed, vaultState{})
	for rank, vault := range c.vaults {
		if unchanged && rank < len(passed) {
			continue
		}
		vaultID, err := c.vaultID(ctx, vault)
		if err != nil {
			return connectItem{}, err
		}
		found, err := c.inVault(ctx, vaultID, key)
		if err == nil {
			passed = make([]vaultState, rank)
			copy(passed, states)
			c.passed.Store(key, passed)
		}
		if !fault.IsMissing(err) {
			return found, err
		}
	}
	c.passed.Delete(key)
	if unchanged && len(passed) > 0 {
		// Only the vaults' own word may make an item missing.
		return c.lookUp(ctx, key)
	}
	return connectItem{}, driver.ErrMissing
}

// vaultStates goes by rank. After a failure the search asks each vault, and reports its own.
func (c *connect) vaultStates(ctx context.Context) []vaultState {
	all, _ := c.list(ctx, httpapi.Request{Call: "ListVaults", Path: "/v1/vaults"}, "")
	states := make([]vaultState, len(c.vaults))
	for rank, vault := range c.vaults {
		id, err := c.vaultID(ctx, vault)
		at := slices.IndexFunc(all, func(listed overview) bool { return listed.ID == id })
		if err == nil && at >= 0 && all[at].ContentVersion != nil {
			states[rank] = vaultState{id: id, version: *all[at].ContentVersion}
		}
	}
	return states
}
