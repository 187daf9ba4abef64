{{- define "keyferry.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "keyferry.fullname" -}}
{{- $name := include "keyferry.name" . -}}
{{- $full := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) -}}
{{ .Values.fullnameOverride | default $full | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- /* Takes a name and a suffix, and shortens the name until both fit a label. */ -}}
{{- define "keyferry.suffixed" -}}
{{ first . | trunc (sub 62 (len (last .)) | int) | trimSuffix "-" }}-{{ last . }}
{{- end }}

{{- define "keyferry.namespace" -}}
{{ .Values.namespaceOverride | default .Release.Namespace }}
{{- end }}

{{- define "keyferry.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (ternary (include "keyferry.fullname" .) "default" .Values.serviceAccount.create) }}
{{- end }}

{{- define "keyferry.image" -}}
{{- $repository := .Values.image.repository | default .Values.global.repository -}}
{{- if .Values.image.digest -}}
{{ $repository }}@{{ .Values.image.digest }}
{{- else -}}
{{ $repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end -}}
{{- end }}

{{- /* Selects the pods of every instance. */ -}}
{{- define "keyferry.allPods" -}}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
keyferry.io/operator: {{ include "keyferry.name" . | quote }}
{{- end }}

{{- define "keyferry.labels" -}}
{{- $labels := dict
  "app.kubernetes.io/name" (include "keyferry.name" .)
  "app.kubernetes.io/version" .Chart.AppVersion
  "app.kubernetes.io/managed-by" .Release.Service -}}
{{ merge $labels (include "keyferry.allPods" . | fromYaml) .Values.commonLabels | toYaml }}
{{- end }}

{{- /*
An object's metadata. Takes root, and optionally suffix or name, namespace, clusterScoped, labels and annotations.
*/ -}}
{{- define "keyferry.metadata" -}}
{{- $name := .name | default (include "keyferry.fullname" .root) -}}
{{- with .suffix }}{{ $name = include "keyferry.suffixed" (list $name .) }}{{ end -}}
metadata:
  name: {{ $name | quote }}
  {{- if not .clusterScoped }}
  namespace: {{ .namespace | default (include "keyferry.namespace" .root) | quote }}
  {{- end }}
  labels: {{- merge dict (.labels | default dict) (include "keyferry.labels" .root | fromYaml) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- /* Prints those members of a dict that are not empty, each on a new line. Takes the dict and an indent. */ -}}
{{- define "keyferry.optional" -}}
{{- $indent := last . -}}
{{- range $key, $value := first . -}}
{{- if $value }}{{ dict $key $value | toYaml | nindent $indent }}{{ end -}}
{{- end -}}
{{- end }}
