#!/usr/bin/env bash
# Checks that generated files, go.mod and go.sum are current. It generates in
# a copy of the checkout, so uncommitted work is checked and never touched.
set -euo pipefail

: "${CONTROLLER_GEN:?run this through make verify}"
cd "$(dirname "$0")/.."

scratch=$(mktemp -d "${TMPDIR:-/tmp}/keyferry-verify.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/current"
tar -cf - --exclude=./.git --exclude=./bin --exclude=./dist . | tar -xf - -C "$scratch/current"
cp -R "$scratch/current" "$scratch/generated"
cd "$scratch"

status=0
(cd generated && hack/generate.sh)
if ! diff -ru current generated; then
  echo "verify: generated files are out of date; run 'make generate'" >&2
  status=1
fi
if ! go -C current mod tidy -diff; then
  echo "verify: go.mod or go.sum is out of date; run 'go mod tidy'" >&2
  status=1
fi
[ $status -ne 0 ] || echo "verify: generated files and go.mod are current"
exit $status
