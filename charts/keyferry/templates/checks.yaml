{{- /* What the values schema cannot say. */ -}}
{{- $v := .Values }}
{{- $repository := $v.image.repository | default $v.global.repository }}
{{- if not $repository }}
{{- fail "image.repository is not set; run `make image push IMAGE=REGISTRY/keyferry:TAG`, then set image.repository and image.tag" }}
{{- end }}
{{- if hasSuffix "external-secrets/external-secrets" $repository }}
{{- fail "image.repository names External Secrets Operator's image; set it and image.tag to keyferry's" }}
{{- end }}
{{- if and $v.controllerClass $v.controllerClasses }}
{{- fail "controllerClass and controllerClasses are both set; put the class first in the list" }}
{{- end }}
{{- range $flag := list "controller-class" "leader-election-id" }}
{{- if and $v.controllerClasses (hasKey $v.extraArgs $flag) }}
{{- fail (printf "extraArgs.%s would be the same for each of controllerClasses; remove it" $flag) }}
{{- end }}
{{- end }}
{{- if and $v.crossplane.enabled (include "keyferry.plan" . | fromJson).namespaces }}
{{- fail "Crossplane's kinds are cluster-scoped; switch off crossplane.enabled, or the scoped values" }}
{{- end }}
{{- if and $v.metrics.listen.auth.enabled (not $v.metrics.listen.secure.enabled) }}
{{- fail "metrics.listen.auth would have tokens sent in the clear; set metrics.listen.secure.enabled too" }}
{{- end }}
