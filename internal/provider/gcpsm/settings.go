package gcpsm

import (
	"maps"

	pb "cloud.google.com/go/secretmanager/apiv1/secretmanagerpb"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
)

const (
	mergeReplace = "Replace"
	mergeMerge   = "Merge"

	maxLabels          = 64
	maxAnnotationBytes = 16 << 10
)

// settings is the push metadata.
type settings struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	MergePolicy string            `json:"mergePolicy"`

	Topics               []string `json:"topics"`
	CMEKKeyName          string   `json:"cmekKeyName"`
	ReplicationLocations []string `json:"replicationLocations"`
	ReplicationLocation  string   `json:"replicationLocation"`

	SupersededVersions string `json:"supersededVersions"`
}

func settingsOf(target driver.Target) (settings, error) {
	asked, err := driver.DecodeMetadata[settings](target.Metadata)
	switch {
	case target.Removing:
		// Metadata that never worked must not stand in the way of a deletion.
		return settings{SupersededVersions: asked.SupersededVersions}, nil
	case err != nil:
		return asked, err
	case asked.MergePolicy != "" && asked.MergePolicy != mergeReplace && asked.MergePolicy != mergeMerge:
		return asked, fault.New(fault.Invalid, "the push metadata's mergePolicy must be Replace or Merge")
	case asked.SupersededVersions != "" && asked.SupersededVersions != "Keep" && !asked.retires():
		return asked, fault.New(fault.Invalid, "the push metadata's supersededVersions must be Keep, Disable or Destroy")
	case target.Partial && asked.describesSecret():
		return asked, fault.New(fault.Invalid, "push metadata describes the whole secret, so it cannot go with a property").
			Remedy("leave out all of it but supersededVersions")
	}
	return asked, checkSettings(asked.Labels, asked.Annotations)
}

func (s settings) describesSecret() bool {
	return len(s.Labels)+len(s.Annotations)+len(s.Topics)+len(s.ReplicationLocations) > 0 ||
		s.MergePolicy+s.CMEKKeyName+s.ReplicationLocation != ""
}

func (s settings) retires() bool { return s.supersededState() != pb.SecretVersion_ENABLED }

func (s settings) supersededState() pb.SecretVersion_State {
	switch s.SupersededVersions {
	case "Disable":
		return pb.SecretVersion_DISABLED
	case "Destroy":
		return pb.SecretVersion_DESTROYED
	}
	return pb.SecretVersion_ENABLED
}

func (s settings) replaces(asked map[string]string) bool {
	return s.MergePolicy == mergeReplace || (s.MergePolicy == "" && asked != nil)
}

// labelsFor returns the labels that a secret should have. Under Merge the existing values win.
func (s settings) labelsFor(existing map[string]string) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, s.Labels)
	if !s.replaces(s.Labels) {
		maps.Copy(labels, existing)
	}
	labels[driver.MarkerKey] = driver.MarkerValue
	return labels
}

func (s settings) annotationsFor(existing map[string]string) map[string]string {
	annotations := map[string]string{}
	if !s.replaces(s.Annotations) {
		maps.Copy(annotations, existing)
	}
	maps.Copy(annotations, s.Annotations)
	return annotations
}

// newSecret holds the settings that count only at creation.
func (s settings) newSecret(regional bool) *pb.Secret {
	secret := &pb.Secret{}
	for _, topic := range s.Topics {
		secret.Topics = append(secret.Topics, &pb.Topic{Name: topic})
	}
	var encryption *pb.CustomerManagedEncryption
	if s.CMEKKeyName != "" {
		encryption = &pb.CustomerManagedEncryption{KmsKeyName: s.CMEKKeyName}
	}
	locations := s.ReplicationLocations
	if len(locations) == 0 && s.ReplicationLocation != "" {
		locations = []string{s.ReplicationLocation}
	}
	switch {
	case regional:
		secret.CustomerManagedEncryption = encryption
	case len(locations) == 0:
		automatic := &pb.Replication_Automatic{CustomerManagedEncryption: encryption}
		secret.Replication = &pb.Replication{Replication: &pb.Replication_Automatic_{Automatic: automatic}}
	default:
		managed := &pb.Replication_UserManaged{}
		for _, location := range locations {
			managed.Replicas = append(managed.Replicas,
				&pb.Replication_UserManaged_Replica{Location: location, CustomerManagedEncryption: encryption})
		}
		secret.Replication = &pb.Replication{Replication: &pb.Replication_UserManaged_{UserManaged: managed}}
	}
	return secret
}

func checkSettings(labels, annotations map[string]string) error {
	if len(labels) > maxLabels {
		return fault.New(fault.Invalid, "the secret would have %d labels, and Secret Manager allows %d", len(labels),
			maxLabels)
	}
	for key, text := range labels {
		if !isLabelKey(key) || !isLabelValue(text) {
			return fault.New(fault.Invalid, "label %s is not allowed", fault.Names([]string{key})).
				Remedy("a key and a value are up to 63 lower-case letters, digits, hyphens and underscores, " +
					"and a key starts with a letter")
		}
	}
	size := 0
	for key, text := range annotations {
		size += len(key) + len(text)
		if !annotationKey().MatchString(key) {
			return fault.New(fault.Invalid, "annotation %s is not allowed", fault.Names([]string{key})).
				Remedy("a key is up to 63 letters and digits, with dots, hyphens and underscores between them")
		}
	}
	if size >= maxAnnotationBytes {
		return fault.New(fault.Invalid, "the annotations have %d bytes, and Secret Manager allows less than %d", size,
			maxAnnotationBytes)
	}
	return nil
}
