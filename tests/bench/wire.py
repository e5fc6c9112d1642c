"""Prints what the wire workload costs, in bytes per actor-frame.

100 Knights, out of phase, walk or run at 60 Hz for 10 s. Every byte of every frame is counted: the
key frame, the headers and the transport's prefix. It needs ANIMD_TEST_ASSETS.
"""
import argparse
import json
import os
import sys
from pathlib import Path

from connection import Connection, serve
from timing import ANIMD, HERE

ACTORS, TICKS = 100, 600
CLIP_SECONDS = {"walk": 32 / 30, "run": 24 / 30}
GOLDEN_RATIO = (5 ** 0.5 - 1) / 2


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


def costs_of(assets: Path, stream_format: str) -> dict[str, float]:
    costs = {}
    for state in CLIP_SECONDS:
        with serve(ANIMD, HERE / "wire.lua", assets) as connection:
            costs[state] = measure(connection, state, stream_format)
    return costs | {"mean": sum(costs.values()) / len(costs)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", choices=["packed", "raw", "recipe"], default="packed")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    assets = os.environ.get("ANIMD_TEST_ASSETS")
    if not assets:
        sys.exit("set ANIMD_TEST_ASSETS to the folder that holds characters/Knight.glb")
    costs = costs_of(Path(assets), options.format)
    if options.json:
        print(json.dumps(costs))
    else:
        for name, cost in costs.items():
            print(f"{name:5} {cost:7.1f} bytes per actor-frame")


if __name__ == "__main__":
    main()
