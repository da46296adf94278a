#!/usr/bin/env bash
# Runs every lint and every test.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

# while_installing NEEDS WORK
# Downloads leave the cores idle. In the background they cannot ask for a password, so only root
# overlaps them with the work.
while_installing() {
    if [ "$(id -u)" = 0 ]; then "$1" & else "$1"; fi
    "$2"
    wait
    # This tries again what failed, and stops if it fails once more.
    "$1"
}
trap wait EXIT

need_llvm() {
    need_build_tools
    need_checkers
}

build_without_llvm() (
    set -x
    cargo build --locked -p kiln --no-default-features
    # The library as the fuzz targets see it.
    cargo rustc --locked -p kiln --no-default-features --lib -- --cfg fuzzing
)

need_the_rest() {
    need_peers_for_tests
    need_ptxas
    need_nvrtc
    need_clients
    need_tuning_tools
    need_debuggers
    need_python_linters
    need_kernel_sources
    need_piglit
    need_ffmpeg
}

lint_and_build() (
    set -x
    cargo fmt --all --check
    shellcheck --external-sources scripts/*.sh scripts/*/*.sh .ci/run
    cargo clippy --locked --workspace --all-targets -- -D warnings
    RUSTDOCFLAGS='-D warnings' cargo doc --locked --workspace --no-deps
    # The tests of several crates start the `kiln-llvm` helper.
    cargo build --locked --workspace
)

{ have cargo && have cc; } || need_build_tools
while_installing need_llvm build_without_llvm
while_installing need_the_rest lint_and_build
# The tests of the cache turn it on, in a folder of their own.
export KILN_CACHE=0

set -x
"$peers/linters/bin/ruff" format --check
"$peers/linters/bin/ruff" check
"$peers/linters/bin/mypy"
# The launch files run at their full size, so only the release build takes them.
cargo test --locked --workspace --no-fail-fast -- --skip launch-file::
scripts/test-release.sh
# Samples of the outside suites. `make conformance` runs them whole.
KILN="$target/debug/kiln" scripts/conformance/sources.sh 400
share='warnings-as-errors|f32-inline|mad-mix|image|sampler\.|build/printf|/calls\.|/loop|atomic_int64_add-global\.|float-(pow|fract|sin)-|uchar-(rotate|mad_sat)-|vload-short-global|vstore_half-float-global|vloada_half-float-(global|local)'
# Its launches are too short to earn optimised code. On the driver, below, they start as a user's would.
KILN_TIER=optimised KILN="$target/debug/kiln" scripts/conformance/piglit.sh native "$share"
KILN="$target/debug/kiln" scripts/conformance/piglit.sh own '^bin/cl-(api|custom)-|image|sampler\.|build/printf'
OWN_DRIVER=1 KILN="$target/debug/kiln" scripts/conformance/clblast.sh xdot
# With a cache, so that not every program runs the route's self-test.
KILN_CACHE=1 KILN="$target/debug/kiln" scripts/conformance/piglit.sh ptx "$share"
KILN_CACHE=1 KILN="$target/debug/kiln" scripts/conformance/piglit.sh cuda '^bin/cl-(api|custom)-|image|sampler\.|build/printf'
if has_peer pocl-7.1; then
    KILN="$target/debug/kiln" scripts/conformance/piglit.sh spirv 'image|sampler\.|build/printf'
    KILN="$target/debug/kiln" scripts/conformance/ffmpeg.sh '^(sobel|unsharp|tonemap-hable|program)$'
fi
# Runs each benchmark once, untimed.
cargo test --locked --workspace --bench compile_time --bench run_time
python3 -B -m benches.peers gpu-math --only exp,pow --kiln "$target/debug/kiln" --tools "$peers"
python3 -B -m benches.peers kernels --only reduce --budget 0.01 --peer "$(vendors_of intel)" \
    --kiln "$target/debug/kiln" --tools "$peers" --chart "$target/tested.svg"

python3 -B -m benches.peers driver --only reduce --budget 0.01 --peer "$(vendors_of intel)" \
    --kiln "$target/release/kiln" --tools "$peers"

# The bundle must find pocl by itself, as it must find a GPU's driver that has no .icd file.
# The slow checks of the built-ins, and every benchmark, have just run on the same code.
env -u OCL_ICD_VENDORS OPENCL_VENDOR_PATH=/nonexistent PROFILE=dev SKIP=builtins:: \
    BENCH=kernels/reduce.toml scripts/gpu-test.sh --budget 0.01

# Last, as it removes the debug build of Kiln's own crates.
scripts/test-packages.sh
