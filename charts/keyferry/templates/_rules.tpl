{{- /* The namespaced generator kinds, as a list of resources. */ -}}
{{- define "keyferry.generators" -}}
{{- $kinds := list -}}
{{- range $path, $_ := .Files.Glob "files/crds/*.generators.external-secrets.io.json" -}}
{{- $kinds = append $kinds (base $path | splitList "." | first) -}}
{{- end -}}
[{{ without $kinds "clustergenerators" "generatorstates" | join ", " }}]
{{- end }}

{{- /* What the operator does with the objects of one kind that it serves. Takes root, group and resource. */ -}}
{{- define "keyferry.serves" -}}
- apiGroups: [{{ .group | default "external-secrets.io" }}]
  resources: [{{ .resource }}]
  verbs: [get, list, watch, patch]
- apiGroups: [{{ .group | default "external-secrets.io" }}]
  resources: [{{ .resource }}/status]
  verbs: [patch{{ if eq .resource "externalsecrets" }}, update{{ end }}]
{{- if and .owns .root.Values.openshiftFinalizers }}
- apiGroups: [external-secrets.io]
  resources: [{{ .resource }}/finalizers]
  verbs: [update]
{{- end }}
{{- end }}

{{- /* What the operator needs in each namespace that it serves. */ -}}
{{- define "keyferry.namespacedRules" -}}
{{- $v := .Values -}}
{{ include "keyferry.serves" (dict "root" . "resource" "externalsecrets" "owns" true) }}
{{ include "keyferry.serves" (dict "root" . "resource" "secretstores") }}
{{- if $v.processPushSecret }}
{{ include "keyferry.serves" (dict "root" . "resource" "pushsecrets" "owns" true) }}
{{- end }}
- apiGroups: [generators.external-secrets.io]
  resources: {{ include "keyferry.generators" . }}
  verbs: [get, list, watch]
# Only External Secrets Operator makes these; keyferry clears them away.
- apiGroups: [generators.external-secrets.io]
  resources: [generatorstates]
  verbs: [get, list, watch, patch, delete]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [""]
  resources: [configmaps, serviceaccounts]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
{{- if $v.rbac.serviceAccountTokenCreate }}
- apiGroups: [""]
  resources: [serviceaccounts/token]
  verbs: [create]
{{- end }}
{{- if $v.rolloutRestart.enabled }}
- apiGroups: [apps]
  resources: [deployments, statefulsets, daemonsets]
  verbs: [get, list, patch]
- apiGroups: [argoproj.io]
  resources: [rollouts]
  verbs: [get, list, patch]
{{- end }}
{{- if $v.genericTargets.enabled }}
{{- range prepend $v.genericTargets.resources (dict "apiGroup" "" "resources" (list "configmaps")) }}
- apiGroups: [{{ .apiGroup | default "" | quote }}]
  resources: {{ toJson .resources }}
  verbs: {{ .verbs | default (list "get" "list" "watch" "create" "update" "delete") | toJson }}
{{- end }}
{{- end }}
{{- end }}

{{- /* What it needs beyond that, unless it is confined to Roles. */ -}}
{{- define "keyferry.clusterRules" -}}
{{- $plan := include "keyferry.plan" . | fromJson -}}
# Patch frees a terminating namespace of the finalizers that External Secrets Operator left on it.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch, patch]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames:
    {{- range $path, $_ := .Files.Glob "files/crds/*secret{s,stores}.external-secrets.io.json" }}
    - {{ base $path | trimSuffix ".json" }}
    {{- end }}
  verbs: [get]
{{- if $plan.clusterStores }}
{{ include "keyferry.serves" (dict "root" . "resource" "clustersecretstores") }}
{{- end }}
{{- if $plan.clusterGenerators }}
- apiGroups: [generators.external-secrets.io]
  resources: [clustergenerators]
  verbs: [get, list, watch]
{{- end }}
{{- range $children, $on := dict "externalsecrets" $plan.clusterExternalSecrets "pushsecrets" $plan.clusterPushSecrets }}
{{- if $on }}
{{ include "keyferry.serves" (dict "root" $ "resource" (print "cluster" $children) "owns" true) }}
- apiGroups: [external-secrets.io]
  resources: [{{ $children }}]
  verbs: [list, watch, create, update, delete]
{{- end }}
{{- end }}
{{- if .Values.crossplane.enabled }}
{{ include "keyferry.serves" (dict "root" . "group" "gcp.jet.crossplane.io" "resource" "providerconfigs") }}
{{ include "keyferry.serves" (dict "root" . "group" "secretmanager.gcp.jet.crossplane.io" "resource" "secrets") }}
{{ include "keyferry.serves" (dict "root" . "group" "secretmanager.gcp.jet.crossplane.io" "resource" "secretversions") }}
{{- end }}
{{- end }}

{{- /* Binds a role to the operator. Takes root, suffix, and optionally role, and namespace for a Role. */ -}}
{{- define "keyferry.binding" -}}
{{- $kind := ternary "ClusterRole" "Role" (not .namespace) -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "keyferry.metadata" (dict "root" .root "suffix" .suffix "namespace" .namespace "clusterScoped" (not .namespace)) }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .role | default (include "keyferry.suffixed" (list (include "keyferry.fullname" .root) .suffix)) | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "keyferry.serviceAccount" .root | quote }}
    namespace: {{ include "keyferry.namespace" .root | quote }}
{{- end }}
