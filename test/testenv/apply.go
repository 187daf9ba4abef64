package testenv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
)

// Apply server-side applies each YAML document in order, with strict field
// validation. It is much cheaper than Kubectl. A namespaced object that names
// no namespace goes into the one given.
func (c *Cluster) Apply(namespace string, manifests []byte) error {
	objects, err := decodeAll(manifests)
	if err != nil {
		return err
	}
	client, err := dynamic.NewForConfig(c.Config)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := c.apply(client, namespace, object); err != nil {
			return fmt.Errorf("apply %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// InstallCRDs applies CRDs and waits until every served version is in
// discovery and answers requests.
func (c *Cluster) InstallCRDs(manifests []byte) error {
	objects, err := decodeAll(manifests)
	if err != nil {
		return err
	}
	if len(objects) == 0 {
		return errors.New("install CRDs: the manifest is empty")
	}
	if err := c.Apply("", manifests); err != nil {
		return err
	}
	for _, object := range objects {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd); err != nil {
			return err
		}
		if err := poll(func() error { return c.served(&crd) }); err != nil {
			return fmt.Errorf("wait for CRD %s: %w", crd.Name, err)
		}
	}
	return nil
}

func (c *Cluster) apply(client dynamic.Interface, namespace string, object *unstructured.Unstructured) error {
	kind := object.GroupVersionKind()
	resource, err := c.resourceOf(kind)
	if err != nil {
		return err
	}
	if resource.Namespaced && object.GetNamespace() == "" {
		object.SetNamespace(namespace)
	}
	if !resource.Namespaced {
		object.SetNamespace("")
	}
	// The server refuses unknown fields in an apply.
	_, err = client.Resource(kind.GroupVersion().WithResource(resource.Name)).Namespace(object.GetNamespace()).
		Apply(context.Background(), object.GetName(), object, metav1.ApplyOptions{FieldManager: "testenv", Force: true})
	return err
}

func (c *Cluster) resourceOf(kind schema.GroupVersionKind) (metav1.APIResource, error) {
	list, err := c.Clientset.Discovery().ServerResourcesForGroupVersion(kind.GroupVersion().String())
	if err != nil {
		return metav1.APIResource{}, fmt.Errorf("discover %s: %w", kind.GroupVersion(), err)
	}
	for _, resource := range list.APIResources {
		if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
			return resource, nil
		}
	}
	return metav1.APIResource{}, fmt.Errorf("%s is not served", kind)
}

func (c *Cluster) served(crd *apiextensionsv1.CustomResourceDefinition) error {
	// Newer servers publish this document apart from the one of each version.
	_, lists, err := c.Clientset.Discovery().ServerGroupsAndResources()
	if err != nil {
		return err
	}
	for _, version := range crd.Spec.Versions {
		if !version.Served {
			continue
		}
		kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
		if !slices.ContainsFunc(lists, func(list *metav1.APIResourceList) bool {
			return list.GroupVersion == kind.GroupVersion().String() &&
				slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == crd.Spec.Names.Plural })
		}) {
			return fmt.Errorf("%s is not in discovery", kind)
		}
		if _, err := c.resourceOf(kind); err != nil {
			return err
		}
		request := c.Clientset.Discovery().RESTClient().Get().AbsPath("apis", kind.Group, kind.Version, crd.Spec.Names.Plural)
		if err := request.Param("limit", "1").Do(context.Background()).Error(); err != nil {
			return err
		}
	}
	return nil
}

func decodeAll(manifests []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifests))
	for {
		var document runtime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, fmt.Errorf("decode manifest: %w", err)
		}
		if len(document.Raw) == 0 {
			continue
		}
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(document.Raw); err != nil {
			return nil, fmt.Errorf("decode manifest: %w", err)
		}
		objects = append(objects, object)
	}
}
