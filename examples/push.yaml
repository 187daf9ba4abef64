# Copies the Secret "api-client" to one Vault key, and follows its changes.
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata:
  name: api-client
spec:
  secretStoreRefs:
    - name: vault
  selector:
    secret:
      name: api-client
  data:
    - match:
        remoteRef:
          remoteKey: shop/api-client
