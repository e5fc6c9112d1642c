"""The headline benchmark: what a whole match costs a daemon, and how that grows."""
import statistics
from dataclasses import replace
from pathlib import Path

from latency import percentile_bound
from match_driver import Cost, cost_of, lateness_of
from match_messages import PLAYERS, RATE, WARM_UP, Match
from report import print_table, target, verdict
from timing import ANIMD

ROUNDS = 3
BARE = Match(viewers=0, late=False)
LATE = Match(viewers=0)
WATCHED = Match(late=False)
WHOLE = Match()
RECIPES = Match(recipes=True)
MORE_VIEWERS = replace(WATCHED, viewers=10 * PLAYERS)
LARGE_BARE = replace(BARE, scale=10)
LARGE_WATCHED = replace(MORE_VIEWERS, scale=10)
LARGE_WHOLE = replace(LARGE_WATCHED, late=True)
RUNNING = Match(ticks=20 * RATE - WARM_UP, stepped=False)

COMPARED = {"The whole match": WHOLE, "No viewers, inputs on time": BARE,
            "No viewers, late inputs": LATE, "32 viewers, inputs on time": WATCHED}
# A baseline may lack these or need gigabytes, and no target is set against it.
SCALED = {"The whole match, as recipes": RECIPES,
          "320 viewers, inputs on time": MORE_VIEWERS,
          "Ten times the actors: no viewers, on time": LARGE_BARE,
          "Ten times the actors: 320 viewers, on time": LARGE_WATCHED,
          "Ten times the whole match": LARGE_WHOLE}

Costs = dict[Match, Cost]


def median_of(runs: list[Cost]) -> Cost:
    middle = statistics.median_low(run.milliseconds for run in runs)
    return next(run for run in runs if run.milliseconds == middle)


def play_all(assets: Path, baseline: Path | None) -> tuple[Costs, Costs]:
    """The builds take turns, so that a busy spell on the machine does not fall on one alone."""
    own: dict[Match, list[Cost]] = {}
    other: dict[Match, list[Cost]] = {}
    for _ in range(ROUNDS):
        for match in (COMPARED | SCALED).values():
            own.setdefault(match, []).append(cost_of(ANIMD, assets, match))
            if baseline and match in COMPARED.values():
                other.setdefault(match, []).append(cost_of(baseline, assets, match))
    return ({match: median_of(runs) for match, runs in own.items()},
            {match: median_of(runs) for match, runs in other.items()})


def kilobits_of(match: Match, cost: Cost) -> float:
    """A second, for each viewer."""
    return cost.sent * 8e-3 * RATE / match.viewers


def print_costs(own: Costs, baseline: Costs) -> None:
    def kilobits(match: Match, cost: Cost) -> str:
        return f"{kilobits_of(match, cost):,.0f}" if match.viewers else ""

    def cells(match: Match, cost: Cost | None) -> list[str]:
        if not cost:
            return [""] * 4
        return [f"{cost.milliseconds:.2f}", f"{1000 / RATE / cost.milliseconds:.1f}",
                kilobits(match, cost), f"{cost.megabytes:,.0f}"]

    heading = ["CPU ms a tick", "Matches a core", "kbit/s a player", "MB"]
    rows = [["Run", *heading]]
    for name, match in (COMPARED | SCALED).items():
        rows.append([name, *cells(match, own[match])])
        if match in baseline:
            rows.append(["... on the baseline", *cells(match, baseline[match])])
    print_table(f"match: {WHOLE.actors} Knights at {RATE} Hz, on one thread", rows)


def added(costs: Costs, watched: Match) -> float:
    """By the viewers."""
    return costs[watched].milliseconds - costs[replace(watched, viewers=0)].milliseconds


def at_most(name: str, ratio: float, of_what: str, most: float) -> None:
    target(f"Match, {name}", f"{ratio:.2f} × {of_what}", f"{most:.3g} ×", ratio <= most)


def judge(own: Costs, baseline: Costs) -> None:
    def ratio(match: Match, to: Match, costs: Costs = own) -> float:
        return own[match].milliseconds / costs[to].milliseconds

    if baseline:
        at_most("whole", ratio(WHOLE, WHOLE, baseline), "the baseline", 1 / 6)
        at_most("no viewers, on time", ratio(BARE, BARE, baseline), "the baseline", 1 / 2)
        at_most("what 32 viewers add", added(own, WATCHED) / added(baseline, WATCHED),
                "the baseline", 1 / 8)
    kilobits = kilobits_of(RECIPES, own[RECIPES])
    target("Match, recipes", f"{kilobits:.0f} kbit/s a viewer", "200 kbit/s", kilobits <= 200)
    at_most("time with recipes", ratio(RECIPES, WHOLE), "packed", 1)
    at_most("late inputs", ratio(LATE, BARE), "on time", 2.5)
    for_each_byte = [added(own, match) / own[match].sent for match in (MORE_VIEWERS, WATCHED)]
    at_most("a byte to 320 viewers", for_each_byte[0] / for_each_byte[1], "one to 32", 1)
    at_most("an actor of 2,320", ratio(LARGE_BARE, BARE) / 10, "one of 232", 1.5)
    at_most("a viewer of 2,320 actors", added(own, LARGE_WATCHED) / added(own, WATCHED) / 10,
            "one of 232", 1.5)
    at_most("ten times the whole", ratio(LARGE_WHOLE, WHOLE) / 10, "ten matches", 1.5)
    target("Match, memory", f"{own[WHOLE].megabytes:.0f} MB", "80 MB", own[WHOLE].megabytes <= 80)


def measure_lateness(assets: Path) -> None:
    buckets = lateness_of(ANIMD, assets, RUNNING)
    median, worst = (1000 * percentile_bound(buckets, part) for part in (0.5, 0.99))
    print_table("match lateness: in real time, from the first tick", [
        ["Ticks", "Median", "99th percentile"],
        [str(max(buckets.values())), f"≤ {median:g} ms", f"≤ {worst:g} ms"]])
    target("Match, lateness", f"≤ {worst:g} ms", "2 ms", worst <= 2)


def measure(assets: Path, baseline: Path | None) -> bool:
    own, other = play_all(assets, baseline)
    print_costs(own, other)
    judge(own, other)
    measure_lateness(assets)
    pairs = [(BARE, WATCHED), (BARE, MORE_VIEWERS), (LATE, WHOLE), (LATE, RECIPES),
             (LARGE_BARE, LARGE_WATCHED)]
    return verdict("viewers change no hash", all(own[a].hash == own[b].hash for a, b in pairs))
