#!/usr/bin/env bash
# Has ocloc, the offline compiler of Intel's GPUs, compile Kiln's SPIR-V for kernels/ and the cases.
# Nothing is run.
# Usage: scripts/conformance/ocloc.sh [DEVICE], where DEVICE is ocloc's name for a family of GPUs.
# KILN names the program to test, in place of a fresh release build.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/setup.sh

device=${1:-bmg}
need_from_debian ocloc sid intel-ocloc libigc2 libigdfcl2
need_suite ocloc
# Its name ends in its version.
ocloc=$(basename "$peers"/ocloc/usr/bin/ocloc-*)
passed=0 failed=0

# compile FILE [OPTION...]
compile() {
    local name=$logs/${1//\//-}
    if "$KILN" compile "$@" -o "$name.spv" >"$name.txt" 2>&1 &&
        "${inside[@]}" "$ocloc" compile -device "$device" -spirv_input -file "$name.spv" \
            -output "$name" -output_no_suffix >>"$name.txt" 2>&1 && [ -s "$name.bin" ]; then
        passed=$((passed + 1))
    else
        echo "FAILED $1"
        tail -n 8 "$name.txt"
        failed=$((failed + 1))
    fi
}

for file in kernels/*.cl tests/cases/*.cl; do
    compile "$file"
done
for file in tests/cases/checks/*.cl; do
    compile "$file" -cl-std=CL3.0
done
echo "$ocloc for $device: $passed of $((passed + failed)) files compile; the logs are in $logs"
[ "$failed" = 0 ]
