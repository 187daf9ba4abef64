package managed

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	pb "cloud.google.com/go/secretmanager/apiv1/secretmanagerpb"

	"github.com/keyferry/keyferry/api/crossplane/common"
	smv1 "github.com/keyferry/keyferry/api/crossplane/secretmanager/v1alpha1"
	"github.com/keyferry/keyferry/internal/fault"
)

const detailPayload = "attribute.secret_data"

// version syncs a SecretVersion.
type version struct {
	*attempt
	object  *smv1.SecretVersion
	history history
	payload []byte
	// secret is read only when there is more to do than to compare.
	secret *pb.Secret
}

func (v *version) started() bool {
	return versionName().MatchString(v.history.Current) || v.history.Adding > 0
}

func (v *version) prepare(ctx context.Context) (err error) {
	spec, current := v.object.Spec.ForProvider, v.history.Current
	v.payload, err = v.refs.SecretKey(ctx, selector(spec.SecretDataSecretRef))
	switch {
	case err != nil:
		return err
	case !secretName().MatchString(spec.Secret):
		return fault.New(fault.Invalid, "secret %q is not a secret's full name", spec.Secret).
			Remedy("write projects/PROJECT/secrets/ID")
	case current != "" && !versionName().MatchString(current):
		return fault.New(fault.Invalid, "the external name %q is not a version's full name", current).
			Remedy("write projects/PROJECT/secrets/ID/versions/NUMBER, or remove the annotation")
	case current != "" && path.Base(secretOf(current)) != path.Base(spec.Secret):
		return errFixed("secret", current)
	}
	return nil
}

func (v *version) ensure(ctx context.Context) (map[string][]byte, error) {
	details := map[string][]byte{detailPayload: v.payload}
	if v.settled() {
		same, err := v.holdsValue(ctx, v.history.Current)
		if err != nil {
			return nil, err
		}
		if same {
			v.setReady(common.ReasonAvailable)
			return details, v.save(ctx)
		}
	}
	if err := v.findSecret(ctx); err != nil {
		return nil, err
	}
	current, err := v.converge(ctx)
	if err != nil {
		return nil, err
	}
	if !v.enabled() {
		details = nil
		err = v.setState(ctx, current, pb.SecretVersion_DISABLED)
	}
	return details, updating.failed(cmp.Or(err, v.retire(ctx)))
}

// settled reports whether all is done, provided that the current version holds the value.
func (v *version) settled() bool {
	spec, known := v.object.Spec, v.history
	return known.Current != "" && known.Current == v.object.Status.AtProvider.Name &&
		known.Secret == spec.ForProvider.Secret && known.Adding == 0 && spec.ForProvider.Enabled != nil && v.enabled() &&
		len(known.superseded(spec.SupersededVersions)) == 0
}

func (v *version) enabled() bool {
	return v.object.Spec.ForProvider.Enabled == nil || *v.object.Spec.ForProvider.Enabled
}

func (v *version) numbered(number int64) string {
	return fmt.Sprintf("%s/versions/%d", v.secret.GetName(), number)
}

func (v *version) save(ctx context.Context) error {
	v.history.writeTo(v.object)
	return v.kubernetes.Save(ctx)
}

// readsAsValue fails for a version that cannot be read. For an enabled one, adding another would not help.
func (v *version) readsAsValue(ctx context.Context, name string) (bool, error) {
	reply, err := v.service.Access(ctx, name)
	return err == nil && bytes.Equal(reply.GetPayload().GetData(), v.payload), err
}

// holdsValue says no for a version that is absent or disabled.
func (v *version) holdsValue(ctx context.Context, name string) (bool, error) {
	same, err := v.readsAsValue(ctx, name)
	if fault.Is(err, fault.NotFound) || fault.Is(err, fault.Disabled) {
		return false, nil
	}
	return same, err
}

func (v *version) findSecret(ctx context.Context) error {
	asked, current := v.object.Spec.ForProvider.Secret, v.history.Current
	secret, err := v.service.Secret(ctx, asked)
	switch absent := fault.Is(err, fault.NotFound); {
	case absent && current != "" && cmp.Or(v.history.Secret, asked) != asked:
		return errFixed("secret", current)
	case absent:
		v.setReady(common.ReasonCreating)
		return creating.failed(fault.From(err).Remedy("a version is added as soon as it does"))
	case err != nil:
		return err
	case current != "" && secretOf(current) != secret.GetName() && secretOf(current) != asked:
		return errFixed("secret", current)
	}
	v.history.Secret = asked
	v.use(secret)
	return nil
}

// use forgets the versions of an earlier secret of the same name: their numbers are now someone else's.
func (v *version) use(secret *pb.Secret) {
	v.secret = secret
	created := timeText(secret.GetCreateTime())
	if cmp.Or(v.history.SecretCreated, created) != created {
		v.history = history{Secret: v.history.Secret, Given: v.history.Given}
	}
	v.history.SecretCreated = created
	if v.history.Current != "" {
		v.history.Current = v.numbered(numberOf(v.history.Current))
	}
}

// converge returns the version that holds the value, which it adds if need be, and records it.
func (v *version) converge(ctx context.Context) (*pb.SecretVersion, error) {
	overtaken, err := v.resume(ctx)
	if err != nil {
		return nil, err
	}
	current, err := v.observe(ctx)
	if err != nil {
		return nil, err
	}
	spec := &v.object.Spec.ForProvider
	if spec.Enabled == nil {
		spec.Enabled = new(current.GetState() != pb.SecretVersion_DISABLED)
	}
	upToDate := false
	if current == nil {
		v.setReady(common.ReasonCreating)
	} else if upToDate, err = v.compare(ctx, current); err != nil {
		return nil, err
	}
	if !upToDate || overtaken {
		failing := updating
		if current == nil {
			failing = creating
		}
		if current, err = v.add(ctx); err != nil {
			return nil, failing.failed(err)
		}
	}
	if err := v.save(ctx); err != nil {
		return nil, err
	}
	name := current.GetName()
	v.object.Status.AtProvider = smv1.SecretVersionObservation{
		ID: name, Name: name, CreateTime: timeText(current.GetCreateTime()),
	}
	v.object.Status.Imported = !slices.Contains(v.history.Made, numberOf(name))
	v.setReady(common.ReasonAvailable)
	return current, nil
}

// observe returns the current version, or nil if there is none or it is gone.
func (v *version) observe(ctx context.Context) (*pb.SecretVersion, error) {
	if v.history.Current == "" {
		return nil, nil
	}
	current, err := v.service.Version(ctx, v.history.Current)
	if fault.Is(err, fault.NotFound) || current.GetState() == pb.SecretVersion_DESTROYED ||
		current.GetScheduledDestroyTime() != nil {
		return nil, nil
	}
	noted, _ := time.Parse(time.RFC3339, v.object.Status.AtProvider.CreateTime)
	if err == nil && v.history.inherited && (noted.IsZero() || noted.Unix() == current.GetCreateTime().GetSeconds()) {
		v.history.Made = append(v.history.Made, numberOf(current.GetName()))
	}
	return current, err
}

// compare reports whether a version can stay. A disabled one cannot be read: it stays
// while it is meant to be disabled, and else is enabled for as long as it takes to find out.
func (v *version) compare(ctx context.Context, current *pb.SecretVersion) (bool, error) {
	if current.GetState() == pb.SecretVersion_ENABLED {
		return v.readsAsValue(ctx, current.GetName())
	}
	if !v.enabled() {
		return true, nil
	}
	if err := v.setState(ctx, current, pb.SecretVersion_ENABLED); err != nil {
		return false, updating.failed(err)
	}
	same, err := v.readsAsValue(ctx, current.GetName())
	if same || err != nil {
		return same, err
	}
	return false, updating.failed(v.setState(ctx, &pb.SecretVersion{Name: current.GetName()}, pb.SecretVersion_DISABLED))
}

func (v *version) setState(ctx context.Context, target *pb.SecretVersion, state pb.SecretVersion_State) error {
	if target.GetState() == state {
		return nil
	}
	if err := v.service.SetState(ctx, target, state); err != nil {
		return err
	}
	v.kubernetes.Changed(reasonUpdated, fmt.Sprintf("%s is now %s", target.GetName(), state))
	return nil
}

// retire applies supersededVersions. It runs only once the current version exists and is recorded.
func (v *version) retire(ctx context.Context) error {
	policy, state := v.object.Spec.SupersededVersions, pb.SecretVersion_DISABLED
	if policy == smv1.SupersededDestroy {
		state = pb.SecretVersion_DESTROYED
	}
	for _, number := range v.history.superseded(policy) {
		old, err := v.service.Version(ctx, v.numbered(number))
		if err == nil {
			err = v.service.Retire(ctx, v.secret, old, state)
		}
		if err != nil && !fault.Is(err, fault.NotFound) {
			return cmp.Or(fault.Wrap(err, "retiring superseded version %d", number), v.save(ctx))
		}
		done := func(other int64) bool { return other == number }
		v.history.Made = slices.DeleteFunc(v.history.Made, done)
		v.history.Disabled = slices.DeleteFunc(v.history.Disabled, done)
		if state == pb.SecretVersion_DISABLED {
			v.history.Disabled = append(v.history.Disabled, number)
		}
	}
	return v.save(ctx)
}

func (v *version) remove(ctx context.Context) error {
	name := v.history.Secret
	if v.history.Current != "" {
		name = secretOf(v.history.Current)
	}
	secret, err := v.service.Secret(ctx, name)
	if fault.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	v.use(secret)
	// Only the value can show which version an interrupted add made. Without it, that version stays.
	if v.history.Adding > 0 && v.prepare(ctx) == nil {
		if _, err := v.resume(ctx); err != nil {
			return err
		}
	}
	current, err := v.observe(ctx)
	if err == nil {
		err = v.retire(ctx)
	}
	if err != nil || current == nil {
		return err
	}
	if err := v.service.SetState(ctx, current, pb.SecretVersion_DESTROYED); err != nil {
		return err
	}
	v.kubernetes.Changed(reasonDeleted, "destroyed "+current.GetName())
	return nil
}
