{{- range $kind := list "ExternalSecret" "SecretStore" }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ lower $kind }}s.external-secrets.io
spec:
  group: external-secrets.io
  scope: Namespaced
  names: {kind: {{ $kind }}, plural: {{ lower $kind }}s}
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig: {url: "https://127.0.0.1:1/convert"}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: external-secrets
{{- range list "external-secrets" "external-secrets-webhook" }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ . }}
spec:
  replicas: 0
  selector:
    matchLabels: {app.kubernetes.io/name: {{ . }}, app.kubernetes.io/instance: {{ $.Release.Name }}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: {{ . }}, app.kubernetes.io/instance: {{ $.Release.Name }}}
    spec:
      serviceAccountName: external-secrets
      containers:
        - {name: external-secrets, image: registry.example.com/external-secrets:v1, args: [--concurrent=1]}
{{- end }}
