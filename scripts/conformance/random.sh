#!/usr/bin/env bash
# Compares Kiln's routes and the drivers' compilers with a model, on random kernels.
# Usage: scripts/conformance/random.sh [FIRST..END [FILTER]], where FILTER is part of a test's name.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/setup.sh

need_build_tools
need_peers_for_tests

cargo build --release --locked --workspace
KILN_TEST_SEEDS=${1:-0..10000} cargo test --release --locked --workspace --test random -- --nocapture "${@:2}"
