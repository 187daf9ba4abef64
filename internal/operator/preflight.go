package operator

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	esv1alpha1 "github.com/keyferry/keyferry/api/externalsecrets/v1alpha1"
	"github.com/keyferry/keyferry/internal/fault"
)

const (
	preflightTimeout = 10 * time.Second
	installCRDs      = "keyferry crds | kubectl apply --server-side -f -"
)

// preflight fails early, with a remedy, on what would otherwise leave the operator waiting in silence.
// It also switches off the cluster-wide kinds for an operator that is confined to some namespaces.
func preflight(ctx context.Context, config *rest.Config, options *Options) error {
	config = rest.CopyConfig(config)
	config.Timeout = preflightTimeout
	api, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return fmt.Errorf("the kubeconfig cannot be used: %w", err)
	}
	if _, err := api.ServerVersion(); err != nil {
		return fmt.Errorf(
			"cannot reach the cluster at %s: %w; check that `kubectl version` works, or set --kubeconfig or KUBECONFIG",
			config.Host, fault.FromKubernetes(err))
	}
	options.AllNamespaces = len(options.Namespaces) == 0
	if options.ClusterWide, err = seesCluster(ctx, config, options.Namespaces); err != nil {
		return err
	}
	if !options.ClusterWide {
		log.FromContext(ctx).
			Info("no cluster-wide rights: ClusterSecretStore, ClusterExternalSecret and ClusterPushSecret are not served")
		options.ClusterSecretStores = false
	}
	// Their children would be made in namespaces that this operator does not see.
	if len(options.Namespaces) > 0 {
		options.ClusterExternalSecrets, options.ClusterPushSecrets = false, false
	}
	needed := neededResources(options)
	if err := CheckServed(api, installCRDs, needed...); err != nil {
		return err
	}
	return inspectCRDs(ctx, api.RESTClient(), needed)
}

func seesCluster(ctx context.Context, config *rest.Config, namespaces []string) (bool, error) {
	if len(namespaces) == 0 {
		return true, nil
	}
	reviews, err := authorizationclient.NewForConfig(config)
	if err != nil {
		return false, err
	}
	for _, right := range []authorizationv1.ResourceAttributes{
		{Verb: "watch", Resource: "namespaces"},
		{Verb: "watch", Group: esv1.GroupVersion.Group, Resource: "clustersecretstores"},
	} {
		review := &authorizationv1.SelfSubjectAccessReview{}
		review.Spec.ResourceAttributes = &right
		review, err := reviews.SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err != nil {
			return false, fault.Wrap(fault.FromKubernetes(err), "could not ask for the operator's own rights")
		}
		if !review.Status.Allowed {
			return false, nil
		}
	}
	return true, nil
}

func neededResources(options *Options) []schema.GroupVersionResource {
	v1, v1alpha1 := esv1.GroupVersion.WithResource, esv1alpha1.GroupVersion.WithResource
	var needed []schema.GroupVersionResource
	for resource, on := range map[schema.GroupVersionResource]bool{
		v1("externalsecrets"):          true,
		v1("secretstores"):             true,
		v1("clustersecretstores"):      options.ClusterSecretStores,
		v1("clusterexternalsecrets"):   options.ClusterExternalSecrets,
		v1alpha1("pushsecrets"):        options.PushSecrets || options.ClusterPushSecrets,
		v1alpha1("clusterpushsecrets"): options.ClusterPushSecrets,
	} {
		if on {
			needed = append(needed, resource)
		}
	}
	slices.SortFunc(needed, func(a, b schema.GroupVersionResource) int { return strings.Compare(a.Resource, b.Resource) })
	return needed
}

// CheckServed names the resources that the cluster lacks, and the command that installs them.
func CheckServed(
	api discovery.ServerResourcesInterface, install string, resources ...schema.GroupVersionResource,
) error {
	var missing []string
	served := map[schema.GroupVersion][]metav1.APIResource{}
	for _, resource := range resources {
		version := resource.GroupVersion()
		if _, asked := served[version]; !asked {
			list, err := api.ServerResourcesForGroupVersion(version.String())
			if err != nil && !apierrors.IsNotFound(err) {
				return fault.Wrap(fault.FromKubernetes(err), "could not ask the cluster for %s", version)
			}
			served[version] = nil
			if err == nil {
				served[version] = list.APIResources
			}
		}
		matches := func(known metav1.APIResource) bool { return known.Name == resource.Resource }
		if !slices.ContainsFunc(served[version], matches) {
			missing = append(missing, resource.GroupResource().String())
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("the cluster lacks the CRDs %s; install them with `%s`, "+
			"or run `keyferry migrate` if it has run External Secrets Operator", strings.Join(missing, ", "), install)
	}
	return nil
}
