# Keeps the Secret "database" filled from two Vault keys, and adds a connection string.
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: database
spec:
  refreshInterval: 15m
  secretStoreRef:
    name: vault
  dataFrom:
    - extract:
        key: shop/database
  data:
    - secretKey: port
      optional: true
      remoteRef:
        key: shop/network
        property: database-port
  target:
    template:
      mergePolicy: Merge
      data:
        url: 'postgres://{{ .user }}:{{ .password | urlquery }}@db.example.com:{{ .port | default "5432" }}/shop'
