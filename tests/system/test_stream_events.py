"""Events, and subscribers that do not keep up."""
import tempfile
import time

import pytest

from stream_tools import SCRIPT, Frames, assert_close
from stream_tools import client_fixture, daemon_fixture  # noqa: F401
from wire_reference import as_f32, read_header

MEGABYTE = 1 << 20


def names(client):
    return [(event["subscription"], event["actor"], event["name"])
            for event in client.take("event")]


def test_events_come_before_their_frame_whatever_the_rate(client):
    frames = Frames(client, format="json", rate=10, joints=[])
    client.call("actor.set", actor="ann", vars={"noise": 1})
    stepped = client.step(7)
    order = [(each["method"], each["params"]["tick"]) for each in client.notifications]
    assert order == [("frame", 0), *[("event", tick) for tick in (1, 2, 3, 4, 5, 6, 6)],
                     ("frame", 6), ("event", 7)]
    assert client.take("event") == [{"world": "main", "subscription": frames.id, **event}
                                    for event in stepped]


def test_events_are_filtered_by_actor_but_errors_reach_everyone(client):
    client.call("subscribe", frames=False)
    client.call("subscribe", frames=False, actors=["bob"])
    client.call("subscribe", events=False, format="raw")
    client.step(6)
    assert names(client) == [(1, "ann", "step")]
    assert {read_header(each).subscription for each in client.binary} == {3}
    client.call("actor.set", actor="ann", vars={"fail": True})
    client.step()
    assert names(client) == [(1, "ann", "script.error"), (2, "ann", "script.error")]


def test_changes_of_state_go_only_to_those_who_ask(client):
    client.step()
    client.call("subscribe", frames=False)
    client.call("subscribe", frames=False, states=True)
    client.call("actor.set", actor="bob", params={"wave": True})
    client.step()
    event, = client.take("event")
    assert (event["subscription"], event["name"]) == (2, "state.change")
    assert event["data"] == {"layer": "base", "from": "move", "to": "wave"}


def test_every_event_arrives_or_is_reported_lost(daemon, client):
    stalled = daemon.connect()
    stalled.call("subscribe", frames=False, actors=["bob"])
    client.call("actor.set", actor="bob", vars={"noise": MEGABYTE // 2})
    for _ in range(12):
        client.step(10)
    ticks = []
    while (message := stalled.receive())["method"] == "event":
        ticks.append(message["params"]["tick"])
    assert 60 <= len(ticks) < 120 and ticks == list(range(1, len(ticks) + 1))
    assert message["method"] == "events.lost"
    assert message["params"] == {"world": "main", "subscription": 1, "from": len(ticks) + 1,
                                 "to": 120, "count": 120 - len(ticks)}
    client.step()
    assert stalled.wait_for("event")["tick"] == 121


@pytest.fixture
def crowd(serve, examples):
    """On a Unix socket, whose own buffers are small. A raw frame is about 120 kB."""
    with tempfile.TemporaryDirectory() as folder:
        daemon = serve(SCRIPT, "--assets", examples, listen=[f"unix:{folder}/animd"])
        daemon.connect().batch(*[("actor.spawn", {"character": "statue"})] * 48)
        yield daemon


def read_until_key_frame(client):
    """Returns the headers before it, and their frames' size in all."""
    headers, size = [], 0
    while True:
        message = client.receive()
        if not isinstance(message, bytes):
            continue
        if read_header(message).key:
            client.binary.append(message)
            return headers, size
        headers.append(read_header(message))
        size += len(message)


def test_a_reader_that_fell_behind_gets_the_present_pose_even_in_a_paused_world(crowd):
    client, stalled = crowd.connect(), crowd.connect()
    frames = Frames(stalled, format="raw")
    frames.take()
    client.step(200)
    headers, size = read_until_key_frame(stalled)
    assert 16 * MEGABYTE < size < 18 * MEGABYTE
    assert [header.tick for header in headers] == list(range(1, len(headers) + 1))
    frame = frames.last()
    pose = as_f32(client.call("actor.pose", actor="bob", space="local"))
    assert frame["tick"] == 200 and frame["actors"]["bob"]["joints"] == pose["joints"]
    assert frames.headers[-1].sequence == 201


def resident_bytes(daemon):
    with open(f"/proc/{daemon.process.pid}/statm") as figures:
        return int(figures.read().split()[1]) * 4096


def watch_for(client, seconds, least_ticks):
    """Reads as a subscriber that keeps up does, and returns the headers."""
    headers, end = [], time.monotonic() + seconds
    while time.monotonic() < end or len(headers) < least_ticks:
        if isinstance(message := client.receive(), bytes):
            headers.append(read_header(message))
    return headers


@pytest.mark.parametrize("seconds", [0.5, pytest.param(60, marks=pytest.mark.slow)])
def test_a_stalled_reader_costs_bounded_memory_and_disturbs_nobody(crowd, seconds):
    client, stalled, steady = crowd.connect(), crowd.connect(), crowd.connect()
    frames = Frames(stalled, format="raw")
    frames.take()
    Frames(steady, actors=["ann", "bob"])
    client.call("world.resume")
    seen = watch_for(steady, 0, 30)
    before = resident_bytes(crowd)
    seen += watch_for(steady, seconds, 30)
    # A minute of its frames would be over 400 MB.
    assert resident_bytes(crowd) - before < 8 * MEGABYTE
    assert [(h.key, h.tick) for h in seen] == [(0, tick + 1) for tick in range(len(seen))]

    _, size = read_until_key_frame(stalled)
    assert size < 2 * MEGABYTE
    assert read_header(stalled.binary[0]).tick >= seen[-1].tick
    stalled.call("world.pause")
    assert frames.last()["tick"] == client.call("world.get")["tick"]


def test_a_packed_reader_rejoins_the_stream_that_it_shared(crowd):
    client, stalled = crowd.connect(), crowd.connect()
    steady, frames = Frames(client, actors=["bob"]), Frames(stalled, actors=["bob"])
    ballast = Frames(stalled, format="raw")
    client.step(170)
    stalled.call("unsubscribe", subscription=ballast.id)
    client.step(10)
    stalled.call("world.get")
    returned = frames.take()
    assert len(returned) < 170 and returned[-1]["actors"] == steady.last()["actors"]
    assert [header.key for header in steady.headers] == [1] + [0] * 180
    assert_close(client, frames, returned[-1], "bob")
