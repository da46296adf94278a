#!/usr/bin/env bash
# Runs each suite in scripts/conformance whole, or only those named, and lists any that fail.
# Usage: scripts/conformance.sh [NAME...]
set -euo pipefail
cd "$(dirname "$0")/conformance"

suites=("${@/%/.sh}")
[ $# -gt 0 ] || suites=(*.sh)
failed=()
for suite in "${suites[@]}"; do
    echo "== ${suite%.sh}"
    "./$suite" || failed+=("${suite%.sh}")
done
if [ ${#failed[@]} -gt 0 ]; then
    echo "kiln: these suites failed: ${failed[*]}" >&2
    exit 1
fi
