#!/usr/bin/env bash
# Runs all that the `ptx` route is tested with on the PTX emulator, or only the parts that are named.
# Usage: scripts/conformance/emulator.sh [kernels|cases|builtins|piglit|random|ffmpeg]...
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/setup.sh

kernel_tests() {
    # The tests take the emulator of their own profile, which `cargo test` does not put in place.
    cargo build --locked --workspace || return
    KILN_TEST_BINARY=$KILN cargo test --locked --workspace --test kernels -- --include-ignored "$@"
}

run_part() {
    case $1 in
    kernels) kernel_tests ptx@emulator --skip builtins:: --skip case:: --skip check:: ;;
    cases) kernel_tests ptx@emulator --skip builtins:: --skip kernel:: --skip full-size:: ;;
    builtins) scripts/conformance/builtins.sh ;;
    piglit) scripts/conformance/piglit.sh ptx && scripts/conformance/piglit.sh cuda ;;
    # The emulator gets a fifth of the seeds, in each of two families.
    random) scripts/conformance/random.sh 0..5000 ptx_agrees ;;
    ffmpeg) scripts/conformance/ffmpeg.sh ;;
    *) say "there is no part \`$1\`" && false ;;
    esac
}

need_peers
need_kiln
export KILN KILN_TEST_DEVICE=ptx@emulator
[ $# -gt 0 ] || set -- kernels cases builtins piglit random ffmpeg
failed=()
for part in "$@"; do
    run_part "$part" || failed+=("$part")
done
if [ ${#failed[@]} -gt 0 ]; then
    say "these parts failed on the emulator: ${failed[*]}"
    exit 1
fi
