"""How the posed crowd's cost changes with the number of actors, worlds and threads."""
from pathlib import Path

from report import check_hashes, print_table, target
from timing import Animd, SideBySide, race
from workloads import knights

SIZES = [(1000, 1), (10_000, 1), (100_000, 1), (10_000, 500), (100_000, 500)]
SPREADS = [("Posed", "crowd.lua", 1), ("Posed", "crowd.lua", 16),
           ("Lua on_stay", "crowd_on_stay.lua", 1), ("Lua on_stay", "crowd_on_stay.lua", 16)]
SHARED_ACTORS = 4000
MOST_GROWTH, LEAST_GAIN = 1.5, 1.8


def in_worlds(count: int) -> str:
    return "1 world" if count == 1 else f"{count} worlds"


def measure_sizes(assets: Path) -> None:
    runs = {(actors, worlds): Animd(knights("crowd.lua", assets, "--worlds", worlds, actors=actors,
                                            ticks=max(300_000 // actors, 20)), "")
            for actors, worlds in SIZES}
    race(list(runs.values()), rounds=3)
    race([run for (actors, worlds), run in runs.items() if actors * worlds <= 10_000], rounds=2)
    rows = [["Knights", "CPU ns", "Of that at 1,000"]]
    for (actors, worlds), run in runs.items():
        name = f"{actors:,} in {in_worlds(worlds)}"
        growth = run.best().cpu / runs[SIZES[0]].best().cpu
        rows.append([name, f"{run.best().cpu:,.0f}", f"{growth:.2f}"])
        if (actors, worlds) != SIZES[0]:
            target(name, f"{growth:.2f} × the cost at 1,000", f"{MOST_GROWTH} ×",
                   growth <= MOST_GROWTH)
    print_table("scale: posed, per actor-tick", rows)


def measure_threads(assets: Path) -> bool:
    pairs = {}
    for name, script, worlds in SPREADS:
        workload = knights(script, assets, "--worlds", worlds, actors=SHARED_ACTORS, ticks=80)
        pairs[name, worlds] = [Animd(workload, "", threads) for threads in (1, 2)]
    apart = SideBySide(knights("crowd.lua", assets, "--worlds", 8, actors=SHARED_ACTORS // 2,
                               ticks=160), "")
    race([*(run for pair in pairs.values() for run in pair), apart], rounds=10)
    rows = [["Crowd", "1 thread", "2 threads", "Gain"]]
    for (name, worlds), (one, two) in pairs.items():
        name, gain = f"{name}, {in_worlds(worlds)}", one.best().wall / two.best().wall
        rows.append([name, f"{one.best().wall:,.0f}", f"{two.best().wall:,.0f}", f"{gain:.2f}"])
        if worlds > 1:
            target(f"Two threads: {name}", f"{gain:.2f} × one", f"{LEAST_GAIN} ×",
                   gain >= LEAST_GAIN)
    alone, together = pairs["Posed", 16][0].best().wall, apart.best().wall
    rows.append(["Posed, 16 worlds in two processes", f"{alone:,.0f}", f"{together:,.0f}",
                 f"{alone / together:.2f}"])
    print_table(f"threads: {SHARED_ACTORS:,} Knights, wall ns per actor-tick", rows)
    return check_hashes([run for (name, worlds), pair in pairs.items() for run in pair
                         if name == "Posed" and worlds > 1])


def measure(assets: Path) -> bool:
    measure_sizes(assets)
    return measure_threads(assets)
