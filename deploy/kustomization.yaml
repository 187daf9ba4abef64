# Use this as a base, and name your image:
#
#   images:
#     - {name: registry.example.com/keyferry, newName: REGISTRY/keyferry, newTag: TAG}
#
# To uninstall, delete keyferry.yaml only. Deleting the CRDs deletes every Secret that their objects own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../charts/keyferry/files/crds
  - namespace.yaml
  - keyferry.yaml
