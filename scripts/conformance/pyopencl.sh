#!/usr/bin/env bash
# Runs PyOpenCL's own tests under `kiln exec --strict`, for Debian's package and for the wheel.
# A test may fail only if it fails without Kiln too.
# Usage: scripts/conformance/pyopencl.sh [debian|wheel [FILE...]]   such as test_wrapper.py
# OWN_DRIVER=1 takes Kiln's driver in place of the layer.
# KILN names the program to test, in place of a fresh release build.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/setup.sh

# Prints the folder of the tests of a version. Only the source release has them.
tests_of() {
    local sources=$peers/pyopencl/source
    if [ ! -d "$sources/pyopencl-$1/test" ]; then
        "$peers/pyopencl/bin/pip" download --quiet --no-deps --no-binary pyopencl \
            --dest "$sources" "pyopencl==$1" >&2
        tar -C "$sources" -xf "$sources/pyopencl-$1.tar.gz"
    fi
    echo "$sources/pyopencl-$1/test"
}

run_suite() {
    local name=$1 python=/usr/bin/python3 version file log status=0
    shift
    [ "$name" = debian ] || python=$peers/pyopencl/bin/python
    version=$("$python" -c 'import pyopencl; print(pyopencl.VERSION_TEXT)')
    need_suite "pyopencl-$name"
    cd "$(tests_of "$version")"
    [ $# -gt 0 ] || set -- test_*.py
    export XDG_CACHE_HOME=$logs/cache PYOPENCL_TEST=0
    for file in "$@"; do
        log=$logs/${file%.py}
        local pytest=("$python" -B -m pytest -v -rsf -o "cache_dir=$log-state" "$file")
        # For any vendor but pocl and Intel, this one ends by reading an attribute that the wheel lacks.
        if [ "$name" = wheel ] && [ -n "${OWN_DRIVER:-}" ]; then pytest+=(-k 'not test_get_info'); fi
        if "${with_kiln[@]}" "${pytest[@]}" >"$log.txt" 2>&1; then
            :
        elif ! grep -q '^FAILED' "$log.txt"; then
            echo "$file did not finish"
            status=1
        else
            "${pytest[@]}" --last-failed >"$log-driver.txt" 2>&1 || true
            grep ' PASSED' "$log-driver.txt" | sed 's/^/only without Kiln: /' && status=1
        fi
        echo "PyOpenCL $version, $file: $(grep '^=.* in [0-9]' "$log.txt" | tr -d =)"
    done
    echo "The logs are in $logs"
    return "$status"
}

need_clients
need_packages pytest python3-pytest
if [ $# -gt 0 ]; then
    run_suite "$@"
else
    status=0
    "scripts/conformance/pyopencl.sh" debian || status=1
    "scripts/conformance/pyopencl.sh" wheel || status=1
    exit "$status"
fi
