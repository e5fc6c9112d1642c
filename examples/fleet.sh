#!/bin/sh
# A NATS server, three daemons and six worlds on loopback, until Ctrl-C. See docs/scaling.md.
set -eu

examples=$(cd "$(dirname "$0")" && pwd)
animd=${ANIMD:-$examples/../build/animd}
PATH=$PATH:/usr/sbin
if ! command -v nats-server >/dev/null || ! command -v "$animd" >/dev/null; then
    echo "This needs a build and a NATS server: make && sudo apt install nats-server" >&2
    exit 1
fi

folder=$(mktemp -d)
started=""
# The worlds go with the folder, so there is nothing to hand over.
# shellcheck disable=SC2086
trap 'kill -KILL $started 2>/dev/null || true; wait; rm -rf "$folder"' EXIT
trap 'exit 0' INT TERM

# await LOG TEXT, for the process that was started last
await() {
    started="$started $!"
    until grep -qs "$2" "$1"; do
        if ! kill -0 $! 2>/dev/null; then
            cat "$1" >&2
            exit 1
        fi
        sleep 0.05
    done
}

nats-server -a 127.0.0.1 -p -1 -js -sd "$folder" 2>"$folder/nats.log" &
await "$folder/nats.log" "is ready"
url=nats://$(sed -n 's/.*client connections on //p' "$folder/nats.log")

for number in 1 2 3; do
    log=$folder/daemon$number.log
    "$animd" serve "$examples/terrain.lua" --paused --nats "$url" --listen http://127.0.0.1:0 2>"$log" &
    await "$log" "joined the fleet"
    echo "daemon $(sed -n 's/.*as daemon //p' "$log") is process $!, and logs to $log"
done

for number in 1 2 3 4 5 6; do
    "$animd" call --connect "$url" world.create \
        "{\"world\": \"match$number\", \"script\": \"terrain.lua\", \"paused\": false}" >/dev/null
done

cat <<TEXT

The fleet is at $url. In another terminal, watch a world, and kill its daemon:

  $animd watch --connect $url --world match1
  $animd call --connect $url world.locate '{"world": "match1"}'
TEXT
wait
