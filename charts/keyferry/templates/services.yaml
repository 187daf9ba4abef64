{{- if or .Values.metrics.service.enabled .Values.serviceMonitor.enabled }}
---
apiVersion: v1
kind: Service
{{ include "keyferry.metadata" (dict "root" . "suffix" "metrics" "labels" (dict "app.kubernetes.io/component" "metrics") "annotations" .Values.metrics.service.annotations) }}
spec:
  selector: {{- include "keyferry.allPods" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ int .Values.metrics.service.port }}, targetPort: metrics, protocol: TCP}
{{- end }}
{{- if .Values.receiver.enabled }}
---
apiVersion: v1
kind: Service
{{ include "keyferry.metadata" (dict "root" . "suffix" "receiver" "labels" (dict "app.kubernetes.io/component" "receiver") "annotations" .Values.receiver.service.annotations) }}
spec:
  type: {{ .Values.receiver.service.type }}
  selector: {{- include "keyferry.allPods" . | nindent 4 }}
  ports:
    - {name: {{ ternary "http" "https" (not .Values.receiver.tlsSecretName) }}, port: {{ int .Values.receiver.service.port }}, targetPort: receiver, protocol: TCP}
{{- end }}
