package akeyless

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// markerTag is the marker as ESO writes it here.
const markerTag = "k8s-external-secrets"

func (i item) identity() string { return fmt.Sprint(i.ID, i.Name) }

func (i item) isMarked() bool {
	return slices.Contains(i.Tags, markerTag) || slices.Contains(i.Tags, driver.MarkerKey+"="+driver.MarkerValue)
}

// pusherTags returns what the tags say of who pushes the item.
func (i item) pusherTags() map[string]string {
	held := map[string]string{}
	for _, tag := range i.Tags {
		if name, text, _ := strings.Cut(tag, "="); name == driver.ClusterKey || name == driver.PushSecretKey {
			held[name] = text
		}
	}
	return held
}

// tagsOnlyIn spells, as tags, the entries that the other map lacks.
func tagsOnlyIn(entries, other map[string]string) (tags []string) {
	for name, text := range entries {
		if other[name] != text {
			tags = append(tags, name+"="+text)
		}
	}
	slices.Sort(tags)
	return tags
}

func mergeWholeSecrets(entries []driver.Entry) error {
	for i := range entries {
		entries[i].Merges = true
	}
	return nil
}

func (s *session) Observe(ctx context.Context, target driver.Target) (driver.Remote, error) {
	observed := remote{session: s, name: nameOf(target.Key)}
	described, err := s.describe(ctx, observed.name)
	held := described.pusherTags()
	if !target.Removing {
		const room = 2
		wanted := target.Pusher.Stamp(nil, held, room)
		observed.addTags, observed.removeTags = tagsOnlyIn(wanted, held), tagsOnlyIn(held, wanted)
	}
	if fault.IsMissing(err) {
		return observed, nil
	}
	if err != nil {
		return nil, err
	}
	// ESO pushes to unmarked secrets, but never deletes them. What it has been pushing to stays so.
	marked := described.isMarked() || (target.Recorded && !target.Removing)
	observed.seen = driver.Observation{
		State: driver.Unreadable, Identity: described.identity(), Marked: marked,
		Cluster: held[driver.ClusterKey], Misconfigured: len(observed.addTags) > 0,
	}
	if target.Removing && !marked {
		return observed, nil
	}
	if described.Type != staticSecret {
		return nil, fault.New(fault.Invalid, "the item is not a static secret").Remedy("push to another remoteKey")
	}
	// A merge with what a gateway has cached would undo newer writes.
	text, err := s.readStatic(ctx, observed.name, body{"ignore-cache": "true"})
	observed.seen.State, observed.seen.Value = driver.Live, value.FromObject(text)
	if len(text) == 0 {
		observed.seen.State = driver.Empty
	}
	return observed, err
}

type remote struct {
	session *session
	name    string
	seen    driver.Observation
	// addTags and removeTags bring the record of who pushes up to date.
	addTags, removeTags []string
}

func (r remote) Observation() driver.Observation { return r.seen }

func (r remote) Put(ctx context.Context, content value.Value) (driver.Written, error) {
	text, err := content.Whole()
	if err != nil {
		return driver.Written{}, err
	}
	if r.seen.State == driver.Absent {
		return r.create(ctx, string(text))
	}
	err = r.Configure(ctx)
	if err == nil {
		err = r.send(ctx, r.request("UpdateSecretVal", "/update-secret-val", body{"value": string(text)}))
	}
	return driver.Written{Identity: r.seen.Identity}, err
}

func (r remote) create(ctx context.Context, text string) (driver.Written, error) {
	tags := append([]string{markerTag}, r.addTags...)
	err := r.send(ctx, r.request("CreateSecret", "/create-secret", body{"value": text, "tags": tags}))
	if err != nil {
		return driver.Written{}, err
	}
	described, err := r.session.describe(ctx, r.name)
	if fault.IsMissing(err) {
		err = fault.New(fault.Unavailable, "the secret was created, but does not show yet")
	}
	if err != nil {
		return driver.Written{}, err
	}
	return driver.Written{Identity: described.identity()}, nil
}

// Configure marks a secret that is being adopted, and records who pushes it.
func (r remote) Configure(ctx context.Context) error {
	added := r.addTags
	if !r.seen.Marked {
		added = append([]string{markerTag}, added...)
	}
	if len(added) == 0 {
		return nil
	}
	const unchanged = "default_metadata"
	update := body{"add-tag": added, "description": unchanged, "new-metadata": unchanged}
	if len(r.removeTags) > 0 {
		update["rm-tag"] = r.removeTags
	}
	return r.send(ctx, r.request("UpdateItem", "/update-item", update))
}

func (r remote) Delete(ctx context.Context) error {
	request := r.request("DeleteItem", "/delete-item", body{})
	request.Missing = isMissing
	if err := r.send(ctx, request); !fault.IsMissing(err) {
		return err
	}
	return nil
}

func (r remote) request(call, path string, content body) httpapi.Request {
	content["name"] = r.name
	return r.session.request(call, path, content)
}

func (r remote) send(ctx context.Context, request httpapi.Request) error {
	_, err := httpapi.JSON[struct{}](ctx, r.session.client, request)
	return err
}
