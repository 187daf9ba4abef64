// Package rollout restarts workloads when the data of an ExternalSecret's Secret changes.
//
// Three records make that happen once, wherever the operator dies. The write that changes the data
// puts a stamp on the Secret. The ExternalSecret's status notes when that stamp was seen, and what
// is left to restart. A workload holds the time of its last restart, which tells whether it is done.
// Under maxConcurrent the status also lists a workload as rolling before that is restarted.
package rollout

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/marks"
	"github.com/keyferry/keyferry/internal/pull"
	"github.com/keyferry/keyferry/internal/refs"
)

// Memory is what is kept between the runs of an ExternalSecret.
type Memory struct {
	// version is that of the Secret as it was last read. hash and keys stand for what was last written to it.
	version, hash string
	keys          keyDigests
	missingSince  time.Time
}

// Stamp marks a Secret that is about to be written, if that changes its data. existing is nil if
// there is none, desired is nil if nothing is written, and sources are the remote versions in it.
func (r *Restarter) Stamp(existing, desired *corev1.Secret, sources []esv1.RemoteSource) {
	if !pull.Restarts(r.es) || desired == nil || !changes(r.es, existing, desired, r.memory.hash, sources) {
		return
	}
	metav1.SetMetaDataAnnotation(&desired.ObjectMeta, pull.ChangeAnnotation(r.es),
		time.Now().UTC().Format(time.RFC3339Nano))
	delete(desired.Annotations, pull.ChangedKeysAnnotation(r.es))
	if !r.es.Spec.Target.RestartConsumers {
		return
	}
	// The keys of an earlier stamp stay until the status has taken them over.
	var earlier []string
	if existing != nil && (!r.saved || existing.Annotations[pull.ChangeAnnotation(r.es)] != r.status.Change) {
		earlier = r.stampedKeys(existing)
	}
	keys := joinKeys(earlier, r.changedKeys(existing, desired))
	desired.Annotations[pull.ChangedKeysAnnotation(r.es)] = strings.Join(keys, " ")
}

// readStamp returns "" if there is none, or if the Secret is as it was when last read.
func (r *Restarter) readStamp(ctx context.Context, wrote bool) (stamp string, keys []string, err error) {
	object := refs.Object{Kind: refs.Secret, Namespace: r.es.Namespace, Name: pull.TargetName(r.es)}
	if version := r.Inventory.Version(object); !wrote && (version == "" || version == r.memory.version) {
		return "", nil, nil
	}
	secret, err := r.Core.Secrets(object.Namespace).Get(ctx, object.Name, metav1.GetOptions{})
	if err != nil {
		return "", nil, client.IgnoreNotFound(err)
	}
	r.memory.version = secret.ResourceVersion
	r.memory.hash = cmp.Or(secret.Annotations[marks.DataHashAnnotation], r.memory.hash)
	if !r.es.Spec.Target.RestartConsumers {
		r.memory.keys = nil
	} else if marks.SecretIntact(secret) {
		r.memory.keys = digestsOf(secret.Data)
	}
	return secret.Annotations[pull.ChangeAnnotation(r.es)], r.stampedKeys(secret), nil
}

// changes compares with what was last written and not with what is there, so that a repair is no change.
// remembered is the data hash that the Secret had before it lost its marks or was deleted, if that is known.
func changes(
	es *esv1.ExternalSecret, existing, desired *corev1.Secret, remembered string, sources []esv1.RemoteSource,
) bool {
	if es.Status.Binding.Name == "" {
		return false
	}
	written := remembered
	if existing != nil {
		if hash := existing.Annotations[marks.DataHashAnnotation]; hash != "" {
			written = hash
		}
		// The hash of a shared Secret also covers the keys of others.
		policy := es.Spec.Target.CreationPolicy
		shared := policy == esv1.CreationPolicyMerge || policy == esv1.CreationPolicyCreateOrMerge
		if (shared || written == "") && maps.EqualFunc(existing.Data, desired.Data, bytes.Equal) {
			return false
		}
	}
	if written != "" {
		return !marks.Matches(written, marks.DataText(desired.Data))
	}
	return !sameInputs(es, sources)
}

// sameInputs reports whether the status proves that the data is made of the same as before.
// In doubt a restart too many is better than a pod with a dead credential.
func sameInputs(es *esv1.ExternalSecret, sources []esv1.RemoteSource) bool {
	template := es.Spec.Target.Template
	generates := func(entry esv1.ExternalSecretDataFrom) bool {
		return entry.SourceRef != nil && entry.SourceRef.GeneratorRef != nil
	}
	unversioned := func(source esv1.RemoteSource) bool { return source.Version == "" }
	return marks.IsSyncedVersion(es, es.Status.SyncedResourceVersion) &&
		(template == nil || len(template.TemplateFrom) == 0) && !slices.ContainsFunc(es.Spec.DataFrom, generates) &&
		slices.Equal(es.Status.Sources, sources) && !slices.ContainsFunc(sources, unversioned)
}
