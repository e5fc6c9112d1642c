#!/bin/sh
# Usage: tools/check_lua_types.sh BUILD_FOLDER
# Type-checks the Lua sources with lua-language-server, which Debian does not package.
set -eu

mkdir -p "$1"
home=$(cd "$1" && pwd)/lua-language-server
PATH=$PATH:$home/bin

if ! command -v lua-language-server >/dev/null; then
    if ! command -v micromamba >/dev/null; then
        echo "The Lua type check cannot run: put lua-language-server on PATH" \
            "(https://luals.github.io), or install micromamba and it will be fetched." >&2
        exit 1
    fi
    echo "Installing lua-language-server from conda-forge into $home" >&2
    micromamba create --yes --quiet --prefix "$home" -c conda-forge lua-language-server
fi

# Older versions exit with 0 whatever they find, so the summary line decides.
output=$(lua-language-server --check "$PWD" --checklevel Warning --configpath "$PWD/.luarc.json" \
    --logpath "$home-cache/log" --metapath "$home-cache/meta" 2>&1) || true
case $output in
*"no problems found"*) ;;
*)
    printf '%s\n' "$output" >&2
    exit 1
    ;;
esac
