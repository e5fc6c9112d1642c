"""The crowd workload, beside three.js's AnimationMixer."""
from dataclasses import replace
from pathlib import Path

from report import check_hashes, label, print_table, speed, verdict
from timing import HERE, Animd, Peer, Timing, Workload, race

ACTORS, TICKS, PEER_TICKS = 1000, 300, 5
INSTRUCTION_BUDGET = 11_000


def row(name: str, timing: Timing, ratio: float, instructions: float | None = None) -> list[str]:
    return [name, f"{timing.cpu:,.0f}", f"{timing.wall:,.0f}", f"{ratio:.1f}",
            f"{instructions:,.0f}" if instructions else ""]


def measure(assets: Path) -> bool:
    workload = Workload(HERE / "crowd.lua", assets, "knight", ACTORS, TICKS)
    kernel_sets = workload.kernel_sets()
    plain = [Animd(workload, simd, threads) for threads in (1, 2) for simd in kernel_sets]
    scripted = Animd(replace(workload, script=HERE / "crowd_on_stay.lua"), kernel_sets[0])
    three = Peer("crowd.js", assets / "characters" / "Knight.glb", ACTORS, PEER_TICKS)
    race([*plain, scripted, three])

    names = {run: label(run) for run in plain} | {scripted: f"{label(scripted)}, Lua on_stay"}
    counts = {run: run.workload.instructions_per_actor_tick(run.simd)
              for run in names if run.threads == 1}
    print_table(f"crowd: {ACTORS:,} Knights, per actor-tick", [
        ["System", "CPU ns", "Wall ns", "× three.js", "Instructions"],
        *(row(name, run.best(), speed(run, three.best()), counts.get(run))
          for run, name in names.items()),
        row("three.js", three.best(), 1)])
    within_budget = verdict(f"at most {INSTRUCTION_BUDGET:,} instructions on {kernel_sets[0]}",
                            counts[plain[0]] <= INSTRUCTION_BUDGET)
    return check_hashes(plain) and within_budget
