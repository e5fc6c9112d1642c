"""Frames are skipped for a client that acknowledges them, so that none queue on a slow link."""
import json
import math
import subprocess
import sys
import time

import pytest

import animd as library
from harness import TIMEOUT
from manual import ROOT
from relay import Relay
from stream_tools import Frames, assert_close
from stream_tools import client_fixture, daemon_fixture  # noqa: F401
from test_client_c import prefix, probe  # noqa: F401

PYTHON = """
import json, sys, time, animd
with animd.Client(sys.argv[1]) as client:
    subscription = client.subscribe(**json.loads(sys.argv[2]))
    while client.is_connected:
        client.poll(0.016)
        print(time.monotonic(), subscription.sample().time, client.lag)
"""
JAVASCRIPT = """
import { connect } from "./clients/js/dist/index.js";
const client = await connect(process.argv[1], { reconnect: false });
const subscription = await client.subscribe(JSON.parse(process.argv[2]));
const show = () =>
  console.log(Number(process.hrtime.bigint()) / 1e9, subscription.sample().time, client.lag);
const timer = setInterval(show, 16);
client.on("disconnected", () => clearInterval(timer));
"""


def acknowledge(client, header=None):
    frame = {"subscription": header.subscription, "sequence": header.sequence} if header else {}
    client.call("acknowledge", **frame)


@pytest.mark.parametrize("format", ["packed", "raw"])
def test_after_skipped_frames_comes_a_delta_of_the_present_and_every_event(daemon, client, format):
    viewer = daemon.connect()
    acknowledge(viewer)
    assert viewer.take("link.lag") == [{"seconds": 0}]
    acknowledge(viewer)
    frames = Frames(viewer, format=format)
    frames.take()
    other = Frames(daemon.connect(), format=format)
    time.sleep(0.3)  # The first frame is then overdue.
    for _ in range(8):
        client.batch(("actor.send", {"actor": "ann", "name": "poke"}), ("world.step", {}))
    acknowledge(viewer, frames.headers[0])
    while not (latest := frames.take()):
        viewer.call("hello")
    assert [(each.key, each.sequence) for each in frames.headers] == [(True, 0), (False, 1)]
    assert_close(client, frames, latest[-1], "bob")
    assert [each["name"] for each in viewer.take("event")].count("poke") == 8
    other.client.call("hello")
    assert [frame["tick"] for frame in other.take()] == [*range(9)]


def test_json_frames_are_not_skipped_with_a_connections_binary_ones(daemon, client):
    viewer = daemon.connect()
    acknowledge(viewer)
    acknowledge(viewer)
    Frames(viewer)
    texts = Frames(viewer, format="json", joints=["hips"])
    time.sleep(0.3)  # The first binary frame is then overdue.
    client.step(4)
    viewer.call("hello")
    assert [frame["tick"] for frame in texts.take()] == [*range(5)]


@pytest.mark.parametrize("is_own", [True, False])
def test_a_client_that_reads_only_after_a_burst_of_steps_loses_nothing(daemon, client, is_own):
    with library.Client(daemon.address) as viewer:
        viewer.subscribe(events=False, joints=["root"])
        ticks = []
        for burst in 1, 2, 3:
            (viewer if is_own else client).call("world.step", ticks=100)
            time.sleep(0.05)
            while len(ticks) <= 100 * burst:
                ticks.append(viewer.poll(TIMEOUT).tick)
        assert ticks == [*range(301)]


def test_joining_others_costs_a_slow_link_only_one_key_frame(daemon, client):
    other = Frames(client)
    client.step(3)
    viewer = daemon.connect()
    acknowledge(viewer)
    frames = Frames(viewer)
    client.step()
    frames.take()
    acknowledge(viewer, frames.headers[0])
    while frames.headers[-1].tick < 4:
        viewer.call("hello")
        frames.take()
    assert [each.key for each in frames.headers] == [True, False] and len(other.take()) == 5


def test_an_acknowledgement_of_nonsense_is_harmless(client):
    frames = Frames(client)
    acknowledge(client)
    for subscription, sequence in (1, 9), (7, 0), (2 ** 32 - 1, 2 ** 32 - 1):
        client.call("acknowledge", subscription=subscription, sequence=sequence, waited=1e300)
    assert "both" in client.refusal("acknowledge", sequence=0).message
    client.step(3)
    assert len(frames.take()) == 4


def measure_speed(daemon, params):
    """Of the whole stream, in bytes a second."""
    client = daemon.connect()
    frames = Frames(client, **params)
    client.step(180)
    sizes = [len(message) for message in frames.take_messages()[1:]]
    client.close()
    return sum(sizes) / 3


@pytest.mark.slow
@pytest.mark.parametrize("rate", [15, 60])
@pytest.mark.parametrize("language", ["c", "python", "javascript"])
def test_the_picture_stays_within_half_a_second_behind_a_relay_that_passes_60_percent(
        daemon, client, probe, language, rate):  # noqa: F811
    if language == "javascript" and not (ROOT / "clients/js/dist/index.js").exists():
        pytest.skip("needs the JavaScript client: run `make viewer`")
    for index in range(4):
        client.call("actor.spawn", character="walker", params={"speed": index})
    params = {"rate": rate, "events": False}
    with Relay(daemon.address, 0.6 * measure_speed(daemon, params)) as relay:
        command = {"c": [probe, relay.address, "lag"],
                   "python": [sys.executable, "-c", PYTHON, relay.address],
                   "javascript": ["node", "--input-type=module", "-e", JAVASCRIPT, relay.address]}
        origin = time.monotonic() - client.call("world.resume")["time"]
        with open(daemon.log_path.with_name("samples"), "w+") as samples:
            program = subprocess.Popen([*command[language], json.dumps(params)], stdout=samples,
                                       cwd=ROOT, env={"PYTHONPATH": str(ROOT / "clients/python")})
            time.sleep(12)
            relay.__exit__()
            assert program.wait(TIMEOUT) == 0
            samples.seek(0)
            rows = [[*map(float, line.split())] for line in samples]
    # The first key frame alone takes well over a second.
    rows = [row for row in rows if row[0] > rows[0][0] + 1]
    behind = sorted(now - origin - shown for now, shown, _ in rows)
    lags = sorted(lag for *_, lag in rows)
    print(f"behind: median {behind[len(rows) // 2]:.3f} s, worst {behind[-1]:.3f} s; "
          f"told {lags[len(rows) // 2]:.3f} s")
    assert behind[math.floor(0.95 * len(rows))] < 0.5
    # A frame takes 1 / 0.6 of its interval to pass.
    assert 1 / rate < lags[len(rows) // 2] < behind[len(rows) // 2]
