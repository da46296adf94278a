#!/usr/bin/env bash
# Runs piglit, PyOpenCL's tests, CLBlast's and clpeak with Kiln's driver as the only one, and no wrapper.
# KILN names the program beside which the driver lies, in place of a fresh release build.
set -euo pipefail
cd "$(dirname "$0")"

status=0
./piglit.sh own || status=1
OWN_DRIVER=1 ../conformance.sh pyopencl clblast clpeak || status=1
exit "$status"
