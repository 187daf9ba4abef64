package testenv

import (
	"context"
	"crypto/x509/pkix"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// ServiceAccountIssuer is the issuer, and default audience, of a Cluster's tokens.
const ServiceAccountIssuer = "https://kubernetes.default.svc.cluster.local"

// ClusterOptions says how to start a cluster.
type ClusterOptions struct {
	// Old runs the oldest Kubernetes that is tested. See SkipOld.
	Old bool
	// ControllerManager adds garbage collection, namespace deletion, default
	// ServiceAccounts and ClusterRole aggregation.
	ControllerManager bool
	// OurCRDs has keyferry's CRDs there from the start, and CrossplaneCRDs adds Crossplane's to them.
	OurCRDs, CrossplaneCRDs bool
	// CRDs are applied, which costs far more, before the controller manager starts. Its garbage
	// collector takes up to 30 seconds to notice any installed later.
	CRDs []byte
	// Stored objects are there from the start, with the UIDs and resourceVersions that they name.
	Stored []*unstructured.Unstructured
	// Untuned has the servers collect garbage as often as in production, for a benchmark.
	Untuned bool
	// APIServerArgs is added to kube-apiserver's arguments.
	APIServerArgs []string
}

// Cluster is a Kubernetes control plane with RBAC and no nodes.
type Cluster struct {
	// Config is an administrator's, with no client-side rate limit. Its Host
	// and CAData are what any other client needs too.
	Config *rest.Config
	// Kubeconfig is the path of a file that says the same as Config.
	Kubeconfig      string
	Clientset       kubernetes.Interface
	APIServer, Etcd *Process

	dir       string
	suffix    string   // of the tools' names
	env       []string // of the servers
	authority *Authority
	processes []*Process
}

// SkipOld skips a test that needs ClusterOptions.Old, if it was asked to with
// KEYFERRY_SKIP_OLD_KUBERNETES=1. In CI that request fails the test.
func SkipOld(t TB) {
	t.Helper()
	if os.Getenv("KEYFERRY_SKIP_OLD_KUBERNETES") != "1" {
		return
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("KEYFERRY_SKIP_OLD_KUBERNETES may not be set in CI")
	}
	t.Skip("KEYFERRY_SKIP_OLD_KUBERNETES=1")
}

// StartCluster starts a cluster and waits until it can be used.
func StartCluster(options ClusterOptions) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "keyferry-cluster-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{dir: dir}
	if options.Old {
		c.suffix = "-old"
	}
	if !options.Untuned {
		c.env = []string{"GOGC=400"}
	}
	if err := c.start(options); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

// Stop ends the servers and removes their files. It can be repeated.
func (c *Cluster) Stop() {
	for _, process := range slices.Backward(c.processes) {
		process.Kill()
	}
	_ = os.RemoveAll(c.dir)
}

func (c *Cluster) start(options ClusterOptions) error {
	admin, err := c.writeKeys()
	if err != nil {
		return err
	}
	etcdURL, err := c.startEtcd()
	if err != nil {
		return err
	}
	var established []*unstructured.Unstructured
	if options.OurCRDs {
		if established, err = establishedCRDs(options.CrossplaneCRDs); err != nil {
			return err
		}
	}
	if err := restore(etcdURL, options.Stored, established); err != nil {
		return err
	}
	if err := c.startAPIServer(etcdURL, admin, options.APIServerArgs); err != nil {
		return err
	}
	if c.Kubeconfig, err = c.WriteKubeconfig(c.Config); err != nil {
		return err
	}
	if err := c.awaitServed(established); err != nil {
		return err
	}
	if len(options.CRDs) > 0 {
		if err := c.InstallCRDs(options.CRDs); err != nil {
			return err
		}
	}
	if options.ControllerManager {
		return c.startControllerManager()
	}
	return nil
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *Cluster) writeKeys() (admin KeyPair, err error) {
	if c.authority, err = NewAuthority(); err != nil {
		return KeyPair{}, err
	}
	serving, err := c.authority.Issue(pkix.Name{CommonName: "kube-apiserver"})
	if err != nil {
		return KeyPair{}, err
	}
	signing, err := newSigningKey()
	if err != nil {
		return KeyPair{}, err
	}
	files := map[string][]byte{
		"ca.crt": c.authority.PEM, "tls.crt": serving.Cert, "tls.key": serving.Key, "sa.key": signing,
	}
	for name, content := range files {
		if err := os.WriteFile(c.path(name), content, 0o600); err != nil {
			return KeyPair{}, err
		}
	}
	return c.ClientCertificate("admin", "system:masters")
}

func (c *Cluster) startEtcd() (url string, err error) {
	path, err := Tool("etcd")
	if err != nil {
		return "", err
	}
	c.Etcd, err = StartListening(2, func(addrs []string) ProcessOptions {
		url = "http://" + addrs[0]
		peer := "http://" + addrs[1]
		return ProcessOptions{
			Path: path,
			Env:  c.env,
			Args: []string{
				"--data-dir=" + c.path("etcd-"+portOf(addrs[0])), "--unsafe-no-fsync", "--quota-backend-bytes=8000000000",
				"--listen-client-urls=" + url, "--advertise-client-urls=" + url,
				"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer,
				"--name=test", "--initial-cluster=test=" + peer,
				"--warning-apply-duration=1m", "--warning-unary-request-duration=1m",
			},
			Ready: func(p *Process) error {
				// Its own word, since another etcd may have taken the port.
				if !strings.Contains(p.Logs(), "ready to serve client requests") {
					return errors.New("not serving yet")
				}
				return probe(plainClient(), url+"/health")
			},
		}
	})
	if err != nil {
		return "", err
	}
	c.processes = append(c.processes, c.Etcd)
	return url, nil
}

func (c *Cluster) startAPIServer(etcdURL string, admin KeyPair, extraArgs []string) error {
	path, err := Tool("kube-apiserver" + c.suffix)
	if err != nil {
		return err
	}
	c.APIServer, err = StartListening(1, func(addrs []string) ProcessOptions {
		c.Config = &rest.Config{
			Host:            "https://" + addrs[0],
			TLSClientConfig: rest.TLSClientConfig{CAData: c.authority.PEM, CertData: admin.Cert, KeyData: admin.Key},
			QPS:             -1,
		}
		args := []string{
			"--etcd-servers=" + etcdURL,
			"--bind-address=127.0.0.1", "--secure-port=" + portOf(addrs[0]),
			// Otherwise it looks for the machine's own address and publishes it.
			"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
			"--service-cluster-ip-range=10.0.0.0/24",
			"--cert-dir=" + c.dir, "--client-ca-file=" + c.path("ca.crt"),
			"--tls-cert-file=" + c.path("tls.crt"), "--tls-private-key-file=" + c.path("tls.key"),
			"--authorization-mode=RBAC",
			"--service-account-issuer=" + ServiceAccountIssuer,
			"--service-account-key-file=" + c.path("sa.key"),
			"--service-account-signing-key-file=" + c.path("sa.key"),
		}
		return ProcessOptions{Path: path, Env: c.env, Args: append(args, extraArgs...), Ready: c.apiServerReady}
	})
	if err != nil {
		return err
	}
	c.processes = append(c.processes, c.APIServer)
	return nil
}

func (c *Cluster) apiServerReady(*Process) error {
	client, err := rest.HTTPClientFor(c.Config)
	if err != nil {
		return err
	}
	for _, path := range []string{"/readyz", "/api/v1/namespaces/default", "/api/v1/namespaces/kube-system"} {
		if err := probe(client, c.Config.Host+path); err != nil {
			return err
		}
	}
	c.Clientset, err = kubernetes.NewForConfigAndClient(c.Config, client)
	return err
}

func (c *Cluster) startControllerManager() error {
	path, err := Tool("kube-controller-manager" + c.suffix)
	if err != nil {
		return err
	}
	process, err := StartProcess(ProcessOptions{
		Path: path,
		Env:  c.env,
		Args: []string{
			"--kubeconfig=" + c.Kubeconfig, "--secure-port=0", "--leader-elect=false",
			"--controllers=garbagecollector,namespace,serviceaccount,clusterrole-aggregation",
			"--kube-api-qps=1000", "--kube-api-burst=1000",
		},
		Ready: func(*Process) error {
			_, err := c.Clientset.CoreV1().ServiceAccounts("default").Get(context.Background(), "default", metav1.GetOptions{})
			return err
		},
	})
	if err != nil {
		return err
	}
	c.processes = append(c.processes, process)
	return nil
}
