#!/bin/sh
# Usage: packaging/stage.sh BUILD STAGE PREFIX VERSION
# Lays out in STAGE all that is to be installed in PREFIX.
set -eu
umask 022
build=$1 stage=$2 prefix=$3 version=$4

put() { install -D -m 644 "$1" "$stage/$2"; }

install -D "$build/animd" "$stage/bin/animd"
[ ! -x "$build/animd-import" ] || install "$build/animd-import" "$stage/bin"
cp -RP --no-preserve=mode "$build/client/include" "$build/client/lib" "$stage"
put include/animd/sim.h include/animd/sim.h
cp -P --no-preserve=mode "$build/libanimd-sim.so" "$build/libanimd-sim.so.0" "$stage/lib"
sed "s/@VERSION@/$version/" src/sim/animd-sim.pc.in >"$stage/lib/pkgconfig/animd-sim.pc"

# The arena is built and run from the source tree.
find examples \( -name arena -o -name '*_fighter.glb' \) -prune -o \
    -type f \( -name '*.lua' -o -name '*.glb' -o -name '*.md' -o -name '*.c' \) -print |
    while read -r file; do
        put "$file" "share/animd/$file"
    done
for file in README.md LICENSE docs/* protocol/*.md protocol/openrpc.json; do
    put "$file" "share/doc/animd/$file"
done
# For editors: the Lua language server completes the API from these.
for file in animd.lua animd/types.lua animd/rigging/types.lua animd/behaviours.lua; do
    put "scripts/$file" "share/animd/lua/$file"
done

put packaging/animd.bash share/bash-completion/completions/animd
put packaging/animd.zsh share/zsh/site-functions/_animd
mkdir -p "$stage/share/man/man1" "$stage/lib/systemd/system"
"${LUA:-lua5.4}" packaging/manual.lua "$build/animd" "$prefix" >"$stage/share/man/man1/animd.1"
sed "s|@PREFIX@|$prefix|g" packaging/animd.service >"$stage/lib/systemd/system/animd.service"
