#!/usr/bin/env bash
# Runs the cases and kernels/ on the `spirv` route of Mesa's rusticl, over llvmpipe. Mesa's GPU drivers
# read SPIR-V with the same code.
# Usage: scripts/conformance/rusticl.sh [FILTER], where FILTER is part of a test's name.
# KILN names the program to test, in place of a fresh release build.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/setup.sh

need_from_debian mesa trixie-backports mesa-opencl-icd
need_peers
need_suite rusticl

# Only Kiln runs among Mesa's libraries, and only when it is to use them.
cat >"$logs/kiln" <<END
#!/usr/bin/env bash
[ "\$OCL_ICD_VENDORS" != ${peers@Q}/mesa/etc/OpenCL/vendors ] || exec ${inside[*]@Q} ${KILN@Q} "\$@"
exec ${KILN@Q} "\$@"
END
chmod +x "$logs/kiln"

export RUSTICL_ENABLE=llvmpipe RUSTICL_FEATURES=fp64 MESA_SHADER_CACHE_DIR=$logs/cache/mesa
# Only a device that is not called a CPU gets the route's self-test.
RUSTICL_DEVICE_TYPE=gpu OCL_ICD_VENDORS=$(vendors_of mesa) "$logs/kiln" devices | tee "$logs/devices.txt"
[ "$(grep -c 'self-test, .*: passed$' "$logs/devices.txt")" = 3 ]
[ $# -gt 0 ] || set -- --skip builtins:: spirv@rusticl
KILN_TEST_BINARY=$logs/kiln KILN_TEST_DEVICE=spirv@rusticl \
    cargo test --locked --workspace --test kernels -- --include-ignored "$@"
