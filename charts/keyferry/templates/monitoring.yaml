{{- $listen := .Values.metrics.listen }}
{{- with .Values.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "keyferry.metadata" (dict "root" $ "suffix" "metrics" "namespace" .namespace "labels" .additionalLabels) }}
spec:
  namespaceSelector:
    matchNames: [{{ include "keyferry.namespace" $ | quote }}]
  selector:
    matchLabels:
      app.kubernetes.io/component: metrics
      {{- include "keyferry.allPods" $ | nindent 6 }}
  endpoints:
    - port: metrics
      {{- include "keyferry.optional" (list (dict
        "bearerTokenFile" (and $listen.auth.enabled "/var/run/secrets/kubernetes.io/serviceaccount/token")
        "honorLabels" .honorLabels
        "interval" .interval
        "metricRelabelings" .metricRelabelings
        "relabelings" .relabelings
        "scheme" (and $listen.secure.enabled "https")
        "scrapeTimeout" .scrapeTimeout
        "tlsConfig" (and $listen.secure.enabled (or .tlsConfig (dict "insecureSkipVerify" true)))
      ) 6) }}
{{- end }}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "keyferry.metadata" (dict "root" . "namespace" .Values.serviceMonitor.namespace "labels" .Values.prometheusRule.additionalLabels) }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- with .Values.grafanaDashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "keyferry.metadata" (dict "root" $ "suffix" "dashboard" "labels" (dict .sidecarLabel .sidecarLabelValue) "annotations" .annotations) }}
data:
  keyferry.json: {{ $.Files.Get "files/dashboard.json" | toJson }}
{{- end }}
{{- end }}
