# shellcheck shell=bash
# Functions that install whatever the other scripts need and do not find. Source this file.

peers=${XDG_CACHE_HOME:-$HOME/.cache}/kiln-test
target=${CARGO_TARGET_DIR:-target}

say() {
    echo "kiln: $*" >&2
}

have() {
    command -v "$1" >/dev/null
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

is_installed() {
    [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

# need_packages DESCRIPTION PACKAGE...
# Without apt it only says what is needed, since the user may well have it under other names.
need_packages() {
    local description=$1 package missing=()
    shift
    if ! have apt-get; then
        say "this system has no apt, so install these yourself: $description"
        say "Debian calls them: $*"
        return
    fi
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0

    say "installing ${missing[*]}"
    # One unreachable source of packages should not stop an install from the others.
    as_root apt-get update -qq || say "could not refresh every package list"
    if ! as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"; then
        say "could not install ${missing[*]}"
        say "Kiln needs $description"
        return 1
    fi
}

need_compilers() {
    if ! have cargo; then
        say "cargo is not on the PATH: install Rust 1.95 or later"
        return 1
    fi
    need_packages "a C++ compiler, and LLVM 22 with its static libraries" \
        g++ llvm-22-dev libpolly-22-dev libffi-dev libxml2-dev libz3-dev libzstd-dev zlib1g-dev
}

# With the driver that tests and benchmarks compare Kiln with.
need_build_tools() {
    need_compilers || return
    need_packages "pocl and an OpenCL loader" pocl-opencl-icd ocl-icd-libopencl1
}

need_checkers() {
    need_packages "clang 22, LLVM's and MLIR's tools of version 22, SPIRV-Tools, llvm-spirv, OpenCL's headers, ShellCheck and GNU time" \
        clang-15 clang-22 llvm-22 lld-22 mlir-22-tools spirv-tools llvm-spirv-15 opencl-c-headers shellcheck time
    if ! cargo fmt --version >/dev/null 2>&1 || ! cargo clippy --version >/dev/null 2>&1; then
        say "installing rustfmt and clippy"
        rustup component add rustfmt clippy
    fi
}

# The `ocl` crate links the loader, where Kiln opens it at run time.
need_opencl_for_linking() {
    need_packages "the OpenCL loader's development files" ocl-icd-opencl-dev
}

# The folder to give OCL_ICD_VENDORS for a peer.
vendors_of() {
    echo "$peers/$1/etc/OpenCL/vendors"
}

has_peer() {
    compgen -G "$(vendors_of "$1")/*.icd" >/dev/null
}

# install_peer NAME COMMAND...
# An environment cannot be moved into place once it is whole, so one that fails is removed.
install_peer() {
    local folder=$peers/$1
    shift
    rm -rf "$folder"
    "$@" "$folder" || { rm -rf "$folder"; return 1; }
}

from_conda_forge() {
    local package=$1 folder=$2
    say "installing $package from conda-forge in $folder"
    micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$folder" "$package"
}

# from_pypi FOLDER DESCRIPTION ARGUMENT... makes a virtual environment. The arguments are pip's.
from_pypi() {
    local folder=$1 description=$2
    shift 2
    need_packages "Python 3 with venv" python3-venv || return
    say "installing $description from PyPI in $folder"
    python3 -m venv "$folder" || return
    "$folder/bin/pip" install --quiet "$@"
}

intel_from_pypi() {
    local folder=$1
    from_pypi "$folder" "Intel's OpenCL runtime" intel-opencl-rt intel-cmplr-lib-rt || return
    # The packaged .icd files name a library that is not there.
    rm -f "$(vendors_of intel)"/*.icd
    echo "$folder/lib/libintelocl.so" >"$(vendors_of intel)/intel.icd"
}

# pocl 7.1 and Intel's CPU runtime: the drivers that take SPIR-V, and the ones to beat.
need_peers() {
    if have micromamba; then
        has_peer pocl-7.1 || install_peer pocl-7.1 from_conda_forge pocl=7.1
        has_peer intel || install_peer intel from_conda_forge intel-opencl-rt
    else
        has_peer pocl-7.1 || say "leaving out pocl 7.1: installing it takes micromamba, which is not on the PATH"
        has_peer intel || install_peer intel intel_from_pypi
    fi
}

# The peers, for `cargo test`. Its tests fail on a missing driver unless they are told to do without.
need_peers_for_tests() {
    need_peers
    has_peer pocl-7.1 || export KILN_TEST_WITHOUT_POCL_7=1
}

ptxas_from_pypi() {
    local folder=$1
    from_pypi "$folder" "NVIDIA's ptxas" 'nvidia-cuda-nvcc-cu12==12.9.*' || return
    ln -s "$folder"/lib/python*/site-packages/nvidia/cuda_nvcc/bin/ptxas "$folder/bin/ptxas"
}

# NVIDIA's assembler, which judges PTX without a GPU.
need_ptxas() {
    [ -x "$peers/ptxas/bin/ptxas" ] || install_peer ptxas ptxas_from_pypi
}

nvrtc_from_pypi() {
    local folder=$1
    from_pypi "$folder" "NVIDIA's NVRTC" 'nvidia-cuda-nvrtc-cu12==12.9.*' || return
    ln -s "$folder"/lib/python*/site-packages/nvidia/cuda_nvrtc/lib "$folder/libraries"
}

# NVIDIA's compiler, whose PTX keeps the emulator honest.
need_nvrtc() {
    [ -e "$peers/nvrtc/libraries" ] || install_peer nvrtc nvrtc_from_pypi
}

python_linters_from_pypi() {
    from_pypi "$1" "ruff, mypy and auditwheel" 'ruff==0.17.*' 'mypy==2.5.*' 'auditwheel==6.*' pytest
}

need_python_linters() {
    [ -x "$peers/linters/bin/pytest" ] || install_peer linters python_linters_from_pypi
}

need_cargo_fuzz() {
    [ -x "$peers/cargo-fuzz/bin/cargo-fuzz" ] && return
    say "installing cargo-fuzz from crates.io in $peers/cargo-fuzz"
    cargo install --quiet --locked --debug --root "$peers/cargo-fuzz" cargo-fuzz
}

# Other people's kernels, for the compiler alone.
need_kernel_sources() {
    need_packages "the kernels of hashcat and ufo-filters" hashcat-data ufo-filters-data
}

pyopencl_from_pypi() {
    from_pypi "$1" "PyOpenCL's wheel" --only-binary pyopencl pyopencl mako pytest
}

# Programs of other people's, to run under `kiln exec`.
need_clients() {
    need_packages "PyOpenCL and CLBlast's tests" python3-pyopencl python3-mako clblast-tests
    [ -x "$peers/pyopencl/bin/pytest" ] || install_peer pyopencl pyopencl_from_pypi
}

real_programs_from_pypi() {
    from_pypi "$1" "the programs to measure" --requirement benches/peers/programs/requirements.txt
}

# What `make bench PARTS=programs` runs.
need_real_programs() {
    need_packages "hashcat, ffmpeg, CLBlast, clFFT, ViennaCL and Boost" \
        hashcat ffmpeg libclblast1 libclfft-dev libviennacl-dev libboost-dev ocl-icd-opencl-dev
    [ -x "$peers/programs/lib/libsycl.so" ] || install_peer programs real_programs_from_pypi
}

# Sets KILN to a release build unless it is set.
need_kiln() {
    if [ -z "${KILN:-}" ]; then
        need_build_tools
        cargo build --release --locked --workspace
    fi
    KILN=$(realpath "${KILN:-$target/release/kiln}")
}

# What to give OCL_ICD_VENDORS for the driver that was built with KILN.
own_driver() {
    echo "$(dirname "$KILN")/libkiln_opencl.so"
}

# need_suite NAME also sets `logs` to an empty folder, and keeps the caches there. It sets `with_kiln`
# to the start of a command line that runs a program under the layer or, if OWN_DRIVER is set, on
# Kiln's driver alone: on its CUDA device over the emulator, if that variable is `cuda`.
need_suite() {
    need_kiln
    # shellcheck disable=SC2034 # The suites use it.
    if [ -n "${OWN_DRIVER:-}" ]; then
        with_kiln=(env "OCL_ICD_VENDORS=$(own_driver)" KILN_REPORT=1)
        [ "$OWN_DRIVER" != cuda ] || with_kiln+=("LD_LIBRARY_PATH=$(mock_cuda)" KILN_CUDA=1)
    else
        with_kiln=("$KILN" exec --strict --)
    fi
    logs=$(realpath -m "$target/conformance/$1${OWN_DRIVER:+-own-$OWN_DRIVER}")
    rm -rf "$logs"
    mkdir -p "$logs"
    export KILN_CACHE_DIR=$logs/cache/kiln POCL_CACHE_DIR=$logs/cache/pocl
    export OCL_ICD_VENDORS=${OCL_ICD_VENDORS:-/etc/OpenCL/vendors/pocl.icd}
}

# What the tests of `kiln tune` need: a browser, and a network of their own.
need_tuning_tools() {
    need_packages "Chromium, and the commands ip and unshare" chromium iproute2 util-linux
}

need_debuggers() {
    need_packages "gdb and perf" gdb linux-perf
}

need_piglit() {
    need_packages "piglit, with its OpenCL tests" piglit
}

need_ffmpeg() {
    need_packages "ffmpeg, with its OpenCL filters" ffmpeg
}

# What to give OCL_ICD_VENDORS for the PTX emulator that was built with KILN.
emulator() {
    echo "$(dirname "$KILN")/libkiln_emulator.so"
}

# Prints a folder for LD_LIBRARY_PATH, in which that emulator is `libcuda`.
mock_cuda() {
    local folder name
    folder=$(dirname "$KILN")/mock-cuda
    mkdir -p "$folder"
    for name in libcuda.so libcuda.so.1; do ln -sf "$(emulator)" "$folder/$name"; done
    echo "$folder"
}

# unpack_from_debian SUITE PACKAGE... FOLDER unpacks packages, with all that they need, from this
# machine's Debian mirror. apt keeps its state in the folder, and no package's scripts run.
unpack_from_debian() {
    local suite=$1 packages=("${@:2:$#-2}") folder=${*: -1} mirror archive
    local state=$folder/apt keyring=/usr/share/keyrings/debian-archive-keyring.gpg
    # shellcheck disable=SC2016 # apt expands it.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    [ -n "$mirror" ] || { say "apt knows no mirror of Debian's"; return 1; }
    say "unpacking ${packages[*]} from Debian's $suite in $folder"
    mkdir -p "$state"/{lists,archives}/partial
    printf 'deb %s %s main\n' "[signed-by=$keyring] $mirror" "$suite" "[signed-by=$keyring] $mirror" "${suite%-backports}" |
        uniq >"$state/sources.list"
    # The system's other settings hold, but its hooks must not run.
    cat >"$state/apt.conf" <<END
#clear APT::Update;
#clear DPkg;
Dir::Etc { SourceList "$state/sources.list"; SourceParts "/dev/null"; };
Dir::State "$state" { status "/dev/null"; };
Dir::Cache "$state";
APT::Sandbox::User "$(id -un)";
END
    apt-get -c "$state/apt.conf" -qq update || return
    apt-get -c "$state/apt.conf" -qq install --download-only --no-install-recommends \
        --target-release "$suite" "${packages[@]}" || return
    for archive in "$state"/archives/*.deb; do
        dpkg-deb --extract "$archive" "$folder" || return
    done
    rm -r "$state"
}

# need_from_debian NAME SUITE PACKAGE... is for what needs a newer glibc than the system's. It sets
# `inside` to the start of a command line that sees those packages in place of /usr.
need_from_debian() {
    local name=$1
    shift
    # shellcheck disable=SC2034 # The suites use it.
    inside=(bwrap --dev-bind / / --ro-bind "$peers/$name/usr" /usr)
    if ! need_packages bubblewrap bubblewrap || ! bwrap --dev-bind / / true ||
        ! { [ -d "$peers/$name/usr" ] || install_peer "$name" unpack_from_debian "$@"; }; then
        say "nothing was tested: this suite needs bubblewrap, and ${*:2} from Debian's $1"
        return 1
    fi
}
