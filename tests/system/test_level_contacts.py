"""Feet, weapons, chains, cloth and hair on levels."""
import math
import random

import numpy as np
import pytest

from gltf_builder import turn
from hair_rigs import hair, head_rig, straight, wig
from hit_tools import build_figure, hand_at
from ik_rigs import MM, direction, mannequin, pose_of, rotate
from level_tools import box, distances, floor, level, quad, save_level, terrain
from physics_rigs import (Puppet, along_bones, angle_between, kernel_sets, script, sheet_rig,
                          strand_rig)
from rigs import Stage, near
from rigs import script as rig_script
from test_weapons import BLADE, POST, fencer

ANKLE, HIPS = 0.09, 0.98
CAR = 'anim.character "car" {}'
RIDING = level(settings='actor = "car"')


@pytest.fixture
def man(serve, examples, tmp_path):
    def start(triangles, parts='anim.feet "f" {}', world=level()):
        save_level(tmp_path / "level.glb", triangles)
        return serve(mannequin(parts, CAR, world), "--assets", examples).connect()
    return start


def test_feet_stand_on_the_level_and_not_on_a_roof(man):
    client = man([*box([0, 0, -1], [1, 0.2, 1]), *floor(-0.1), *floor(0.8)])
    client.step(60)
    pose = pose_of(client, space="world")
    assert [pose.at(joint)[1] for joint in ("leftFoot", "rightFoot", "hips")] == near(
        [0.2 + ANKLE, -0.1 + ANKLE, -0.1 + HIPS], MM)


def test_soles_lie_on_a_slope_of_either_winding(man):
    client = man(terrain(3, 10, lambda x, z: 0.3 * x - 0.2 * z)[:, ::-1])
    client.step(60)
    up, pose = direction([-0.3, 1, 0.2]), pose_of(client, space="world")
    assert angle_between(rotate(pose.turn("leftFoot"), [0, 1, 0]), up) < 0.02
    assert pose.at("leftFoot") @ up == near(ANKLE, MM)


def test_a_foot_over_a_cliff_stays_level_with_the_actor(man):
    client = man([*box([0, -3, -1], [1, 0, 1]), *floor(-3)])
    client.step(60)
    assert pose_of(client, space="world").at("rightFoot")[1] == near(ANKLE, MM)


def test_feet_leave_the_ground_with_a_jump(man):
    client = man(floor(), 'anim.mover "m" {}, anim.feet "f" {},'
                 "on_event = function(actor) actor:launch { 0, 3, 0 } end")
    client.step(10)
    client.call("actor.send", actor="a", name="jump")
    client.step(12)
    assert 0.2 < client.call("actor.get", actor="a")["position"][1] < 0.5
    assert pose_of(client, space="model").at("leftFoot")[1] == near(ANKLE, MM)


def test_locked_feet_go_along_with_a_lift(man):
    client = man(floor(0, 3), 'anim.feet "f" { lock = true }', RIDING)
    client.call("actor.spawn", character="car", name="car")
    client.call("actor.set", actor="a", position=[1, 0, 0], teleport=True)
    client.step(30)
    rest = pose_of(client, space="model")
    for tick in range(1, 40):
        place, facing = np.array([0.03, 0.05 if tick < 20 else -0.04, 0.02]), turn([0, 1, 0], tick)
        place[1] = 0.05 * min(tick, 40 - tick)
        place[::2] *= tick
        client.batch(("actor.set", {"actor": "car", "position": list(place), "rotation": facing}),
                     ("actor.set", {"actor": "a", "rotation": facing,
                                    "position": list(place + rotate(facing, [1, 0, 0]))}),
                     ("world.step", {}))
        pose = pose_of(client, space="model")
        for joint in ("leftFoot", "rightFoot", "hips"):
            assert pose.at(joint) == near(rest.at(joint), MM)


@pytest.fixture
def fight(serve, tmp_path):
    """The blade turns from +X through -Z, at a height of 1.5."""
    build_figure().save(tmp_path / "rig.glb")

    def start(triangles, turns=(), weapon=BLADE, **more):
        save_level(tmp_path / "level.glb", triangles)
        stage = Stage(serve(rig_script(fencer(weapon=weapon, **more), top=POST,
                                       world=level("wall", 'tags = "stone"'))))
        for each in turns:
            stage.call("actor.spawn", character="post", name=f"at {each}",
                       position=[0.9 * hand_at(each)[0], 0, 0.9 * hand_at(each)[2]])
        stage.go("cut", fade=0)
        return stage
    return start


def outcome(stage, ticks=12):
    return [event["data"].get("target") or event["name"] for event in stage.client.step(ticks)
            if event["name"].startswith("weapon.")]


ACROSS = quad([0, 0, -0.5], [0, 0, -2], [0, 3, 0])


def test_a_wall_ends_the_swing_where_the_blade_meets_it(fight):
    stage = fight(ACROSS, [0.23, 0.27, 0.6])
    hit, blocked = (event for event in stage.client.step(12) if event["name"].startswith("weapon."))
    assert (hit["data"]["target"], blocked["name"]) == ("at 0.23", "weapon.blocked")
    assert blocked["data"] == {
        "weapon": "sword", "level": "wall", "tags": ["stone"], "normal": near([1, 0, 0], 0.03),
        "position": near([0, 1.5, -0.5], 1e-3),
        "time": near((0.25 - math.asin(0.01 / 0.5) / math.tau) * 0.1, 1e-4)}
    stage.go("cut", fade=0, restart=True)
    assert outcome(stage) == ["at 0.23", "weapon.blocked"]


def test_a_weapon_may_pass_through_levels(fight):
    assert outcome(fight(ACROSS, [0.27], BLADE + ", levels = {}")) == ["at 0.27"]


def test_a_fist_that_starts_beyond_a_wall_hits_nothing(fight):
    wall = quad([0.4, 0, -3], [0, 0, 6], [0, 3, 0])
    assert outcome(fight(wall, [0.05], 'joint = "hand", radius = 0.15')) == ["weapon.blocked"]


def test_the_ground_is_grazed_once_and_shields_only_what_is_under_it(fight):
    dragged = 'joint = "arm", to = "hand", to_offset = { 0, -0.5, 0 }, radius = 0.45'
    stage = fight(floor(1.1), [0.6], dragged)
    stage.call("actor.spawn", character="post", name="below", position=[0, -0.6, -0.9])
    assert outcome(stage) == ["weapon.grazed", "at 0.6"]


def test_a_blocked_swing_stays_so_through_a_snapshot_an_export_and_a_reload(fight):
    stage = fight(ACROSS, [0.6])
    assert outcome(stage, 3) == ["weapon.blocked"]
    stage.call("world.restore", snapshot=stage.call("world.snapshot")["snapshot"])
    stage.call("actor.import", actor="hero",
               state=stage.call("actor.export", actor="hero")["state"])
    stage.daemon.touch()
    stage.call("world.reload")
    assert outcome(stage) == []


ROPE = 'anim.chain "p" { root = "j0", radius = 0.02, stiffness = 0, colliders = "ground" }'
SHEET = 'anim.cloth "p" { root = "c*_0", radius = 0.02, stiffness = 0, colliders = "ground" }'
LOCKS = hair([straight([np.cos(a), 0, np.sin(a)], 1, 11) for a in np.linspace(-0.5, 0.5, 9)],
             'stiffness = 0, bending = 0, radius = 0.02, colliders = "ground"')
PARTS = {"chain": (lambda: strand_rig(10, (0.1, 0, 0)), ROPE), "hair": (head_rig, LOCKS),
         "cloth": (lambda: sheet_rig(3, 10), SHEET)}


@pytest.fixture
def hang(serve, tmp_path):
    def start(kind, triangles, world=level(), position=(0, 0, 0), **options):
        rig, parts = PARTS[kind]
        rig().save(tmp_path / "rig.glb")
        save_level(tmp_path / "level.glb", triangles)
        facing = turn([1, 0, 0], 90) if kind == "cloth" else [0, 0, 0, 1]
        return Puppet(serve(script(parts, world) + CAR, **options), position=position,
                      rotation=facing)
    return start


@pytest.mark.parametrize("kind", PARTS)
def test_it_falls_onto_a_floor_of_many_triangles_and_comes_to_rest(hang, kind):
    puppet = hang(kind, terrain(30, 4, lambda x, z: 0 * x), position=[0, 0.4, 0])
    assert puppet.record(90)[..., 1].min() > 0.01
    puppet.step(400)
    before = puppet.strands()
    assert before[:, -3:, 1] == near(0.02, 2 * MM)
    puppet.step(30)
    assert puppet.strands() == near(before, MM)


@pytest.mark.parametrize("kind", ["chain", "hair"])
def test_its_bones_bend_round_an_edge(hang, kind):
    table = box([-1, -2, -1], [0.35, -0.05, 1])
    puppet = hang(kind, table)
    puppet.step(400)
    strands = puppet.strands()
    assert distances(table, along_bones(strands).reshape(-1, 3)).min() > 0.015
    assert (strands[:, -1, 1] < -0.5).all() and (strands[:, -1, 0] > 0.35).all()


@pytest.mark.parametrize("kind", PARTS)
def test_it_is_not_left_behind_a_thin_wall_that_it_is_thrown_at(hang, kind):
    puppet = hang(kind, quad([1.2, -5, -5], [0, 10, 0], [0, 0, 10]))
    seen = puppet.record(120, lambda tick: {"position": [1.15 * abs(math.sin(tick / 4)) - 0.2 * (
        kind == "cloth"), 0, 0]})
    assert 1.1 < seen[..., 0].max() < 1.2


@pytest.mark.parametrize("kind", PARTS)
def test_what_starts_under_the_floor_comes_up(hang, kind):
    puppet = hang(kind, floor(), position=[0, 0.3, 0])
    puppet.call("actor.set", rotation=turn([0, 0, 1], -80 * (kind != "cloth")), teleport=True)
    puppet.call("actor.reset_physics")
    puppet.step(120)
    assert puppet.strands()[..., 1].min() > 0.015


@pytest.mark.parametrize("kind", PARTS)
def test_a_lift_wakes_it_and_raises_it(hang, kind):
    puppet = hang(kind, floor(), RIDING, [0, 0.7, 0])
    puppet.client.call("actor.spawn", character="car", name="car")
    puppet.step(600)
    for tick in range(1, 11):
        puppet.client.call("actor.set", actor="car", position=[0, 0.06 * tick, 0])
        puppet.step()
        assert puppet.strands()[..., 1].min() > 0.06 * tick
    puppet.client.call("actor.despawn", actor="car")
    puppet.step(200)
    assert puppet.strands()[..., 1].min() < -0.2


def test_every_kernel_set_gives_the_same_hash(serve, tmp_path):
    rig = strand_rig(10, (0.1, 0, 0))
    rig.node("head")
    rig.save(tmp_path / "rig.glb")
    save_level(tmp_path / "level.glb", terrain(12, 6, lambda x, z: 0.2 * np.sin(3 * x) * np.cos(z)))
    text = script(ROPE + "," + hair(3 * wig(11), 'stiffness = 0, colliders = "ground"', "h"),
                  level())
    hashes = set()
    for kernels in kernel_sets():
        client = serve(text, env={"ANIMD_SIMD": kernels}).connect()
        for i in range(19):
            client.call("actor.spawn", character="rig", position=[i / 5 - 2, 0.25 + i % 3, 0])
        client.step(40)
        hashes.add(client.call("world.get")["hash"])
    assert len(hashes) == 1


READERS = {
    "feet": 'anim.feet "f" { lock = true }',
    "cloth": 'anim.cloth "cape" { root = "cape*_1", colliders = "ground" }',
    "hair": 'anim.hair "h" { strands = { { { 0, 0.4, 0 }, { 0.5, 0.4, 0 } } }, stiffness = 0,'
            '  colliders = "ground" }',
    "weapon": """anim.layer "l" { anim.state "s" { play = anim.clip "attack" {
                   events = { { "hit", from = 0.01, to = 0.5 } } } } },
                 anim.weapon "fist" { joint = "rightHand", radius = 0.7, during = "hit" }""",
    "query": """on_tick = function(actor)
                  actor.vars.seen = (actor.vars.seen or 0) + #actor.world:overlap {
                  position = actor.position, radius = 0.5, hitboxes = false } end""",
}


@pytest.mark.parametrize("reader", READERS)
def test_a_late_move_of_a_lift_reaches_those_who_read_it(man, reader):
    late, punctual = (man(floor(0, 2), READERS[reader], RIDING) for _ in range(2))
    dice = random.Random(1)
    moves = [{"actor": dice.choice(["car", "car", "a"]), "tick": tick,
              "position": [dice.uniform(-0.2, 0.2), dice.uniform(0, 1), 0]}
             for tick in range(2, 40, 4)]
    for client in (late, punctual):
        client.batch(*(("actor.spawn", {"character": "car", "name": name})
                       for name in ["car", *"bcdefghijk"]))
    punctual.batch(*(("actor.set", move) for move in moves))
    late.step(4)
    for move in moves:
        late.step(4)
        late.call("actor.set", **move)
    punctual.step(44)
    assert late.call("world.get")["hash"] == punctual.call("world.get")["hash"]
    assert 0 < late.call("world.stats")["resimulated"] < 6 * 6 * len(moves)
