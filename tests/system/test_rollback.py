"""Inputs that are stamped with a tick, early and late."""
import struct

import pytest

from busy_world import (SCRIPT, deliver, hash_of, play, random_inputs, remembered, serve_busy,
                        standing)
from stream_tools import Frames, assert_close, run

ATTACK = {"actor": "a", "params": {"attack": True}}


@pytest.fixture
def busy(serve, examples):
    return lambda *flags, **options: serve_busy(serve, examples, *flags, **options).connect()


@pytest.mark.parametrize("seed", range(4))
def test_early_and_late_inputs_give_what_they_would_have_on_time(busy, seed):
    inputs = random_inputs(seed, 0, 240)
    punctual, tardy = busy(), busy("--threads", 1 + seed)
    expected = standing(play(punctual, inputs, 240))
    tardy.call("subscribe", states=True, format="json", rate=7)
    events = deliver(tardy, inputs, seed, 240)
    assert hash_of(tardy) == hash_of(punctual)
    assert remembered(tardy) == remembered(punctual)
    assert {event["name"] for event in expected.values()} >= {"count", "weapon.hit"}
    assert "script.error" not in {event["name"] for event in events}
    assert standing(events) == expected == standing(tardy.take("event"))
    retractions = [event["id"] for event in events if event["name"] == "event.retracted"]
    assert len(set(retractions)) == len(retractions) > 3


def test_the_hash_ignores_watchers_queries_the_process_and_fma(busy):
    inputs = random_inputs(9, 0, 120)
    plain = busy()
    play(plain, inputs, 120)
    masked = busy(env={"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2"})
    deliver(masked, inputs, 1, 120)
    watched = busy()
    for format in ("packed", "raw", "json"):
        watched.call("subscribe", format=format)
    for _ in range(12):
        play(watched, inputs, 10)
        watched.batch(("actor.pose", {"actor": "a"}), ("actor.explain", {"actor": "b"}),
                      ("actor.points", {"actor": "c", "part": "cape"}), ("world.snapshot", {}),
                      ("world.what_if", {"ticks": 7}))
    assert hash_of(plain) == hash_of(masked) == hash_of(watched)


def test_a_running_world_takes_late_inputs_and_replays(serve, examples, animd, tmp_path):
    recording = tmp_path / "running.rec"
    daemon = serve(SCRIPT.replace("anim.world {", "anim.world { rollback = 10,"), "--assets",
                   examples, "--record", recording, paused=False)
    client, twin = daemon.connect(), serve_busy(serve, examples).connect()
    client.call("subscribe", format="json")
    inputs = {}
    for method, params in random_inputs(3, 0, 30).values():
        tick = max(inputs, default=client.call("world.stats")["tick"]) + 1
        while client.wait_for("frame")["tick"] <= tick + 2:
            pass
        client.call(method, **params, tick=tick)
        inputs[tick] = method, params
    play(twin, inputs, client.call("world.pause")["tick"])
    assert hash_of(client) == hash_of(twin)
    assert daemon.stop() == 0
    assert "main: agrees" in run(animd, "replay", recording).stdout


def hits(events):
    return [event["id"] for event in events if event["name"] == "hit"]


def test_a_hit_that_is_rolled_back_across_counts_once(busy):
    client = busy()
    client.call("subscribe", frames=False)
    snapshot = client.call("world.snapshot")["snapshot"]
    client.step(10)
    client.call("actor.set", **ATTACK)
    # 0.1 s into the swing is 6 ticks on.
    assert hits(client.step(20)) == hits(client.take("event")) == ["16:a:hit:0"]
    client.call("actor.set", actor="a", vars={"unrelated": 1}, tick=5)
    assert client.take("event") == client.step(0) == []

    client.call("world.restore", snapshot=snapshot)
    client.step(10)
    client.call("actor.set", **ATTACK)
    assert hits(client.step(20)) == ["16:a:hit:0"]


def test_a_hit_that_moves_is_retracted_before_it_comes_again(busy):
    client = busy()
    client.step(10)
    client.call("actor.set", **ATTACK)
    client.step(8)
    client.call("subscribe", frames=False, actors=["a"])
    client.call("subscribe", frames=False, actors=["b"])
    client.call("actor.set", **ATTACK, tick=8)
    events = client.take("event")
    assert {event["subscription"] for event in events} == {1}
    # The fist meets the other two actors, and tells of it a tick later.
    assert [(event["name"], event["tick"]) for event in events] == [
        ("event.retracted", 16), ("event.retracted", 17), ("event.retracted", 17),
        ("hit", 14), ("weapon.hit", 15), ("weapon.hit", 15)]
    assert events[0]["data"] == {"id": "16:a:hit:0", "name": "hit"}


def test_an_event_whose_data_changes_is_retracted_and_sent_with_its_id(serve, small_world):
    client = serve(small_world).connect()
    client.call("actor.set", actor="hero", params={"count": 1}, vars={"noise": "old"})
    client.step(3)
    client.call("actor.set", actor="hero", vars={"noise": "new"}, tick=2)
    retraction, replacement = client.step(0)
    assert retraction["data"]["id"] == replacement["id"] == "3:hero:noise:0"
    assert replacement["data"] == "new"


def test_a_future_input_waits_for_its_tick_even_across_a_reload_and_a_restore(serve, small_world):
    client = serve(small_world).connect()
    client.call("actor.set", actor="hero", params={"speed": 1}, tick=5)
    client.call("actor.set", actor="hero", params={"speed": 2}, tick=5)
    client.daemon.touch()
    client.call("world.reload")
    snapshot = client.call("world.snapshot")["snapshot"]
    for _ in range(2):
        client.step(4)
        assert client.call("actor.get", actor="hero")["params"]["speed"] == 0
        client.step()
        assert client.call("actor.get", actor="hero")["params"]["speed"] == 2
        client.call("actor.despawn", actor="hero", tick=6)
        client.call("world.restore", snapshot=snapshot)


@pytest.mark.parametrize("tick", [3, 20])
@pytest.mark.parametrize("method, params, complaint", [
    ("actor.set", {"actor": "heor"}, "did you mean 'hero'"),
    ("actor.set", {"actor": "hero", "params": {"sped": 1}}, "did you mean 'speed'"),
    ("actor.set", {"actor": "hero", "rotation": [0, 0, 0, 0]}, "quaternion"),
    ("actor.go", {"actor": "hero", "state": "rst"}, "did you mean 'rest'"),
    ("actor.spawn", {"character": "figure"}, "needs a 'name'")])
def test_a_mistaken_input_is_refused_at_once(serve, small_world, method, params, complaint, tick):
    client = serve(small_world).connect()
    client.step(10)
    before = client.call("world.get")
    assert complaint in client.refusal(method, **params, tick=tick).message
    assert client.call("world.get") == before
    assert client.step(20) == []


def test_an_input_that_fails_after_its_reply_raises_an_event(serve, small_world):
    client = serve(small_world).connect()
    client.step(5)
    client.call("actor.send", actor="hero", name="poke")
    client.call("actor.send", actor="hero", name="poke", tick=9)
    events = client.step(2)
    client.call("actor.despawn", actor="hero", tick=1)
    left = standing(events + client.step(5))
    assert list(left) == ["6::input.failed:0", "10::input.failed:0"]
    assert left["6::input.failed:0"]["data"]["method"] == "actor.send"


def test_the_window_is_as_configured_and_ends_at_a_reload_or_restore(serve, examples):
    daemon = serve(SCRIPT.replace("anim.world {", "anim.world { rollback = 0.25,"),
                   "--assets", examples)
    client = daemon.connect()
    for now in range(16, 80):
        client.step(now - client.call("world.get")["tick"])
        error = client.refusal("actor.set", actor="a", tick=now - 16)
        assert error.code == -32001 and f"back to tick {now - 15}" in error.message
        client.call("actor.set", actor="a", tick=now - 15)
    client.daemon.touch()
    client.call("world.reload")
    client.step(2)
    assert "was reloaded at tick 79" in client.refusal("actor.set", actor="a", tick=78).message
    client.call("actor.set", actor="a", tick=79)
    client.call("world.restore", snapshot=client.call("world.snapshot")["snapshot"])
    assert "was restored at tick 81" in client.refusal("actor.set", actor="a", tick=80).message
    daemon.script.write_text(SCRIPT.replace("anim.world {", "anim.world { rollback = 0,"))
    client.call("world.reload")
    client.call("actor.set", actor="a", position=[0, 7, 0], tick=83)
    client.step(2)
    assert "rollback = 0" in client.refusal("actor.set", actor="a", tick=82).message
    assert client.call("actor.get", actor="a")["position"][1] == 7


def move_in_bulk(client, actor_id, x, tick):
    client.send_binary(struct.pack("<4BIB4sQBBIB3f", 2, 1, 1, 0, 77, 4, b"main", tick, 0, 1,
                                   actor_id, 1, x, 0, 0))
    assert client.reply() == {"jsonrpc": "2.0", "id": 77, "result": {}}


def test_a_late_spawn_takes_no_other_actors_id_or_name(serve, small_world):
    client = serve(small_world).connect()
    client.call("subscribe", format="json")
    client.step(5)
    first = client.call("actor.spawn", character="figure")
    move_in_bulk(client, first["id"], 1, tick=5)
    client.step(5)
    late = client.call("actor.spawn", character="figure", name="late", tick=2)
    early = client.call("actor.spawn", character="figure", name="early", tick=11)
    client.call("actor.set", actor="early", position=[3, 0, 0], tick=11)
    move_in_bulk(client, late["id"], 2, tick=3)
    client.step(2)
    actors = client.take("frame")[-1]["actors"]
    assert {name: (each["id"], each["position"][0]) for name, each in actors.items()} == {
        "hero": (1, 0), "figure-2": (2, 1), "late": (3, 2), "early": (4, 3)}
    assert [first["id"], late["id"], early["id"]] == [2, 3, 4]


def test_packed_frames_go_on_from_their_deltas_through_rollbacks(busy):
    client = busy()
    frames = Frames(client)
    client.step(3)
    client.call("actor.spawn", character="figure", name="young")
    client.call("actor.despawn", actor="b")
    client.step(3)
    client.batch(("actor.spawn", {"character": "figure", "name": "old", "tick": 1}),
                 ("actor.go", {"actor": "a", "state": "jump", "tick": 2}),
                 ("actor.despawn", {"actor": "c", "tick": 2}))
    client.step()
    frame = frames.last()
    assert set(frame["actors"]) == {"a", "old", "young"}
    assert {header.epoch for header in frames.headers} == {0}
    for name in frame["actors"]:
        assert_close(client, frames, frame, name)


def test_a_rollback_leaves_cosmetic_physics_where_it_was(busy):
    client = busy()
    client.call("subscribe", format="json")
    client.call("actor.impulse", actor="a", velocity=[2, 0, 0], part="cape")
    client.step(10)
    swinging = client.call("actor.points", actor="a", part="cape")
    client.call("actor.set", actor="b", params={"speed": 1}, tick=4)
    assert client.call("actor.points", actor="a", part="cape") == swinging
