#!/usr/bin/env bash
# Gets Kiln in each way that users do, outside the checkout, and runs a kernel with it.
# Everything is a debug build, which reuses what `make test` has compiled.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

target=$(realpath "$target")
away=$(mktemp -d)
trap 'rm -rf "$away"' EXIT
cp -r examples/jobs "$away"
export PROFILE=dev KILN_CACHE=0 POCL_CACHE_DIR=$target/tmp OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd
unset KILN_LLVM

# kiln PREFIX ARGUMENT...
kiln() {
    (cd "$away/jobs" && PATH=$1/bin:/usr/bin:/bin command kiln "${@:2}")
}

# The native route needs the helper, and `exec --strict` fails unless the layer or driver has loaded.
check_whole() {
    say "checking $1"
    kiln "$1" run sum.toml --route native
    kiln "$1" exec --strict -- kiln run sum.toml --route driver
    kiln "$1" exec --own-driver --strict -- kiln run sum.toml --route driver
}

# check_registered ROOT VENDORS: the one file there names the driver, which finds its helper by itself.
check_registered() {
    local driver
    driver=$1$(cat "$2"/*.icd)
    (cd "$away/jobs" && env -i OCL_ICD_VENDORS="$driver" KILN_CACHE=0 \
        "$away/kiln-alone" run sum.toml --route driver)
}

check_install() {
    make --silent install PREFIX="$away/with space"
    check_whole "$away/with space"
    [ -s "$away/with space/share/bash-completion/completions/kiln" ]
    cp "$away/with space/bin/kiln" "$away/kiln-alone"
    check_registered "" "$away/with space/etc/OpenCL/vendors"
    make --silent uninstall PREFIX="$away/with space"
    [ -z "$(find "$away/with space" -type f)" ]

    make --silent install DESTDIR="$away/staged"
    check_registered "$away/staged" "$away/staged/etc/OpenCL/vendors"
    make --silent uninstall DESTDIR="$away/staged"
    [ -z "$(find "$away/staged" -type f)" ]
}

# The README's first example, in a new environment that finds no driver and no loader of the system's.
check_wheel() {
    local python=$away/python
    "$peers/linters/bin/auditwheel" show "$1" | tr '\n' ' ' | grep -E 'tag: *"manylinux_2_([12].|3[0-4])_'
    python3 -m venv "$python"
    "$python/bin/pip" install --quiet --only-binary :all: "$1" pyopencl numpy pytest
    mkdir -p "$away/nothing"
    : >"$away/nothing/libOpenCL.so.1"
    # shellcheck disable=SC2016 # These are Markdown's marks.
    sed -n '/^```python$/,/^```$/{/^```/!p}' README.md >"$away/example.py"
    env -i HOME="$away" LD_LIBRARY_PATH="$away/nothing" OPENCL_VENDOR_PATH="$away/nothing" \
        "$python/bin/python" "$away/example.py" | grep '^Kiln CPU.* \[ *0\. *1\. *4\. *9\.\]$'
    # The wheel's plugin for pytest needs no setting, and hides the system's driver.
    cp tests/cli/check/test_kernels.py "$away"
    ("$python/bin/pytest" "$away/test_kernels.py" --kiln-check -k 'past_the_end or is_sound' || true) |
        grep '1 failed, 1 passed'
    check_whole "$python"
    "$python/bin/pip" uninstall --quiet --yes kiln-opencl
    [ -z "$(find "$python" -name '*kiln*' -type f)" ]

    # pip takes the same steps for a git URL, once it has cloned that.
    CARGO_TARGET_DIR=$target "$python/bin/pip" install --quiet --config-settings profile=dev .
    check_whole "$python"
}

dpkg_in_root() {
    PATH=$PATH:/usr/sbin:/sbin dpkg --root="$away/root" --log=/dev/null --force-not-root \
        --force-depends "$@" >/dev/null 2>"$away/dpkg.log" || cat "$away/dpkg.log"
}

check_dist() {
    local made archive package
    made=$(make --silent dist)
    archive=$(grep '\.tar\.gz$' <<<"$made")
    tar -xf "$archive" -C "$away"
    check_whole "$away/$(basename "$archive" .tar.gz)"
    check_wheel "$(grep '\.whl$' <<<"$made")"

    # A system with no dpkg makes no package.
    have dpkg || return 0
    package=$(grep '\.deb$' <<<"$made")
    dpkg-checkbuilddeps -I -d "$(dpkg-deb --field "$package" Depends)" /dev/null
    # That root is empty, so the dependencies were checked against the real one.
    mkdir -p "$away/root/var/lib/dpkg/updates"
    dpkg_in_root --install "$package"
    check_whole "$away/root/usr"
    check_registered "$away/root" "$away/root/etc/OpenCL/vendors"
    dpkg_in_root --remove kiln
    [ -z "$(find "$away/root" -name '*.icd')" ]
}

# A repository with the working tree as its one commit. It is the same commit while the files are,
# so that Cargo need not check it out again.
snapshot() {
    local repository=$target/snapshot.git date='2000-01-01 00:00Z'
    rm -rf "$repository"
    git init --quiet --bare "$repository"
    git --git-dir="$repository" --work-tree=. add --all
    GIT_AUTHOR_DATE=$date GIT_COMMITTER_DATE=$date git --git-dir="$repository" --work-tree=. \
        -c user.name=test -c user.email= -c commit.gpgsign=false commit --quiet --message snapshot
    echo "file://$repository"
}

check_cargo_install() {
    local root=$away/cargo
    # Cargo never looks for changes in its own checkouts, so it would take the crates of an earlier
    # snapshot for this one's.
    cargo clean --quiet --workspace --profile dev
    # The dependencies are built already. With another profile, Kiln's own crates do not take the
    # places of the checkout's.
    CARGO_PROFILE_DEV_DEBUG=false \
        cargo install --quiet --locked --debug --target-dir "$target" --git "$(snapshot)" --root "$root" kiln
    say "checking $root"
    kiln "$root" compile sum.cl
    kiln "$root" run sum.toml --route native
    kiln "$root" bench sum.toml --strict --budget 0.01 >/dev/null
    (kiln "$root" exec -- true 2>&1 || true) | grep 'make install'
}

# Cargo would build all of Kiln again for this project, so its steps are taken by hand.
check_build_script() (
    cargo build --quiet --locked -p kiln --no-default-features --lib
    cd examples/precompiled
    cargo metadata --no-deps --format-version 1 >/dev/null
    export OUT_DIR=$away KILN_LLVM=/nonexistent
    compile() {
        rustc --edition 2024 -L "$target/debug/deps" --extern kiln="$target/debug/libkiln.rlib" "$@"
    }
    compile build.rs -o "$away/build-script"
    "$away/build-script" | grep '^cargo::rerun-if-changed=src/offset.h$'
    compile src/main.rs -o "$away/precompiled"
    [ "$(OCL_ICD_VENDORS=$(vendors_of intel) "$away/precompiled")" = "[4, 7, 10]" ]
)

check_examples() {
    need_opencl_for_linking
    cargo build --quiet --locked --workspace --features ocl --examples
    for example in examples/*.rs; do
        "$target/debug/examples/$(basename "$example" .rs)"
    done
    "$target/debug/kiln" exec --strict -- "$target/debug/examples/only_ocl" 2>&1 | grep 'add  *native  *2 '
}

need_python_linters
check_install
check_dist
check_examples
check_build_script
check_cargo_install
