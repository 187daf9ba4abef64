// Package crossplane_test runs the operator between a real API server and the Secret Manager emulator.
package crossplane_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	gcpv1 "github.com/keyferry/keyferry/api/crossplane/gcp/v1alpha1"
	smv1 "github.com/keyferry/keyferry/api/crossplane/secretmanager/v1alpha1"
	"github.com/keyferry/keyferry/test/e2e/world"
	"github.com/keyferry/keyferry/test/emulator/gcp"
	"github.com/keyferry/keyferry/test/hermetic"
	"github.com/keyferry/keyferry/test/testenv"
)

// marker is in every value, and must never be in the operator's log.
const marker = "hunter2"

// Tests that stop the operator do not call t.Parallel, so they have it to themselves.
var (
	binary   string
	cluster  *testenv.Cluster
	kube     client.Client
	google   *gcp.Server
	operator *testenv.Operator
	settings testenv.OperatorOptions
)

func TestMain(m *testing.M) {
	world.Overlap()
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	defer hermetic.Apply()()
	if binary, err = testenv.BuildOperator(); err != nil {
		return err
	}
	printed, err := exec.Command(binary, "crds", "--crossplane").Output()
	if err != nil {
		return err
	}
	if cluster, err = testenv.StartCluster(testenv.ClusterOptions{OurCRDs: true, CRDs: printed}); err != nil {
		return err
	}
	defer cluster.Stop()
	scheme := runtime.NewScheme()
	if err := errors.Join(
		clientgoscheme.AddToScheme(scheme), smv1.AddToScheme(scheme), gcpv1.AddToScheme(scheme),
	); err != nil {
		return err
	}
	if kube, err = client.New(cluster.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	if google, err = gcp.Start(); err != nil {
		return err
	}
	defer google.Close()

	home := os.Getenv("HOME")
	caFile, keyFile := filepath.Join(home, "ca.pem"), filepath.Join(home, "key.json")
	if err := errors.Join(
		os.WriteFile(caFile, google.CACert, 0o600), os.WriteFile(keyFile, google.Key("from-file"), 0o600),
	); err != nil {
		return err
	}
	settings = testenv.OperatorOptions{
		Binary: binary, Kubeconfig: cluster.Kubeconfig,
		Args: []string{"--gcp-endpoint", google.Addr, "--enable-crossplane"},
		Env: []string{
			"SSL_CERT_FILE=" + caFile, "GCE_METADATA_HOST=" + strings.TrimPrefix(google.URL, "http://"),
			"TEST_GOOGLE_KEY=" + string(google.Key("from-environment")),
		},
	}
	if operator, err = testenv.StartOperator(settings); err != nil {
		return err
	}
	if m.Run() != 0 {
		fmt.Fprintln(os.Stderr, operator.Logs())
	}
	if strings.Contains(operator.Logs(), marker) {
		err = errors.New("a value is in the operator's log")
	}
	return errors.Join(err, operator.Stop())
}

// restart kills the operator, does something while it is down, and starts it again.
func restart(t *testing.T, meanwhile func()) {
	t.Helper()
	operator.Kill()
	defer func() {
		started, err := testenv.StartOperator(settings)
		if err != nil {
			t.Fatal(err)
		}
		operator = started
	}()
	meanwhile()
}
