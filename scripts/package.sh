#!/usr/bin/env bash
# Installs Kiln, removes it again, or packs it as an archive, a Debian package and a wheel.
#
#     package.sh install|uninstall|dist
#
# PREFIX and DESTDIR say where it is installed, and VENDORS where its driver is registered.
# PROFILE is Cargo's: `release` (the default) or `dev`.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

profile=${PROFILE:-release}
built=$target/${profile/#dev/debug}
prefix=${PREFIX:-/usr/local}
# A shell leaves the tilde in `make install PREFIX=~/.local` as it is, unless it is bash.
prefix=$(realpath --canonicalize-missing --no-symlinks "${prefix/#\~/$HOME}")
destination=${DESTDIR:-}$prefix
system_vendors=/etc/OpenCL/vendors
# Every user's programs load what is registered there, so a copy in a user's own folder is not.
case $prefix in
    /usr | /usr/* | /opt | /opt/*) vendors=${VENDORS:-$system_vendors} ;;
    *) vendors=${VENDORS:-$prefix$system_vendors} ;;
esac
umask 022

# `kiln` finds the others from its own folder, so the tree can be moved as a whole.
driver=lib/kiln/libkiln_opencl.so
programs=(bin/kiln bin/kiln-llvm lib/kiln/libkiln_layer.so "$driver")
# A loader that sorts the files by name then lists every other driver first.
registration=zz-kiln.icd
declare -A completions=(
    [bash]=share/bash-completion/completions/kiln
    [zsh]=share/zsh/site-functions/_kiln
    [fish]=share/fish/vendor_completions.d/kiln.fish
)
manual=share/doc/kiln

# Builds Kiln, and lays it out in a folder.
lay_out() {
    local tree=$1 file shell
    need_compilers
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

# changing FOLDER COMMAND... runs a command that changes a folder, as root if that takes it.
changing() {
    if mkdir -p "$1" 2>/dev/null && [ -w "$1" ]; then "${@:2}"; else as_root "${@:2}"; fi
}

# register PREFIX FOLDER names the driver to the OpenCL loader.
register() {
    echo "$1/$driver" | changing "$2" install -D -m 644 /dev/stdin "$2/$registration"
}

install_tree() {
    lay_out "$stage"
    # One folder at a time, as `lib` or `share` may be a link. A running program cannot be
    # overwritten, but it can be removed.
    for folder in bin lib share; do
        changing "$destination" mkdir -p "$destination/$folder"
        changing "$destination" cp -R --remove-destination "$stage/$folder/." "$destination/$folder/"
    done
    register "$prefix" "${DESTDIR:-}$vendors"
    say "installed $destination/bin/kiln, and registered its driver in ${DESTDIR:-}$vendors"
    [ "$vendors" = "$system_vendors" ] || say "programs find it there with OCL_ICD_VENDORS=$vendors/"
}

uninstall_tree() {
    for file in "${programs[@]}" "${completions[@]}" lib/kiln "$manual"; do
        changing "$destination" rm -rf "${destination:?}/$file"
    done
    # Another copy of Kiln may have been registered since.
    file=${DESTDIR:-}$vendors/$registration
    if grep -qsxF "$prefix/$driver" "$file"; then changing "${file%/*}" rm "$file"; fi
    say "removed Kiln from $destination"
}

# Makes a package of the tree in $stage/deb/usr.
debian_package() {
    local version=$1 architecture libraries
    architecture=$(dpkg --print-architecture)
    mv "$stage/deb/usr/share/zsh/"{site-functions,vendor-completions}
    mkdir "$stage/debian" "$stage/deb/DEBIAN"
    touch "$stage/debian/control"
    # It is no conffile, so removing the package removes it.
    register /usr "$stage/deb$system_vendors"
    libraries=$(cd "$stage" && dpkg-shlibdeps -O "${programs[@]/#/deb/usr/}")
    cat >"$stage/deb/DEBIAN/control" <<END
Package: kiln
Version: $version
Architecture: $architecture
Maintainer: The Kiln project
Section: devel
Priority: optional
Installed-Size: $(du -sk "$stage/deb/usr" | cut -f1)
Depends: ${libraries#*=}
Recommends: ocl-icd-libopencl1 | libopencl1
Provides: opencl-icd
Description: OpenCL driver for CPUs, kernel compiler and runtime
 Kiln gives every OpenCL program a fast CPU device. It also compiles OpenCL C to
 SPIR-V or PTX, and measures its code against that of other drivers.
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
    need_packages "Python 3" python3 >&2
    name=$(python3 -B scripts/wheel_backend.py "$stage" "$profile")
    publish "$stage/$name" "$name"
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
