#!/bin/sh
# Installs what is missing for the named groups. Each need is probed for rather than looked up in
# the package database, so a tool that came from elsewhere counts.
set -eu

usage() {
    echo "Usage: tools/setup.sh [--list] GROUP..."
    echo "Installs the missing packages of each group: build, viewer, arena, test, browser, lint, bench, fuzz, package,"
    echo "arm64, wasm, windows, wine."
    echo "With --list, or without apt, it only names them, and fails if there are any."
}

missing=""
needs=""

# need PACKAGE DESCRIPTION PROBE...
need() {
    package=$1 description=$2
    shift 2
    case "$missing " in *" $package "*) return ;; esac
    if ! "$@" >/dev/null 2>&1; then
        missing="$missing $package"
        needs="$needs$(printf '\n  %-16s %s' "$package" "$description")"
    fi
}

has_program() { command -v "${1%% *}"; }
has_library() { pkg-config --exists "$1"; }
# CC may hold several words, as in "ccache gcc".
# shellcheck disable=SC2086
has_header() { echo "#include <$1>" | ${CC:-cc} -E -; }

# Debian builds it as a plug-in, and other systems into the library.
has_websockets_on_libuv() {
    has_library libwebsockets &&
        { [ ! -f /etc/debian_version ] || ls /usr/lib/*/libwebsockets-evlib_uv.so; }
}

has_fuzzer() { ls "$(clang -print-resource-dir)"/lib/*/libclang_rt.fuzzer*; }

has_sources() { [ -n "${LUA_SOURCE:-}" ] || has_program dpkg-source; }

has_recent_node() { node -e 'process.exit(parseInt(process.versions.node) < 18 ? 1 : 0)'; }

has_module() {
    python=python3
    [ ! -x /usr/bin/python3 ] || python=/usr/bin/python3
    "${PYTHON:-$python}" -c "import importlib.util as u, sys; sys.exit(not u.find_spec('$1'))"
}

probe_group() {
    case $1 in
    build)
        need gcc "a C17 compiler" has_program "${CC:-cc}"
        need libc6-dev "the C library's headers" has_header stdio.h
        need pkg-config "pkg-config" has_program pkg-config
        need lua5.4 "the Lua 5.4 interpreter" has_program "${LUA:-lua5.4}"
        need liblua5.4-dev "Lua 5.4, with its static library" has_library lua5.4
        need libuv1-dev "libuv" has_library libuv
        need libcjson-dev "cJSON" has_library libcjson
        need libcglm-dev "cglm" has_library cglm
        need libmeshoptimizer-dev "meshoptimizer" has_header meshoptimizer.h
        need libssl-dev "OpenSSL" has_library openssl
        need libwebsockets-dev "libwebsockets" has_library libwebsockets
        need libwebsockets-evlib-uv "libwebsockets' support for libuv" has_websockets_on_libuv
        # Everything else builds without it.
        $list_only || need libassimp-dev "assimp, to read FBX and Collada" has_library assimp
        $list_only || need zlib1g-dev "zlib, to read FBX" has_library zlib
        $list_only || need libnats-dev "libnats, to run many daemons as a fleet" has_library libnats
        ;;
    viewer)
        need nodejs "Node.js 18 or later" has_recent_node
        need npm "npm" has_program npm
        ;;
    package)
        need dpkg-dev "the tools that make a Debian package" has_program dpkg-shlibdeps
        ;;
    arm64)
        need gcc-aarch64-linux-gnu "a compiler for ARM64" has_program aarch64-linux-gnu-gcc
        need libc6-dev-arm64-cross "its C library" test -f /usr/aarch64-linux-gnu/include/stdio.h
        need qemu-user "qemu, to run ARM64 programs" has_program qemu-aarch64
        ;;
    wasm)
        probe_group viewer
        need emscripten "Emscripten" has_program emcc
        need xz-utils "xz, to compress the module" has_program xz
        need dpkg-dev "the tool that unpacks source packages" has_sources
        ;;
    windows)
        need g++-mingw-w64-x86-64-win32 "a compiler for Windows" has_program x86_64-w64-mingw32-g++
        need dpkg-dev "the tool that unpacks source packages" has_sources
        ;;
    wine)
        need wine "Wine, to run Windows programs" has_program wine
        need wine64 "its part for 64 bits" test ! -f /etc/debian_version -o -x /usr/lib/wine/wine64
        ;;
    fuzz)
        need libclang-rt-dev "libFuzzer" has_fuzzer
        ;;
    browser)
        # Ubuntu has it only as a snap. Without it, the browser tests say that they skipped.
        if grep -qs '^ID=debian$' /etc/os-release; then
            need chromium "Chromium, to test the viewer" has_program "${CHROMIUM:-chromium}"
        fi
        ;;
    arena)
        need python3-aiohttp "aiohttp, for the arena's server" has_module aiohttp
        ;;
    test)
        probe_group arena
        need clang "clang, to compare two compilers' results" has_program clang
        need libcmocka-dev "cmocka" has_library cmocka
        need liblo-dev "liblo, to receive VMC" has_library liblo
        need ocl-icd-opencl-dev "OpenCL's headers and loader" has_library OpenCL
        need pocl-opencl-icd "PoCL, to run OpenCL without a GPU" test -f /etc/OpenCL/vendors/pocl.icd
        need nats-server "a NATS server" env PATH="$PATH:/usr/sbin" nats-server --version
        need python3-pytest "pytest" has_module pytest
        need python3-pytest-xdist "a way to run tests side by side" has_module xdist
        need python3-prometheus-client "a reader of metrics" has_module prometheus_client
        need openssl "openssl, to make certificates" has_program openssl
        need netcat-openbsd "nc, which the manual uses" has_program nc
        need python3-numpy "NumPy" has_module numpy
        need python3-websockets "a WebSocket client for Python" has_module websockets
        need python3-jsonschema "a JSON Schema validator" has_module jsonschema
        need python3-pip "pip, to install the Python client" has_module pip
        need python3-setuptools "setuptools, to build it" has_module setuptools
        need python3-wheel "wheel, to build it" has_module wheel
        ;;
    lint)
        probe_group arena
        need gcc "gcc" has_program gcc
        need clang "clang" has_program clang
        need clang-format "clang-format" has_program clang-format
        need clang-tidy "clang-tidy" has_program clang-tidy
        need lua-check "luacheck" has_program luacheck
        need python3-flake8 "flake8" has_module flake8
        need python3-mypy "mypy" has_module mypy
        need shellcheck "ShellCheck" has_program shellcheck
        ;;
    bench)
        need python3 "Python 3" has_module json
        need nats-server "a NATS server" env PATH="$PATH:/usr/sbin" nats-server --version
        need valgrind "Valgrind, to count instructions" has_program valgrind
        need nodejs "Node.js, to run three.js" has_program node
        need npm "npm" has_program npm
        ;;
    *)
        echo "tools/setup.sh: no group '$1'" >&2
        usage >&2
        exit 2
        ;;
    esac
}

probe() {
    missing="" needs=""
    for group in "$@"; do
        probe_group "$group"
    done
}

give_up() {
    printf '%s\n' "These are missing (named as Debian's packages):$needs" "$1" >&2
    exit 1
}

has_apt() { [ -f /etc/debian_version ] && has_program apt-get >/dev/null; }

apt_get() {
    set -- env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_missing() {
    [ "$(id -u)" = 0 ] || has_program sudo >/dev/null ||
        give_up "There is no sudo here. As root, run: apt-get install$missing"
    printf '%s\n' "Installing with apt-get:$needs" >&2
    # One unreachable third-party source fails the update, but need not fail the installation.
    apt_get update || echo "Could not refresh every package list; trying with those at hand." >&2
    # shellcheck disable=SC2086
    apt_get install -y --no-install-recommends $missing >/dev/null ||
        give_up "apt-get could not install them; its reason is above."
}

list_only=false
case ${1:-} in
-h | --help) usage; exit ;;
--list) list_only=true; shift ;;
esac
[ $# -gt 0 ] || { usage >&2; exit 2; }

probe "$@"
[ -n "$missing" ] || exit 0
has_apt || give_up "Install this system's equivalents, then try again."
if $list_only; then
    give_up "To install them, run: tools/setup.sh $*"
fi
install_missing
probe "$@"
[ -z "$missing" ] || give_up "They are installed but not found. Check PATH, CC, LUA and PYTHON."
