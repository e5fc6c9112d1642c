"""A running world under every kind of churn at once, on loopback, for a bounded time."""
import asyncio
import json
import os
import random
import socket
import statistics
import struct
import time
from pathlib import Path

import pytest

from small_world import SCRIPT
from test_observability import scrape, wait_until
from test_web import LISTEN, UPGRADE

READERS = 4
HANDSHAKE = "".join(["GET / HTTP/1.1\r\nHost: localhost\r\n",
                     *(f"{key}: {value}\r\n" for key, value in UPGRADE.items()), "\r\n"]).encode()


def crowd_script(actors):
    """The hero emits "beat" on every tick, so a reader can tell that it missed none."""
    return SCRIPT.replace('world:spawn("figure", { name = "hero" }) end,', f"""
        world:spawn("figure", {{ name = "hero" }})
        for i = 2, {actors} do world:spawn("figure", {{ name = "a" .. i }}) end
      end,
      rollback = 0.25,
      on_tick = function(world) world:actor("hero"):emit("beat") end,""")


def line(method, **params):
    return json.dumps(dict(jsonrpc="2.0", id=1, method=method, params=params)).encode() + b"\n"


async def open_link(address):
    host, port = address.split("//")[1].split(":")
    return await asyncio.open_connection(host, int(port), limit=1 << 24)


async def receive(reader):
    """JSON, or None for a binary message."""
    first = await reader.readexactly(1)
    if first != b"\0":
        return json.loads(first + await reader.readline())
    await reader.readexactly(struct.unpack("<I", await reader.readexactly(4))[0])


class Soak:
    def __init__(self, daemon, seconds, actors):
        self.daemon, self.actors, self.end = daemon, actors, time.monotonic() + seconds
        self.done = dict(visits=0, reloads=0, spawns=0, rollbacks=0)
        self.memory = []

    def goes_on(self):
        return time.monotonic() < self.end or not all(self.done.values())

    async def read_steadily(self, everyone):
        """Gives the ticks of the beats that it heard."""
        reader, writer = await open_link(self.daemon.address)
        writer.write(line("subscribe", rate=10) if everyone else line("subscribe", actors=["hero"]))
        beats = []
        while self.goes_on() or not beats:
            message = await receive(reader) or {}
            assert message.get("method") != "events.lost"
            if message.get("method") == "event" and message["params"]["name"] == "beat":
                beats.append(message["params"]["tick"])
        writer.close()
        return beats

    def first_words(self, draw):
        """The address that a visitor goes to, and all that it says there."""
        tcp, http = self.daemon.addresses
        some = [f"a{draw.randrange(2, self.actors)}" for _ in range(10)]
        request = line("subscribe", rate=10)
        masked = struct.pack(">BB4x", 0x81, 0x80 | len(request)) + request
        return draw.choice([
            (tcp, request), (tcp, line("subscribe", actors=some, format="json", rate=20)),
            (tcp, line("subscribe", actors=some, format="raw")), (tcp, request[:30]), (tcp, b""),
            (tcp, line("actor.pose", actor=some[0]) * 50), (tcp, b"\0\xff\xff\x0f\0cut short"),
            (http, HANDSHAKE + masked), (http, HANDSHAKE[:40]),
            (http, b"GET /metrics HTTP/1.1\r\n\r\n"), (http, b"GET / HTTP/1.1\r\n\r\n")])

    async def visit_again_and_again(self, draw, longest_stay):
        await asyncio.sleep(draw.uniform(0, longest_stay / 2))
        while self.goes_on():
            address, words = self.first_words(draw)
            _, writer = await open_link(address)
            writer.transport.pause_reading()
            writer.write(words)
            await asyncio.sleep(draw.uniform(0, longest_stay))
            if draw.random() < 0.5:
                writer.get_extra_info("socket").setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            writer.transport.abort()
            self.done["visits"] += 1

    async def meddle(self, draw):
        reader, writer = await open_link(self.daemon.address)

        async def call(method, **params):
            writer.write(line(method, **params))
            return await receive(reader)

        while self.goes_on():
            guest = (await call("actor.spawn", character="figure"))["result"]["actor"]
            self.done["spawns"] += 1
            await asyncio.sleep(0.15)
            tick = (await call("world.stats"))["result"]["tick"]
            late = await call("actor.set", actor=f"a{draw.randrange(2, self.actors)}",
                              params={"wave": True}, vars={"at": tick}, tick=max(tick - 3, 0))
            # On a busy machine the world may have moved on past the window.
            assert "result" in late or late["error"]["code"] == -32001
            self.done["rollbacks"] += "result" in late
            assert "result" in await call("actor.despawn", actor=guest)
            if self.done["spawns"] % 8 == 0:
                self.daemon.touch()
                assert "result" in await call("world.reload")
                self.done["reloads"] += 1
            pages = Path(f"/proc/{self.daemon.process.pid}/statm").read_text().split()[1]
            self.memory.append(int(pages) * os.sysconf("SC_PAGE_SIZE"))
        writer.close()

    async def run(self, clients, longest_stay):
        readers = [self.read_steadily(number == 0) for number in range(READERS)]
        visitors = [self.visit_again_and_again(random.Random(number), longest_stay)
                    for number in range(clients - READERS - 1)]
        everyone = asyncio.gather(*readers, self.meddle(random.Random(0)), *visitors)
        return (await asyncio.wait_for(everyone, self.end - time.monotonic() + 120))[:READERS]


def soak(serve, small_world, seconds, actors, clients, longest_stay):
    small_world.write_text(crowd_script(actors))
    daemon = serve(small_world, listen=LISTEN, paused=False)
    descriptors = Path(f"/proc/{daemon.process.pid}/fd")
    before = len(list(descriptors.iterdir()))
    run = Soak(daemon, seconds, actors)
    for beats in asyncio.run(run.run(clients, longest_stay)):
        assert beats == list(range(beats[0], beats[-1] + 1))
    wait_until(lambda: len(list(descriptors.iterdir())) == before)
    metrics = scrape(daemon)
    assert metrics["animd_connections", ] == 1 and metrics["animd_actors", "main"] == actors
    assert "error" not in daemon.log
    print(run.done, len(beats), "ticks;", metrics["animd_dropped_frames_total", ], "dropped frames")
    return run


def test_a_short_soak_loses_no_event_and_leaks_no_descriptor(serve, small_world):
    soak(serve, small_world, seconds=4, actors=200, clients=40, longest_stay=1)


@pytest.mark.slow
def test_ten_minutes_end_with_flat_memory(serve, small_world):
    memory = soak(serve, small_world, seconds=600, actors=2000, clients=200, longest_stay=20).memory
    size = len(memory) // 5
    fifths = [statistics.median(memory[i * size:(i + 1) * size]) for i in range(5)]
    print("resident MiB in each fifth:", [round(each / 2**20, 1) for each in fifths])
    assert fifths[4] <= 1.1 * fifths[1]
