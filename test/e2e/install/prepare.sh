#!/usr/bin/env bash
# Clones the last commit by URL, installs and releases it into the folder $1, and deletes the clone.
set -euxo pipefail
unset MAKEFLAGS
out=$1 arch=$(go env GOARCH)
rm -rf "$out" && mkdir -p "$out/my tools/bin"
git clone --quiet --depth 1 --no-tags "file://$(git rev-parse --show-toplevel)" "$out/clone"
cd "$out/clone"
git rev-parse --short HEAD >"$out/commit"

touch "$out/my tools/bin/bystander"
make install DESTDIR="$out" PREFIX="/my tools"
make uninstall DESTDIR="$out" PREFIX="/my tools"
find "$out/my tools" -type f -printf '%P\n' >"$out/left-by-uninstall"
# With a Go that cannot work: sudo often has none, and after a build none is needed.
GOROOT=/nowhere make install DESTDIR="$out" PREFIX="/my tools"

# Each other platform would take ten minutes.
mkdir deploy/secrets && touch deploy/secrets/token
make release PLATFORMS="linux_$arch"
cd dist
sha256sum --check checksums.txt
name=sundown_0.0.0+g$(cat "$out/commit")
dpkg-deb --extract "${name}_$arch.deb" "$out/deb"
tar -xzf "${name}_linux_$arch.tar.gz"
mv "${name}_linux_$arch" "$out/archive"

rm -rf "$out/clone"
