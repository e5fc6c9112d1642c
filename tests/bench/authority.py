"""What a game server's requests cost a daemon that holds 1,000 Knights with 12 hitboxes each."""
import math
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

from connection import Connection, Request, serve
from report import print_table, target, target_beside_ozz
from timing import ANIMD, HERE, ROUNDS, WARM_UP, Animd, Workload, ozz, race

ACTORS, COLUMNS, SPACING = 1000, 32, 2
TICKS, RAYS, SNAPSHOTS = 300, 2000, 100
SCRIPT = HERE / "authority.lua"
UNWATCHED, RAY = "Unwatched tick", "Rewound ray"
SHOTS: dict[str, dict[str, int]] = {
    RAY: {}, f"{RAY}, `distance` 20": {"distance": 20}, f"{RAY}, `distance` 10": {"distance": 10},
    f"{RAY}, `limit` 1": {"limit": 1}}


def place_of(index: int) -> list[float]:
    return [index % COLUMNS * SPACING, 0, index // COLUMNS * SPACING]


def populate(connection: Connection, rng: random.Random) -> None:
    for index in range(ACTORS):
        half_turn = rng.uniform(0, math.pi)
        connection.batch([
            ("actor.spawn", {"character": "knight", "name": str(index), "position": place_of(index),
                             "rotation": [0, math.sin(half_turn), 0, math.cos(half_turn)]}),
            ("actor.go", {"actor": str(index), "state": "move", "fade": 0, "restart": True,
                          "time": rng.random()})])
    connection.call("world.step", ticks=120)


def shot(rng: random.Random, now: float, options: dict[str, int]) -> Request:
    """From one Knight's chest at another's, at a time between two ticks."""
    shooter, victim = rng.sample(range(ACTORS), 2)
    x, _, z = place_of(shooter)
    way = [b - a + rng.uniform(-0.3, 0.3) for a, b in zip(place_of(shooter), place_of(victim))]
    return "world.raycast", {"origin": [x, 1, z], "direction": way, **options,
                             "time": now - rng.uniform(0.05, 0.25), "ignore": [str(shooter)]}


def cost_of(connection: Connection, requests: list[Request]) -> tuple[float, list[Any]]:
    """The daemon's CPU nanoseconds for each, from reading it to sending its reply."""
    start = connection.daemon_cpu_ns()
    results = connection.batch(requests)
    return (connection.daemon_cpu_ns() - start) / len(requests), results


def run_round(connection: Connection, rng: random.Random, note: Callable[[str, float], None],
              hits: dict[str, float]) -> None:
    cost, [clock] = cost_of(connection, [("world.step", {"ticks": TICKS})])
    note(UNWATCHED, cost / TICKS)
    for name, options in SHOTS.items():
        shots = [shot(rng, clock["time"], options) for _ in range(RAYS)]
        cost, results = cost_of(connection, shots)
        note(name, cost)
        hits[name] = sum(len(result["hits"]) for result in results) / RAYS
    taking = 0.0
    for _ in range(SNAPSHOTS):
        cost, [kept] = cost_of(connection, [("world.snapshot", {})])
        taking += cost / SNAPSHOTS
        connection.call("world.release", snapshot=kept["snapshot"])
    note("Snapshot", taking)
    kept = {"snapshot": connection.call("world.snapshot")["snapshot"]}
    note("Restore", cost_of(connection, [("world.restore", kept)] * SNAPSHOTS)[0])
    connection.call("world.release", **kept)


def measure(assets: Path) -> bool:
    workload = Workload(SCRIPT, assets, "knight", ACTORS, TICKS, WARM_UP)
    posed, rng = Animd(workload, workload.kernel_sets()[0]), random.Random(1)
    peer = ozz()
    costs: dict[str, float] = {}
    hits: dict[str, float] = {}

    def note(name: str, cost: float) -> None:
        costs[name] = min(cost, costs.get(name, math.inf))

    with serve(ANIMD, SCRIPT, assets, "--threads", "1") as connection:
        populate(connection, rng)
        for _ in range(ROUNDS):
            race([posed, peer], rounds=1)
            run_round(connection, rng, note, hits)
    whole = posed.best().cpu * ACTORS
    print_table(f"authority: {ACTORS:,} Knights with 12 hitboxes, {SPACING} m apart", [
        ["Work", "CPU µs", "Of a posed tick", "Hits"],
        *([name, f"{cost / 1000:,.1f}", f"{cost / whole:.3f}",
           f"{hits[name]:.1f}" if name in hits else ""]
          for name, cost in {"Fully posed tick": whole, **costs}.items())])
    target_beside_ozz("Crowd, unwatched, served", costs[UNWATCHED] / ACTORS, peer, 20)
    for name, parts in (UNWATCHED, 3), (RAY, 20):
        target(name, f"{costs[name] / whole:.3f} of a posed tick", f"1/{parts}",
               costs[name] <= whole / parts)
    return True
