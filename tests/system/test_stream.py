"""Subscriptions: what frames hold, and when they come."""
import json

import pytest

from stream_tools import SCRIPT, Frames, assert_close
from stream_tools import client_fixture, daemon_fixture  # noqa: F401
from wire_reference import Decoder, Malformed, as_f32
from wire_vectors import SCRIPTED, packed_recording, path_of, vector_text

FORMATS = ["json", "raw", "packed"]


@pytest.mark.parametrize("format", ["json", "raw"])
def test_json_and_raw_frames_equal_the_local_pose(client, format):
    frames = Frames(client, format=format)
    client.call("actor.set", actor="ann", params={"wave": True}, position=[1, 2, 3.3],
                rotation=[0, 1, 0, 2])
    for ticks in 1, 14, 45:
        client.step(ticks)
        frame = frames.last()
        assert list(frame["actors"]) == ["ann", "bob"]
        for name, actor in frame["actors"].items():
            pose = as_f32(client.call("actor.pose", actor=name, space="local"))
            state = client.call("actor.get", actor=name)
            assert (frame["tick"], frame["time"]) == (pose["tick"], pose["time"])
            for member in "joints", "morphs", "curves":
                assert actor[member] == pose[member]
            assert actor["position"] == as_f32(state["position"])
            assert actor["rotation"] == as_f32(state["rotation"])
            assert actor["root_motion"] == state["root_motion"]
    assert frame["actors"]["ann"]["morphs"]["smile"] > 0.5


def test_the_key_frame_comes_before_the_reply_and_deltas_follow(client):
    client.step(5)
    frames = Frames(client)
    assert [frame["tick"] for frame in frames.take()] == [5]
    client.step(3)
    assert [frame["world"] for frame in frames.take()] == ["main"] * 3
    assert [(h.encoding, h.key, h.sequence, h.tick) for h in frames.headers] == [
        (1, 1, 0, 5), (1, 0, 1, 6), (1, 0, 2, 7), (1, 0, 3, 8)]


@pytest.mark.parametrize("rate, ticks", [(20, [3, 6, 9]), (14, [4, 8]), (1000, range(2, 11)),
                                         (1e-300, [])])
def test_later_frames_fall_on_multiples_of_the_interval(client, rate, ticks):
    client.step()
    frames = Frames(client, rate=rate)
    client.step(9)
    assert [frame["tick"] for frame in frames.take()] == [1, *ticks]


def test_a_client_that_joins_in_a_transition_starts_from_the_true_pose(daemon, client):
    early, alone = Frames(client, rate=15), Frames(client, rate=15, actors=["ann", "bob"])
    client.call("actor.set", actor="ann", params={"wave": True})
    client.step(14)
    client.call("actor.set", actor="ann", position=[0, 0, 7])
    other = daemon.connect()
    late, exact = Frames(other, rate=15), Frames(other, format="raw")
    assert_close(other, late, late.last(), "ann")
    pose = as_f32(client.call("actor.pose", actor="ann", space="local"))
    assert exact.last()["actors"]["ann"]["joints"] == pose["joints"]

    client.step(18)
    other.call("world.get")
    early_messages, late_messages = early.take_messages(), late.take_messages()
    # The first was not disturbed, and from the joiner's second key frame on, both get one stream.
    assert [each[8:] for each in early_messages] == [each[8:] for each in alone.take_messages()]
    assert [each[16:] for each in late_messages[1:]] == [each[16:] for each in early_messages[-4:]]
    assert ([late.decoder.decode(each) for each in late_messages][-1]
            == [early.decoder.decode(each) for each in early_messages][-1])


@pytest.mark.parametrize("format", FORMATS)
def test_frames_tell_of_spawns_despawns_and_teleports(client, format):
    frames = Frames(client, format=format)
    spawned = client.call("actor.spawn", character="statue", name="cat")
    client.call("actor.despawn", actor="ann")
    client.call("actor.set", actor="bob", position=[9000, 0, 0], teleport=True)
    client.step()
    actors = frames.last()["actors"]
    assert {name: (actor["id"], actor["character"], actor["teleports"])
            for name, actor in actors.items()} == {"bob": (2, "walker", 1),
                                                   "cat": (spawned["id"], "statue", 0)}
    assert actors["bob"]["position"] == pytest.approx([9000, 0, 0], abs=0.001)


@pytest.mark.parametrize("format", FORMATS)
def test_a_named_actor_is_included_when_it_comes(client, format):
    frames, nobody = (Frames(client, format=format, actors=names) for names in (["cat", "bob"], []))
    client.call("actor.spawn", character="statue", name="cat")
    client.step()
    client.call("actor.despawn", actor="bob")
    client.call("actor.spawn", character="statue", name="bob")
    client.step()
    assert [[(name, actor["id"]) for name, actor in frame["actors"].items()]
            for frame in frames.take()] == [[("bob", 2)], [("bob", 2), ("cat", 3)],
                                            [("cat", 3), ("bob", 4)]]
    assert nobody.last()["actors"] == {}


@pytest.mark.parametrize("format", ["json", "raw"])
def test_joints_come_with_their_ancestors_and_no_others(client, format):
    frames = Frames(client, format=format, joints=["leftFoot", "ponytail2"])
    bare = Frames(client, format=format, joints=["hips"], morphs=False)
    client.step(20)
    actor = frames.last()["actors"]["bob"]
    pose = as_f32(client.call("actor.pose", actor="bob", space="local"))
    above = set(bare.last()["actors"]["bob"]["joints"])
    assert {"root", "hips"} <= above and len(above) <= 3
    assert set(actor["joints"]) == above | {
        "spine", "chest", "upperChest", "neck", "head", "ponytail1", "ponytail2", "leftUpperLeg",
        "leftLowerLeg", "leftFoot"}
    assert actor["joints"] == {name: pose["joints"][name] for name in actor["joints"]}
    assert (actor["morphs"], actor["curves"]) == (pose["morphs"], pose["curves"])
    client.step()
    assert bare.last()["actors"]["bob"]["morphs"] == {}


def test_a_few_joints_cost_a_few_joints(client):
    whole, foot = Frames(client), Frames(client, joints=["leftFoot"], morphs=False)
    client.step(120)
    messages = foot.take_messages()
    assert_close(client, foot, [foot.decoder.decode(each) for each in messages][-1], "bob")
    assert sum(len(each) - 28 for each in messages) < sum(
        len(each) - 28 for each in whole.take_messages()) / 3


@pytest.mark.parametrize("format", FORMATS)
def test_near_follows_the_actors_and_the_point(client, format):
    frames, fixed = (Frames(client, format=format, near={"position": [0, 0, 0], "radius": 3})
                     for _ in range(2))
    client.call("subscription.update", subscription=frames.id,
                near={"position": [5, 3, 0], "radius": 3})
    client.step()
    assert list(fixed.last()["actors"]) == ["ann"]
    client.call("actor.set", actor="ann", position=[5, 1, 0])
    client.step()
    assert [list(frame["actors"]) for frame in frames.take()] == [["ann"], ["bob"], ["ann", "bob"]]


@pytest.mark.parametrize("format", FORMATS)
def test_a_reload_raises_the_epoch_and_sends_a_key_frame_at_once(daemon, client, format):
    frames = Frames(client, format=format, rate=10)
    client.step(7)
    daemon.script.write_text(SCRIPT.replace("grip", "hold"))
    client.call("world.reload")
    assert [(frame["epoch"], frame["tick"], *frame["actors"]["ann"]["curves"])
            for frame in frames.take()] == [(0, 0, "grip"), (0, 6, "grip"), (1, 7, "hold")]
    client.step(5)
    assert [(frame["epoch"], frame["tick"]) for frame in frames.take()] == [(1, 12)]
    assert len(client.take("world.reloaded")) == 1


def test_unsubscribing_ends_one_subscription_of_one_connection(daemon, client):
    first, second = Frames(client), Frames(client)
    assert "no subscription 1" in daemon.connect().refusal("unsubscribe", subscription=1).message
    assert client.call("unsubscribe", subscription=first.id) == {"subscription": first.id}
    client.step(3)
    assert (len(first.take()), len(second.take())) == (1, 4)
    assert "no subscription" in client.refusal("unsubscribe", subscription=first.id).message


def test_a_subscriber_that_hangs_up_leaves_the_others_in_step(daemon, client):
    leaver = daemon.connect()
    Frames(leaver)
    frames = Frames(client)
    client.step(2)
    leaver.close()
    client.step(30)
    assert_close(client, frames, frames.last(), "bob")


def test_subscribers_hear_once_that_their_world_is_destroyed(daemon, client):
    client.call("world.create", world="other", script=str(daemon.script))
    watcher = daemon.connect()
    assert Frames(watcher, world="other").last()["world"] == "other"
    Frames(watcher, world="other", format="raw")
    client.call("world.destroy", world="other")
    assert watcher.wait_for("world.destroyed") == {"world": "other"}
    watcher.call("world.get")
    assert not watcher.take("world.destroyed")


@pytest.mark.parametrize("params, complaint", [
    ({"format": "pakced"}, "did you mean 'packed'"),
    ({"rate": 0}, "'rate'"),
    ({"precision": 0}, "'precision'"),
    ({"precision": 2}, "'precision'"),
    ({"joints": ["haed"]}, "did you mean 'head'"),
    ({"actors": [""]}, "'actors'"),
    ({"near": {"position": [0, 0, 0]}}, "'near'"),
    ({"near": {"position": [0, 0], "radius": 1}}, "'near'"),
    ({"near": {"position": [0, 0, "0"], "radius": 1}}, "'near'"),
    ({"near": {"position": [0, 0, 0], "radius": -1}}, "'near'"),
    ({"near": {"position": [0, 0, 0], "radius": 1, "shape": "box"}}, "'near'"),
])
def test_a_bad_subscription_is_refused_and_sends_nothing(client, params, complaint):
    error = client.refusal("subscribe", **params)
    assert error.code == -32602 and complaint in error.message
    client.step(10)
    assert not client.binary and not client.notifications


def test_only_a_subscription_with_near_can_move(client):
    error = client.refusal("subscription.update", subscription=Frames(client).id,
                           near={"position": [0, 0, 0], "radius": 1})
    assert "without 'near'" in error.message


def test_a_connection_has_a_bounded_number_of_subscriptions(client):
    client.batch(*[("subscribe", {"frames": False})] * 256)
    assert "256 subscriptions" in client.refusal("subscribe").message


@pytest.mark.parametrize("vector", [*SCRIPTED, packed_recording])
def test_the_reference_decoder_reads_the_vectors(vector):
    decoder = Decoder()
    for step in json.loads(path_of(vector).read_text(encoding="utf-8"))["steps"]:
        if "error" in step:
            with pytest.raises(Malformed):
                decoder.decode(bytes.fromhex(step["message"]))
        else:
            assert decoder.decode(bytes.fromhex(step["message"])) == as_f32(step["frame"])


def test_the_vectors_are_what_their_generator_writes():
    for vector in SCRIPTED:
        written = path_of(vector).read_text(encoding="utf-8")
        assert written == vector_text(vector.__doc__, vector())
