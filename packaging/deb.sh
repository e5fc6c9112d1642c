#!/bin/sh
# Usage: packaging/deb.sh FOLDER VERSION OUTPUT_FOLDER
# Makes a Debian package of what is installed in FOLDER/root, and removes FOLDER.
set -eu
umask 022
folder=$1 version=$2 output=$3
root=$folder/root
trap 'rm -rf "$folder"' EXIT

rm "$root/usr/share/animd/installed-files"
mv "$root/usr/share/doc/animd/LICENSE" "$root/usr/share/doc/animd/copyright"
mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
gzip -9n "$root/usr/share/man/man1/animd.1"
strip --strip-unneeded "$root"/usr/bin/* "$root"/usr/lib/libanimd*.so.0
install -D -m 644 packaging/animd.default "$root/etc/default/animd"

# dpkg-shlibdeps wants to be in a source package.
mkdir -p "$folder/debian" "$root/DEBIAN"
touch "$folder/debian/control"
libraries_of() { (cd "$folder" && dpkg-shlibdeps -O "$@" 2>/dev/null) | sed 's/^shlibs:Depends=//'; }
depends=$(libraries_of root/usr/bin/animd root/usr/lib/libanimd-sim.so.0)
recommends=$(libraries_of root/usr/bin/animd-import)

cat >"$root/DEBIAN/control" <<END
Package: animd
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${MAINTAINER:-The animd authors}
Installed-Size: $(du -sk "$root" | cut -f1)
Depends: $depends, libwebsockets-evlib-uv
Recommends: $recommends
Section: graphics
Priority: optional
Description: headless server for character animation
 Runs state machines, IK, cloth and hair that are described in Lua, and streams
 the poses over sockets. It comes with a viewer, examples, the C client and the
 simulation as a library.
END
echo /etc/default/animd >"$root/DEBIAN/conffiles"
echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
dpkg-deb --root-owner-group --build "$root" "$output"
