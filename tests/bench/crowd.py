"""The crowd workload, beside three.js's AnimationMixer and, if it is given, ozz-animation."""
from pathlib import Path

import chart
from report import check_hashes, label, print_table, speed, target, target_beside_ozz
from small_knight import KNIGHT
from timing import Animd, Peer, ozz, race
from workloads import ACTORS, crowds, mixes

PEER_TICKS = 3
TIMES_OZZ = {"posed": 5, "Lua on_stay": 3.5, "unwatched": 20}
MOST_BYTES = 3000


def print_crowd(runs: dict[str, Animd], peers: dict[str, Peer]) -> None:
    rows = [["System", "CPU ns", "Wall ns", *(f"× {name}" for name in peers)]]
    for name, run in runs.items():
        rows.append([name, f"{run.best().cpu:,.0f}", f"{run.best().wall:,.0f}",
                     *(f"{speed(run, peer.best()):,.1f}" for peer in peers.values())])
    for name, peer in peers.items():
        rows.append([name, f"{peer.best().cpu:,.0f}", f"{peer.best().wall:,.0f}",
                     *("" for _ in peers)])
    print_table(f"crowd: {ACTORS:,} Knights, per actor-tick", rows)


def measure(assets: Path, whole_assets: Path) -> bool:
    workloads = crowds(assets)
    fastest, *slower = workloads["posed"].row_kernel_sets()
    kinds = {name: Animd(workload, fastest) for name, workload in workloads.items()}
    others = [*(Animd(workloads["posed"], simd) for simd in slower),
              Animd(workloads["posed"], fastest, 2)]
    rival, three = ozz(), Peer("crowd.js", whole_assets / KNIGHT, ACTORS, PEER_TICKS)
    race([*kinds.values(), *others, rival, three])
    # These are short, and the targets rest on them.
    race([*kinds.values(), rival], rounds=10)

    runs = {f"{label(run)}, {name}": run for name, run in kinds.items()}
    runs |= {f"{label(run)}, posed": run for run in others}
    peers = ({"ozz": rival} if rival else {}) | {"three.js": three}
    print_crowd(runs, peers)
    chart.write({f"animd, {name}": run.best().cpu for name, run in kinds.items()}
                | {name: peer.best().cpu for name, peer in peers.items()})
    for name, least in TIMES_OZZ.items():
        target_beside_ozz(f"Crowd, {name}", kinds[name].best().cpu, rival, least)
    size = kinds["unwatched"].reports[0]["bytes_per_actor"]
    small = target("State per Knight", f"{size:,} B", f"{MOST_BYTES:,} B", size <= MOST_BYTES)
    return check_hashes([kinds["posed"], *others]) and small


def measure_mix(assets: Path) -> bool:
    runs = {name: Animd(workload, "") for name, workload in mixes(assets).items()}
    race(list(runs.values()))
    rows = [["Run", "CPU ns", *(name.capitalize() for name in runs["mix"].reports[0]["stages"])]]
    for name, run in runs.items():
        best = min(run.reports, key=lambda report: float(report["ns_per_actor_tick"]))
        rows.append([name.capitalize(), f"{run.best().cpu:,.0f}",
                     *(f"{cost:,.0f}" for cost in best["stages"].values())])
    print_table(f"mix: {runs['mix'].reports[0]['actors']} actors, per actor-tick", rows)
    return True
