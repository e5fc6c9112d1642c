"""Measures what a fleet's daemon spends on worlds and on their viewers, for docs/scaling.md.

It starts a nats-server and a daemon on loopback, and needs ANIMD_TEST_ASSETS.
"""
import json
import os
import re
import selectors
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from report import print_table, verdict
from timing import ANIMD, HERE
from wire import ACTORS, CLIP_SECONDS, GOLDEN_RATIO

VIEWERS = (0, 1, 10, 50, 200)
SECONDS, ROUNDS, RATE = 5, 3, 60
MOST_GROWTH = 1.15
SERVER = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin")


@contextmanager
def running(command: list[Any], log: Path, ready: str) -> Iterator[int]:
    with log.open("wb") as output:
        process = subprocess.Popen(command, stderr=output)
    try:
        while ready not in log.read_text():
            if process.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.02)
        yield process.pid
    finally:
        process.terminate()
        process.wait()


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(each.read_text().split()[0]) for each in threads) / 1e9


def resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


class Bench:
    def __init__(self, port: int, daemon: int, server: int) -> None:
        self.port, self.daemon, self.server = port, daemon, server

    def call(self, method: str, **params: object) -> Any:
        return json.loads(subprocess.check_output(
            [ANIMD, "call", "--connect", f"nats://127.0.0.1:{self.port}", method,
             json.dumps(params)]))

    def connect(self, commands: str) -> socket.socket:
        link = socket.create_connection(("127.0.0.1", self.port))
        link.sendall(f'CONNECT {{"verbose":false,"headers":true}}\r\n{commands}'.encode())
        return link

    def send(self, subject: str, *calls: tuple[str, dict[str, object]]) -> Any:
        """The result of the last call of a batch."""
        body = json.dumps([{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
                           for method, params in calls])
        commands = f"SUB _INBOX.bench 1\r\nPUB {subject} _INBOX.bench {len(body)}\r\n{body}\r\n"
        with self.connect(commands) as link:
            reply = next(line for line in link.makefile() if line.startswith("["))
        return json.loads(reply)[-1]["result"]

    def populate(self, world: str) -> None:
        self.call("world.create", world=world, script="wire.lua", paused=False)
        calls: list[tuple[str, dict[str, object]]] = []
        for index in range(ACTORS):
            state = "walk" if index % 2 else "run"
            calls += [("actor.spawn", {"character": "knight", "name": f"knight-{index}",
                                       "position": [index % 10 * 2, 0, index // 10 * 2]}),
                      ("actor.go", {"actor": f"knight-{index}", "state": state, "fade": 0,
                                    "time": index * GOLDEN_RATIO % 1 * CLIP_SECONDS[state]})]
        self.send(f"animd.control.{world}", *calls)

    def measure(self, viewers: int, worlds: list[str]) -> tuple[float, float, float]:
        """The daemon's and the server's share of a core, and the bytes a second of the viewer that
        got least. Each viewer has a connection of its own."""
        with ExitStack() as stack:
            selector = stack.enter_context(selectors.DefaultSelector())
            received = {}
            for world in worlds * viewers:
                subject = self.send(f"animd.watch.{world}", ("subscribe", {}))["subject"]
                link = stack.enter_context(self.connect(f"SUB {subject} 1\r\n"))
                selector.register(link, selectors.EVENT_READ)
                received[link.fileno()] = 0
            self.read(selector, received, 1)
            received = dict.fromkeys(received, 0)
            start, before = time.monotonic(), (cpu_seconds(self.daemon), cpu_seconds(self.server))
            self.read(selector, received, SECONDS)
            seconds = time.monotonic() - start
            after = cpu_seconds(self.daemon), cpu_seconds(self.server)
        return ((after[0] - before[0]) / seconds, (after[1] - before[1]) / seconds,
                min(received.values(), default=0) / seconds)

    @staticmethod
    def read(selector: selectors.BaseSelector, received: dict[int, int], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            for key, _ in selector.select(0):
                received[key.fd] += len(os.read(key.fd, 1 << 22))
            time.sleep(0.05)


def measure_viewers(bench: Bench) -> bool:
    bench.populate("match0")
    # Those without viewers go first, while there is no broadcast to wind down.
    order = [0] * ROUNDS + list(VIEWERS[1:]) * ROUNDS
    runs = [(count, bench.measure(count, ["match0"])) for count in order]
    best = {count: min(run for each, run in runs if each == count) for count in VIEWERS}
    print_table(f"viewers: one world of {ACTORS} Knights at {RATE} Hz", [
        ["Viewers", "Daemon, % of a core", "nats-server, %", "KB/s to each"],
        *([str(count), f"{daemon:.1%}"[:-1], f"{server:.1%}"[:-1], f"{rate / 1e3:.0f}"]
          for count, (daemon, server, rate) in best.items())])
    one, many = best[1], best[VIEWERS[-1]]
    return verdict(f"{VIEWERS[-1]} viewers cost the daemon at most {MOST_GROWTH} times what one "
                   "does, and each gets as much",
                   many[0] <= MOST_GROWTH * one[0] and many[2] >= 0.9 * one[2])


def measure_worlds(bench: Bench, count: int = 10) -> None:
    bench.call("world.destroy", world="match0")
    worlds, before = [f"match{number}" for number in range(1, count + 1)], 0
    for world in worlds:
        bench.populate(world)
        before = before or resident_bytes(bench.daemon)
    unwatched, watched = (min(bench.measure(viewers, worlds) for _ in range(ROUNDS))
                          for viewers in (0, 1))
    memory = (resident_bytes(bench.daemon) - before) / (count - 1)
    print_table(f"viewers: the cost of each of {count} such worlds", [
        ["", "Measured"],
        ["Unwatched, % of a core", f"{100 * unwatched[0] / count:.2f}"],
        ["Watched, % of a core", f"{100 * watched[0] / count:.2f}"],
        ["nats-server with one viewer, %", f"{100 * watched[1] / count:.2f}"],
        ["Memory, MB", f"{memory / 1e6:.1f}"],
        ["A save, KB", f"{bench.call('world.save', world=worlds[0])['bytes'] / 1e3:.0f}"]])


def measure(assets: Path) -> bool:
    if not SERVER:
        print("\nSKIPPED viewers: it needs nats-server")
        return True
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        log = folder / "nats.log"
        server = stack.enter_context(
            running([SERVER, "-a", "127.0.0.1", "-p", "-1", "-js", "-sd", folder], log, "is ready"))
        port = int(re.findall(r"client connections on \S+:(\d+)", log.read_text())[0])
        daemon = stack.enter_context(running(
            [ANIMD, "serve", HERE / "wire.lua", "--assets", assets, "--paused", "--listen",
             "tcp://127.0.0.1:0", "--nats", f"nats://127.0.0.1:{port}"],
            folder / "daemon.log", "joined the fleet"))
        bench = Bench(port, daemon, server)
        is_flat = measure_viewers(bench)
        measure_worlds(bench)
    return is_flat


if __name__ == "__main__":
    if "ANIMD_TEST_ASSETS" not in os.environ:
        sys.exit("set ANIMD_TEST_ASSETS to the folder that holds characters/Knight.glb")
    sys.exit(not measure(Path(os.environ["ANIMD_TEST_ASSETS"])))
