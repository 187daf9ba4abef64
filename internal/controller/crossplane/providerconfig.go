package crossplane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keyferry/keyferry/api/crossplane/common"
	gcpv1 "github.com/keyferry/keyferry/api/crossplane/gcp/v1alpha1"
	smv1 "github.com/keyferry/keyferry/api/crossplane/secretmanager/v1alpha1"
	"github.com/keyferry/keyferry/internal/controller/crossplane/managed"
	"github.com/keyferry/keyferry/internal/controller/report"
	"github.com/keyferry/keyferry/internal/controller/syncer"
)

// reconcileConfig holds a ProviderConfig for as long as an object may need it to clean up.
func (s shared) reconcileConfig(
	ctx context.Context, run *syncer.Run, config *gcpv1.ProviderConfig, _ *struct{},
) time.Duration {
	users, err := s.users(ctx, config.Name)
	if err == nil {
		err = report.SetFinalizer(ctx, s.Client, config, common.FinalizerInUse, users > 0)
	}
	if err != nil {
		return run.Unsaved(ctx, err)
	}
	config.Status.Users, config.Status.ObservedGeneration = users, config.Generation
	// It has a Ready condition only while it cannot be decoded.
	config.Status.Conditions = slices.DeleteFunc(config.Status.Conditions,
		func(condition common.Condition) bool { return condition.Type == common.TypeReady })
	if config.DeletionTimestamp != nil {
		managed.SetCondition(&config.Status.Status, true, common.Condition{
			Type: common.TypeTerminating, Reason: common.ReasonInUse,
			Message: fmt.Sprintf("objects that still use it: %d", users),
		})
	}
	return run.Finish(ctx, 0)
}

func (s shared) users(ctx context.Context, config string) (int64, error) {
	var secrets smv1.SecretList
	var versions smv1.SecretVersionList
	err := errors.Join(s.Client.List(ctx, &secrets, client.UnsafeDisableDeepCopy),
		s.Client.List(ctx, &versions, client.UnsafeDisableDeepCopy))
	return usersAmong(secrets.Items, config) + usersAmong(versions.Items, config), err
}

func usersAmong[T any, P interface {
	*T
	managed.Managed
}](objects []T, config string) (users int64) {
	for i := range objects {
		if managed.ConfigName(P(&objects[i])) == config {
			users++
		}
	}
	return users
}
