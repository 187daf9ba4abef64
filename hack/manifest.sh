#!/usr/bin/env bash
# Regenerates the chart's CRDs, the plain manifest and the reference of metrics.
set -euo pipefail

cd "$(dirname "$0")/.."

go run ./hack/installgen
manifest=$("$(hack/tools.sh --bin)/helm" template keyferry charts/keyferry --namespace keyferry \
  --set installCRDs=false --set image.repository=registry.example.com/keyferry)
{
  echo "# Written by \`make generate\` from charts/keyferry. The CRDs and the namespace are apart: see kustomization.yaml."
  grep -v -e '^# Source: ' -e 'managed-by: Helm$' -e '^$' <<<"$manifest"
} >deploy/keyferry.yaml
