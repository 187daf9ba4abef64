{{- /* What follows from the values, as JSON: what is served, where, and by which instances. */ -}}
{{- define "keyferry.plan" -}}
{{- $v := .Values -}}
{{- $namespaces := append $v.scopedNamespaces $v.scopedNamespace | compact | uniq | sortAlpha -}}
{{- if and $v.scopedRBAC (not $namespaces) }}{{ $namespaces = list (include "keyferry.namespace" .) }}{{ end -}}
{{- $instances := list -}}
{{- range $i, $class := $v.controllerClasses | default (list $v.controllerClass) -}}
  {{- $name := include "keyferry.fullname" $ -}}
  {{- $app := include "keyferry.name" $ -}}
  {{- $lease := $v.leaderElectionID -}}
  {{- if $i -}}
    {{- $name = include "keyferry.suffixed" (list $name $class) -}}
    {{- $app = include "keyferry.suffixed" (list $app $class) -}}
  {{- end -}}
  {{- if and $lease $v.controllerClasses }}{{ $lease = printf "%s-%s" $lease $class }}{{ end -}}
  {{- $selector := dict "app.kubernetes.io/name" $app "app.kubernetes.io/instance" $.Release.Name -}}
  {{- $instances = append $instances (dict "first" (eq $i 0) "class" $class "name" $name "lease" $lease "selector" $selector) -}}
{{- end -}}
{{- dict
  "instances" $instances
  "namespaces" $namespaces
  "elect" (or $v.leaderElect (gt (int $v.replicaCount) 1))
  "clusterStores" (and $v.processClusterStore (not $v.scopedRBAC))
  "clusterGenerators" (and $v.processClusterGenerator (not $v.scopedRBAC))
  "clusterExternalSecrets" (and $v.processClusterExternalSecret (not $namespaces))
  "clusterPushSecrets" (and $v.processClusterPushSecret (not $namespaces))
  | toJson -}}
{{- end }}

{{- /* The arguments of one instance. Takes root, plan and instance. */ -}}
{{- define "keyferry.args" -}}
{{- $v := .root.Values -}}
{{- $flags := dict "loglevel" $v.log.level "zap-time-encoding" $v.log.timeEncoding "metrics-addr" (printf ":%d" (int $v.metrics.listen.port)) -}}
{{- $set := dict
  "cluster-name" $v.clusterName
  "concurrent" $v.concurrent
  "controller-class" .instance.class
  "enable-crossplane" (and $v.crossplane.enabled .instance.first)
  "enable-leader-election" .plan.elect
  "leader-election-id" .instance.lease
  "metrics-auth" $v.metrics.listen.auth.enabled
  "metrics-secure" $v.metrics.listen.secure.enabled
  "namespace" (join "," .plan.namespaces)
  "unsafe-allow-generic-targets" $v.genericTargets.enabled -}}
{{- with $v.metrics.listen.secure -}}
  {{- if and .enabled .certDir }}{{ $set = merge $set (dict "metrics-cert-dir" .certDir "metrics-cert-name" (base .certFile) "metrics-key-name" (base .keyFile)) }}{{ end -}}
{{- end -}}
{{- if $v.receiver.enabled -}}
  {{- $_ := set $set "receiver-addr" (printf ":%d" (int $v.receiver.port)) -}}
  {{- if $v.receiver.tlsSecretName }}{{ $_ := set $set "receiver-cert-dir" "/etc/keyferry/receiver" }}{{ end -}}
{{- end -}}
{{- $onByDefault := dict
  "enable-cluster-external-secret-reconciler" (and .plan.clusterExternalSecrets .instance.first)
  "enable-cluster-push-secret-reconciler" (and .plan.clusterPushSecrets .instance.first)
  "enable-cluster-store-reconciler" .plan.clusterStores
  "enable-push-secret-reconciler" $v.processPushSecret
  "enable-secret-store-reconciler" $v.processSecretStore
  "serve-unclassed" .instance.first
  "tenant-operator-identity" $v.tenantOperatorIdentity -}}
{{- range $name, $value := $set }}{{ if $value }}{{ $_ := set $flags $name $value }}{{ end }}{{ end -}}
{{- range $name, $on := $onByDefault }}{{ if not $on }}{{ $_ := set $flags $name false }}{{ end }}{{ end -}}
{{- range $name, $value := $v.extraArgs }}{{ $_ := set $flags $name $value }}{{ end -}}
- run
{{- range $name, $value := $flags }}
{{- $text := ternary $value (toJson $value) (kindIs "string" $value) }}
- {{ ternary (printf "--%s" $name) (printf "--%s=%s" $name $text) (has $text (list "" "null")) | quote }}
{{- end }}
{{- end }}

{{- /* The values that were given and have no effect, separated by commas. */ -}}
{{- define "keyferry.ignored" -}}
{{- $known := splitList " " (include "keyferry.known" . | replace "\n" " ") -}}
{{- $ignored := list -}}
{{- range $key, $_ := .Values }}{{ if not (has $key $known) }}{{ $ignored = append $ignored $key }}{{ end }}{{ end -}}
{{- range $key := list "conversion" "unsafeServeV1Beta1" }}{{ if hasKey $.Values.crds $key }}{{ $ignored = append $ignored (print "crds." $key) }}{{ end }}{{ end -}}
{{- if .Values.image.flavour }}{{ $ignored = append $ignored "image.flavour" }}{{ end -}}
{{ sortAlpha $ignored | join ", " }}
{{- end }}

{{- define "keyferry.known" -}}
affinity clusterName commonLabels concurrent controllerClass controllerClasses crds crossplane defaultResources deploymentAnnotations dnsConfig
dnsPolicy extraArgs extraContainers extraEnv extraInitContainers extraObjects extraVolumeMounts extraVolumes
fullnameOverride genericTargets global grafanaDashboard hostAliases hostNetwork image imagePullSecrets installCRDs
leaderElect leaderElectionID log metrics nameOverride namespaceOverride networkPolicy nodeSelector openshiftFinalizers
podAnnotations podDisruptionBudget podLabels podSecurityContext priorityClassName processClusterExternalSecret
processClusterGenerator processClusterPushSecret processClusterStore processPushSecret processSecretStore
prometheusRule rbac receiver replicaCount resources revisionHistoryLimit rolloutRestart scopedNamespace
scopedNamespaces scopedRBAC securityContext serviceAccount serviceMonitor strategy systemAuthDelegator tolerations
tenantOperatorIdentity topologySpreadConstraints
{{- end }}
