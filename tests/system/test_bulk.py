"""The binary message that changes many actors at once."""
import math
import struct

from stream_tools import SCRIPT, Frames
from stream_tools import client_fixture, daemon_fixture  # noqa: F401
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
        (with_bad({}, rotation=[0, 0, 0, 0]), "rotation"),
        (bulk(PARAMS, [GOOD], world="mian"), "mian"),
        (good[:-2] + b"\x08\0", "unknown flags"),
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
