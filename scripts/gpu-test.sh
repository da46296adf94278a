#!/usr/bin/env bash
# Builds the bundle, and runs it outside the checkout. Arguments go to `kiln bench`.
# With PROFILE=dev it takes the debug build.
set -euo pipefail
cd "$(dirname "$0")/.."

archive=$(scripts/bundle.sh "${PROFILE:-release}")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
tar -C "$folder" -xf "$archive"
"$folder/kiln-gpu-test/run" "$@"
