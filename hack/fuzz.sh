#!/usr/bin/env bash
# usage: hack/fuzz.sh FUZZTIME PACKAGE...
# Runs each fuzz target in turn, since go test fuzzes only one at a time.
set -euo pipefail
cd "$(dirname "$0")/.."

fuzztime=${1:?give the time for each target, such as 10s}
shift
dirs=$(go list -f '{{.Dir}}' "$@")
ran=0 failed=''
while IFS= read -r dir <&3; do
  for target in $(cat "$dir"/*_test.go 2>/dev/null | sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p'); do
    echo "fuzz: $target in ${dir#"$PWD"/}"
    go test -run '^$' -fuzz "^$target\$" -fuzztime "$fuzztime" "$dir" || failed="$failed $target"
    ran=$((ran + 1))
  done
done 3<<<"$dirs"

[ "$ran" -gt 0 ] || { echo "fuzz: no fuzz target in $*" >&2; exit 1; }
[ -z "$failed" ] || { echo "fuzz: failed:$failed" >&2; exit 1; }
echo "fuzz: $ran targets passed"
