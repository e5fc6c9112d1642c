#!/bin/sh
# Unpacks the distribution's source packages of Lua, cJSON and meshoptimizer into FOLDER/NAME, for
# the builds that cannot use its compiled libraries. apt works from a private copy of the system's
# list of sources, so the system's own lists stay as they are.
set -eu

[ $# = 1 ] || { echo "Usage: ports/library_sources.sh FOLDER" >&2; exit 2; }

give_up() {
    echo "Could not fetch the source packages of Lua 5.4, cJSON and meshoptimizer." >&2
    echo "To use copies of your own, give make: LUA_SOURCE=DIR CJSON_SOURCE=DIR MESHOPT_SOURCE=DIR" >&2
    exit 1
}

command -v apt-get >/dev/null || give_up
mkdir -p "$1"
folder=$(cd "$1" && pwd)
work=$(mktemp -d "$folder/apt.XXXXXX")
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/parts" "$work/lists/partial" "$work/archives/partial"

list="" parts=""
eval "$(apt-config shell list Dir::Etc::SourceList/f parts Dir::Etc::SourceParts/d)"
for file in "$list" "$parts"/*.list "$parts"/*.sources; do
    [ -f "$file" ] || continue
    sed -e '/^deb-src[[:space:]]/d' -e 's/^deb[[:space:]]/deb-src /' -e 's/^Types:.*/Types: deb-src/' \
        "$file" >"$work/parts/${file##*/}"
done

source_apt() {
    apt-get -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$work/parts" \
        -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" -o APT::Sandbox::User= \
        -o Debug::NoLocking=true "$@"
}

# A third-party source that is unreachable, or has no source packages, fails the update.
source_apt update 2>"$work/log" || true
cd "$work"
for package in lua5.4 cjson meshoptimizer; do
    source_apt source --only-source "$package" >>log 2>&1 || { cat log >&2; give_up; }
    rm -rf "${folder:?}/$package"
    mv "$package"-*/ "$folder/$package"
done
