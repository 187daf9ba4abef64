package chart

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/keyferry/keyferry/test/e2e/world"
)

func TestDefaults(t *testing.T) {
	s, notes := install(t)
	if strings.Contains(notes, "no effect") {
		t.Errorf("a value of values.yaml is not known to the templates:\n%s", notes)
	}
	pod := deployment(t, w, s.Name, s.Name).Spec.Template.Spec
	if args := pod.Containers[0].Args; strings.Contains(fmt.Sprint(args), "--concurrent") ||
		!slices.Contains(args, "--enable-leader-election=true") {
		t.Errorf("the arguments are %q", args)
	}

	if sized := pod.Containers[0].Resources; sized.Requests.Memory().IsZero() || len(sized.Limits) > 0 {
		t.Errorf("the resources are %v", sized)
	}

	s.Patch(world.Namespace, s.Name, `{metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	admit := func(spec *corev1.PodSpec) error {
		_, err := w.Cluster.Clientset.CoreV1().Pods(s.Name).Create(t.Context(),
			&corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Name: "pod"}, Spec: *spec,
			}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}
	lax := pod.DeepCopy()
	lax.Containers[0].SecurityContext = nil
	s.Eventually(func() error {
		if err := admit(lax); err == nil || !strings.Contains(err.Error(), "violates PodSecurity") {
			return fmt.Errorf("the restricted standard is not in force: %w", err)
		}
		return nil
	})
	world.Must(t, admit(&pod))

	operator := "system:serviceaccount:" + s.Name + ":" + s.Name
	wantAccess(t, true, operator, "default", "patch apps/deployments", "watch generators.external-secrets.io/passwords")
	wantAccess(t, false, operator, "default", "update /configmaps", "create apps/deployments", "get /pods",
		"update coordination.k8s.io/leases", "create external-secrets.io/secretstores",
		"list apiextensions.k8s.io/customresourcedefinitions", "list gcp.jet.crossplane.io/providerconfigs")

	for _, role := range []string{"view", "edit"} {
		s.Applyf(`---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s},
    subjects: [{kind: User, name: %[1]s}]}`, role)
	}
	wantAccess(t, true, "edit", s.Name, "create external-secrets.io/externalsecrets",
		"delete generators.external-secrets.io/stssessiontokens")
	wantAccess(t, true, "view", s.Name, "list external-secrets.io/pushsecrets")
	wantAccess(t, false, "view", s.Name, "create external-secrets.io/externalsecrets")
	wantAccess(t, false, "edit", s.Name, "update generators.external-secrets.io/generatorstates")
}

// Merged with the default request, a lower limit would make the Deployment invalid.
func TestResourcesReplaceTheDefaultsWhole(t *testing.T) {
	t.Parallel()
	s, _ := install(t, "--set=resources.limits.memory=100Mi")
	if sized := deployment(t, w, s.Name, s.Name).Spec.Template.Spec.Containers[0].Resources; len(sized.Requests) > 0 {
		t.Errorf("the resources are %v", sized)
	}
}

func TestEverythingOn(t *testing.T) {
	t.Parallel()
	s, notes := install(t, "--values=testdata/everything.yaml")
	if !strings.Contains(notes, "no effect in this chart: certController, crds.conversion, webhook.") {
		t.Errorf("the notes are:\n%s", notes)
	}
	first, second := deployment(t, w, s.Name, s.Name), deployment(t, w, s.Name, s.Name+"-blue")
	for _, want := range []string{
		"--concurrent=4", "--enable-flood-gate=false", "--enable-secrets-caching", "--vault-token-cache-size=2000000",
		"--store-requeue-interval=1m", "--tenant-operator-identity=false", "--cluster-name=east",
		"--leader-election-id=lease-default", "--enable-crossplane=true", "--metrics-cert-dir=/metrics",
		"--receiver-cert-dir=/etc/keyferry/receiver",
	} {
		if args := first.Spec.Template.Spec.Containers[0].Args; !slices.Contains(args, want) {
			t.Errorf("%s is not in %q", want, args)
		}
	}
	if args := fmt.Sprint(second.Spec.Template.Spec.Containers[0].Args); strings.Contains(args, "crossplane") ||
		!strings.Contains(args, "lease-blue") {
		t.Errorf("the second instance has the arguments %s", args)
	}
	pods := []labels.Set{first.Spec.Template.Labels, second.Spec.Template.Labels}
	if labels.SelectorFromSet(first.Spec.Selector.MatchLabels).Matches(pods[1]) {
		t.Error("the first Deployment selects the pods of the second")
	}
	for _, service := range []string{"-metrics", "-receiver"} {
		if selector := labels.SelectorFromSet(
			world.Get[corev1.Service](s, s.Name+service).Spec.Selector); !selector.Matches(pods[0]) ||
			!selector.Matches(pods[1]) {
			t.Errorf("the Service %s misses pods", service)
		}
	}
	budgets, err := w.Cluster.Clientset.PolicyV1().PodDisruptionBudgets(s.Name).List(t.Context(), metav1.ListOptions{})
	if err != nil || len(budgets.Items) != 2 {
		t.Errorf("want a budget for each instance, have %v, %v", budgets, err)
	}
}

func TestBadValues(t *testing.T) {
	t.Parallel()
	for values, phrase := range map[string]string{
		"image.repository=": "make image push",
		"image.repository=registry.example.com/external-secrets/external-secrets": "External Secrets Operator's image",
		"controllerClass=a,controllerClasses={b}":                                 "both set",
		"controllerClasses={a,b},extraArgs.leader-election-id=x":                  "the same for each",
		"controllerClasses={a,a}":                                                 "controllerClasses",
		"crossplane.enabled=true,scopedRBAC=true":                                 "cluster-scoped",
		"metrics.listen.auth.enabled=true":                                        "in the clear",
		"log.level=loud":                                                          "level",
		"receiver.enable=true":                                                    "enable",
	} {
		wantRefusal(t, w, phrase, "template", chart, image, "--set=installCRDs=false,"+values)
	}
}
