#!/usr/bin/env bash
# Builds the bundle, and runs it outside the checkout. Arguments go to `kiln bench`.
# With PROFILE=dev it takes the debug build.
set -euo pipefail
cd "$(dirname "$0")/.."

archive=$(scripts/bundle.sh "${PROFILE:-release}")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
tar -C "$folder" -xf "$archive"
# As on another machine, it finds nothing that `make test` has installed.
XDG_CACHE_HOME=$folder/cache "$folder/kiln-gpu-test/run" "$@"
