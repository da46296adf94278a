#!/usr/bin/env bash
# Builds Kiln, draws a picture with it, and times the kernel against the driver's own compiler.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

need_build_tools
cargo build --release --locked

"$target/release/kiln" run kernels/mandelbrot.toml --strict --out "picture=$target/mandelbrot.png"
"$target/release/kiln" bench kernels/mandelbrot.toml --strict
say "the picture is $target/mandelbrot.png"
