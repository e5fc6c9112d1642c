"""Recipes in the C client, against what a real daemon evaluates itself."""
import base64
import json
import socket
import struct
import subprocess
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from harness import RpcError
from stream_tools import turn
from test_client_c import address, build, prefix  # noqa: F401

WORLD = Path(__file__).with_name("recipe_world.lua").read_text()
HEM = "cape3_6"


class Player:
    def __init__(self, process):
        self.process = process
        self.first = json.loads(process.stdout.readline())

    def ask(self, command, tick=0):
        print(command, tick, file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


@pytest.fixture(scope="module")
def probe(prefix):  # noqa: F811
    return build(prefix, Path(__file__).with_name("recipe_probe.c"))


@pytest.fixture
def play(probe):
    processes = []
    with ExitStack() as stack:
        def start(place, *token, **params):
            command = [probe, place, json.dumps({"format": "recipe", **params}), *token]
            processes.append(stack.enter_context(subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)))
            return Player(processes[-1])
        yield start
    assert not any(process.returncode for process in processes)


@pytest.fixture
def daemon(serve, examples):
    return serve(WORLD, "--assets", examples)


def spawn(client, character, name="a", **params):
    client.call("actor.spawn", character=character, name=name, **params)


def error(seen, truth):
    """Metres, for the worst point 3 cm from any joint."""
    pairs = [(joint, truth["joints"][name]) for name, joint in seen["joints"].items()]
    return max(np.linalg.norm(np.subtract(a["position"], b["position"])) +
               0.03 * np.linalg.norm(turn(a["rotation"]) - turn(b["rotation"])) for a, b in pairs)


def assert_same(frame, client, name="a"):
    seen, truth = frame["actors"][name], client.call("actor.pose", actor=name)
    assert frame["tick"] == truth["tick"]
    assert error(seen, truth) <= 0.001
    for kind in ("morphs", "curves"):
        assert seen[kind] == pytest.approx(truth.get(kind, {}), abs=1 / 255)


def step(client, player, ticks):
    return player.ask("tick", client.call("world.step", ticks=ticks)["tick"])


def test_every_feature_is_within_a_millimetre(daemon, play):
    client = daemon.connect()
    spawn(client, "hero", position=[1, 0, 2], rotation=[0, 0.6, 0, 0.8])
    player = play(daemon.address)
    assert_same(player.first, client)
    assert player.first["actors"]["a"]["joints"].keys() > {"palm", "ponytail6"}
    for change in [{"speed": 3}, {"jump": True}, {"legs": 0.9, "lean": -20, "viseme": 2},
                   {"handle": [1.4, 1.6, 2.2], "gaze": [-3, 0, 0]}, {"wave": 0, "seen": False}]:
        client.call("actor.set", actor="a", params=change, move=[0.02, 0, 0.03])
        for _ in range(3):
            assert_same(step(client, player, 4), client)


def test_a_fast_swing_is_right_between_frames(daemon, play):
    client = daemon.connect()
    spawn(client, "plain")
    client.call("actor.go", actor="a", state="attack", fade=0)
    client.call("world.step", ticks=12)
    players = [play(daemon.address, rate=10, format=each) for each in ("recipe", "raw")]
    truths = [client.call("actor.pose", actor="a") for _ in range(24) if client.call("world.step")]
    worst = []
    for player in players:
        player.ask("tick", 36)
        worst.append(max(error(player.ask("at", truth["tick"])["actors"]["a"], truth)
                         for truth in truths))
    assert worst[0] <= 0.001 and worst[1] > 0.05


def test_a_stopped_swing_is_still_between_frames(daemon, play):
    client = daemon.connect()
    spawn(client, "plain")
    client.call("actor.go", actor="a", state="attack", fade=0)
    player = play(daemon.address, rate=10)
    step(client, player, 24)
    client.call("actor.set", actor="a", time_scale=0)
    step(client, player, 18)
    truth = client.call("actor.pose", actor="a")
    for tick in range(24, 42):
        assert error(player.ask("at", tick)["actors"]["a"], truth) <= 0.001, tick


def test_a_swing_with_a_hit_stop_is_rewound_as_it_was_drawn(daemon, play):
    client = daemon.connect()
    spawn(client, "plain")
    client.call("actor.go", actor="a", state="attack", fade=0)
    player = play(daemon.address, rate=10)
    client.call("actor.set", actor="a", time_scale=0, tick=22)
    client.call("actor.set", actor="a", time_scale=1, tick=29)
    step(client, player, 36)
    for tick in range(18, 36):
        rewound = client.call("actor.pose", actor="a", time=tick / 60, rate=10)
        assert error(player.ask("at", tick)["actors"]["a"], rewound) <= 0.001, tick


def test_some_joints_a_late_character_and_a_player(daemon, play):
    client = daemon.connect()
    spawn(client, "plain")
    token = client.call("view.set", view="own", actors=["a", "b"])["token"]
    player = play(daemon.address, token, joints=["leftHand"])
    spawn(client, "hero", "b")
    frame = step(client, player, 1)
    for name in "ab":
        assert list(frame["actors"][name]["joints"])[-2:] == ["leftLowerArm", "leftHand"]
        assert error(frame["actors"][name], client.call("actor.pose", actor=name)) <= 0.001


def test_a_reload_and_a_new_daemon_bring_the_new_character(serve, examples, play, tmp_path,
                                                           address):  # noqa: F811
    script = tmp_path / "world.lua"
    text = WORLD.replace("anim.world {}", 'anim.world { on_start = function(world) '
                         'world:spawn("hero", { name = "a" }) end }')
    script.write_text(text)
    daemon = serve(script, "--assets", examples, listen=[address])
    client, player = daemon.connect(), play(address)
    step(client, player, 10)
    script.write_text(text.replace('clip "wave"', 'clip "attack"').replace("1.2,", "0.8,"))
    client.call("world.reload")
    assert_same(player.ask("key"), client)
    assert_same(step(client, player, 5), client)
    assert daemon.stop() == 0
    script.write_text(text.replace("1.2,", "2,"))
    client = serve(script, "--assets", examples, listen=[address]).connect()
    assert_same(player.ask("key"), client)
    assert_same(step(client, player, 5), client)


def hem(actor):
    return np.array(actor["joints"][HEM]["position"])


def test_a_cape_moves_in_the_client_and_costs_the_server_nothing(daemon, play):
    client = daemon.connect()
    spawn(client, "caped")
    spawn(client, "plain", "rigid")
    player = play(daemon.address, rate=20)
    client.call("world.set", wind=[0, 0, -12])
    frame = step(client, player, 60)["actors"]
    assert hem(frame["a"])[2] < hem(frame["rigid"])[2] - 0.2
    past = client.call("world.history", time=0.9)["actors"]
    assert past["a"]["joints"] == past["rigid"]["joints"]


def test_cosmetic_parts_do_as_they_would_in_the_daemon(daemon, play):
    client = daemon.connect()
    for index in range(10):
        spawn(client, "caped", f"a{index}", params={"speed": index / 4})
    client.call("actor.pose", actor="a9")
    player = play(daemon.address)
    a9 = {"actor": "a9"}
    for method, params in [
            ("actor.impulse", {**a9, "velocity": [3, 0, -2]}),
            ("actor.set", {**a9, "params": {"gravity": -1}}),
            ("actor.set", {**a9, "position": [0.5, 0, 0], "rotation": [0, 1, 0, 0],
                           "teleport": True}),
            ("actor.go", {**a9, "state": "bow", "time": 0.3, "fade": 0}),
            ("actor.set", {**a9, "time_scale": 0}),
            ("actor.set", {**a9, "time_scale": 0.5}),
            ("actor.set", {**a9, "position": [90, 0, 0], "time_scale": 1}),
            ("actor.reset_physics", a9),
            ("world.set", {"gravity": [5, -5, 0], "wind": [1, 0, 0], "gusts": 0})]:
        client.call(method, **params)
        frame = step(client, player, 8)
        assert error(frame["actors"]["a9"], client.call("actor.pose", **a9)) <= 0.005, params
        strands = np.array(client.call("actor.points", **a9, part="tassel")["strands"])
        for ends in np.reshape(frame["hair"][9], (20, 2, 3)):
            assert np.abs(strands[:, [0, -1]] - ends).max(axis=(1, 2)).min() <= 0.005, params


LEVELS = """
local anim = require "animd"
anim.character "lift" {}
anim.character "pole" {
  anim.cloth "rope" { grid = { columns = 1, rows = 8, origin = { 0, 1, 0 }, down = { 1.5, 0, 0 } },
                      damping = 5, radius = 0.02, colliders = { "course", "lift" },
                      cosmetic = true },
}
anim.world {
  anim.level "unmet" { model = "course.glb", nodes = "wall" },
  anim.level "course" { model = "course.glb", nodes = "floor", position = { 0, 0.25, 0 } },
  anim.level "lift" { model = "lift.glb", actor = "lift" },
}
"""


def test_cloth_lies_on_a_level_and_rises_with_a_lift(serve, examples, play):
    daemon = serve(LEVELS, "--assets", examples)
    client = daemon.connect()
    spawn(client, "pole")
    spawn(client, "lift", "lift")
    player = play(daemon.address, rate=20)

    def lowest(frame):
        return min(joint["position"][1] for joint in frame["actors"]["a"]["joints"].values())

    assert lowest(step(client, player, 90)) == pytest.approx(0.27, abs=0.003)
    for _ in range(20):
        client.call("actor.set", actor="lift", move=[0, 0.025, 0])
        step(client, player, 3)
    assert lowest(step(client, player, 30)) == pytest.approx(0.52, abs=0.003)


def test_hair_stays_on_the_head_between_frames(daemon, play):
    client = daemon.connect()
    spawn(client, "caped")
    client.call("actor.go", actor="a", state="jump", fade=0)
    player = play(daemon.address, rate=5)
    step(client, player, 36)

    def roots_from_head(frame):
        head = frame["actors"]["a"]["joints"]["head"]
        roots = np.reshape(frame["hair"][0], (20, 2, 3))[:, 0]
        return (roots - head["position"]) @ turn(head["rotation"])

    for tick in (17.5, 30):
        assert roots_from_head(player.ask("at", tick)) == pytest.approx(
            roots_from_head(player.first), abs=1e-4)


def compiled(client, character):
    data = b""
    while piece := client.call("character.compiled", character=character, offset=len(data))["data"]:
        data += base64.b64decode(piece)
    return data


def test_a_compiled_character_has_no_secrets(daemon):
    data = compiled(daemon.connect(), "hero")
    assert b"leftHand" in data and b"two_bone" in data
    for secret in (b"treasure", b"assassin", b"luck", b".lua", b".glb", b"return",
                   struct.pack("<d", 0.987654321)):
        assert secret not in data


def test_the_hash_follows_what_a_client_needs(serve, examples, tmp_path):
    script = tmp_path / "world.lua"
    script.write_text(WORLD)
    client = serve(script, "--assets", examples).connect()
    first = client.call("character.compiled", character="caped")
    assert len(compiled(client, "caped")) == first["size"]
    with pytest.raises(RpcError, match=f"from 0 to {first['size']}"):
        client.call("character.compiled", character="caped", offset=first["size"] + 1)
    script.write_text(WORLD.replace("the oak", "the elm").replace("fade = 0.2", "fade = 0.4"))
    client.call("world.reload")
    assert client.call("character.compiled", character="caped", hash=first["hash"]) == first
    script.write_text(WORLD.replace("radius = 0.125", "radius = 0.2"))
    client.call("world.reload")
    with pytest.raises(RpcError, match="a reload has changed it"):
        client.call("character.compiled", character="caped", hash=first["hash"])


def test_a_damaged_character_is_reported_and_its_actors_left_out(daemon, probe,
                                                                 address):  # noqa: F811
    client = daemon.connect()
    spawn(client, "plain")
    client.call("subscribe", format="recipe")
    [frame], data = client.binary, compiled(client, "plain")[:-1]
    with socket.socket(socket.AF_UNIX) as listener:
        listener.settimeout(60)
        listener.bind(address.removeprefix("unix:"))
        listener.listen()
        with subprocess.Popen([probe, address, "{}"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              text=True) as process, listener.accept()[0] as link:
            link.sendall(struct.pack("<BI", 0, len(frame)) + frame)
            pieces = [{"size": len(data), "data": base64.b64encode(piece).decode()}
                      for piece in (data[:1000], data[1000:])]
            for result, line in zip([{"subscription": 1}, *pieces], link.makefile()):
                reply = {"id": json.loads(line)["id"], "result": result}
                link.sendall(json.dumps(reply).encode() + b"\n")
            player = Player(process)
            assert player.first["actors"] == {}
            assert "'plain': the compiled character's hash is" in player.ask("key")["failure"]


def test_a_switched_mesh_changes_on_its_tick(serve, examples, play):
    daemon = serve("""local anim = require "animd"
      anim.character "c" { model = "mannequin.glb", params = { shown = true },
                           anim.mesh "face" { visible = "shown" } }""", "--assets", examples)
    client = daemon.connect()
    spawn(client, "c")
    player = play(daemon.address)
    for shown in False, True:
        client.call("actor.set", actor="a", params={"shown": shown})
        assert step(client, player, 1)["actors"]["a"]["curves"] == {"hidden:face": 1 - shown}


def test_ik_holds_in_a_hit_stop_at_a_cut(serve, examples, play):
    daemon = serve("""local anim = require "animd"
      anim.character "c" { model = "mannequin.glb",
        anim.layer "base" {
          anim.state "idle" { play = anim.clip "idle" },
          anim.state "run" { play = anim.clip "run", on_enter = function(a) a:hit_stop(0.1) end } },
        anim.ik "hold" { solver = "two_bone", part = "left_arm", target = { 0.25, 1.8, 0 } } }""",
                   "--assets", examples)
    client = daemon.connect()
    spawn(client, "c")
    player = play(daemon.address)
    step(client, player, 20)
    client.call("actor.go", actor="a", state="run", fade=0)
    for _ in range(4):
        frame = step(client, player, 2)
        assert_same(frame, client)
        hand = frame["actors"]["a"]["joints"]["leftHand"]["position"]
        assert hand == pytest.approx([0.25, 1.8, 0], abs=0.002)
