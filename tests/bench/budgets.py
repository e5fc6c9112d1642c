"""Counts the instructions of an actor-tick, and fails if any workload is over its budget.

Counts do not depend on the machine's load, so they show a regression that a timed test would miss.
"""
import argparse
import json
import math
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import small_knight
import springs_rig
from match_driver import instructions_of
from match_messages import Match
from report import print_table, target
from timing import ANIMD, HERE, Workload
from workloads import crowds, mixes

BUDGETS = HERE / "budgets.json"
SIMD, ACTORS, HEADROOM = "avx2", 200, 1.03
TARGET = 4700
# What viewers are sent depends on how soon they read it, so the matches that are counted have none.
MATCHES = {"match, inputs on time": Match(viewers=0, late=False, ticks=100),
           "match, late inputs": Match(viewers=0, ticks=100)}


def workloads(folder: Path, knight: Path | None) -> dict[str, Workload]:
    springs_rig.write_model(folder)
    chosen = {"springs": Workload(springs_rig.write_script(folder, 60), folder, "hairy", 8, 150)}
    chosen["movers, unwatched"] = Workload(HERE / "movers.lua", HERE.parents[1] / "examples",
                                           "walker", ACTORS, 60, flags=("--unwatched",))
    if not knight:
        print("SKIPPED the Knights: set ANIMD_TEST_ASSETS to the folder that holds "
              f"{small_knight.KNIGHT}")
        return chosen
    return ({f"crowd, {name}": workload for name, workload in crowds(knight, ACTORS).items()}
            | mixes(knight) | chosen)


def measure(folder: Path, assets: Path | None, record: bool = False) -> bool:
    chosen = workloads(folder, small_knight.write_into(folder, assets) if assets else None)
    if SIMD not in chosen["springs"].kernel_sets():
        print(f"SKIPPED the budgets, which are for {SIMD}")
        return True
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = {name: pool.submit(instructions_of, ANIMD, assets, match)
                for name, match in MATCHES.items() if assets}
        jobs |= {name: pool.submit(workload.instructions_per_actor_tick, SIMD)
                 for name, workload in chosen.items()}
    counts = {name: job.result() for name, job in jobs.items()}
    budgets: dict[str, int] = json.loads(BUDGETS.read_text())
    if record:
        budgets |= {name: 10 * math.ceil(count * HEADROOM / 10) for name, count in counts.items()}
        BUDGETS.write_text(json.dumps(budgets, indent=2) + "\n")
    over = [name for name, count in counts.items() if count > budgets[name]]
    print_table(f"instructions: per actor-tick, on {SIMD}", [
        ["Workload", "Count", "Budget"],
        *([name[0].upper() + name[1:], f"{count:,.0f}", f"{budgets[name]:,}"]
          for name, count in counts.items())])
    if posed := counts.get("crowd, posed"):
        target("Crowd, posed", f"{posed:,.0f} instructions", f"{TARGET:,}", posed <= TARGET)
    for name in over:
        print(f"OVER BUDGET: {name}")
    return not over


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="make these counts the budgets")
    folder = ANIMD.parent / "bench"
    folder.mkdir(exist_ok=True)
    assets = os.environ.get("ANIMD_TEST_ASSETS")
    record = parser.parse_args().record
    sys.exit(0 if measure(folder, Path(assets) if assets else None, record) else 1)


if __name__ == "__main__":
    main()
