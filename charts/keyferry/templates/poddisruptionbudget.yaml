{{- $budget := .Values.podDisruptionBudget }}
{{- if ternary $budget.enabled (gt (int .Values.replicaCount) 1) (kindIs "bool" $budget.enabled) }}
{{- range (include "keyferry.plan" . | fromJson).instances }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "keyferry.metadata" (dict "root" $ "name" .name "suffix" "pdb") }}
spec:
  {{- if kindIs "invalid" $budget.maxUnavailable }}
  minAvailable: {{ $budget.minAvailable }}
  {{- else }}
  maxUnavailable: {{ $budget.maxUnavailable }}
  {{- end }}
  selector:
    matchLabels: {{- toYaml .selector | nindent 6 }}
{{- end }}
{{- end }}
