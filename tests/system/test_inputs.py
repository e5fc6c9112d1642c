"""Every kind of input, with every argument, has one effect however it reaches its tick."""
import json
import random
import struct
import subprocess
from pathlib import Path

import pytest

import kept_save
from busy_world import hash_of
from save_format import read_fields, write_save
from wire_writer import bulk

ROOT = Path(__file__).resolve().parents[2]
DATA = {"list": [1, -2.5, "é", True, False, None, [], {}], "long": list(range(200))}
BULK = bulk({"speed": "f32", "mouth": "f64", "kick": "bool"}, [
    {"id": 1, "position": [1, 0, 2], "rotation": [0, 1, 0, 1], "speed": 0.1, "kick": True},
    {"id": 2, "mouth": 1, "position": [0, 0, 3], "teleport": True, "move": [1, 0, 0]}])
IMPORT = {"actor": "a"}

# One for each tick, from 1.
INPUTS = [
    ("actor.spawn", {"character": "hopper", "name": "d", "position": [1, -0.0, 0],
                     "rotation": [0, 1, 0, 2], "params": {"speed": 0.3}, "vars": {"kept": DATA}}),
    ("actor.set", {"actor": "d", "params": {"mouth": 1, "kick": True}, "vars": {"pokes": 4},
                   "position": [0, 0, 1], "rotation": [0, 1, 0, 0], "teleport": True,
                   "move": [0.1, 0, 0.2], "time_scale": 0.9, "launch": [0, 2, 0]}),
    ("actor.send", {"actor": "a", "name": "poke", "data": DATA}),
    ("actor.go", {"actor": "b", "state": "move", "layer": "base", "fade": 0.7, "time": 0.1,
                  "curve": "inertial", "restart": True}),
    ("actor.follow", {"actor": "c", "leader": "a", "layer": "base", "leader_layer": "base",
                      "fade": 0.4}),
    ("actor.attach", {"actor": "d", "to": "a", "socket": "head", "offset": [0, 0.5, 0],
                      "rotation": [1, 0, 0, 1]}),
    ("actor.attach", {"actor": "c", "to": "b", "stay": True}),
    ("actor.detach", {"actor": "d"}),
    ("actor.impulse", {"actor": "a", "velocity": [1, 2, 3], "part": "tail",
                       "position": [0, 1, 0], "radius": 2}),
    ("actor.reset_physics", {"actor": "b", "part": "tail"}),
    ("actor.start", {"actor": "b", "sequence": "pause"}),
    ("actor.stop", {"actor": "b", "sequence": "pause"}),
    ("actor.pair", {"actor": "a", "partner": "d", "state": "move", "partner_state": "move",
                    "layer": "base", "partner_layer": "base", "offset": [1, 0, 1], "turn": 90,
                    "anchor": "self", "ease": 0.3, "fade": 0.1}),
    ("actor.import", IMPORT),
    ("world.set", {"gravity": [0, -5, 0], "wind": [3, 0, 0], "gusts": 0.5, "time_scale": 0.8}),
    ("bulk", {}),
    ("actor.despawn", {"actor": "c"}),
]
END = len(INPUTS) + 2


@pytest.fixture(autouse=True)
def world(tmp_path):
    """The kept save's, with a sequence and a mover."""
    global WORLD
    WORLD = tmp_path / "world.lua"
    (tmp_path / "hopper.glb").write_bytes((kept_save.FOLDER / "hopper.glb").read_bytes())
    WORLD.write_text((kept_save.FOLDER / "world.lua").read_text().replace(
        'model = "hopper.glb",',
        'model = "hopper.glb", anim.mover "body" {}, anim.sequence "pause" { anim.wait(9) },'))


@pytest.fixture(autouse=True)
def exported(serve, world):
    if "state" not in IMPORT:
        client = serve(WORLD).connect()
        client.step(3)
        IMPORT["state"] = client.call("actor.export", actor="b")["state"]


def send(client, tick):
    method, params = INPUTS[tick - 1]
    if method != "bulk":
        client.call(method, tick=tick, **params)
        return
    # Byte 2 says that a tick follows the world's name.
    client.send_binary(BULK[:2] + b"\1" + BULK[3:13] + struct.pack("<q", tick) + BULK[13:])
    assert "result" in client.reply()


def send_all(client):
    for tick in range(1, len(INPUTS) + 1):
        send(client, tick)


@pytest.fixture
def on_time(serve):
    """The hash at the end, when each input comes at its own tick."""
    client = serve(WORLD).connect()
    for tick in range(1, len(INPUTS) + 1):
        client.step()
        before = hash_of(client)
        send(client, tick)
        assert hash_of(client) != before, INPUTS[tick - 1]
    client.step(2)
    return hash_of(client)


def replay(animd, recording):
    return subprocess.run([animd, "replay", recording], capture_output=True, text=True, timeout=60)


def test_the_list_has_every_argument_of_every_input():
    for method in json.loads((ROOT / "protocol/openrpc.json").read_text())["methods"]:
        names = {each.get("name") or each["$ref"].split("/")[-1] for each in method["params"]}
        used = {key for name, params in INPUTS if name == method["name"] for key in params}
        assert "tick" not in names or used == names - {"world", "tick"}, method["name"]


def test_late_inputs_are_resimulated_and_replayed(serve, animd, tmp_path, on_time):
    daemon = serve(WORLD, "--record", tmp_path / "late.rec")
    client = daemon.connect()
    client.step(END)
    send_all(client)
    assert hash_of(client) == on_time
    assert daemon.stop() == 0
    assert replay(animd, tmp_path / "late.rec").stdout == (
        f"main: agrees; replayed {END} ticks and {len(INPUTS)} inputs\n")


def test_pending_inputs_outlast_a_restore_and_a_save(serve, tmp_path, on_time):
    daemon = serve(WORLD, "--state", tmp_path / "state")
    client = daemon.connect()
    send_all(client)
    snapshot = client.call("world.snapshot")["snapshot"]
    client.step(END)
    assert hash_of(client) == on_time
    client.call("world.restore", snapshot=snapshot)
    assert daemon.stop() == 0
    client = serve(WORLD, "--state", tmp_path / "state").connect()
    client.step(END)
    assert hash_of(client) == on_time


def test_a_what_if_gives_the_hash_that_its_inputs_would(serve):
    client = serve(WORLD).connect()
    inputs = [{"method": method, "params": {**params, "tick": tick}}
              for tick, (method, params) in enumerate(INPUTS, 1) if method != "bulk"]
    supposed = client.call("world.what_if", inputs=inputs[::-1], ticks=END, actors=[])["hash"]
    client.batch(*((each["method"], each["params"]) for each in inputs))
    client.step(END)
    assert hash_of(client) == supposed


def test_a_pending_input_that_cannot_be_read_is_kept_and_fails_at_its_tick(serve, tmp_path):
    flags, save = ("--state", tmp_path / "state"), tmp_path / "state/main.save"
    daemon = serve(WORLD, *flags)
    daemon.connect().call("actor.detach", actor="a", tick=2)
    assert daemon.stop() == 0
    fields = read_fields(save.read_bytes().replace(b"actor.detach", b"actor.vanish"))
    save.write_bytes(write_save(fields))
    daemon = serve(WORLD, *flags)
    daemon.connect().step()
    assert daemon.stop() == 0
    [event] = [event for event in serve(WORLD, *flags).connect().step(2)
               if event["name"] == "input.failed"]
    assert (event["tick"], event["data"]["method"]) == (3, "actor.vanish")


def test_inputs_that_were_stored_as_the_client_wrote_them_still_replay(animd):
    """One world resumes from a save in which all of INPUTS are pending, and to another they come
    late. Each has `world`, and a null for every argument that it leaves out."""
    result = replay(animd, ROOT / "tests/fixtures/inputs1.rec")
    assert (result.returncode, result.stderr) == (0, "")
    assert [line.split("; ")[-1] for line in result.stdout.splitlines()] == [
        "replayed 15 ticks and 0 inputs", "replayed 15 ticks and 13 inputs"]


def test_an_input_can_be_stamped_only_so_far_ahead(serve, small_world):
    client = serve(small_world).connect()
    client.step(3)
    last = 3 + 3600 * 60
    client.call("actor.detach", actor="hero", tick=last)
    error = client.refusal("actor.detach", actor="hero", tick=last + 1)
    assert error.code == -32001 and "--limit input-ahead" in error.message
    client.send_binary(bulk({}, [{"id": 1}], tick=1798720000000))
    assert "too far ahead: the world is at tick 3" in client.reply()["error"]["message"]


def test_stored_inputs_may_be_further_ahead_than_the_limit(serve, small_world, tmp_path):
    flags = ("--state", tmp_path / "state")
    daemon = serve(small_world, *flags)
    daemon.connect().call("actor.set", actor="hero", move=[1, 0, 0], tick=100)
    assert daemon.stop() == 0
    client = serve(small_world, *flags, "--limit", "input-ahead=1s").connect()
    assert "1 s" in client.refusal("actor.detach", actor="hero", tick=100).message
    client.step(100)
    assert client.call("actor.get", actor="hero")["position"] == [1, 0, 0]


def test_a_waiting_input_is_checked_against_the_spawn_that_comes_before_it(serve, small_world):
    client = serve(small_world).connect()
    for number in range(1, 41):
        client.call("actor.spawn", character="figure", name=f"f{number}", tick=2 * number)
    client.step(20)
    for number in range(11, 41):
        client.refusal("actor.detach", actor=f"f{number}", tick=2 * number - 1)
        client.call("actor.set", actor=f"f{number}", move=[number, 0, 0], tick=2 * number)
    assert client.step(60) == []
    assert client.call("actor.get", actor="f40")["position"] == [40, 0, 0]


def test_spawns_despawns_and_attachments_do_in_a_batch_what_they_do_singly(serve, small_world):
    """Within a batch, despawned actors stay in the world's list. A restore spoils what riders
    know of their siblings."""
    dice, alive, calls = random.Random(2), [], []
    for _ in range(400):
        name = f"a{dice.randrange(30)}"
        if name not in alive:
            alive.append(name)
            calls.append(("actor.spawn", {"character": "figure", "name": name}))
        elif dice.random() < 0.3:
            alive.remove(name)
            calls.append(("actor.despawn", {"actor": name}))
        else:
            calls.append(dice.choice([("actor.attach", {"actor": name, "to": "hero"})] * 2
                                     + [("actor.detach", {"actor": name})]))
    batched, single = (serve(small_world).connect() for _ in range(2))
    batched.batch(*calls[:200])
    snapshot = batched.call("world.snapshot")["snapshot"]
    batched.batch(*calls[200:], ("world.restore", {"snapshot": snapshot}), *calls[200:])
    riders = set()
    for method, params in calls:
        single.call(method, **params)
        (riders.add if method == "actor.attach" else riders.discard)(params.get("actor"))
    assert hash_of(batched) == hash_of(single)
    report = batched.batch(("actor.set", {"actor": "hero", "move": [1, 0, 0]}),
                           ("world.step", {"ticks": 0, "report": True}))[1]["report"]
    assert report["names"] == ["hero", *alive]
    assert report["positions"][3::3] == [name in riders for name in alive]
