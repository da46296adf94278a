#!/usr/bin/env bash
# Installs Kiln, removes it again, or packs it as an archive and a Debian package.
#
#     package.sh install|uninstall|dist
#
# PREFIX and DESTDIR say where it is installed. PROFILE is Cargo's: `release` (the default) or `dev`.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

profile=${PROFILE:-release}
built=$target/${profile/#dev/debug}
prefix=${PREFIX:-/usr/local}
# A shell leaves the tilde in `make install PREFIX=~/.local` as it is, unless it is bash.
destination=${DESTDIR:-}${prefix/#\~/$HOME}
umask 022

# `kiln` finds the helper and the layer from its own folder, so the tree can be moved as a whole.
programs=(bin/kiln bin/kiln-llvm lib/kiln/libkiln_layer.so)
declare -A completions=(
    [bash]=share/bash-completion/completions/kiln
    [zsh]=share/zsh/site-functions/_kiln
    [fish]=share/fish/vendor_completions.d/kiln.fish
)
manual=share/doc/kiln

# Builds Kiln, and lays it out in a folder.
lay_out() {
    local tree=$1 file shell
    need_build_tools
    cargo build --locked --workspace --profile "$profile"
    for file in "${programs[@]}"; do
        install -D --strip "$built/${file##*/}" "$tree/$file"
    done
    for shell in "${!completions[@]}"; do
        "$built/kiln" completions "$shell" | install -D -m 644 /dev/stdin "$tree/${completions[$shell]}"
    done
    mkdir -p "$tree/$manual"
    tar -c --exclude-vcs-ignores --exclude=.gitignore README.md LICENSE-* docs examples kernels |
        tar -x --no-same-owner --no-same-permissions -C "$tree/$manual"
}

# Runs a command that changes the destination, as root if that takes it.
at_destination() {
    if mkdir -p "$destination" 2>/dev/null && [ -w "$destination" ]; then "$@"; else as_root "$@"; fi
}

install_tree() {
    lay_out "$stage"
    # One folder at a time, as `lib` or `share` may be a link. A running program cannot be
    # overwritten, but it can be removed.
    for folder in bin lib share; do
        at_destination mkdir -p "$destination/$folder"
        at_destination cp -R --remove-destination "$stage/$folder/." "$destination/$folder/"
    done
    say "installed $destination/bin/kiln"
}

uninstall_tree() {
    for file in "${programs[@]}" "${completions[@]}" lib/kiln "$manual"; do
        at_destination rm -rf "${destination:?}/$file"
    done
    say "removed Kiln from $destination"
}

# Makes a package of the tree in $stage/deb/usr.
debian_package() {
    local version=$1 architecture libraries
    architecture=$(dpkg --print-architecture)
    mv "$stage/deb/usr/share/zsh/"{site-functions,vendor-completions}
    mkdir "$stage/debian" "$stage/deb/DEBIAN"
    touch "$stage/debian/control"
    libraries=$(cd "$stage" && dpkg-shlibdeps -O "${programs[@]/#/deb/usr/}")
    cat >"$stage/deb/DEBIAN/control" <<END
Package: kiln
Version: $version
Architecture: $architecture
Maintainer: The Kiln project
Section: devel
Priority: optional
Installed-Size: $(du -sk "$stage/deb/usr" | cut -f1)
Depends: ${libraries#*=}, ocl-icd-libopencl1
Recommends: pocl-opencl-icd | opencl-icd
Description: OpenCL kernel compiler and runtime
 Kiln compiles OpenCL C to vectorised CPU code, SPIR-V or PTX, runs it on an
 OpenCL device, and measures it against that device's own compiler.
END
    dpkg-deb --root-owner-group -Zgzip -z"$effort" --build "$stage/deb" "$stage/package" >/dev/null
    publish "$stage/package" "kiln_${version}_$architecture.deb"
}

publish() {
    mv "$1" "$target/dist/$2"
    echo "$target/dist/$2"
}

dist() {
    local version name effort=9
    [ "$profile" = release ] || effort=1
    mkdir -p "$stage/deb" "$target/dist"
    lay_out "$stage/deb/usr" >&2
    version=$("$built/kiln" --version | cut -d' ' -f2)
    name=kiln-$version-$(uname -m)-linux
    tar -C "$stage/deb" -c --owner=0 --group=0 --sort=name --transform "s,^usr,$name," usr |
        gzip "-$effort" >"$stage/archive"
    publish "$stage/archive" "$name.tar.gz"
    if have dpkg-deb; then
        need_packages "dpkg-shlibdeps" dpkg-dev >&2
        debian_package "$version"
    else
        say "leaving out the Debian package, as this system has no dpkg"
    fi
}

mkdir -p "$target"
stage=$(mktemp -d "$target/package.XXXXXX")
trap 'rm -rf "$stage"' EXIT
case ${1:-} in
    install) install_tree ;;
    uninstall) uninstall_tree ;;
    dist) dist ;;
    *)
        say "usage: package.sh install|uninstall|dist"
        exit 2
        ;;
esac
