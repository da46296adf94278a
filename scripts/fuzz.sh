#!/usr/bin/env bash
# Fuzzes each target for FUZZ_SECONDS, starting from the repository's own files.
# Usage: scripts/fuzz.sh [TARGET...]
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

need_build_tools
need_cargo_fuzz

seeds_of() {
    case $1 in
    preprocessor | parser) git ls-files '*.cl' '*.h' ;;
    ir_text) git ls-files '*.mlir' ;;
    launch_file) git ls-files '*.toml' ':!*Cargo.toml' ;;
    spirv)
        need_kiln >&2
        git ls-files 'kernels/*.cl' | while read -r file; do
            module=$target/${file##*/}.spv
            "$KILN" compile "$file" -o "$module" && echo "$module"
        done
        ;;
    *) say "there is no fuzz target called $1" && return 1 ;;
    esac
}

[ $# -gt 0 ] || set -- preprocessor parser ir_text launch_file spirv
for name; do
    corpus=fuzz/corpus/$name
    mkdir -p "$corpus"
    seeds_of "$name" | while read -r file; do
        cp "$file" "$corpus/${file//\//-}"
    done
    # The code under test is safe Rust, so it needs no sanitizer, and thus no nightly compiler.
    "$peers/cargo-fuzz/bin/cargo-fuzz" run --sanitizer none --debug-assertions --release "$name" -- \
        -max_total_time="${FUZZ_SECONDS:-900}" -max_len=4096 -timeout=10 -rss_limit_mb=2048
done
