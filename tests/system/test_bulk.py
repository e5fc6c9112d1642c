"""The binary message that changes many actors at once."""
import json
import math
import random
import struct

import pytest

from animd import Bulk
from busy_world import hash_of, standing
from save_format import read_fields, write_save
from stream_tools import SCRIPT, Frames
from stream_tools import client_fixture, daemon_fixture  # noqa: F401
from wire_vectors import FOLDER, bulk_text
from wire_writer import bulk

PARAMS = {"speed": "f32", "count": "f64", "alert": "bool", "aim": "vec3", "wave": "bool"}
GOOD = {"id": 1, "speed": 3, "position": [1, 1, 1]}


def send(client, message):
    client.send_binary(message)
    return client.reply()


def test_it_does_what_actor_set_does(serve, examples, client):
    twin = serve(SCRIPT, "--assets", examples).connect()
    values = {"speed": 1.5, "count": 2 ** 40 + 1, "alert": True, "aim": [1, 2, 3], "wave": True}
    twin.call("actor.set", actor="ann", params=values, rotation=[0, 2, 0, 0])
    twin.call("actor.set", actor="bob", params={"speed": 0.25}, position=[70, 0, 1], teleport=True)
    frames = Frames(client)
    reply = send(client, bulk(PARAMS, [
        {"id": 2, "speed": 0.25, "position": [70, 0, 1], "teleport": True},
        {"id": 1, "rotation": [0, 2, 0, 0], **values}], request=77))
    assert reply == {"jsonrpc": "2.0", "id": 77, "result": {}}
    assert client.step(10) == twin.step(10)
    assert client.call("world.get")["hash"] == twin.call("world.get")["hash"]
    assert frames.last()["actors"]["bob"]["teleports"] == 1


def test_the_example_in_the_specification(client):
    client.batch(*[("actor.spawn", {"character": "statue"})] * 4,
                 ("actor.spawn", {"character": "statue", "name": "seventh"}))
    reply = send(client, bytes.fromhex("02010000 09000000 046d61696e 01 057370656564 00"
                                       "01 07000000 00 01 0000c03f"))
    assert reply["id"] == 9
    assert client.call("actor.get", actor="seventh")["params"]["speed"] == 1.5


def test_the_python_client_encodes_the_vectors():
    text = (FOLDER / "bulk/messages.json").read_text()
    assert text == bulk_text()
    for step in json.loads(text)["steps"]:
        made = Bulk(step["world"], step.get("tick"))
        for entry in step["entries"]:
            made.set(**entry)
        assert made.encode(step["request"]).hex() == step["message"]


def test_thousands_of_actors_of_mixed_characters(client):
    spawned = client.batch(*[("actor.spawn", {"character": "statue"})] * 3000)
    entries = [{"id": each["id"], "size": each["id"], "speed": 2, "position": [each["id"], 0, 0]}
               for each in spawned]
    assert "result" in send(client, bulk({"size": "f32", "speed": "f32"}, [GOOD] + entries))
    for each in spawned[::299]:
        state = client.call("actor.get", actor=each["actor"])
        assert state["params"] == {"size": each["id"], "speed": 2}
        assert state["position"] == [each["id"], 0, 0]
    assert client.call("actor.get", actor="ann")["params"]["speed"] == 3


def test_without_a_request_only_a_failure_is_answered(client):
    client.send_binary(bulk(PARAMS, [GOOD], request=0))
    assert client.call("actor.get", actor="ann")["position"] == [1, 1, 1]
    reply = send(client, bulk(PARAMS, [{"id": 9}], request=0))
    assert reply["id"] is None and "id 9" in reply["error"]["message"]


def test_a_reload_that_renumbers_params_changes_nothing(daemon, client):
    message = bulk(PARAMS, [GOOD])
    daemon.script.write_text(SCRIPT.replace("{ speed = 0,", "{ a = 0, speed = 0,"))
    client.call("world.reload")
    send(client, message)
    params = client.call("actor.get", actor="ann")["params"]
    assert (params["a"], params["speed"]) == (0, 3)


def with_bad(params, **entry):
    return bulk({"speed": "f32", **params}, [GOOD, {"id": 2, **entry}])


def test_a_bad_message_is_refused_whole(client):
    before = client.call("world.get")["hash"]
    good = with_bad({})
    for message, complaint in [
        (with_bad({}, id=3), "no actor has the id 3"),
        (with_bad({"sped": "f32"}, sped=1), "did you mean 'speed'"),
        (with_bad({}, speed=math.nan), "finite"),
        (with_bad({"count": "f32"}, count=0.5), "whole number"),
        (with_bad({"alert": "f32"}, alert=1), "true or false"),
        (with_bad({}, position=[math.inf, 0, 0]), "actor 'bob' (id 2): position"),
        (with_bad({}, move=[0, math.nan, 0]), "actor 'bob' (id 2): move"),
        (with_bad({}, id=0), "no actor has the id 0"),
        (with_bad({}, rotation=[0, 0, 0, 0]), "rotation"),
        (bulk(PARAMS, [GOOD], world="mian"), "mian"),
        (good[:-2] + b"\x10\0", "unknown flags"),
        (good[:-1] + b"\x02", "param number 2 of 1"),
        (good.replace(b"speed\0", b"speed\4"), "unknown type 4"),
        (good + b"\0", "after its last actor"),
        (b"\1" + good[1:], "type 2 and version 1"),
        (good[:2] + b"\2" + good[3:], "must be 0"),
        (good[:8] + struct.pack("BB", 128, 2) + b"w" * 256, "at most 255"),
        *[(good[:size], "cut short") for size in range(len(good))],
    ]:
        assert complaint in send(client, message)["error"]["message"], message
    assert client.call("world.get")["hash"] == before
    assert "result" in send(client, good)
    assert client.call("world.get")["hash"] != before


def march(tick=None, x=1):
    return bulk(PARAMS, [{"id": id, "speed": x, "position": [x, 0, id]} for id in (1, 2)],
                tick=tick)


def skipped_in(events):
    return [(event["tick"], event["data"]["skipped"]) for event in standing(events).values()
            if event["name"] == "input.failed"]


@pytest.mark.parametrize("when", ["on time", "early", "late", "before the cause"])
@pytest.mark.parametrize("method, params, why", [
    ("actor.despawn", {}, "id 1: there is no such actor"),
    ("actor.attach", {"to": "bob"}, "is attached to 'bob'")])
def test_an_entry_that_its_actor_cannot_take_is_passed_over(client, method, params, why, when):
    cause = (method, {"actor": "ann", "tick": 1, **params})
    if when != "before the cause":
        client.batch(cause)
    events = client.step({"early": 0, "late": 5}.get(when, 3))
    result = send(client, march(tick=3, x=2))["result"]
    assert result == ({"skipped": [1]} if when in ("on time", "late") else {})
    events += client.step(6 - client.call("world.stats")["tick"])
    if when == "before the cause":
        client.batch(cause)
    events += client.step(0)
    assert skipped_in(events) == [(4, [1])]
    assert any(why in event["data"]["message"] for event in events
               if event["name"] == "input.failed")
    bob = client.call("actor.get", actor="bob")
    assert (bob["position"], bob["params"]["speed"]) == ([2, 0, 2], 2)
    if method == "actor.attach":
        assert client.call("actor.get", actor="ann")["params"]["speed"] == 0


def test_an_attached_actor_takes_an_entry_of_params_alone(client):
    client.call("actor.attach", actor="ann", to="bob")
    assert send(client, bulk(PARAMS, [{"id": 1, "speed": 3}]))["result"] == {}
    assert client.call("actor.get", actor="ann")["params"]["speed"] == 3


def test_a_mistake_in_the_entry_of_an_actor_that_has_gone_refuses_the_message(client):
    client.call("actor.despawn", actor="bob")
    before = hash_of(client)
    for mistake in {"speed": math.inf}, {"rotation": [0, 0, 0, 0]}, {"move": [math.nan, 0, 0]}:
        assert "id 2" in send(client, with_bad({}, **mistake))["error"]["message"]
    assert hash_of(client) == before


def test_a_waiting_message_may_have_an_actor_whose_spawn_waits_too(client):
    id = client.call("actor.spawn", character="statue", name="later", tick=2)["id"]
    for tick in 1, 2:
        assert "result" in send(client, bulk({}, [{"id": id, "move": [tick, 0, 0]}], tick=tick))
    assert skipped_in(client.step(3)) == [(2, [id])]
    assert client.call("actor.get", actor="later")["position"] == [2, 0, 0]


def test_a_param_that_a_reload_removes_costs_only_the_entries_that_set_it(daemon, client):
    send(client, bulk(PARAMS, [{"id": 2, "count": 1}, GOOD], tick=1))
    daemon.script.write_text(SCRIPT.replace("count = anim.int(0),", ""))
    client.call("world.reload")
    assert skipped_in(client.step(2)) == [(2, [2])]
    assert client.call("actor.get", actor="ann")["position"] == [1, 1, 1]


def test_late_despawns_and_attachments_end_as_actor_set_for_each_entry_would(serve, examples):
    dice = random.Random(5)
    late, plain = (serve(SCRIPT, "--assets", examples).connect() for _ in range(2))
    names = [f"s{id}" for id in range(3, 15)]
    for each in late, plain:
        each.batch(*[("actor.spawn", {"character": "statue", "name": name}) for name in names])
    causes = {tick: dice.choice([("actor.despawn", {}), ("actor.attach", {"to": "ann"})])
              for tick in range(len(names))}
    for tick, (method, params) in causes.items():
        entries = [{"id": id, "speed": tick, **dice.choice([{}, {"move": [id, 0, tick]}])}
                   for id in dice.sample(range(3, 15), 9)]
        send(late, bulk(PARAMS, entries))
        plain.send([plain.request("actor.set", actor=f"s{entry['id']}", params={"speed": tick},
                                  move=entry.get("move")) for entry in entries])
        plain.reply()
        plain.call(method, actor=names[tick], **params)
        late.step(), plain.step()
    for tick in dice.sample(list(causes), len(causes)):
        late.call(causes[tick][0], actor=names[tick], tick=tick, **causes[tick][1])
    assert hash_of(late) == hash_of(plain)


@pytest.mark.parametrize("stored_as, x", [(b"\4bulk", 1), (b"\0", 5)])
def test_a_message_in_an_older_file_still_fails_whole(serve, examples, tmp_path, stored_as, x):
    flags = ("--assets", examples, "--state", tmp_path / "state")
    save = tmp_path / "state/main.save"
    daemon = serve(SCRIPT, *flags)
    client = daemon.connect()
    send(client, march(tick=1))
    client.call("actor.despawn", actor="ann")
    assert daemon.stop() == 0
    fields = read_fields(save.read_bytes())
    waiting = dict(fields)["input"]
    kind, packed = dict(waiting)["packed"]
    waiting[-1] = "packed", (kind, packed.replace(b"\4bulk", stored_as))
    save.write_bytes(write_save(fields))
    client = serve(daemon.script, *flags).connect()
    client.step()
    assert client.call("actor.get", actor="bob")["position"][0] == x
