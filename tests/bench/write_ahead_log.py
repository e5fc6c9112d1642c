"""What --state adds to the match: processor time, and the wait for a reply."""
import statistics
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from match_driver import SETTLE_SECONDS, Game, start
from match_messages import RATE, WARM_UP, Match, Turn
from report import print_table, target
from timing import ANIMD

# From one save to the next, at the default interval.
MATCH = Match(ticks=30 * RATE)
TICKS_IN_TURN = 15
PLAIN, SYNCED, UNSYNCED = "Without `--state`", "`--state`", "`--state --no-sync`"


@dataclass
class Run:
    game: Game
    began_ns: int = 0
    waits: list[float] = field(default_factory=list)  # milliseconds

    def play(self, turn: Turn) -> None:
        for request in turn.requests:
            sent = time.perf_counter()
            self.game.server.socket.sendall(request)
            reply = self.game.server.stream.readline()
            self.waits.append(1000 * (time.perf_counter() - sent))
            assert b'"result"' in reply and b'"error":' not in reply, reply
        self.game.viewers.update(turn)

    def milliseconds(self) -> float:
        return (self.game.server.daemon_cpu_ns() - self.began_ns) / 1e6 / MATCH.ticks


def play_in_turns(runs: dict[str, Run]) -> None:
    """So that a busy spell on the machine does not fall on one daemon alone."""
    turns = runs[PLAIN].game.script.turns
    for name, run in runs.items():
        run.game.play(turns[:WARM_UP])
        time.sleep(SETTLE_SECONDS)
        run.began_ns = run.game.server.daemon_cpu_ns()
        if name != PLAIN:
            run.game.server.call("world.save")
    for first in range(WARM_UP, len(turns), TICKS_IN_TURN):
        for run in runs.values():
            for turn in turns[first:first + TICKS_IN_TURN]:
                run.play(turn)
    time.sleep(SETTLE_SECONDS)


def measure(assets: Path) -> bool:
    with ExitStack() as stack:
        # Not in /tmp, which may be memory.
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir=ANIMD.parent))
        flags: dict[str, list[str]] = {
            PLAIN: [], SYNCED: ["--state", f"{folder}/a", "--save-every", "0"],
            UNSYNCED: ["--state", f"{folder}/b", "--save-every", "0", "--no-sync"]}
        runs = {name: Run(stack.enter_context(start(ANIMD, assets, MATCH, *given)))
                for name, given in flags.items()}
        play_in_turns(runs)
        rows = [["Daemon", "CPU ms a tick", "Added to a reply, median ms", "99th percentile",
                 "Most", "MB"]]
        for name, run in runs.items():
            added = [wait - plain for wait, plain in zip(run.waits, runs[PLAIN].waits)]
            centiles = statistics.quantiles(added, n=100)
            rows.append([name, f"{run.milliseconds():.2f}", f"{centiles[49]:.2f}",
                         f"{centiles[98]:.2f}", f"{max(added):.0f}", f"{run.game.megabytes():.0f}"])
        share = runs[SYNCED].milliseconds() / runs[PLAIN].milliseconds() - 1
    print_table("log: 30 seconds of the match, with one save", rows)
    target("Log and save", f"{share:.1%} more time", "10%", share <= 0.1)
    return True
