# Try it with no cluster:  keyferry render -f examples/first-taste.yaml
#
# The fake provider serves the values in its own spec. Put another provider in
# its place, and the ExternalSecret stays as it is.
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata:
  name: first-taste
spec:
  provider:
    fake:
      data:
        - key: shop/database
          value: '{"username": "shop", "password": "correct-horse"}'
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: database
spec:
  secretStoreRef:
    name: first-taste
  dataFrom:
    - extract:
        key: shop/database
  target:
    template:
      mergePolicy: Merge
      data:
        url: "postgres://{{ .username }}:{{ .password }}@db.example.com/shop"
