"""Plays a match against a daemon, and measures the daemon."""
import functools
import re
import selectors
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from connection import Connection, serve
from latency import free_port, read_buckets
from match_messages import RATE, WARM_UP, Match, Script, Turn, line_of
from timing import HERE, output_of
from wire import GOLDEN_RATIO

SETTLE_SECONDS = 0.2
SHORT_WINDOW = ", rollback = 0.3"  # a match in real time has the default instead

script_of = functools.cache(Script)


class Viewers:
    """The players' connections, which only count what they are sent."""

    def __init__(self, connections: list[Connection], script: Script) -> None:
        self.sockets = [connection.socket for connection in connections]
        self.ids = [connection.call("subscribe", **params)["subscription"]
                    for connection, params in zip(connections, script.subscriptions)]
        self.bytes = 0
        self.reader = threading.Thread(target=self.read_to_end)
        self.reader.start()

    def read_to_end(self) -> None:
        with selectors.DefaultSelector() as selector:
            for viewer in self.sockets:
                selector.register(viewer, selectors.EVENT_READ, viewer)
            while selector.get_map():
                for key, _ in selector.select():
                    size = len(key.data.recv(1 << 16))
                    self.bytes += size
                    if not size:
                        selector.unregister(key.data)

    def update(self, turn: Turn) -> None:
        for viewer, near in turn.updates.items():
            self.sockets[viewer].sendall(line_of({
                "jsonrpc": "2.0", "method": "subscription.update",
                "params": {"subscription": self.ids[viewer], "near": near}}))

    def close(self) -> None:
        for viewer in self.sockets:
            viewer.shutdown(socket.SHUT_RDWR)
        self.reader.join()


@dataclass(frozen=True)
class Game:
    server: Connection
    viewers: Viewers
    script: Script

    def play(self, turns: Sequence[Turn]) -> None:
        """In real time, a driver that is held up rightly has its late inputs refused."""
        for turn in turns:
            for request in turn.requests:
                self.server.socket.sendall(request)
                reply = self.server.stream.readline()
                if not reply or b'"error":' in reply and self.script.match.stepped:
                    sys.exit(f"the match's daemon answered {reply[:500]!r}")
            self.viewers.update(turn)

    def megabytes(self) -> float:
        status = Path(f"/proc/{self.server.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) / 1024


@contextmanager
def start(build: Path, assets: Path, match: Match, *flags: str,
          under: Sequence[str] = ()) -> Iterator[Game]:
    script = script_of(match)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        path, lua = folder / "socket", folder / "match.lua"
        source = (HERE / lua.name).read_text()
        lua.write_text(source if match.stepped else source.replace(SHORT_WINDOW, ""))
        daemon = stack.enter_context(serve(build, lua, assets, "--threads", "1",
                                           "--listen", f"unix:{path}", *flags, under=under))
        daemon.call("hello")
        server, *players = (Connection(path, daemon.pid) for _ in range(1 + match.viewers))
        for connection in server, *players:
            stack.callback(connection.close)
        server.batch(script.spawns)
        viewers = Viewers(players, script)
        stack.callback(viewers.close)
        yield Game(server, viewers, script)


@dataclass(frozen=True)
class Cost:
    milliseconds: float  # of the daemon's processor time, for each tick
    sent: float  # bytes to all the viewers, for each tick
    megabytes: float
    hash: str


def cost_of(build: Path, assets: Path, match: Match) -> Cost:
    with start(build, assets, match) as game:
        readings = []
        for turns in game.script.turns[:WARM_UP], game.script.turns[WARM_UP:]:
            game.play(turns)
            time.sleep(SETTLE_SECONDS)
            readings.append((game.server.daemon_cpu_ns() / 1e6, game.viewers.bytes))
        milliseconds, sent = ((after - before) / match.ticks for before, after in zip(*readings))
        return Cost(milliseconds, sent, game.megabytes(), game.server.call("world.get")["hash"])


def lateness_of(build: Path, assets: Path, match: Match) -> dict[float, int]:
    """The buckets of /metrics. A game server has its own clock, so its messages come at all
    moments of a tick."""
    url = f"http://127.0.0.1:{free_port()}"
    with start(build, assets, match, "--listen", url) as game:
        game.server.call("world.resume")
        origin = time.monotonic()
        for tick, turn in enumerate(game.script.turns):
            time.sleep(max(origin + (tick + tick * GOLDEN_RATIO % 1) / RATE - time.monotonic(), 0))
            game.play([turn])
        return read_buckets(url)


def instructions_of(build: Path, assets: Path, match: Match) -> float:
    """For each actor-tick, of all the daemon's threads."""
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder) / "profile"
        callgrind = ["valgrind", "--quiet", "--tool=callgrind", "--instr-atstart=no",
                     f"--callgrind-out-file={profile}"]
        with start(build, assets, match, "--limit", "callback-time=30s", under=callgrind) as game:
            game.play(game.script.turns[:WARM_UP])
            output_of(["callgrind_control", "--instr=on", game.server.pid])
            game.play(game.script.turns[WARM_UP:])
            time.sleep(SETTLE_SECONDS)
            output_of(["callgrind_control", "--instr=off", game.server.pid])
        total = int(re.findall(r"^totals: (\d+)", profile.read_text(), re.M)[0])
    return total / match.ticks / match.actors
