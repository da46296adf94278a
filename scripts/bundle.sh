#!/usr/bin/env bash
# Packs the kernel tests and the benchmark for a machine with no network, Rust or LLVM, and prints
# the archive's path. The argument is Cargo's profile: `release` (the default) or `dev`.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

profile=${1:-release}
archive=$target/kiln-gpu-test-$profile.tar.gz
most_bytes=$((64 << 20))

need_build_tools >&2
# With the same flags as `make test`, so that its build serves.
built=$(cargo test --locked --workspace --profile "$profile" --test kernels --no-run \
    --message-format json-render-diagnostics | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p')

stage=$(mktemp -d "$target/bundle.XXXXXX")
trap 'rm -rf "$stage"' EXIT
root=$stage/kiln-gpu-test
mkdir -p "$root"/{bin,lib,libexec,tests}

strip -o "$root/bin/kiln" "$(grep '/kiln$' <<<"$built")"
strip -o "$root/bin/kernel-tests" "$(grep '/deps/kernels-' <<<"$built")"
strip -o "$root/libexec/kiln-llvm" "$(grep '/kiln-llvm$' <<<"$built")"
cp -r kernels LICENSE-* "$root"
cp -r tests/cases "$root/tests"
cp scripts/bundle-run.sh "$root/run"

# Kiln shares its process with the driver, so it must use the machine's own C library.
cp "$(cc -print-file-name=libOpenCL.so.1)" "$root/lib"

# The helper loads no driver, so it brings every library that it needs.
ldd "$root/libexec/kiln-llvm" | grep -o '/[^ ]*' | xargs cp -t "$root/libexec"
cat >"$root/bin/kiln-llvm" <<'END'
#!/bin/sh
libexec="${0%/*}/../libexec"
exec "$libexec"/ld-linux-*.so.* --library-path "$libexec" "$libexec/kiln-llvm" "$@"
END
chmod +x "$root/bin/kiln-llvm"

tar -C "$stage" -c kiln-gpu-test | gzip -3 >"$stage/archive"
bytes=$(wc -c <"$stage/archive")
if [ "$bytes" -ge "$most_bytes" ]; then
    say "the bundle takes $bytes bytes, and must take fewer than $most_bytes"
    exit 1
fi
mv "$stage/archive" "$archive"
say "the bundle takes $((bytes >> 20)) MiB; unpack it anywhere, and start kiln-gpu-test/run"
echo "$archive"
