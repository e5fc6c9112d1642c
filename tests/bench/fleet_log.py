"""Measures what the log in JetStream adds to an input's latency, for docs/scaling.md.

It starts NATS servers and a daemon on loopback. Inputs go in turn to a world of the fleet and to
the daemon's own `main`, which has no log, over one socket.
"""
import json
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from connection import Connection
from report import print_table
from timing import ANIMD, HERE
from viewers import SERVER, cpu_seconds, running

SECONDS, RATE = 12, 60
SCRIPT = """local anim = require "animd"
anim.character "figure" { model = "mannequin.glb", params = { speed = 0 },
  anim.layer "base" { anim.state "walk" { play = anim.clip "walk" } } }
anim.world { on_start = function(world) world:spawn("figure", { name = "hero" }) end }
"""


def start_servers(stack: ExitStack, folder: Path, count: int) -> tuple[str, list[int]]:
    """The first one's address, and their process ids."""
    with ExitStack() as reserved:
        ports = [reserved.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
                 for _ in range(count)]
    routes = [f"nats://127.0.0.1:{port}" for port in ports]
    pids = []
    for index, route in enumerate(routes):
        cluster = ["--cluster", route, "--cluster_name", "bench", "--routes", ",".join(routes)]
        command = [SERVER, "-a", "127.0.0.1", "-p", "-1", "-n", f"s{index}", "-js", "-sd",
                   folder / str(index), *(cluster if count > 1 else [])]
        pids.append(stack.enter_context(running(command, folder / f"{index}.log", "is ready")))
    address = re.findall(r"client connections on (\S+)", (folder / "0.log").read_text())[0]
    return f"nats://{address}", pids


def time_inputs(connection: Connection) -> dict[str, list[float]]:
    milliseconds: dict[str, list[float]] = {"main": [], "w0": []}
    for number in range(SECONDS * RATE):
        for world, times in milliseconds.items():
            time.sleep(0.5 / RATE)
            start = time.perf_counter()
            connection.call("actor.set", world=world, actor="hero", params={"speed": number})
            times.append(1e3 * (time.perf_counter() - start))
    return milliseconds


def measure(servers: int, worlds: int) -> list[str]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url, pids = start_servers(stack, folder, servers)
        (folder / "world.lua").write_text(SCRIPT)
        log = folder / "daemon.log"
        daemon = stack.enter_context(running(
            [ANIMD, "serve", folder / "world.lua", "--assets", HERE.parents[1] / "examples",
             "--listen", "tcp://127.0.0.1:0", "--nats", url, "--nats-replicas", str(servers)],
            log, "as daemon"))
        for number in range(worlds):
            subprocess.check_output([ANIMD, "call", "--connect", url, "world.create",
                                     json.dumps({"world": f"w{number}", "script": "world.lua"})])
        port = int(re.findall(r"listening on \S+:(\d+)", log.read_text())[0])
        start, before = time.monotonic(), sum(map(cpu_seconds, pids))
        times = time_inputs(stack.enter_context(closing(Connection(port, daemon))))
        share = (sum(map(cpu_seconds, pids)) - before) / (time.monotonic() - start)
    return [str(servers), str(worlds),
            *(f"{statistics.quantiles(each, n=100)[percent - 1]:.2f}"
              for percent in (50, 99) for each in times.values()), f"{100 * share:.0f}"]


if __name__ == "__main__":
    if not SERVER:
        sys.exit("it needs nats-server")
    print_table("fleet: from an input to its reply, ms", [
        ["Servers", "Running worlds", "Median, no log", "With", "99th percentile, no log", "With",
         "All servers, % of a core"],
        *(measure(servers, worlds) for servers in (1, 3) for worlds in (1, 50))])
