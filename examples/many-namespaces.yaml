# Puts a registry login into every namespace that is labelled example.com/registry=true.
apiVersion: external-secrets.io/v1
kind: ClusterSecretStore
metadata:
  name: platform
spec:
  conditions:
    - namespaceSelector:
        matchLabels:
          example.com/registry: "true"
  provider:
    vault:
      server: https://vault.example.com:8200
      path: platform
      auth:
        kubernetes:
          mountPath: kubernetes
          role: registry-reader
          serviceAccountRef:
            name: registry-reader
            namespace: platform
---
apiVersion: external-secrets.io/v1
kind: ClusterExternalSecret
metadata:
  name: registry
spec:
  namespaceSelectors:
    - matchLabels:
        example.com/registry: "true"
  externalSecretSpec:
    secretStoreRef:
      kind: ClusterSecretStore
      name: platform
    data:
      - secretKey: .dockerconfigjson
        remoteRef:
          key: registry
    target:
      template:
        type: kubernetes.io/dockerconfigjson
