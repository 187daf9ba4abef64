# Merges the members of every key under shop/env/ into one Secret, named as environment variables.
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: environment
spec:
  secretStoreRef:
    name: vault
  dataFrom:
    - find:
        path: shop/env
        name:
          regexp: .*
      rewrite:
        - merge: {}
        - transform:
            template: '{{ .value | upper | replace "-" "_" }}'
