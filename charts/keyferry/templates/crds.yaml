{{- /*
The CRDs are templates so that an upgrade changes them. Each file holds the stored version,
and versions.json how each older one differs from it.
*/ -}}
{{- $older := .Files.Get "files/crds/versions.json" | fromJson }}
{{- range $path, $_ := .Files.Glob "files/crds/*.io.json" }}
{{- $name := base $path | trimSuffix ".json" }}
{{- $wanted := ternary (and $.Values.crossplane.enabled $.Values.crossplane.installCRDs) $.Values.installCRDs (hasSuffix "crossplane.io" $name) }}
{{- $crd := dict }}
{{- if $wanted }}
  {{- $crd = $.Files.Get $path | fromJson }}
  {{- $wanted = dig (print "create" $crd.spec.names.kind) true $.Values.crds }}
{{- end }}
{{- if $wanted }}
  {{- $stored := first $crd.spec.versions }}
  {{- range $difference := get $older $name | default list }}
    {{- $_ := set $crd.spec "versions" (append $crd.spec.versions (mergeOverwrite (deepCopy $stored) $difference)) }}
  {{- end }}
  {{- $_ := set $crd.metadata "annotations" (merge (dict "helm.sh/resource-policy" "keep") $.Values.crds.annotations) }}
  {{- $_ := set $crd.metadata "labels" (merge dict ($crd.metadata.labels | default dict) $.Values.commonLabels) }}
---
{{ toYaml $crd }}
{{- else if and $.Release.IsUpgrade (not $.Values.scopedRBAC) }}
  {{- /* Helm deletes what an upgrade leaves out, and a CRD takes its objects and their Secrets with it. */}}
  {{- $notes := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $name | dig "metadata" "annotations" dict }}
  {{- $ours := and (eq (get $notes "meta.helm.sh/release-name") $.Release.Name) (eq (get $notes "meta.helm.sh/release-namespace") $.Release.Namespace) }}
  {{- if and $ours (ne (get $notes "helm.sh/resource-policy") "keep") }}
    {{- fail (printf "this upgrade would delete the CRD %s and all its objects; let the chart install it, or run `keyferry migrate --apply` first" $name) }}
  {{- end }}
{{- end }}
{{- end }}
