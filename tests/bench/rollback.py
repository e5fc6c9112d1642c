"""What the rollback window, a late input and a recording cost a daemon with 1,000 Knights."""
import math
import random
import tempfile
from pathlib import Path

from authority import ACTORS, SCRIPT, cost_of, populate
from connection import Connection, Request, serve
from report import print_table
from timing import ANIMD, ROUNDS

TICKS, LATENESS = 120, 6


def tick_cost(connection: Connection, late: bool) -> float:
    """CPU nanoseconds for each tick, with a late input before it if `late`."""
    best = math.inf
    for _ in range(ROUNDS):
        now = connection.call("world.stats")["tick"]
        requests: list[Request] = []
        for tick in range(now, now + TICKS):
            if late:
                requests.append(("actor.set", {"actor": "0", "tick": tick - LATENESS}))
            requests.append(("world.step", {}))
        best = min(best, cost_of(connection, requests)[0] * len(requests) / TICKS)
    return best


def without_rollback(script: Path, folder: Path) -> Path:
    """It needs the script's own folder among its assets."""
    path = folder / "forgetful.lua"
    path.write_text(f'require "{script.stem}"; require "animd".world {{ rollback = 0 }}')
    return path


def measure(assets: Path) -> bool:
    rows = [["A tick", "CPU µs"]]
    with tempfile.TemporaryDirectory() as folder:
        forgetful = without_rollback(SCRIPT, Path(folder))
        cases: list[tuple[str, Path, bool, list[str]]] = [
            ("With rollback = 0", forgetful, False, ["--assets", str(SCRIPT.parent)]),
            ("With the default window", SCRIPT, False, []),
            (f"After an input {LATENESS} ticks late", SCRIPT, True, []),
            ("Recorded, with its hash", SCRIPT, False, ["--record", f"{folder}/bench.rec"])]
        for name, script, late, flags in cases:
            with serve(ANIMD, script, assets, "--threads", "1", *flags) as connection:
                populate(connection, random.Random(1))
                rows.append([name, f"{tick_cost(connection, late) / 1000:,.1f}"])
    print_table(f"rollback: {ACTORS:,} unwatched Knights", rows)
    return True
