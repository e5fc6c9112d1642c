"""Runs the benchmarks that docs/performance.md describes, and prints their tables.

It fails if a count is over its budget, or if poses depend on the kernel set or the threads.
"""
import argparse
import json
import os
import platform
import re
import sys
from pathlib import Path

import authority
import crowd
import hair
import rollback
import springs
import wire
from report import print_table, verdict
from timing import ANIMD, HERE, ROUNDS, output_of

WORKLOADS = ["crowd", "springs", "hair", "wire", "authority", "rollback"]
WIRE_BUDGET = 100


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    found = cpuinfo.exists() and re.search(r"^model name\s*: (.*)", cpuinfo.read_text(), re.M)
    return found[1] if found else platform.machine()


def print_conditions() -> None:
    peers = json.loads((HERE / "peers" / "package.json").read_text())["dependencies"]
    print(f"{processor()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}; "
          f"times are the best of {ROUNDS} runs")
    print(f"Node {output_of(['node', '--version']).strip()}",
          *(f"{name} {version}" for name, version in peers.items()), sep=", ", flush=True)


def measure_wire(assets: Path) -> bool:
    costs = {name: wire.costs_of(assets, name) for name in ("packed", "raw")}
    print_table(f"wire: {wire.ACTORS} Knights, bytes per actor-frame", [
        ["Format", *(name.capitalize() for name in costs["packed"])],
        *([name, *(f"{cost:,.1f}" for cost in row.values())] for name, row in costs.items())])
    return verdict(f"at most {WIRE_BUDGET} bytes", costs["packed"]["mean"] <= WIRE_BUDGET)


def measure(workload: str) -> bool:
    if workload in ("springs", "hair"):
        folder = ANIMD.parent / "bench"
        folder.mkdir(exist_ok=True)
        return {"springs": springs.measure, "hair": hair.measure}[workload](folder)
    assets = os.environ.get("ANIMD_TEST_ASSETS")
    if not assets:
        print(f"\nSKIPPED {workload}: set ANIMD_TEST_ASSETS to the folder that holds "
              "characters/Knight.glb")
        return True
    on_knights = {"crowd": crowd.measure, "wire": measure_wire, "authority": authority.measure,
                  "rollback": rollback.measure}
    return on_knights[workload](Path(assets))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=WORKLOADS, help="run one workload")
    only = parser.parse_args().only
    print_conditions()
    passed = [measure(workload) for workload in ([only] if only else WORKLOADS)]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
