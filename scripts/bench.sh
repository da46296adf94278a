#!/usr/bin/env bash
# Times everything in kernels/ on Kiln and on its peers, in one run. Arguments go to `kiln bench`.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

need_build_tools
need_peers
cargo build --release --locked

against=()
for peer in pocl-7.1 intel; do
    if has_peer "$peer"; then
        against+=(--against "$(vendors_of "$peer")")
    fi
done
"${CARGO_TARGET_DIR:-target}/release/kiln" bench kernels --strict "${against[@]}" "$@"
