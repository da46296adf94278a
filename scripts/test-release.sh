#!/usr/bin/env bash
# Tests the release build, which is what ships: kernels/ and the cases against their references, and
# then under every variant.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

need_kiln
export KILN_TEST_BINARY=$KILN KILN_CACHE=0

kernel_tests() {
    cargo test --locked --workspace --test kernels -- "$@"
}

for group in launch-file:: case:: check::; do
    kernel_tests "$group"
done
KILN_COMPARE_VARIANTS=1 kernel_tests --skip builtins:: --skip launch-file:: --skip native@pocl-7.1 native@pocl
kernel_tests --ignored variants::
# The layer and the driver are linked apart from the command, so a few of piglit's programs use each.
KILN=$KILN scripts/conformance/piglit.sh native 'sampler\.|build/printf|/calls\.'
KILN=$KILN scripts/conformance/piglit.sh own 'sampler\.|build/printf|/calls\.|api-enqueue'
# Races show at this speed, and only here are launches brief enough to be replayed.
cargo test --locked --workspace --test cli -- exec::own_driver
