"""Prints what the wire workload costs, in bytes per actor-frame.

100 Knights, out of phase, walk or run at 60 Hz for 10 s. Every byte of every frame is counted: the
key frame, the headers and the transport's prefix. It needs ANIMD_TEST_ASSETS.
"""
import argparse
import json
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ACTORS, TICKS = 100, 600
CLIP_SECONDS = {"walk": 32 / 30, "run": 24 / 30}
GOLDEN_RATIO = (5 ** 0.5 - 1) / 2


class Connection:
    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.stream = self.socket.makefile("rb")
        self.frames = self.frame_bytes = 0

    def call(self, method: str, **params: Any) -> None:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.socket.sendall(json.dumps(request).encode() + b"\n")
        while (first := self.stream.read(1)) == b"\0":
            size, = struct.unpack("<I", self.stream.read(4))
            self.frames += 1
            self.frame_bytes += 5 + len(self.stream.read(size))
        reply = json.loads(first + self.stream.readline())
        if "result" not in reply:
            sys.exit(f"{method}: {reply}")


def measure(connection: Connection, state: str, stream_format: str) -> float:
    for index in range(ACTORS):
        name = f"knight-{index}"
        connection.call("actor.spawn", character="knight", name=name,
                        position=[index % 10 * 2, 0, index // 10 * 2])
        # No two actors' keys fall alike between the ticks.
        connection.call("actor.go", actor=name, state=state, fade=0, restart=True,
                        time=index * GOLDEN_RATIO % 1 * CLIP_SECONDS[state])
    connection.call("world.step")
    connection.call("subscribe", format=stream_format, events=False)
    for _ in range(TICKS // 20):
        connection.call("world.step", ticks=20)
    if connection.frames != TICKS + 1:
        sys.exit(f"{connection.frames} frames arrived, not {TICKS + 1}")
    return connection.frame_bytes / connection.frames / ACTORS


def run(animd: str, assets: str, state: str, stream_format: str) -> float:
    command = [animd, "serve", str(HERE / "wire.lua"), "--paused", "--assets", assets,
               "--listen", "tcp://127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
        try:
            for line in daemon.stderr or []:
                if line.startswith("listening on "):
                    return measure(Connection(int(line.rsplit(":", 1)[1])), state, stream_format)
                print(line, end="", file=sys.stderr)
        finally:
            daemon.terminate()
    sys.exit("the daemon did not start")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", choices=["packed", "raw"], default="packed")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    assets = os.environ.get("ANIMD_TEST_ASSETS")
    if not assets:
        sys.exit("set ANIMD_TEST_ASSETS to the folder that holds characters/Knight.glb")
    animd = os.environ.get("ANIMD", str(HERE.parents[1] / "build" / "animd"))
    costs = {state: run(animd, assets, state, options.format) for state in CLIP_SECONDS}
    costs["mean"] = sum(costs.values()) / len(costs)
    if options.json:
        print(json.dumps(costs))
    else:
        for name, cost in costs.items():
            print(f"{name:5} {cost:7.1f} bytes per actor-frame")


if __name__ == "__main__":
    main()
