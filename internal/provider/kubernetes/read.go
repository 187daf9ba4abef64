package kubernetes

import (
	"bytes"
	"context"
	"encoding/json"
	"iter"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/httpapi"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

const (
	pageSize = 256
	// smallPageSize keeps a page of the largest possible Secrets within httpapi.MaxReplyBytes.
	smallPageSize = 8
)

func (s *session) read(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	secret, err := call(ctx, s, getSecret, namespace, func(ctx context.Context) (*corev1.Secret, error) {
		return s.core.Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	})
	// An empty reply decodes without an error, and would pass for a Secret with no data.
	if err == nil && secret.Name != name {
		return nil, errNotAPIServer
	}
	return secret, err
}

func (s *session) Get(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	secret, err := s.read(ctx, s.namespace, ref.Key)
	if err != nil {
		return driver.Secret{}, err
	}
	return contentOf(secret), nil
}

func contentOf(secret *corev1.Secret) driver.Secret {
	return driver.Secret{Value: value.FromMap(secret.Data), Version: secret.ResourceVersion}
}

func (s *session) Metadata(ctx context.Context, ref driver.Ref) (driver.Secret, error) {
	secret, err := s.read(ctx, s.namespace, ref.Key)
	if err != nil {
		return driver.Secret{}, err
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(
		map[string]map[string]string{"annotations": secret.Annotations, "labels": secret.Labels},
	); err != nil {
		return driver.Secret{}, fault.From(err)
	}
	described := value.FromBytes(bytes.TrimSpace(text.Bytes()))
	return driver.Secret{Value: described, Version: secret.ResourceVersion}, nil
}

func (s *session) List(ctx context.Context, query driver.Query) iter.Seq2[driver.Listed, error] {
	return func(yield func(driver.Listed, error) bool) {
		selector, err := labels.ValidatedSelectorFromSet(query.Tags)
		if err != nil {
			yield(driver.Listed{}, fault.New(fault.Invalid, "find.tags are not valid Kubernetes labels").Because(err))
			return
		}
		options := &metav1.ListOptions{LabelSelector: selector.String(), Limit: pageSize}
		for more := true; more; more = options.Continue != "" {
			page, err := s.nextPage(ctx, options, query.Scope == nil)
			if err != nil {
				yield(driver.Listed{}, err)
				return
			}
			for i := range page {
				secret := &page[i]
				listed := driver.Listed{Name: secret.Name, Key: secret.Name, Tags: secret.Labels}
				if query.Scope == nil {
					listed.Secret = new(contentOf(secret))
				}
				if !yield(listed, nil) {
					return
				}
			}
		}
	}
}

// nextPage reads a page and moves options on to the one after it.
func (s *session) nextPage(ctx context.Context, options *metav1.ListOptions, withValues bool) ([]corev1.Secret, error) {
	page, err := call(ctx, s, listSecrets, s.namespace, func(ctx context.Context) (*corev1.SecretList, error) {
		if withValues {
			return s.core.Secrets(s.namespace).List(ctx, *options)
		}
		return s.listNames(ctx, *options)
	})
	switch {
	case httpapi.Oversized(err) != nil && options.Limit > smallPageSize:
		options.Limit = smallPageSize
		return s.nextPage(ctx, options, withValues)
	case err != nil:
		return nil, err
	case page.ResourceVersion == "":
		return nil, errNotAPIServer
	}
	options.Continue = page.Continue
	return page.Items, nil
}

// listNames lists Secrets without their data.
func (s *session) listNames(ctx context.Context, options metav1.ListOptions) (*corev1.SecretList, error) {
	secrets := s.names.Resource(corev1.SchemeGroupVersion.WithResource("secrets"))
	partial, err := secrets.Namespace(s.namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	page := &corev1.SecretList{ListMeta: partial.ListMeta}
	for _, item := range partial.Items {
		page.Items = append(page.Items, corev1.Secret{ObjectMeta: item.ObjectMeta})
	}
	return page, nil
}
