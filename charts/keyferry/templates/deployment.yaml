{{- $v := .Values }}
{{- $plan := include "keyferry.plan" . | fromJson }}
{{- $volumes := $v.extraVolumes }}
{{- $mounts := $v.extraVolumeMounts }}
{{- if and $v.receiver.enabled $v.receiver.tlsSecretName }}
{{- $volumes = append $volumes (dict "name" "receiver-tls" "secret" (dict "secretName" $v.receiver.tlsSecretName)) }}
{{- $mounts = append $mounts (dict "name" "receiver-tls" "mountPath" "/etc/keyferry/receiver" "readOnly" true) }}
{{- end }}
{{- range $plan.instances }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "keyferry.metadata" (dict "root" $ "name" .name "labels" .selector "annotations" $v.deploymentAnnotations) }}
spec:
  replicas: {{ int $v.replicaCount }}
  revisionHistoryLimit: {{ int $v.revisionHistoryLimit }}
  {{- include "keyferry.optional" (list (dict "strategy" $v.strategy) 2) }}
  selector:
    matchLabels: {{- toYaml .selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge dict .selector (include "keyferry.labels" $ | fromYaml) $v.podLabels | toYaml | nindent 8 }}
      {{- include "keyferry.optional" (list (dict "annotations" $v.podAnnotations) 6) }}
    spec:
      serviceAccountName: {{ include "keyferry.serviceAccount" $ | quote }}
      automountServiceAccountToken: true
      containers:
        - name: {{ include "keyferry.name" $ | quote }}
          image: {{ include "keyferry.image" $ | quote }}
          imagePullPolicy: {{ $v.image.pullPolicy }}
          args: {{- include "keyferry.args" (dict "root" $ "plan" $plan "instance" .) | nindent 12 }}
          ports:
            - {name: metrics, containerPort: {{ int $v.metrics.listen.port }}, protocol: TCP}
            - {name: live, containerPort: {{ get $v.extraArgs "live-addr" | default ":8082" | splitList ":" | last }}, protocol: TCP}
            {{- if $v.receiver.enabled }}
            - {name: receiver, containerPort: {{ int $v.receiver.port }}, protocol: TCP}
            {{- end }}
          readinessProbe:
            httpGet: {path: /readyz, port: live}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: live}
            timeoutSeconds: 5
            failureThreshold: 6
          {{- include "keyferry.optional" (list (dict
            "env" (append (default list $v.extraEnv) (dict "name" "KEYFERRY_POD_UID" "valueFrom" (dict "fieldRef" (dict "apiVersion" "v1" "fieldPath" "metadata.uid"))))
            "resources" ($v.resources | default $v.defaultResources)
            "securityContext" (and $v.securityContext.enabled (omit $v.securityContext "enabled"))
            "volumeMounts" $mounts
          ) 10) }}
        {{- with $v.extraContainers }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- include "keyferry.optional" (list (dict
        "affinity" (or $v.affinity $v.global.affinity)
        "dnsConfig" $v.dnsConfig
        "dnsPolicy" $v.dnsPolicy
        "hostAliases" $v.hostAliases
        "hostNetwork" $v.hostNetwork
        "imagePullSecrets" (or $v.imagePullSecrets $v.global.imagePullSecrets)
        "initContainers" $v.extraInitContainers
        "nodeSelector" (or $v.nodeSelector $v.global.nodeSelector)
        "priorityClassName" $v.priorityClassName
        "securityContext" (and $v.podSecurityContext.enabled (omit $v.podSecurityContext "enabled"))
        "tolerations" (or $v.tolerations $v.global.tolerations)
        "topologySpreadConstraints" (or $v.topologySpreadConstraints $v.global.topologySpreadConstraints)
        "volumes" $volumes
      ) 6) }}
{{- end }}
