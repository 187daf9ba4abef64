apiVersion: v1
kind: Namespace
metadata:
  name: keyferry
  labels:
    pod-security.kubernetes.io/enforce: restricted
