package aws

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/pem"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/acm"
	acmtypes "github.com/aws/aws-sdk-go-v2/service/acm/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/keyferry/keyferry/internal/cloud/awsauth"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// certificateSettings are the push metadata of Certificate Manager.
type certificateSettings struct {
	Tags tags `json:"tags"`
}

func readCertificateSettings(target driver.Target) (certificateSettings, error) {
	if target.Removing {
		return certificateSettings{}, nil
	}
	settings, err := driver.DecodeMetadata[certificateSettings](target.Metadata)
	if err != nil {
		return settings, err
	}
	delete(settings.Tags, driver.MarkerKey)
	delete(settings.Tags, remoteKeyTag)
	return settings, settings.Tags.check()
}

// remoteCertificate is a certificate as it was observed. Nothing guards a write to it.
type remoteCertificate struct {
	*certificateManager
	remoteKey string
	settings  certificateSettings
	pusher    driver.Pusher

	// found is zero for an absent certificate.
	found  tagged
	held   issue
	change tagChange
}

func requireWholeSecret(entries []driver.Entry) error {
	if slices.ContainsFunc(entries, func(entry driver.Entry) bool { return entry.SecretKey != "" }) {
		return fault.New(fault.Invalid, "this provider takes only a whole Secret").Remedy("leave match.secretKey out")
	}
	return nil
}

func (c *certificateManager) Observe(ctx context.Context, target driver.Target) (_ driver.Remote, err error) {
	r := &remoteCertificate{certificateManager: c, remoteKey: string(c.prefix) + target.Key, pusher: target.Pusher}
	if utf8.RuneCountInString(r.remoteKey) > maxTagValue {
		if target.Removing {
			return r, nil // Nothing can have been pushed there.
		}
		return nil, fault.New(fault.Invalid, "the remote key is over a tag's limit of %d characters", maxTagValue)
	}
	r.settings, err = readCertificateSettings(target)
	if err != nil {
		return nil, err
	}
	r.found, err = c.search(ctx, r.remoteKey)
	if err != nil || r.found.arn == "" || target.Removing {
		return r, err
	}
	delete(r.found.tags, remoteKeyTag)
	r.change = r.found.tags.changeTo(r.settings.Tags, r.pusher)
	r.held, err = c.currentIssue(ctx, r.found.arn)
	return r, raced(err)
}

func (r *remoteCertificate) Observation() driver.Observation {
	if r.found.arn == "" {
		return driver.Observation{}
	}
	return driver.Observation{
		State: driver.Live, Value: value.Empty(value.Map), Identity: r.found.arn, Cluster: r.found.tags[driver.ClusterKey],
		Marked: r.found.tags.marked(), Misconfigured: r.change.needed(), Holds: r.holds,
	}
}

// holds leaves aside how the chain is encoded and ordered, and the leaf that AWS gives in place of an empty one.
func (r *remoteCertificate) holds(content value.Value) bool {
	wanted := certificatesIn(content.Entries()[corev1.TLSCertKey])
	held := certificatesIn([]byte(endLine(r.held.leaf) + r.held.chain))
	if len(wanted) == 0 || len(held) == 0 || !bytes.Equal(wanted[0], held[0]) {
		return false
	}
	asSet := func(all [][]byte) [][]byte {
		return slices.CompactFunc(slices.SortedFunc(slices.Values(all), bytes.Compare), bytes.Equal)
	}
	return slices.EqualFunc(asSet(wanted), asSet(held), bytes.Equal)
}

// certificatesIn returns each certificate of a bundle as PEM, in one encoding.
func certificatesIn(bundle []byte) (certificates [][]byte) {
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: block.Bytes}))
		}
	}
	return certificates
}

func importOf(secret map[string][]byte) (*acm.ImportCertificateInput, error) {
	bundle, key := secret[corev1.TLSCertKey], secret[corev1.TLSPrivateKeyKey]
	if len(bundle) == 0 || len(key) == 0 {
		return nil, fault.New(fault.Invalid, "the Secret lacks tls.crt or tls.key").Remedy("push a kubernetes.io/tls Secret")
	}
	if _, err := tls.X509KeyPair(bundle, key); err != nil {
		return nil, fault.New(fault.Invalid, "tls.crt and tls.key are not a certificate and its key").
			Remedy("give both as PEM, with the leaf first and no passphrase")
	}
	certificates := certificatesIn(bundle)
	return &acm.ImportCertificateInput{
		Certificate: certificates[0], CertificateChain: slices.Concat(certificates[1:]...), PrivateKey: key,
	}, nil
}

func (r *remoteCertificate) Put(ctx context.Context, content value.Value) (driver.Written, error) {
	request, err := importOf(content.Entries())
	if err != nil {
		return driver.Written{}, err
	}
	if r.found.arn == "" {
		return r.create(ctx, request)
	}
	if !r.found.tags.marked() {
		if err := r.addTags(ctx, tags{}.withMarker()); err != nil {
			return driver.Written{}, raced(err)
		}
	}
	request.CertificateArn = &r.found.arn
	if _, err := r.client.ImportCertificate(ctx, request); err != nil {
		return driver.Written{}, raced(err)
	}
	return driver.Written{Identity: r.found.arn}, r.Configure(ctx)
}

func (r *remoteCertificate) create(ctx context.Context, request *acm.ImportCertificateInput) (driver.Written, error) {
	all := r.settings.Tags.atCreation(r.pusher)
	all[remoteKeyTag] = r.remoteKey
	request.Tags = sdkTags(all, certificateTag)
	reply, err := r.client.ImportCertificate(ctx, request)
	var imported string
	if err == nil {
		imported = aws.ToString(reply.CertificateArn)
	}
	if err == nil && imported == "" {
		err = fault.New(fault.Unavailable, "Certificate Manager answered the import with no ARN")
	}
	if err == nil || fault.Is(awsauth.Explain(err), fault.Unavailable) {
		r.imports.Store(r.remoteKey, lastImport{arn: imported, at: time.Now()})
	}
	return driver.Written{Identity: imported}, err
}

func (r *remoteCertificate) Configure(ctx context.Context) (err error) {
	if len(r.change.remove) > 0 {
		request := &acm.RemoveTagsFromCertificateInput{CertificateArn: &r.found.arn}
		for _, key := range r.change.remove {
			request.Tags = append(request.Tags, certificateTag(&key, nil))
		}
		_, err = r.client.RemoveTagsFromCertificate(ctx, request)
	}
	if err == nil && len(r.change.set) > 0 {
		err = r.addTags(ctx, r.change.set)
	}
	return raced(err)
}

func (r *remoteCertificate) addTags(ctx context.Context, added tags) error {
	_, err := r.client.AddTagsToCertificate(ctx,
		&acm.AddTagsToCertificateInput{CertificateArn: &r.found.arn, Tags: sdkTags(added, certificateTag)})
	return err
}

func certificateTag(key, text *string) acmtypes.Tag { return acmtypes.Tag{Key: key, Value: text} }

func (r *remoteCertificate) Delete(ctx context.Context) error {
	if r.found.arn == "" {
		return nil
	}
	_, err := r.client.DeleteCertificate(ctx, &acm.DeleteCertificateInput{CertificateArn: &r.found.arn})
	if err != nil && !isAbsentCertificate(err) {
		return err
	}
	r.imports.Delete(r.remoteKey)
	return nil
}
