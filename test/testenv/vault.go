package testenv

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	vaultapi "github.com/hashicorp/vault/api"

	"github.com/keyferry/keyferry/test/hermetic"
)

// VaultOptions says how to start Vault.
type VaultOptions struct {
	// TLS serves HTTPS with a certificate signed by Vault.CACert.
	TLS bool
	// Args is added to `vault server -dev`.
	Args []string
}

// Vault is a server in dev mode: unsealed, in memory, with KV v2 at secret/.
type Vault struct {
	// Addr is the server's URL.
	Addr      string
	RootToken string
	// CACert is PEM, and empty without TLS.
	CACert []byte
	// Client uses the root token and never retries.
	Client  *vaultapi.Client
	Process *Process
}

// StartVault starts Vault and waits until secret/ can be used.
func StartVault(options VaultOptions) (*Vault, error) {
	path, err := Tool("vault")
	if err != nil {
		return nil, err
	}
	// Vault has its certificates in memory once it is up.
	certDir, err := os.MkdirTemp("", "keyferry-vault-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(certDir) }()

	v := &Vault{RootToken: "root-" + rand.Text()}
	v.Process, err = StartListening(1, func(addrs []string) ProcessOptions {
		args := []string{
			"server", "-dev", "-dev-no-store-token", "-log-level=warn",
			"-dev-listen-address=" + addrs[0], "-dev-root-token-id=" + v.RootToken,
		}
		v.Addr = "http://" + addrs[0]
		if options.TLS {
			v.Addr = "https://" + addrs[0]
			args = append(args, "-dev-tls", "-dev-tls-cert-dir="+certDir)
		}
		return ProcessOptions{Path: path, Args: append(args, options.Args...), Ready: func(p *Process) (err error) {
			// The banner follows the last step of dev mode's own set-up.
			if !strings.Contains(p.Logs(), "Root Token:") {
				return errors.New("dev mode is still being set up")
			}
			if options.TLS {
				if v.CACert, err = os.ReadFile(filepath.Join(certDir, "vault-ca.pem")); err != nil {
					return err
				}
			}
			if v.Client, err = v.NewClient(v.RootToken); err != nil {
				return err
			}
			return v.kvReady("secret")
		}}
	})
	if err != nil {
		return nil, err
	}
	return v, nil
}

// Stop ends the server. It can be repeated.
func (v *Vault) Stop() { v.Process.Kill() }

// NewClient returns a client that uses token and never retries.
func (v *Vault) NewClient(token string) (*vaultapi.Client, error) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(v.CACert)
	client, err := vaultapi.NewClient(&vaultapi.Config{
		Address: v.Addr,
		Timeout: Timeout,
		HttpClient: &http.Client{Transport: &http.Transport{
			DialContext:     hermetic.DialContext,
			TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		}},
	})
	if err != nil {
		return nil, err
	}
	client.SetToken(token)
	client.ClearNamespace()
	return client, nil
}

// MountKV mounts a KV engine of version 1 or 2 and waits until it can be used.
func (v *Vault) MountKV(path string, version int) error {
	mount := &vaultapi.MountInput{Type: "kv", Options: map[string]string{"version": strconv.Itoa(version)}}
	if err := v.Client.Sys().Mount(path, mount); err != nil {
		return fmt.Errorf("mount %s: %w", path, err)
	}
	if version == 1 {
		return nil
	}
	return poll(func() error { return v.kvReady(path) })
}

// A new KV v2 mount refuses requests until it has upgraded its empty storage.
func (v *Vault) kvReady(path string) error {
	_, err := v.Client.Logical().Read(path + "/config")
	return err
}

// WritePolicy creates or replaces an ACL policy.
func (v *Vault) WritePolicy(name, hcl string) error { return v.Client.Sys().PutPolicy(name, hcl) }

// NewToken returns a renewable token with the default policy and those given.
func (v *Vault) NewToken(policies ...string) (string, error) {
	// With no policy named, the token would inherit root.
	request := &vaultapi.TokenCreateRequest{Policies: append([]string{"default"}, policies...)}
	secret, err := v.Client.Auth().Token().Create(request)
	if err != nil {
		return "", err
	}
	return secret.Auth.ClientToken, nil
}
