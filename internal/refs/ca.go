package refs

import (
	"context"
	"crypto/x509"
	"encoding/base64"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
)

// CA returns the PEM certificates that a store trusts in place of the system's, or
// nil if it names none. caBundle wins over caProvider.
func (r Resolver) CA(ctx context.Context, bundle []byte, provider *esv1.CAProvider) ([]byte, error) {
	field := "caBundle"
	if len(bundle) == 0 {
		if provider == nil {
			return nil, nil
		}
		field = "caProvider"
		var err error
		if bundle, err = r.providedCA(ctx, provider); err != nil {
			return nil, fault.Wrap(err, "caProvider")
		}
	}
	if decoded, err := base64.StdEncoding.AppendDecode(nil, bundle); err == nil {
		bundle = decoded
	}
	if !x509.NewCertPool().AppendCertsFromPEM(bundle) {
		return nil, fault.New(fault.Invalid, "%s holds no PEM certificate", field)
	}
	return bundle, nil
}

// CAPool is CA as a pool. A nil pool means the system's roots.
func (r Resolver) CAPool(ctx context.Context, bundle []byte, provider *esv1.CAProvider) (*x509.CertPool, error) {
	certificates, err := r.CA(ctx, bundle, provider)
	if certificates == nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(certificates)
	return pool, nil
}

func (r Resolver) providedCA(ctx context.Context, provider *esv1.CAProvider) ([]byte, error) {
	if Kind(provider.Type) == ConfigMap {
		text, err := r.ConfigMapKey(ctx, provider.Namespace, provider.Name, provider.Key)
		return []byte(text), err
	}
	return r.SecretKey(ctx, esv1.SecretKeySelector{Name: provider.Name, Namespace: provider.Namespace, Key: provider.Key})
}
