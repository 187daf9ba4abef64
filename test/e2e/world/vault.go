package world

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	vaultapi "github.com/hashicorp/vault/api"
)

// KV is the Space's mount, as root and past the proxy.
func (s *Space) KV() *vaultapi.KVv2 { return s.World.Vault.Client.KVv2(s.Name) }

// Put writes a new version of a key.
func (s *Space) Put(key string, data map[string]any) {
	s.T.Helper()
	_, err := s.KV().Put(context.Background(), key, data)
	Must(s.T, err)
}

// Remove deletes a key with all its versions.
func (s *Space) Remove(key string) {
	s.T.Helper()
	Must(s.T, s.KV().DeleteMetadata(context.Background(), key))
}

// Read returns the latest version of a key, or nil if that is absent or deleted.
func (s *Space) Read(key string) map[string]any {
	s.T.Helper()
	secret, err := s.KV().Get(context.Background(), key)
	if errors.Is(err, vaultapi.ErrSecretNotFound) {
		return nil
	}
	Must(s.T, err)
	return secret.Data
}

// Version returns the number of a key's latest version, or 0.
func (s *Space) Version(key string) int {
	s.T.Helper()
	metadata, err := s.KV().GetMetadata(context.Background(), key)
	if errors.Is(err, vaultapi.ErrSecretNotFound) {
		return 0
	}
	Must(s.T, err)
	return metadata.CurrentVersion
}

// WaitVault waits until Read returns exactly want, which is nil for an absent key.
func (s *Space) WaitVault(key string, want map[string]any) {
	s.T.Helper()
	s.Eventually(func() error {
		if have := s.Read(key); !reflect.DeepEqual(have, want) {
			return fmt.Errorf("the Vault key %s/%s: want %#v, have %#v", s.Name, key, want, have)
		}
		return nil
	})
}
