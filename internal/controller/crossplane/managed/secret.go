package managed

import (
	"cmp"
	"context"
	"path"
	"time"

	pb "cloud.google.com/go/secretmanager/apiv1/secretmanagerpb"

	"github.com/keyferry/keyferry/api/crossplane/common"
	smv1 "github.com/keyferry/keyferry/api/crossplane/secretmanager/v1alpha1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
)

const (
	// ttlAnnotation holds the ttl that was last applied, since Google keeps only the time it leads to.
	ttlAnnotation = "keyferry.io/ttl"
	// clockSkew is how far our clock may be ahead of Google's.
	clockSkew = time.Minute

	secretPattern = `projects/[a-z0-9][a-z0-9.:-]*/secrets/[A-Za-z0-9_-]{1,255}`
)

var secretName = driver.Pattern(`^` + secretPattern + `$`)

// secret syncs a Secret.
type secret struct {
	*attempt
	object *smv1.Secret
	wanted *pb.Secret
}

func (s *secret) prepare(context.Context) (err error) {
	s.wanted, err = wantedSecret(s.object.Spec.ForProvider)
	return err
}

// claimed reports whether this object created or imported its remote secret.
func (s *secret) claimed() bool {
	return s.object.Annotations[common.AnnotationExternalName] != "" || s.object.Status.AtProvider.ID != ""
}

func (s *secret) started() bool {
	_, unfinished := unfinishedCreation(s.object)
	return unfinished || s.claimed()
}

func (s *secret) owns(found *pb.Secret) bool {
	began, unfinished := unfinishedCreation(s.object)
	return s.claimed() || (unfinished && found.GetCreateTime().AsTime().After(began.Add(-clockSkew)))
}

func (s *secret) parent() string {
	return "projects/" + cmp.Or(s.object.Spec.ForProvider.Project, s.project)
}

func (s *secret) name() string { return s.parent() + "/secrets/" + s.object.Spec.ForProvider.SecretID }

func (s *secret) ensure(ctx context.Context) (map[string][]byte, error) {
	if err := s.checkName(); err != nil {
		return nil, err
	}
	found, err := s.service.Secret(ctx, s.name())
	switch {
	case fault.Is(err, fault.NotFound):
		found, err = s.create(ctx)
		err = creating.failed(err)
	case err == nil && !s.owns(found):
		err = creating.failed(fault.New(fault.NotOwned, "%s already exists", s.name()).
			Remedy("to import it, set the annotation %s to that name", common.AnnotationExternalName))
	}
	if err != nil {
		return nil, err
	}
	if err := s.record(ctx, found); err != nil {
		return nil, err
	}
	return map[string][]byte{}, updating.failed(s.update(ctx, found))
}

func (s *secret) checkName() error {
	seen := s.object.Status.AtProvider
	switch was := cmp.Or(seen.ID, seen.Name); {
	case !secretName().MatchString(s.name()):
		return fault.New(fault.Invalid, "%q is not a secret's name", s.name()).
			Remedy("check the project; secretId is 1 to 255 letters, digits, hyphens and underscores")
	case was != "" && path.Base(was) != path.Base(s.name()):
		return errFixed("secretId", was)
	case seen.ID != "" && seen.ID != s.name() && seen.Name != s.name():
		return errFixed("project", was)
	}
	return nil
}

// create notes its intent first, so that after a crash the secret is known to be ours.
func (s *secret) create(ctx context.Context) (*pb.Secret, error) {
	s.setReady(common.ReasonCreating)
	meta := &s.object.ObjectMeta
	annotate(meta, common.AnnotationCreatePending, now())
	annotate(meta, common.AnnotationCreateSucceeded, "")
	annotate(meta, common.AnnotationCreateFailed, "")
	annotate(meta, ttlAnnotation, s.object.Spec.ForProvider.TTL)
	if err := s.kubernetes.Save(ctx); err != nil {
		return nil, err
	}
	created, err := s.service.CreateSecret(ctx, s.parent(), s.object.Spec.ForProvider.SecretID, s.wanted)
	switch {
	case err == nil:
		s.kubernetes.Changed(reasonCreated, "created "+s.name())
	case !fault.Is(err, fault.Unavailable):
		annotate(meta, common.AnnotationCreateFailed, now())
		err = cmp.Or(err, s.kubernetes.Save(ctx))
	}
	return created, err
}

func (s *secret) record(ctx context.Context, found *pb.Secret) error {
	meta, spec := &s.object.ObjectMeta, &s.object.Spec.ForProvider
	if _, unfinished := unfinishedCreation(s.object); unfinished {
		annotate(meta, common.AnnotationCreateSucceeded, now())
	}
	if meta.Annotations[common.AnnotationExternalName] == "" {
		annotate(meta, common.AnnotationExternalName, s.name())
	}
	// A ttl that was applied before we took over must not start again.
	if meta.Annotations[ttlAnnotation] == "" && found.GetExpireTime() != nil {
		annotate(meta, ttlAnnotation, spec.TTL)
	}
	spec.Project = cmp.Or(spec.Project, s.project)
	if err := s.kubernetes.Save(ctx); err != nil {
		return err
	}
	s.object.Status.AtProvider = smv1.SecretObservation{
		ID: s.name(), Name: found.GetName(), CreateTime: timeText(found.GetCreateTime()),
	}
	s.setReady(common.ReasonAvailable)
	return nil
}

func (s *secret) update(ctx context.Context, found *pb.Secret) error {
	if !sameReplication(s.wanted.GetReplication(), found.GetReplication()) {
		return errFixed("replication", s.name()+", which is replicated otherwise")
	}
	spec := s.object.Spec.ForProvider
	change, fields := changes(spec, s.wanted, found, s.object.Annotations[ttlAnnotation])
	if len(fields) > 0 {
		if _, err := s.service.UpdateSecret(ctx, change, fields...); err != nil {
			return err
		}
		s.kubernetes.Changed(reasonUpdated, "updated "+fault.Names(fields)+" of "+s.name())
	}
	applied := spec.TTL
	if applied == "" && (found.GetExpireTime() != nil || spec.ExpireTime != "") {
		applied = "none"
	}
	annotate(&s.object.ObjectMeta, ttlAnnotation, applied)
	return s.kubernetes.Save(ctx)
}

// remove goes by the status, so that an edit that was refused cannot aim it at another secret.
func (s *secret) remove(ctx context.Context) error {
	name := cmp.Or(s.object.Status.AtProvider.ID, s.object.Status.AtProvider.Name, s.name())
	if !secretName().MatchString(name) {
		return nil
	}
	found, err := s.service.Secret(ctx, name)
	switch {
	case fault.Is(err, fault.NotFound):
		return nil
	case err != nil || !s.owns(found):
		return err
	}
	if err := s.service.DeleteSecret(ctx, name, found.GetEtag()); err != nil {
		return err
	}
	s.kubernetes.Changed(reasonDeleted, "deleted "+name)
	return nil
}
