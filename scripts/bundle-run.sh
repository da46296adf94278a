#!/bin/sh
# Runs Kiln's kernel tests and its benchmark on this machine's GPU, or on pocl if it has none.
# Arguments go to `kiln bench`, and SKIP=TEXT leaves out the tests with that in their names.
# BENCH=kernels/NAME.toml times only that launch.
# scripts/bundle.sh puts this file at the top of the bundle.
set -eu
cd "$(dirname "$0")"
bundle=$(pwd)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Containers get NVIDIA's libraries in /usr/local/nvidia, and often no .icd file.
folders=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}/usr/local/nvidia/lib64:/usr/local/nvidia/lib

find_library() {
    for folder in $(echo "$folders" | tr : ' ') /usr/lib/x86_64-linux-gnu /usr/lib64 /usr/lib \
        /usr/lib/x86_64-linux-gnu/intel-opencl /usr/lib/x86_64-linux-gnu/nvidia/current \
        /usr/lib/wsl/lib /opt/rocm/lib; do
        if [ -e "$folder/$1" ]; then
            echo "$folder/$1"
            return
        fi
    done
}

# The machine's .icd files, and one for each driver that has none.
list_drivers() {
    for file in "${OPENCL_VENDOR_PATH:-/etc/OpenCL/vendors}"/*.icd; do
        [ ! -e "$file" ] || cp "$file" "$scratch"
    done
    for library in libnvidia-opencl.so.1 libamdocl64.so libigdrcl.so libpocl.so.2; do
        path=$(find_library "$library")
        if [ -n "$path" ] && ! grep -qrF "$library" "$scratch"; then
            echo "no .icd file names $path, so this run adds one"
            echo "$path" >"$scratch/$library.icd"
        fi
    done
}

if [ -z "${OCL_ICD_VENDORS:-}" ]; then
    list_drivers
    export OCL_ICD_VENDORS="$scratch"
fi
export LD_LIBRARY_PATH="$bundle/lib:$folders"
export KILN_LLVM="$bundle/bin/kiln-llvm"
export KILN_CACHE_DIR="$scratch/cache"
export KILN_TEST_BUNDLE="$bundle"
export KILN_CUDA="${KILN_CUDA:-1}"

test_and_bench() {
    # The checkers need LLVM's tools, and the benchmark runs the launch files.
    bin/kernel-tests --quiet --skip checker:: --skip launch-file:: ${SKIP:+--skip "$SKIP"} || verdict=FAILED
    bin/kiln bench "${BENCH:-kernels}" --strict "$@" || verdict=FAILED
}

bin/kiln devices | tee "$scratch/devices.txt"
verdict=passed
# On a card that is hundreds of launches, and the whole run ends within ten minutes.
[ $# -gt 0 ] || set -- --budget 0.2
test_and_bench --kernel-time "$@"
# A card that has both was reached through NVIDIA's OpenCL.
if grep -q 'Kiln CUDA' "$scratch/devices.txt" && grep -q 'NVIDIA CUDA' "$scratch/devices.txt"; then
    # CUDA's events count more of a launch than OpenCL's do, so this goes by the host's clock.
    export KILN_TEST_DEVICE=ptx@card
    test_and_bench --device cuda --against 'nvidia cuda' "$@"
fi

if bin/kiln devices --json 2>/dev/null | grep -q '"kind": "gpu"'; then
    echo "$verdict on a GPU"
else
    echo "$verdict, but with NO GPU: the run was on the default device above"
fi
[ "$verdict" = passed ]
