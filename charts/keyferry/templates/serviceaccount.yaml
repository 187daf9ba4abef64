{{- with .Values.serviceAccount }}
{{- if .create }}
apiVersion: v1
kind: ServiceAccount
{{ include "keyferry.metadata" (dict "root" $ "name" (include "keyferry.serviceAccount" $) "labels" .extraLabels "annotations" .annotations) }}
{{- end }}
{{- end }}
