#!/usr/bin/env bash
# Times Kiln and its peers in one run, and draws the chart. `--help` lists the parts and the flags.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

need_build_tools
need_peers
need_checkers
need_clients
need_real_programs
need_ptxas
need_nvrtc
need_packages "Python 3, OpenBLAS, hashcat's kernels and Oclgrind" python3 libopenblas0-pthread hashcat-data oclgrind
cargo build --release --locked --workspace

flags=(--kiln "$target/release/kiln" --tools "$peers" --chart "$target/performance.svg")
for peer in pocl-7.1 intel; do
    if has_peer "$peer"; then
        flags+=(--peer "$(vendors_of "$peer")")
    fi
done
python3 -B -m benches.peers "${flags[@]}" "$@"
