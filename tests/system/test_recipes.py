"""The stream of recipes: its bytes, its accuracy, and the queries that rewind as its clients draw.

`ANIMD_NEW_VECTORS=1` writes protocol/vectors/recipes/ anew."""
import copy
import json
import os
import random
import time
from pathlib import Path

import numpy as np
import pytest

import busy_world
from gltf_builder import Builder
from harness import RpcError
from nats_tools import eventually
from recipe_reference import Decoder
from stream_tools import Frames, run
from test_client_c import prefix  # noqa: F401
from test_client_recipes import WORLD, error, play, probe  # noqa: F401
from test_slow_link import acknowledge
from wire_reference import Malformed

VECTORS = Path(__file__).parents[2] / "protocol/vectors/recipes"

# Clients run cosmetic parts themselves, so those are not compared.
BUSY = busy_world.SCRIPT.replace('root = "cape*_1", cosmetic = true', 'root = "cape1_1"').replace(
    'anim.cloth "cape"', 'anim.chain "cape"')

FIGHT = """
local anim = require "animd"
local clip, state = anim.clip, anim.state
anim.character "fighter" {
  model = "mannequin.glb", params = { speed = 1, aim = 0 },
  anim.layer "base" {
    state "move" { play = anim.blend1d { by = "speed", { 0, clip "walk" }, { 4, clip "run" } } },
    state "attack" { play = clip "attack" { speed = 1.5 } },
    state "jump" { play = clip "jump" },
  },
  anim.ik "gaze" { solver = "look_at", root = "chest", tip = "head", target = { 2, 1, 1 },
                   weight = "aim" },
  anim.hitbox "fist" { joint = "rightHand", radius = 0.01 },
  on_event = function(actor, event)
    if event.name == "look" then actor.vars.hits = #actor.world:overlap(event.data) end
  end,
}
anim.character "sword" { model = "mannequin.glb", scale = 0.2,
                         anim.hitbox "tip" { joint = "head", radius = 0.01 } }
anim.world { on_start = function(world) world:spawn("fighter", { name = "a" }) end }
"""


def recipes(client, **params):
    frames = Frames(client, format="recipe", events=False, **params)
    frames.decoder = Decoder()
    return frames


def assert_all_close(frame, client, precision=0.001):
    truths = client.batch(*(("actor.pose", {"actor": name}) for name in frame["actors"]))
    for (name, seen), truth in zip(frame["actors"].items(), truths):
        assert truth["tick"] == frame["tick"]
        assert error(seen, truth) <= precision, (name, frame["tick"])


@pytest.mark.parametrize("seed", [1, *(pytest.param(n, marks=pytest.mark.slow) for n in (2, 3, 4))])
def test_a_busy_world_is_within_the_precision_with_late_inputs(serve, examples, play,  # noqa: F811
                                                               seed):
    daemon = serve(BUSY, "--assets", examples)
    client, dice = daemon.connect(), random.Random(seed)
    inputs = busy_world.random_inputs(seed, 0, 150)
    players = [(play(daemon.address, rate=20), 0.001)]
    for now in range(0, 150, 3):
        for tick in sorted(inputs.keys() & range(now, now + 3)):
            method, params = inputs[tick]
            late = {"tick": max(now - dice.randint(0, 9), 0)} if method == "actor.go" else {}
            client.call(method, **params, **late)
        client.step(3)
        frames = [player.ask("tick", now + 3) for player, _ in players]
        for frame, (_, precision) in zip(frames, players):
            if len(players) == 1 or dice.random() < 0.5:
                assert_all_close(frame, client, precision)
        if now in (60, 90):
            precision = 0.001 if now == 60 else 0.0001
            players.append((play(daemon.address, rate=20, precision=precision), precision))
            assert_all_close(players[-1][0].first, client, precision)


def jump_about(client, dice):
    client.call("actor.go", actor="a", state=dice.choice(["move", "attack", "jump"]),
                time=dice.uniform(0, 0.5), curve="inertial", fade=0.4, restart=True)


def test_a_jump_costs_less_than_a_pose_and_errors_do_not_build_up(serve, examples,
                                                                  play):  # noqa: F811
    daemon = serve(FIGHT, "--assets", examples)
    client, dice = daemon.connect(), random.Random(5)
    frames, player, sizes = recipes(client), play(daemon.address), []
    for jump in range(40):
        jump_about(client, dice)
        frames.take()
        client.step(12)
        messages = frames.take_messages()
        sizes.append(len(messages[0]) - 29)
        poses = [op["pose"] for message in messages
                 for op in frames.decoder.decode(message)["actors"]["a"]["record"]["ops"]
                 if "pose" in op]
        assert poses
        assert_all_close(player.ask("tick", 12 * jump + 12), client)
    # Two poses of 20 moving joints, at even one byte a number, would be 120.
    assert np.median(sizes) < 80


def test_merged_fades_and_their_corrections_are_sent_as_poses(serve, examples,
                                                              play):  # noqa: F811
    daemon = serve(FIGHT, "--assets", examples)
    client, kinds = daemon.connect(), set()
    frames, player = recipes(client), play(daemon.address)
    for turn in range(1, 13):
        client.call("actor.go", actor="a", state=["move", "attack", "jump"][turn % 3], fade=2,
                    restart=True)
        client.step(7)
        kinds |= {op["head"][0] for message in frames.take_messages()
                  for op in frames.decoder.decode(message)["actors"]["a"]["record"]["ops"]}
        assert_all_close(player.ask("tick", 7 * turn), client)
    assert {1, 8} <= kinds


def test_rounding_never_takes_a_clip_over_a_step_or_a_seam(serve, tmp_path, play):  # noqa: F811
    gltf = Builder()
    gltf.node("root")
    gltf.animation("steps")
    gltf.channel(0, "translation", [n / 30 for n in range(8)], [[n, 0, 0] for n in range(8)],
                 "STEP")
    gltf.save(tmp_path / "steps.glb")
    daemon = serve("""
        local anim = require "animd"
        anim.character "c" { model = "steps.glb",
          anim.layer "base" { anim.state "on" { play = anim.clip "steps" } } }""")
    client = daemon.connect()
    client.call("actor.spawn", character="c", name="a")
    player = play(daemon.address)
    for tick in range(1, 45):
        client.step()
        assert_all_close(player.ask("tick", tick), client)


def test_frames_go_on_through_tiers_leaving_a_restore_and_a_reload(serve, examples):
    client = serve(FIGHT, "--assets", examples).connect()
    client.call("actor.spawn", character="fighter", name="b")
    snapshot = client.call("world.snapshot")["snapshot"]
    frames = recipes(client, near={"actor": "a", "radius": 20},
                     tiers=[{"distance": 5, "rate": 10, "precision": 0.01}])
    ticks = set()
    for tick in range(1, 91):
        place = [30 - abs(30 - tick * 2 / 3), 0, 0.123]
        client.call("actor.set", actor="b", position=place)
        client.step()
        actor = frames.last()["actors"].get("b")
        assert (actor is None) == (place[0] > 22 if tick < 45 else place[0] >= 20) or tick == 33
        if actor and actor["tick"] == tick:
            ticks.add(tick)
            assert actor["position"] == pytest.approx(place, abs=0.01 if place[0] > 4 else 0.001)
    assert {1, 2, 3, 18, 24, 89, 90} <= ticks and not {19, 20, 23} & ticks
    client.call("world.restore", snapshot=snapshot)
    client.call("world.reload")
    client.call("world.set", wind=[1, 2, 3])
    client.step()
    assert [frame["epoch"] for frame in frames.take()] == [1, 2, 2]
    assert frames.decoder.weather[3:6] == [1, 2, 3]
    assert frames.decoder.rigs[0]["hash"] == client.call("character.compiled",
                                                         character="fighter")["hash"]


def test_after_skipped_frames_a_delta_leads_to_the_present(serve, examples):
    daemon = serve(FIGHT, "--assets", examples)
    client, viewer = daemon.connect(), daemon.connect()
    acknowledge(viewer)
    acknowledge(viewer)
    frames = recipes(viewer)
    frames.take()
    other = recipes(client)
    time.sleep(0.3)  # The first frame is then overdue.
    jump_about(client, random.Random(1))
    for _ in range(8):
        client.batch(("actor.set", {"actor": "a", "move": [0.1, 0, 0]}), ("world.step", {}))
    acknowledge(viewer, frames.headers[0])
    while not (latest := frames.take()):
        viewer.call("hello")
    assert [(each.key, each.tick) for each in frames.headers] == [(True, 0), (False, 8)]
    late, prompt = latest[-1]["actors"]["a"], other.last()["actors"]["a"]
    assert late["position"] == pytest.approx([0.8, 0, 0], abs=0.001)
    assert late["record"]["gap"] == 8
    assert [op["head"] for op in late["record"]["ops"]] == [op["head"]
                                                            for op in prompt["record"]["ops"]]


def test_an_actor_without_a_model_has_its_place(serve, play):  # noqa: F811
    daemon = serve('local anim = require "animd"\nanim.character "lift" {}\nanim.world {}')
    client = daemon.connect()
    client.call("actor.spawn", character="lift", name="a")
    frames, player = recipes(client), play(daemon.address)
    for place in [2 ** 29, 0, -2 ** 29], [0.5, 2, 0]:
        client.call("actor.set", actor="a", position=place)
        tick = client.call("world.step")["tick"]
        assert frames.last()["actors"]["a"]["position"] == place
        assert player.ask("tick", tick)["actors"]["a"]["joints"] == {}


def test_recipes_change_no_hash(serve, examples):
    hashes = []
    for watched in (False, True):
        client = busy_world.serve_busy(serve, examples).connect()
        if watched:
            recipes(client)
        busy_world.deliver(client, busy_world.random_inputs(7, 0, 60), 7, 60)
        hashes.append(busy_world.hash_of(client))
    assert hashes[0] == hashes[1]


def test_an_impulse_is_sent_once_and_a_what_if_sends_none(serve, examples):
    client = serve(WORLD, "--assets", examples).connect()
    client.call("actor.spawn", character="caped", name="a")
    frames = recipes(client)
    client.step(2)
    client.call("actor.impulse", actor="a", velocity=[1, 0, 0])
    client.step(2)
    client.call("actor.set", actor="a", params={"speed": 1}, tick=1)
    client.call("world.what_if", ticks=2, inputs=[
        {"method": "actor.impulse", "params": {"actor": "a", "velocity": [2, 0, 0]}}])
    client.step(2)
    assert [frames.decoder.decode(message)["actors"]["a"]["record"]["commands"]
            for message in frames.take_messages()] == [0, 0, 0, 1, 0, 0, 0]


def fight(client):
    """Swings a sword through a loop's seam, a fade, an inertial jump and a cut."""
    client.call("actor.spawn", character="sword", name="s")
    client.call("actor.attach", actor="s", to="a", socket="rightHand")
    client.call("actor.go", actor="a", state="attack", fade=0, time=0.3)
    client.step(20)
    client.call("actor.go", actor="a", state="move", fade=0.15)
    client.step(13)
    client.call("actor.set", actor="a", params={"aim": 1}, move=[0.1, 0, 0])
    client.call("actor.go", actor="a", state="jump", curve="inertial")
    client.step(13)
    client.call("actor.go", actor="a", state="attack", fade=0, time=0.2)
    client.step(14)


def test_a_rewound_query_meets_what_was_drawn(serve, examples, play):  # noqa: F811
    daemon = serve(FIGHT, "--assets", examples)
    client = daemon.connect()
    token = client.call("view.set", view="own", actors=["a", "s"])["token"]
    player = play(daemon.address, token, rate=10)
    fight(client)
    player.ask("tick", 60)
    apart = 0
    for tick in np.arange(31.3, 60, 1.7):
        drawn, when = player.ask("at", tick)["actors"], {"time": tick / 60, "rate": 10}
        for name, joint in ("a", "rightHand"), ("s", "head"):
            assert error(drawn[name], client.call("actor.pose", actor=name, **when)) <= 0.003, tick
            point = {"position": drawn[name]["joints"][joint]["position"], "radius": 0.001}
            for given in when, {"time": tick / 60, "view": "own"}:
                assert name in [hit["actor"] for hit in
                                client.call("world.overlap", **point, **given)["hits"]], tick
        apart = max(apart, error(drawn["s"], client.call("actor.pose", actor="s", format="packed",
                                                         **when)))
    assert apart > 0.02


def test_recipes_between_frames_are_the_ticks_between(serve, examples):
    client = serve(FIGHT, "--assets", examples).connect()
    client.call("actor.spawn", character="sword", name="s")
    client.call("actor.attach", actor="s", to="a", socket="rightHand")
    client.call("actor.go", actor="a", state="attack", fade=0)
    client.step(60)
    for name in "as":
        for tick in range(13, 60, 2):
            truth = client.call("actor.pose", actor=name, time=tick / 60)
            seen = client.call("actor.pose", actor=name, time=tick / 60, rate=5, format="recipe")
            assert error(seen, truth) <= 1e-4, (name, tick)
    query = {"position": truth["joints"]["head"]["position"], "radius": 0.001, "time": 59 / 60,
             "rate": 5, "format": "recipe"}
    client.call("actor.send", actor="a", name="look", data=query)
    client.step()
    assert client.call("actor.get", actor="a")["vars"]["hits"] == 1


def test_what_does_not_go_with_recipes_is_refused(serve, examples):
    client = serve(FIGHT, "--assets", examples).connect()
    with pytest.raises(RpcError, match="'recipe' has no 'clips'"):
        client.call("subscribe", format="recipe", clips=True)
    with pytest.raises(RpcError, match="recipe"):
        client.call("actor.pose", actor="a", format="recipes")


def test_watch_shows_recipes(serve, examples, animd):
    daemon = serve(FIGHT, "--assets", examples)
    recipe, raw = (json.loads(run(animd, "watch", "--connect", daemon.address, "--json", "--frames",
                                  1, "--format", each).stdout)["actors"]["a"]["joints"]
                   for each in ("recipe", "raw"))
    for name, joint in raw.items():
        assert recipe[name]["position"] == pytest.approx(joint["position"], abs=1e-3)


def test_watch_takes_recipes_from_a_fleet(fleet):
    fleet.join()
    nats = fleet.connect()
    fleet.create(nats, "a")
    watchers = [fleet.watch("a", "--json", "--format", each) for each in ("recipe", "raw")]
    nats.call("world.step", world="a", ticks=5)
    eventually(lambda: all(each.frames()[-1]["tick"] == 5 for each in watchers))
    recipe, raw = (each.frames()[-1]["actors"]["hero"]["joints"] for each in watchers)
    for name, joint in raw.items():
        assert recipe[name]["position"] == pytest.approx(joint["position"], abs=1e-3)


def records_of(frame):
    return [copy.deepcopy(actor["record"]) for actor in frame["actors"].values()]


@pytest.mark.skipif(not os.environ.get("ANIMD_NEW_VECTORS"), reason="it rewrites the vectors")
def test_write_vectors(serve, examples):
    def write(name, description, messages, wrong=()):
        decoder = Decoder()
        steps = [{"message": each.hex(), "records": records_of(decoder.decode(each))}
                 for each in messages] + [{"message": each.hex(), "error": why}
                                          for each, why in wrong]
        lines = ",\n".join(json.dumps(step, separators=(",", ":")) for step in steps)
        (VECTORS / name).write_text(f'{{"description": "{description}", "steps": [\n{lines}\n]}}\n')

    VECTORS.mkdir(exist_ok=True)
    client, dice = serve(FIGHT, "--assets", examples).connect(), random.Random(1)
    frames = recipes(client, rate=10, joints=["hips"], morphs=False)
    fight(client)
    for _ in range(3):
        jump_about(client, dice)
        client.step(12)
    messages = frames.take_messages()
    write("fight.json", "Fades, inertial jumps, IK and an attachment", messages,
          [(messages[0] + b"\0", "a byte is left over"), (messages[1], "it follows an error")])
    client = serve(WORLD, "--assets", examples).connect()
    client.call("actor.spawn", character="caped", name="a")
    client.call("actor.spawn", character="hero", name="b", position=[9e5, 0, -3])
    frames = recipes(client, joints=["hips"], morphs=False, near={"actor": "a", "radius": 1e6},
                     tiers=[{"distance": 5, "rate": 20, "precision": 0.01}])
    for method, params in [("actor.impulse", {"actor": "a", "velocity": [1, 2, 3]}),
                           ("actor.reset_physics", {"actor": "a", "part": "tassel"}),
                           ("world.set", {"wind": [0, 0, 4]})]:
        client.call(method, **params)
        client.step(2)
    write("mixed.json", "Mixed rates, stages, physics, commands and weather",
          frames.take_messages())


@pytest.mark.parametrize("name", ["fight.json", "mixed.json"])
def test_the_vectors_are_as_the_page_says(name):
    decoder = Decoder()
    for step in json.loads((VECTORS / name).read_text())["steps"]:
        if "error" in step:
            with pytest.raises(Malformed):
                decoder.decode(bytes.fromhex(step["message"]))
        else:
            assert records_of(decoder.decode(bytes.fromhex(step["message"]))) == step["records"]
