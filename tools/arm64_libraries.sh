#!/bin/sh
# Unpacks Debian's ARM64 builds of the daemon's libraries into FOLDER/root. apt keeps its lists and
# downloads in FOLDER too, so the system learns nothing of another architecture.
set -eu

[ $# = 1 ] || { echo "Usage: tools/arm64_libraries.sh FOLDER" >&2; exit 2; }
mkdir -p "$1"
folder=$(cd "$1" && pwd)

arm_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User= \
        -o Dir::State="$folder/apt" -o Dir::State::status="$folder/apt/status" \
        -o Dir::Cache="$folder/apt" -o Debug::NoLocking=true "$@"
}

mkdir -p "$folder/apt/lists/partial" "$folder/apt/archives/partial"
: >"$folder/apt/status"
# One unreachable third-party source fails the update, but need not fail the download.
arm_apt update || echo "Could not fetch every package list; trying with those at hand." >&2
arm_apt install -y --download-only --no-install-recommends \
    liblua5.4-dev libuv1-dev libcjson-dev libcglm-dev libmeshoptimizer-dev libssl-dev \
    libwebsockets-dev
for package in "$folder"/apt/archives/*.deb; do
    # The cross compiler brings its own C library to link with.
    case ${package##*/} in libc6-dev_* | linux-libc-dev_*) continue ;; esac
    dpkg-deb --extract "$package" "$folder/root"
done
rm -rf "$folder/apt"
