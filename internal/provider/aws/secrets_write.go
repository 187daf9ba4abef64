package aws

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

const (
	maxSecretBytes   = 65536
	maxSecretName    = 512
	defaultSecretKey = "alias/aws/secretsmanager"
	firstVersion     = "00000000-0000-0000-0000-000000000001"
	// proposedStage holds a version until it becomes current. AWSPENDING belongs to rotation.
	proposedStage = "KEYFERRY_PROPOSED"
	// stagePause is how long a denied stage move is not tried again. Each try costs a version.
	stagePause = 24 * time.Hour
)

var creatableSecret = driver.Pattern(`^[\w/+=.@-]+$`)

// remoteSecret is a secret as it was observed.
type remoteSecret struct {
	*secretsManager
	// id is the ARN once the secret exists.
	id       string
	settings secretSettings
	pusher   driver.Pusher
	// merging says that what is written builds on what was read.
	merging bool

	observed driver.Observation
	version  *string
	isText   bool
	regions  []string
	change   secretChange
}

func (s *secretsManager) Observe(ctx context.Context, target driver.Target) (driver.Remote, error) {
	id, err := s.prefix.join(target.Key)
	if err != nil {
		return nil, err
	}
	settings, err := readSecretSettings(ctx, target)
	if err != nil {
		return nil, err
	}
	remote := &remoteSecret{
		secretsManager: s, id: id, settings: settings, pusher: target.Pusher, merging: target.Partial || target.Removing,
	}
	described, err := s.client.DescribeSecret(ctx, &secretsmanager.DescribeSecretInput{SecretId: &id})
	if isAbsentSecret(err) {
		return remote, nil
	} else if err != nil {
		return nil, err
	}
	present := secretTags(described.Tags)
	remote.id = cmp.Or(aws.ToString(described.ARN), id)
	remote.observed = driver.Observation{
		State: driver.Deleted, Identity: remote.id, Marked: present.marked(), Cluster: present[driver.ClusterKey],
	}
	if described.DeletedDate != nil {
		return remote, nil
	}
	for _, replica := range described.ReplicationStatus {
		remote.regions = append(remote.regions, aws.ToString(replica.Region))
	}
	if err := remote.readValue(ctx); err != nil || target.Removing {
		return remote, err
	}
	return remote, remote.planChange(ctx, present)
}

func (r *remoteSecret) readValue(ctx context.Context) error {
	reply, err := r.current(ctx)
	if isAbsentSecret(err) {
		r.observed.State = driver.Empty
		return nil
	} else if err != nil {
		return raced(err)
	}
	secret, err := secretOf(reply.SecretString, reply.SecretBinary, reply.VersionId)
	r.observed.State, r.observed.Value = driver.Live, secret.Value
	r.version, r.isText = reply.VersionId, reply.SecretString != nil
	return err
}

func (r *remoteSecret) current(ctx context.Context) (*secretsmanager.GetSecretValueOutput, error) {
	return r.client.GetSecretValue(ctx,
		&secretsmanager.GetSecretValueInput{SecretId: &r.id, VersionStage: new(currentStage)})
}

// raced makes a conflict of the errors that contradict what was observed.
func raced(err error) error {
	if isAbsentSecret(err) || isDeletedSecret(err) || hasCode(err, "ResourceExistsException") {
		return changedMeanwhile(err)
	}
	return err
}

func (r *remoteSecret) Observation() driver.Observation {
	observed := r.observed
	observed.Misconfigured = r.change.needed()
	return observed
}

func (r *remoteSecret) Put(ctx context.Context, content value.Value) (driver.Written, error) {
	request, err := r.versionOf(content.Raw())
	if err != nil {
		return driver.Written{}, err
	}
	if r.observed.State == driver.Absent {
		return r.create(ctx, request)
	}
	before, after := r.change.aroundWrite()
	if err := r.apply(ctx, before); err != nil {
		return driver.Written{}, err
	}
	// A whole value would only be written again after a conflict, so it can do without the
	// stage move, which many IAM policies do not allow.
	if (r.merging && r.mayMoveStage()) || r.observed.State == driver.Empty {
		err = r.swap(ctx, request)
	} else {
		err = r.overwrite(ctx, request)
	}
	if err == nil {
		err = r.apply(ctx, after)
	}
	return driver.Written{Identity: r.id}, raced(err)
}

func (r *remoteSecret) mayMoveStage() bool {
	deniedAt, denied := r.stageDenials.Load(r.id)
	return !denied || time.Since(deniedAt.(time.Time)) > stagePause
}

// versionOf keeps the format that the secret has, unless the settings name one.
func (r *remoteSecret) versionOf(payload []byte) (secretsmanager.PutSecretValueInput, error) {
	request := secretsmanager.PutSecretValueInput{SecretId: &r.id}
	if err := checkSize(payload, maxSecretBytes, "split it over several remote keys"); err != nil {
		return request, err
	}
	if r.settings.Format == formatString || (r.settings.Format == "" && r.isText && utf8.Valid(payload)) {
		request.SecretString = new(string(payload))
		return request, value.RequireText(payload)
	}
	request.SecretBinary = payload
	return request, nil
}

func (r *remoteSecret) create(ctx context.Context, version secretsmanager.PutSecretValueInput) (driver.Written, error) {
	if arn.IsARN(r.id) {
		return driver.Written{}, fault.New(fault.Invalid, "no secret has that ARN, and one cannot be created by ARN").
			Remedy("push to a name")
	}
	if !creatableSecret().MatchString(r.id) || len(r.id) > maxSecretName {
		return driver.Written{}, fault.New(fault.Invalid, "a secret named %.100q cannot be created", r.id).
			Remedy("use 1 to %d letters, digits and /_+=.@- with the store's prefix", maxSecretName)
	}
	reply, err := r.client.CreateSecret(ctx, &secretsmanager.CreateSecretInput{
		Name:               &r.id,
		ClientRequestToken: new(firstVersion),
		SecretString:       version.SecretString,
		SecretBinary:       version.SecretBinary,
		Description:        new(cmp.Or(r.settings.Description, defaultDescription)),
		KmsKeyId:           new(cmp.Or(r.settings.KMSKeyID, defaultSecretKey)),
		Tags:               sdkTags(r.settings.Tags.atCreation(r.pusher), secretTag),
		AddReplicaRegions:  r.settings.replicas(without(r.settings.Replicas, nil)),
	})
	if err != nil {
		return driver.Written{}, raced(err)
	}
	r.id, r.change = aws.ToString(reply.ARN), secretChange{policy: r.settings.Policy != nil}
	return driver.Written{Identity: r.id}, r.Configure(ctx)
}

// swap adds a version that readers do not see, and then moves AWSCURRENT to it,
// which AWS refuses unless the observed version still holds that stage.
func (r *remoteSecret) swap(ctx context.Context, request secretsmanager.PutSecretValueInput) error {
	proposal := request
	proposal.VersionStages, proposal.ClientRequestToken = []string{proposedStage}, r.proposalID(request)
	reply, err := r.client.PutSecretValue(ctx, &proposal)
	if err == nil && !slices.Contains(reply.VersionStages, currentStage) { // A first version is current at once.
		_, err = r.client.UpdateSecretVersionStage(ctx, &secretsmanager.UpdateSecretVersionStageInput{
			SecretId:            &r.id,
			VersionStage:        new(currentStage),
			MoveToVersionId:     proposal.ClientRequestToken,
			RemoveFromVersionId: r.version,
		})
		if hasCode(err, "InvalidParameterException") {
			return changedMeanwhile(err)
		}
		if isDenied(err) {
			r.stageDenials.Store(r.id, time.Now())
			return r.overwrite(ctx, request)
		}
	}
	return err
}

// overwrite checks the version and then writes, so it misses a write in between. Its token is the
// SDK's random one: after a lost reply the next observation finds the value in place, whereas
// a token that came again would make AWS ignore the write.
func (r *remoteSecret) overwrite(ctx context.Context, request secretsmanager.PutSecretValueInput) error {
	now, err := r.current(ctx)
	if err != nil {
		return err
	}
	if aws.ToString(now.VersionId) != aws.ToString(r.version) {
		return changedMeanwhile(nil)
	}
	_, err = r.client.PutSecretValue(ctx, &request)
	return err
}

// proposalID is the same when a swap is tried again, so that it adds no second version,
// and differs when a value comes back later, since it covers the version to be replaced.
func (r *remoteSecret) proposalID(request secretsmanager.PutSecretValueInput) *string {
	mac := hmac.New(sha256.New, []byte(r.tokenKey))
	_, _ = fmt.Fprintf(mac, "%q %q %q %q", r.id, aws.ToString(r.version), aws.ToString(request.SecretString),
		request.SecretBinary)
	sum := mac.Sum(nil)
	return new(fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16]))
}

func (r *remoteSecret) Delete(ctx context.Context) error {
	if r.observed.State == driver.Absent || r.observed.State == driver.Deleted {
		return nil
	}
	request := &secretsmanager.DeleteSecretInput{SecretId: &r.id}
	if r.deletion.ForceDeleteWithoutRecovery {
		request.ForceDeleteWithoutRecovery = new(true)
	} else if r.deletion.RecoveryWindowInDays != 0 {
		request.RecoveryWindowInDays = &r.deletion.RecoveryWindowInDays
	}
	// AWS refuses while there are replicas. Asking first spares them if the deletion is not allowed.
	_, err := r.client.DeleteSecret(ctx, request)
	if len(r.regions) > 0 && hasCode(err, "InvalidParameterException", "InvalidRequestException") {
		err = r.removeReplicas(ctx, r.regions)
		if err == nil {
			_, err = r.client.DeleteSecret(ctx, request)
		}
	}
	if isAbsentSecret(err) || isDeletedSecret(err) {
		return nil
	}
	return err
}

func (r *remoteSecret) Recover(ctx context.Context) error {
	_, err := r.client.RestoreSecret(ctx, &secretsmanager.RestoreSecretInput{SecretId: &r.id})
	return raced(err)
}
