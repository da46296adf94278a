#!/usr/bin/env bash
# Compiles the kernels of Debian's ufo-filters-data and hashcat-data to SPIR-V, and validates it.
# A file that Kiln refuses counts as a failure only if clang 22 takes it.
#
# Usage: sources.sh [STEP]   takes every STEPth of hashcat's files; the default is all.
# KILN names a `kiln` to use in place of a release build.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/setup.sh

hashcat=/usr/share/hashcat/OpenCL
# What hashcat builds its kernels with for a CPU.
hashcat_options=(
    -w -I "$hashcat" -DINCLUDE_PATH="$hashcat" '-DXM2S(x)=#x' '-DM2S(x)=XM2S(x)' -DKERNEL_STATIC
    -DLOCAL_MEM_TYPE=2 -DVENDOR_ID=64 -DDEVICE_TYPE=2 -DVECT_SIZE=1
    -DDGST_R0=0 -DDGST_R1=1 -DDGST_R2=2 -DDGST_R3=3 -DDGST_ELEM=4
    -DKERN_TYPE=0 -DATTACK_EXEC=11 -DATTACK_KERN=0 -DATTACK_MODE=0
    # Single hash modes add these.
    -DFIXED_LOCAL_SIZE=8 -DFIXED_LOCAL_SIZE_COMP=8 -DDESCRYPT_SALT=0
    -DSCRYPT_N=1024 -DSCRYPT_R=1 -DSCRYPT_P=1 -DSCRYPT_TMTO=1 -DSCRYPT_TMP_ELEM=8
)

step=${1:-1}
need_checkers
need_kernel_sources
need_kiln
export KILN_CACHE=0
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
failures=0

# sweep NAME OPTION... takes the files from standard input.
sweep() {
    local name=$1 file valid=0 invalid=0 failed=0
    shift
    while read -r file; do
        if "$KILN" compile "$file" -o "$scratch/out.spv" "$@" 2>"$scratch/log"; then
            if spirv-val "$scratch/out.spv" 2>"$scratch/log"; then
                valid=$((valid + 1))
                continue
            fi
        elif ! clang-22 --target=spir64 -cl-std=CL1.2 -fsyntax-only "$file" "$@" 2>/dev/null; then
            invalid=$((invalid + 1))
            continue
        fi
        failed=$((failed + 1))
        echo "FAILED $file"
        head -n 8 "$scratch/log"
    done
    echo "$name: $valid give valid SPIR-V, $failed fail, and clang refuses $invalid too"
    [ "$failed" = 0 ] && [ "$valid" -gt 0 ] || failures=$((failures + 1))
}

sweep ufo-filters-data -w -I /usr/share/ufo < <(ls /usr/share/ufo/*.cl)
# The files named inc_* are only included by others.
sweep hashcat-data "${hashcat_options[@]}" \
    < <(find "$hashcat" -name '*.cl' ! -name 'inc_*' | LC_ALL=C sort | sed -n "1~${step}p")
[ "$failures" = 0 ]
