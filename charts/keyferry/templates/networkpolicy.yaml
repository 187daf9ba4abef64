{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "keyferry.metadata" (dict "root" $) }}
spec:
  podSelector:
    matchLabels: {{- include "keyferry.allPods" $ | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: live, protocol: TCP}]
    - ports: [{port: metrics, protocol: TCP}]
      {{- include "keyferry.optional" (list (dict "from" .metricsFrom) 6) }}
    {{- if $.Values.receiver.enabled }}
    - ports: [{port: receiver, protocol: TCP}]
      {{- include "keyferry.optional" (list (dict "from" .receiverFrom) 6) }}
    {{- end }}
  {{- include "keyferry.optional" (list (dict "egress" .egress) 2) }}
{{- end }}
{{- end }}
