#!/usr/bin/env bash
# Gets Kiln in each way that users do, outside the checkout, and runs a kernel with it.
# Everything is a debug build, which reuses what `make test` has compiled.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

target=$(realpath "${CARGO_TARGET_DIR:-target}")
away=$(mktemp -d)
trap 'rm -rf "$away"' EXIT
cp -r examples/jobs "$away"
export PROFILE=dev KILN_CACHE=0 POCL_CACHE_DIR=$target/tmp OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd
unset KILN_LLVM

# kiln PREFIX ARGUMENT...
kiln() {
    (cd "$away/jobs" && PATH=$1/bin:/usr/bin:/bin command kiln "${@:2}")
}

# The native route needs the helper, and `exec --strict` fails unless the layer has loaded.
check_whole() {
    say "checking $1"
    kiln "$1" run sum.toml --route native
    kiln "$1" exec --strict -- kiln run sum.toml --route driver
    [ -s "$1/share/bash-completion/completions/kiln" ]
}

check_install() {
    make --silent install PREFIX="$away/with space"
    check_whole "$away/with space"
    make --silent uninstall PREFIX="$away/with space"
    [ -z "$(find "$away/with space" -type f)" ]
}

check_dist() {
    local made archive package
    made=$(make --silent dist)
    archive=$(grep '\.tar\.gz$' <<<"$made")
    tar -xf "$archive" -C "$away"
    check_whole "$away/$(basename "$archive" .tar.gz)"

    # A system with no dpkg makes no package.
    have dpkg || return 0
    package=$(grep '\.deb$' <<<"$made")
    dpkg-checkbuilddeps -I -d "$(dpkg-deb --field "$package" Depends)" /dev/null
    # That root is empty, so the dependencies were checked against the real one.
    mkdir -p "$away/root/var/lib/dpkg/updates"
    PATH=$PATH:/usr/sbin:/sbin dpkg --root="$away/root" --log=/dev/null --force-not-root \
        --force-depends --install "$package" >/dev/null 2>"$away/dpkg.log" || cat "$away/dpkg.log"
    check_whole "$away/root/usr"
}

# A repository with the working tree as its one commit. It is the same commit while the files are,
# so that Cargo need not build it again.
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
    cargo install --quiet --locked --debug --git "$url" --root "$root" kiln
    say "checking $root"
    kiln "$root" compile sum.cl
    kiln "$root" run sum.toml --route native
    kiln "$root" bench sum.toml --strict --budget 0.01 >/dev/null
    (kiln "$root" exec -- true 2>&1 || true) | grep 'make install'
}

# As a project of its own, which gets Kiln by its URL and has no `kiln-llvm`.
check_build_script() {
    local project=$away/precompiled
    cp -r examples/precompiled "$project"
    cp Cargo.lock "$project"
    sed -i "s|path = \"../..\"|git = \"$url\"|" "$project/Cargo.toml"
    run() {
        OCL_ICD_VENDORS=$(vendors_of intel) KILN_LLVM=/nonexistent \
            cargo run --quiet --manifest-path "$project/Cargo.toml"
    }
    say "checking $project"
    [ "$(run)" = "[4, 7, 10]" ]
    echo '#define OFFSET 2' >"$project/src/offset.h"
    [ "$(run)" = "[5, 8, 11]" ]
}

check_examples() {
    need_packages "the OpenCL loader's development files" ocl-icd-opencl-dev
    cargo build --quiet --locked --workspace --features ocl --examples
    for example in examples/*.rs; do
        "$target/debug/examples/$(basename "$example" .rs)"
    done
}

check_install
check_dist
check_examples
url=$(snapshot)
# As the workspace builds its dependencies, so that those builds serve.
export CARGO_TARGET_DIR=$target CARGO_PROFILE_DEV_DEBUG=false
check_cargo_install
check_build_script
