#!/usr/bin/env bash
# Runs piglit's OpenCL programs under `kiln exec --strict`: `native` on the system's pocl, `spirv` on
# pocl 7.1, and `ptx` on the emulator. Every file must pass, but for those that piglit-exceptions.txt lists.
# Usage: scripts/conformance/piglit.sh [ROUTE [PATTERN]]
# ROUTE may also be `driver`, for pocl 7.1's own compiler, or `own`, for Kiln's driver with no wrapper.
# That one runs the tests of the API too, as does `cuda`, for its CUDA device over the emulator.
# PATTERN picks files by their paths.
# KILN names the program to test, in place of a fresh release build.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/setup.sh

exceptions=$PWD/scripts/conformance/piglit-exceptions.txt

list_files() {
    (cd "$piglit" && find tests/cl/program generated_tests/cl -name '*.cl' -o -name '*.program_test' &&
        if [[ $1 =~ own|cuda ]]; then find bin -name 'cl-*' ! -name cl-program-tester ! -name 'cl-interop-*'; fi) |
        LC_ALL=C sort | grep -E -e "$2"
}

# verdict_of ROUTE FILE LOG [FLAG...] prints pass, skip or fail. A fallback is a failure.
verdict_of() {
    local verdict command=("$2")
    [[ $2 == bin/* ]] || command=(bin/cl-program-tester "$2")
    [[ $1 =~ own|cuda ]] || command=("$KILN" exec "${@:4}" --quiet --route "$1" -- "${command[@]}")
    (cd "$piglit" && timeout 900 "${command[@]}") >"$3" 2>&1 </dev/null || true
    verdict=$(sed -n 's/^PIGLIT: {"result": "\(.*\)" *}$/\1/p' "$3")
    if grep -q '^kiln: .* fell back' "$3"; then verdict=fail; fi
    echo "${verdict:-fail}"
}

# Prints the route, the file, the verdict, and "intel" if the file ran there.
run_file() {
    local route=$1 file=$2 verdict
    verdict=$(verdict_of "$route" "$file" "$logs/$route/${file//\//-}.txt" --strict)
    # pocl offers neither `half` nor OpenCL C 2.0, so piglit skips those files on it.
    # Intel's runtime offers both, but under --strict it too reports OpenCL C 1.2.
    if [ "$route $verdict" = "native skip" ]; then
        verdict=$(OCL_ICD_VENDORS=$intel verdict_of "$route" "$file" "$logs/$route/${file//\//-}.intel.txt")
        verdict+=" intel"
    fi
    echo "$route $file $verdict"
}

# Reads those lines, and fails on any that the exceptions do not foretell.
judge() {
    awk -v logs="$logs" '
        NR == FNR { if ($0 !~ /^#/) for (i = split($1, routes, ","); i > 0; i--) excused[routes[i], $2]; next }
        { files++; passed += $3 == "pass"; moved += $3 == "pass" && $4 == "intel"; route = $1 }
        $3 != "pass" && !(($1, $2) in excused) { print $3 ": " $2; surprises++ }
        $3 == "pass" && ($1, $2) in excused { print "passes, but is an exception: " $2; surprises++ }
        END {
            printf "piglit on %s: %d of %d files pass", route, passed, files
            if (moved) printf ", %d of them on Intel as pocl skips them", moved
            print "; the logs are in " logs
            exit surprises > 0 || files == 0
        }' "$exceptions" -
}

run_route() {
    local route=$1 vendors=/etc/OpenCL/vendors/pocl.icd
    [ "$route" = native ] || vendors=$(vendors_of pocl-7.1)
    [ "$route" != ptx ] || vendors=$(emulator)
    [[ ! $route =~ own|cuda ]] || vendors=$(own_driver)
    # piglit would go on to the CPU's platform.
    [ "$route" != cuda ] || export KILN_CUDA=1 PIGLIT_CL_PLATFORM="Kiln CUDA" LD_LIBRARY_PATH="$cuda"
    mkdir -p "$logs/$route"
    # shellcheck disable=SC2016 # The inner shell expands its own arguments.
    list_files "$route" "${2:-}" |
        OCL_ICD_VENDORS=$vendors xargs -P "$(nproc)" -n 1 bash -c 'run_file "$0" "$1"' "$route" |
        tee "$logs/$route.txt" | judge
}

need_piglit
need_peers
need_suite piglit
piglit=$(dirname "$(dirname "$(dpkg --listfiles piglit | grep '/bin/cl-program-tester$')")")
intel=$(vendors_of intel)
cuda=$(mock_cuda)
export KILN piglit intel logs
export -f run_file verdict_of

if [ $# -gt 0 ]; then
    run_route "$@"
else
    status=0
    run_route native || status=1
    run_route spirv || status=1
    run_route ptx || status=1
    exit "$status"
fi
