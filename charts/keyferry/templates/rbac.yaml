{{- if .Values.rbac.create }}
{{- $plan := include "keyferry.plan" . | fromJson }}
{{- if .Values.scopedRBAC }}
{{- range $plan.namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "keyferry.metadata" (dict "root" $ "suffix" "controller" "namespace" .) }}
rules: {{- include "keyferry.namespacedRules" $ | nindent 2 }}
---
{{ include "keyferry.binding" (dict "root" $ "suffix" "controller" "namespace" .) }}
{{- end }}
{{- else }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "keyferry.metadata" (dict "root" . "suffix" "controller" "clusterScoped" true) }}
rules:
  {{- include "keyferry.namespacedRules" . | nindent 2 }}
  {{- include "keyferry.clusterRules" . | nindent 2 }}
---
{{ include "keyferry.binding" (dict "root" . "suffix" "controller") }}
{{- end }}

{{- if or $plan.elect (hasKey .Values.extraArgs "enable-leader-election") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "keyferry.metadata" (dict "root" . "suffix" "leaderelection") }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
{{ include "keyferry.binding" (dict "root" . "suffix" "leaderelection" "namespace" (include "keyferry.namespace" .)) }}
{{- end }}

{{- if or .Values.systemAuthDelegator .Values.metrics.listen.auth.enabled }}
---
{{ include "keyferry.binding" (dict "root" . "suffix" "auth-delegator" "role" "system:auth-delegator") }}
{{- end }}

{{- if .Values.metrics.listen.auth.enabled }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "keyferry.metadata" (dict "root" . "suffix" "metrics-reader" "clusterScoped" true) }}
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
{{- end }}
{{- end }}
