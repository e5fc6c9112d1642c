#!/bin/sh
# Serves the demo world and shows its stream until Ctrl-C. Arguments go to `animd watch`.
set -eu
cd "$(dirname "$0")/.."

animd=${ANIMD:-build/animd}
log=$(dirname "$animd")/demo.log
daemon="" watcher="" address="" page=""

# shellcheck disable=SC2317,SC2329 # called by the trap
stop() {
    trap '' INT TERM HUP
    for process in $watcher $daemon; do
        kill "$process" 2>/dev/null || true
        wait "$process" 2>/dev/null || true
    done
}
trap stop EXIT
trap 'exit 0' INT TERM HUP

logged_address() { sed -n "s|.*listening on \\($1://[^ ]*\\).*|\\1|p" "$log" | head -n 1; }

# Sets `address` and `page` once the daemon listens. Fails if it exits first.
start_daemon() {
    : >"$log"
    "$animd" serve examples/demo.lua --watch "$@" 2>>"$log" &
    daemon=$!
    while kill -0 "$daemon" 2>/dev/null; do
        address=$(logged_address tcp) page=$(logged_address http)
        [ -z "$address" ] || [ -z "$page" ] || return 0
        sleep 0.05
    done
    daemon=""
    return 1
}

if ! start_daemon; then
    if ! start_daemon --listen tcp://127.0.0.1:0 --listen http://127.0.0.1:0; then
        cat "$log" >&2
        exit 1
    fi
    echo "A default port is taken, so give other commands: --connect $address" >&2
fi
echo "Serving examples/demo.lua on $address, logging to $log. Ctrl-C stops it." >&2
printf '\n    Open the viewer: %s\n\n' "$page" >&2

# In the background, because the shell runs no trap while it waits for a foreground command.
"$animd" watch --connect "$address" "$@" &
watcher=$!
status=0
wait "$watcher" || status=$?
watcher=""
[ "$status" = 0 ] || cat "$log" >&2
exit "$status"
