"""Runs the benchmarks that docs/performance.md describes, and prints their tables.

It fails if a count is over its budget, or if poses depend on the kernel set or the threads. A timed
target depends on the machine's load, so missing one is reported and is no failure.
"""
import argparse
import json
import os
import platform
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import authority
import budgets
import chart
import crowd
import hair
import latency
import levels
import match
import prediction
import rollback
import scale
import small_knight
import springs
import subscribers
import wasm
import wire
import write_ahead_log
from report import TABLES, print_table, print_targets, publish, target
from timing import ANIMD, HERE, Ozz, output_of

FOLDER = ANIMD.parent / "bench"
ASSETS = os.environ.get("ANIMD_TEST_ASSETS")
WIRE_BUDGETS = {"packed": 55, "recipe": 6}


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    found = cpuinfo.exists() and re.search(r"^cpu family\s*: (.*)\n.*\nmodel name\s*: (.*)",
                                           cpuinfo.read_text(), re.M)
    return f"{found[2]}, family {found[1]}" if found else platform.machine()


def print_conditions() -> None:
    peers = json.loads((HERE / "peers" / "package.json").read_text())["dependencies"]
    versions = {"Node": output_of(["node", "--version"]).strip()} | peers
    print_table("machine", [
        ["Processor", "Cores", "Load before", *versions],
        [processor(), str(os.cpu_count()), f"{os.getloadavg()[0]:.1f}", *versions.values()]])


def measure_wire(assets: Path) -> bool:
    costs = {name: wire.costs_of(assets, name) for name in ("packed", "recipe", "raw")}
    print_table(f"wire: {wire.ACTORS} Knights, bytes per actor-frame", [
        ["Format", *(name.capitalize() for name in costs["packed"])],
        *([name, *(f"{cost:,.1f}" for cost in row.values())] for name, row in costs.items())])
    return all([target(f"Wire, {name}", f"{costs[name]['mean']:.1f} B an actor-frame", f"{most} B",
                       costs[name]["mean"] <= most) for name, most in WIRE_BUDGETS.items()])


def on_knights(measure: Callable[[Path], bool]) -> Callable[[], bool]:
    def run() -> bool:
        if not ASSETS:
            print(f"SKIPPED: set ANIMD_TEST_ASSETS to the folder that holds {small_knight.KNIGHT}")
        return not ASSETS or measure(FOLDER)
    return run


class Baseline:
    """Another build of the daemon, to play the match beside."""
    path: Path | None = None


WORKLOADS: dict[str, Callable[[], bool]] = {
    "match": on_knights(lambda _: match.measure(Path(ASSETS or ""), Baseline.path)),
    "log": on_knights(lambda _: write_ahead_log.measure(Path(ASSETS or ""))),
    "crowd": on_knights(lambda folder: crowd.measure(folder, Path(ASSETS or ""))),
    "prediction": on_knights(lambda _: prediction.measure(Path(ASSETS or ""))),
    "wasm": on_knights(lambda _: wasm.measure(Path(ASSETS or ""))),
    "instructions": lambda: budgets.measure(FOLDER, Path(ASSETS) if ASSETS else None),
    "mix": on_knights(crowd.measure_mix),
    "scale": on_knights(scale.measure),
    "authority": on_knights(authority.measure),
    "rollback": on_knights(rollback.measure),
    "latency": on_knights(latency.measure),
    "wire": on_knights(measure_wire),
    "subscribers": on_knights(subscribers.measure),
    "springs": lambda: springs.measure(FOLDER),
    "levels": levels.measure,
    "hair": lambda: hair.measure(FOLDER),
}


def publish_run() -> None:
    docs = HERE.parents[1] / "docs"
    publish(docs / "performance.md")
    if "crowd" in TABLES:
        shutil.copy(chart.PATH, docs / "performance.svg")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=WORKLOADS, nargs="+", help="run some of the workloads")
    parser.add_argument("--ozz", metavar="PROGRAM", help="runs the crowd on ozz-animation")
    parser.add_argument("--baseline", metavar="PROGRAM", type=Path,
                        help="another build of animd, which plays the match too")
    parser.add_argument("--publish", action="store_true",
                        help="put the tables and the chart into docs/")
    arguments = parser.parse_args()
    Ozz.program, Baseline.path = arguments.ozz, arguments.baseline
    print_conditions()
    FOLDER.mkdir(exist_ok=True)
    if ASSETS:
        small_knight.write_into(FOLDER, Path(ASSETS))
    passed = [WORKLOADS[name]() for name in arguments.only or WORKLOADS]
    print_targets()
    if arguments.publish:
        publish_run()
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
