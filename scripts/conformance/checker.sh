#!/usr/bin/env bash
# Runs piglit and the programs of `make bench` under the checker, on Kiln's driver. It must find only the
# faults that checker-suppressions.txt explains.
# Usage: scripts/conformance/checker.sh [piglit|PROGRAM]...
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/setup.sh

need_suite checker
export KILN KILN_CHECK=1 KILN_CHECK_JSON=$logs/faults.jsonl KILN_SUPPRESSIONS=$PWD/scripts/conformance/checker-suppressions.txt
# The faults are judged at the end.
export KILN_INTERNAL_NO_VERDICT=1
[ $# -gt 0 ] || set -- piglit arrays vision networks loops boosting molecules
for name in "$@"; do
    if [ "$name" = piglit ]; then
        # Two tests need the accesses that the checker refuses, so only the faults are judged.
        scripts/conformance/piglit.sh own '\.cl$|\.program_test$' | tail -n 1 || true
    else
        need_real_programs
        DEV=CL OPENCV_OPENCL_DEVICE=:CPU: "$KILN" exec --own-driver --quiet -- \
            "$peers/programs/bin/python" -B -m "benches.peers.programs.$name" 0 >"$logs/$name.txt"
    fi
done
# There is no such file if no launch was checked.
cat "$KILN_CHECK_JSON"
[ ! -s "$KILN_CHECK_JSON" ]
