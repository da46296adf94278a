#!/usr/bin/env bash
# Runs CLBlast's tests under `kiln exec --strict`. One may fail only where it fails without Kiln too.
# Usage: scripts/conformance/clblast.sh [ROUTINE...]   such as xgemm; the default is all.
# OWN_DRIVER=1 takes Kiln's driver in place of the layer.
# KILN names the program to test, in place of a fresh release build.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/setup.sh

need_clients
need_suite clblast
[ $# -gt 0 ] || mapfile -t all < <(compgen -c clblast_test_x | sed 's/^clblast_test_//' | sort -u)
[ $# -gt 0 ] || set -- "${all[@]}"

# Kiln's driver offers `half`, so the peer to compare it with is the one that does too.
peer=()
if [ -n "${OWN_DRIVER:-}" ]; then
    need_peers
    peer=(env "OCL_ICD_VENDORS=$(vendors_of intel)" "LD_LIBRARY_PATH=$peers/intel/lib")
fi

# Each precision has a count of failures. This prints the places of those that are not zero.
failing_precisions() {
    awk '/test\(s\) failed/ { place++; if ($0 !~ / 0 test/) print place }' "$1"
}

passed=0 excused=0
for routine in "$@"; do
    if "${with_kiln[@]}" "clblast_test_$routine" >"$logs/$routine.txt" 2>&1; then
        passed=$((passed + 1))
    elif "${peer[@]}" "clblast_test_$routine" >"$logs/$routine-driver.txt" 2>&1 ||
        [ "$(failing_precisions "$logs/$routine.txt")" != "$(failing_precisions "$logs/$routine-driver.txt")" ]; then
        echo "FAILED $routine"
    else
        echo "$routine fails without Kiln too"
        excused=$((excused + 1))
    fi
done
cases=$(cd "$logs" && cat "${@/%/.txt}" | awk '/test\(s\) passed/ { sum += $1 } END { print sum + 0 }')
echo "CLBlast: $passed of $# programs pass, with $cases cases; the logs are in $logs"
[ $((passed + excused)) = $# ] && [ "$cases" -gt 0 ]
