# The store that the other examples use: Vault's KV v2 engine, with Kubernetes auth.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata:
  name: vault
spec:
  provider:
    vault:
      server: https://vault.example.com:8200
      path: secret
      version: v2
      auth:
        kubernetes:
          mountPath: kubernetes
          role: shop
          serviceAccountRef:
            name: shop
