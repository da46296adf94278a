#!/usr/bin/env bash
# Runs clpeak under `kiln exec --strict`. It reports a failed call as `NAME (-CODE)` and goes on.
# Usage: scripts/conformance/clpeak.sh [CLPEAK'S FLAGS]
# OWN_DRIVER=1 takes Kiln's driver in place of the layer.
# KILN names the program to test, in place of a fresh release build.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/setup.sh

need_packages clpeak clpeak
need_suite clpeak
"${with_kiln[@]}" clpeak "$@" 2>&1 | tee "$logs/clpeak.txt"
if grep -E '\(-[0-9]+\)|Tests skipped|Build Log' "$logs/clpeak.txt"; then
    exit 1
fi
echo "clpeak: $(grep -Ec '^kiln: \w+ +(native|spirv|ptx) ' "$logs/clpeak.txt") kernels ran"
