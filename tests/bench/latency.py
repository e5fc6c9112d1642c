"""How long a game server waits for a step, and how late real-time ticks begin under load."""
import json
import math
import re
import socket
import statistics
import tempfile
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from connection import Connection, serve
from report import print_table
from rollback import without_rollback
from timing import ANIMD, HERE, WARM_UP

TRIPS, CROWDS = 3000, [1, 100, 1000]
LOAD, LOAD_TOLERANCE, SECONDS = 0.7, 0.04, 8
FIRST_ACTORS, MOST_TRIALS, DAMPING = 15_000, 6, 0.8
# Checkpoints hold on to older history, so memory grows for a while after the history is full.
TICKS_TO_FILL_WINDOW = 180


def spawn(connection: Connection, first: int, end: int) -> None:
    connection.batch([("actor.spawn", {"character": "knight", "name": str(index)})
                      for index in range(first, end)])
    connection.call("world.step", ticks=WARM_UP)


def round_trips(path: Path) -> list[float]:
    """In microseconds. The client's own system calls count."""
    messages = [json.dumps([
        {"jsonrpc": "2.0", "id": 1, "method": "actor.set",
         "params": {"actor": "0", "params": {"walk": trip / TRIPS}}},
        {"jsonrpc": "2.0", "id": 2, "method": "world.step"}]).encode() + b"\n"
        for trip in range(TRIPS)]
    times = []
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(path))
        replies = client.makefile("rb")
        for message in messages:
            start = time.perf_counter_ns()
            client.sendall(message)
            reply = replies.readline()
            times.append((time.perf_counter_ns() - start) / 1000)
            assert reply.count(b'"result"') == 2, reply
    return times


def measure_round_trip(assets: Path) -> None:
    rows = [["Knights", "Median µs", "99th percentile µs"]]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "socket"
        with serve(ANIMD, HERE / "authority.lua", assets, "--listen", f"unix://{path}") as daemon:
            for before, count in zip([0, *CROWDS], CROWDS):
                spawn(daemon, before, count)
                centiles = statistics.quantiles(round_trips(path), n=100)
                rows.append([f"{count:,}", f"{centiles[49]:,.0f}", f"{centiles[98]:,.0f}"])
    print_table("round trip: actor.set and world.step on a Unix socket", rows)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def read_buckets(url: str) -> dict[float, int]:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    metrics = direct.open(f"{url}/metrics").read().decode()
    found = re.findall(r'^animd_tick_lateness_seconds_bucket{le="(.*)"} (\d+)', metrics, re.M)
    return {float(bound): int(count) for bound, count in found}


def percentile_bound(buckets: dict[float, int], part: float) -> float:
    """The histogram gives only the bucket that a percentile falls in."""
    return next(bound for bound, count in buckets.items() if count >= part * buckets[math.inf])


@dataclass(frozen=True)
class Trial:
    actors: int
    load: float
    buckets: dict[float, int]

    def bound_of(self, part: float) -> str:
        return f"≤ {percentile_bound(self.buckets, part) * 1000:g} ms"


def run_trial(script: Path, assets: Path, actors: int) -> Trial:
    url = f"http://127.0.0.1:{free_port()}"
    with serve(ANIMD, script, assets, "--assets", str(HERE), "--threads", "1",
               "--listen", url) as daemon:
        spawn(daemon, 0, actors)
        daemon.call("world.step", ticks=TICKS_TO_FILL_WINDOW)
        start = daemon.daemon_cpu_ns()
        daemon.call("world.resume")
        time.sleep(SECONDS)
        load = (daemon.daemon_cpu_ns() - start) / 1e9 / SECONDS
        return Trial(actors, load, read_buckets(url))


def lateness_of(script: Path, assets: Path) -> list[str]:
    """A world's cost does not grow evenly, so its size is corrected until the load is right."""
    trials: list[Trial] = []
    actors = FIRST_ACTORS
    for _ in range(MOST_TRIALS):
        trials.append(run_trial(script, assets, actors))
        if abs(trials[-1].load - LOAD) <= LOAD_TOLERANCE:
            break
        actors = round(actors * (LOAD / trials[-1].load) ** DAMPING)
    trial = min(trials, key=lambda trial: abs(trial.load - LOAD))
    return [f"{trial.actors:,}", f"{trial.load:.0%}", trial.bound_of(0.5), trial.bound_of(0.99)]


def measure_lateness(assets: Path) -> None:
    script = HERE / "crowd_on_stay.lua"
    with tempfile.TemporaryDirectory() as folder:
        print_table("lateness: one world of unwatched Knights with a Lua on_stay, on one thread", [
            ["World", "Knights", "Load", "Median", "99th percentile"],
            ["With the default window", *lateness_of(script, assets)],
            ["With rollback = 0", *lateness_of(without_rollback(script, Path(folder)), assets)]])


def measure(assets: Path) -> bool:
    measure_round_trip(assets)
    measure_lateness(assets)
    return True
