// Package managed keeps Secret Manager as Crossplane's Secret and SecretVersion describe it.
package managed

import (
	"context"
	"slices"
	"time"

	pb "cloud.google.com/go/secretmanager/apiv1/secretmanagerpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keyferry/keyferry/api/crossplane/common"
	gcpv1 "github.com/keyferry/keyferry/api/crossplane/gcp/v1alpha1"
	smv1 "github.com/keyferry/keyferry/api/crossplane/secretmanager/v1alpha1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/refs"
)

// attemptTimeout bounds one sync.
const attemptTimeout = time.Minute

// Service is Secret Manager under one identity, as gcpsm.Client serves it.
type Service interface {
	Secret(ctx context.Context, name string) (*pb.Secret, error)
	CreateSecret(ctx context.Context, parent, id string, secret *pb.Secret) (*pb.Secret, error)
	UpdateSecret(ctx context.Context, secret *pb.Secret, fields ...string) (*pb.Secret, error)
	DeleteSecret(ctx context.Context, name, etag string) error

	Newest(ctx context.Context, secret string) (int64, error)
	Version(ctx context.Context, name string) (*pb.SecretVersion, error)
	Access(ctx context.Context, name string) (*pb.AccessSecretVersionResponse, error)
	CheckPayload(payload []byte) error
	AddVersion(ctx context.Context, secret string, payload []byte) (*pb.SecretVersion, error)
	SetState(ctx context.Context, version *pb.SecretVersion, state pb.SecretVersion_State) error
	Retire(ctx context.Context, secret *pb.Secret, version *pb.SecretVersion, state pb.SecretVersion_State) error

	Close()
}

// Managed is a Secret or a SecretVersion.
type Managed interface {
	metav1.Object
	runtime.Object
	ResourceSpec() *common.ResourceSpec
	ResourceStatus() *common.Status
}

// Kubernetes is what the sync of one object needs of the cluster. Its errors are faults.
type Kubernetes interface {
	ProviderConfig(ctx context.Context, name string) (*gcpv1.ProviderConfig, error)
	// Save writes what the sync has changed in the object's metadata and spec, if anything.
	// It fails if someone else has changed the object.
	Save(ctx context.Context) error
	// Publish writes the object's connection secret. With nil details it keeps those that are there.
	Publish(ctx context.Context, to common.SecretReference, details map[string][]byte) error
	// Changed reports a change to the remote object.
	Changed(reason, message string)
}

// resource is the part of a sync that differs between the kinds.
type resource interface {
	// prepare checks the spec and reads its inputs, with no need for Google.
	prepare(ctx context.Context) error
	// ensure makes the remote object as the spec says, and returns its connection details.
	ensure(ctx context.Context) (map[string][]byte, error)
	// started reports whether a remote object may exist.
	started() bool
	remove(ctx context.Context) error
}

// attempt is one sync of one object.
type attempt struct {
	managed    Managed
	kubernetes Kubernetes
	refs       refs.Resolver
	// service and project are set once it is connected.
	service Service
	project string
}

// Sync acts on an object, and leaves Ready and atProvider in its status for the caller
// to write. A deleted object has lost its finalizer when Sync returns nil.
func (r *Reconciler) Sync(ctx context.Context, object Managed, kubernetes Kubernetes) *Failure {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	step := r.apply
	if object.GetDeletionTimestamp() != nil {
		step = r.finalize
	}
	a := &attempt{managed: object, kubernetes: kubernetes, refs: r.refs}
	err := step(ctx, a, a.resource())
	if fault.Is(err, fault.Unauthenticated) {
		r.distrust(ConfigName(object), a.service)
		err = step(ctx, a, a.resource())
	}
	if err == nil {
		return nil
	}
	return observing.failure(err)
}

func (a *attempt) resource() resource {
	if object, ok := a.managed.(*smv1.Secret); ok {
		return &secret{attempt: a, object: object}
	}
	object := a.managed.(*smv1.SecretVersion)
	return &version{attempt: a, object: object, history: readHistory(object)}
}

func (r *Reconciler) apply(ctx context.Context, a *attempt, remote resource) error {
	spec := a.managed.ResourceSpec()
	if !remote.started() {
		a.setReady(common.ReasonCreating)
	}
	if err := remote.prepare(ctx); err != nil {
		return err
	}
	if err := r.connect(ctx, a); err != nil {
		return connecting.failed(err)
	}
	// Each kind saves before it creates anything, so the finalizer is there in time.
	SetFinalizer(a.managed, common.FinalizerManaged, spec.DeletionPolicy != common.DeletionOrphan)
	details, err := remote.ensure(ctx)
	if err != nil || spec.WriteConnectionSecretToRef == nil {
		return err
	}
	return publishing.failed(a.kubernetes.Publish(ctx, *spec.WriteConnectionSecretToRef, details))
}

func (r *Reconciler) finalize(ctx context.Context, a *attempt, remote resource) error {
	a.setReady(common.ReasonDeleting)
	held := slices.Contains(a.managed.GetFinalizers(), common.FinalizerManaged)
	if held && a.managed.ResourceSpec().DeletionPolicy != common.DeletionOrphan && remote.started() {
		if err := r.connect(ctx, a); err != nil {
			return connecting.failed(err)
		}
		if err := remote.remove(ctx); err != nil {
			return deleting.failed(err)
		}
	}
	SetFinalizer(a.managed, common.FinalizerManaged, false)
	return deleting.failed(a.kubernetes.Save(ctx))
}

func (a *attempt) setReady(reason string) {
	SetCondition(a.managed.ResourceStatus(), reason == common.ReasonAvailable,
		common.Condition{Type: common.TypeReady, Reason: reason})
}
