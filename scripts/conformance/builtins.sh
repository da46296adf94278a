#!/usr/bin/env bash
# Runs every overload of the built-ins against its reference, on far more values than `make test`.
# Usage: scripts/conformance/builtins.sh [FILTER], where FILTER is part of a test's name.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/setup.sh

need_build_tools
need_peers_for_tests

cargo build --release --locked --workspace
KILN_TEST_EVERY_BUILTIN=1 cargo test --release --locked --workspace --test kernels -- "${1:-builtins::}"
