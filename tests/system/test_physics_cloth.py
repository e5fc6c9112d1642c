import json

import numpy as np
import pytest

from gltf_builder import Builder, run, turn
from physics_rigs import (Puppet, add_strand, bone_lengths, distance_to_segment, script, sheet_rig,
                          strand_rig, violent)


def hit(actor, column, gap=0.1):
    actor.call("actor.impulse", velocity=[0, 0, 3], position=[column * gap, -0.4, 0], radius=0.09)
    return actor.record(15)[:, :, -1, 2].max(axis=0)


def test_a_hit_on_one_column_moves_the_next_only_in_cloth(puppet):
    cloth = hit(puppet(sheet_rig(), 'anim.cloth "p" { root = "c*_0" }'), 2)
    chains = hit(puppet(sheet_rig(), 'anim.chain "p" { root = "c*_0", stiffness = 0 }'), 2)
    assert cloth[1] > 0.02 and cloth[1] == pytest.approx(cloth[3], rel=0.1)
    assert chains[2] > 0.05 and chains[1] == 0


def ring_rig(columns=8, rows=3, radius=0.2, bone=0.15, flare=0):
    gltf = Builder()
    base = gltf.node("base")
    for column in range(columns):
        angle = 2 * np.pi * column / columns
        out = np.array([np.cos(angle), 0, np.sin(angle)])
        add_strand(gltf, base, f"c{column}_", [out * radius] + [out * flare - (0, bone, 0)] * rows)
    return gltf


@pytest.mark.parametrize("ring", [True, False])
def test_a_ring_is_closed_and_a_sheet_is_open(puppet, ring):
    actor = puppet(ring_rig(), f'''anim.cloth "p" {{ root = "c*_0", ring = {str(ring).lower()} }},
        on_tick = function(actor) actor.rotation = anim.turn(12 * actor.world.tick) end''')
    actor.step(120)
    hem = actor.strands()[:, -1]
    side = 2 * 0.2 * np.sin(np.pi / 8)
    assert (np.linalg.norm(hem[0] - hem[-1]) < 1.1 * side) == ring


def test_shear_keeps_a_sheet_from_leaning_in_its_plane(puppet):
    def lean(shear):
        actor = puppet(sheet_rig(), f'anim.cloth "p" {{ root = "c*_0", shear = {shear} }}',
                       "gravity = { 5, -5, 0 }")
        actor.step(400)
        return actor.strands()[0, -1, 0]
    assert lean(0) == pytest.approx(0.4 / np.sqrt(2), rel=0.01)
    assert lean(1) < 0.03


GRID = "grid = { columns = 6, rows = 5, origin = { 0, 1, 0 }, across = { 0.5, 0, 0 }, " \
       "down = { 0, 0, 0.4 } }"


def test_a_grid_hangs_from_its_pinned_side(puppet):
    actor = puppet(strand_rig(0, start=(0, 0, 2)), f'anim.cloth "p" {{ joint = "j0", {GRID} }}')
    x, along = np.meshgrid(np.arange(6) / 10, np.arange(5) / 10, indexing="ij")
    assert actor.strands() == pytest.approx(np.stack([x, 1 + 0 * x, 2 + along], -1), abs=1e-6)
    actor.step(600)
    assert actor.strands() == pytest.approx(np.stack([x, 1 - along, 2 + 0 * x], -1), abs=2e-3)


@pytest.mark.parametrize("pinned, held", [
    ('"left"', {1, 2, 3, 4, 5}), ('"corners"', {1, 26}),
    ('{ "bottom", 1 }', {1, 5, 10, 15, 20, 25, 30}),
    ("function(at) return at.x > 0.45 and at.z < 0.15 end", {26, 27})])
def test_pinned_points_stay_and_the_rest_fall(puppet, pinned, held):
    actor = puppet(strand_rig(0), f'anim.cloth "p" {{ {GRID}, pinned = {pinned} }}')
    start = actor.strands().reshape(-1, 3)
    actor.step(20)
    stayed = (actor.strands().reshape(-1, 3) == start).all(axis=1)
    assert set(np.flatnonzero(stayed) + 1) == held


def test_cloth_holds_together_under_violent_motion_and_then_rests(puppet):
    actor = puppet(strand_rig(0), f'anim.cloth "p" {{ {GRID} }}')
    assert np.abs(bone_lengths(actor.record(120, violent(5))) / 0.1 - 1).max() < 0.001
    actor.call("actor.set", rotation=[0, 0, 0, 1])
    actor.step(1200)
    assert actor.asleep()
    assert bone_lengths(actor.strands().transpose(1, 0, 2)) == pytest.approx(0.1, rel=0.02)


def test_a_flag_flies_and_flutters(puppet):
    actor = puppet(strand_rig(0), '''anim.cloth "p" { pinned = "left",
        grid = { columns = 10, rows = 6, across = { 0, 0, 0.9 }, down = { 0, -0.5, 0 } } }''',
                   "wind = { 10, 0, 0 }, gusts = 0.5")
    actor.step(120)
    fly = actor.record(240)[:, -1].mean(axis=1)
    assert fly[:, 0].min() > 0.5 and np.ptp(fly[:, 2]) > 0.1


@pytest.mark.parametrize("format", ["raw", "packed"])
def test_points_are_streamed_as_joints(puppet, animd, format):
    actor = puppet(strand_rig(0), f'scale = 2, anim.cloth "p" {{ {GRID} }}', position=[3, 0, 0])
    actor.step(20)
    frame = json.loads(run(animd, "watch", "--connect", actor.daemon.address, "--json", "--frames",
                           1, "--format", format).stdout)
    joints = frame["actors"]["a"]["joints"]
    streamed = np.array([joints[f"p.{number}"]["position"] for number in range(1, 31)])
    assert streamed * 2 + [3, 0, 0] == pytest.approx(actor.strands().reshape(-1, 3), abs=1e-3)
    part = actor.client.call("character.describe", character="rig")["parts"][0]
    corners = streamed[[int(p["joint"][2:]) - 1 for p in part["particles"]]][part["triangles"]] * 2
    normals = np.cross(corners[1::3] - corners[::3], corners[2::3] - corners[::3])
    assert np.linalg.norm(normals, axis=1).sum() / 2 == pytest.approx(0.5 * 0.4, rel=0.02)


def towel(skinned):
    """A level square of two triangles that share no vertices, 0.2 m wide once it is placed."""
    gltf = Builder()
    corners = np.array([[0, 0, 0], [2, 0, 0], [0, 0, 2], [2, 0, 0], [2, 0, 2], [0, 0, 2]], float)
    holder = gltf.node("holder", translation=[0, 1, 0], scale=[0.1, 0.1, 0.1])
    primitive = {"attributes": {"POSITION": gltf.accessor(corners + [0, 7 * skinned, 0])}}
    mesh = gltf.node("towel", mesh=gltf.add("meshes", primitives=[primitive]))
    if skinned:
        unbind = np.eye(4)
        unbind[3, 1] = -7
        gltf.json["nodes"][mesh]["skin"] = gltf.add("skins", joints=[holder],
                                                    inverseBindMatrices=gltf.accessor([unbind]))
    else:
        gltf.json["nodes"][holder]["children"] = [mesh]
    return gltf


@pytest.mark.parametrize("joint", ["", 'joint = "holder",'])
def test_a_mesh_is_welded_and_hangs_from_its_pinned_vertices(puppet, joint):
    actor = puppet(towel(bool(joint)), f'''anim.cloth "p" {{ mesh = "towel", {joint}
        pinned = function(at) return at.z < 0.1 end }}''')
    assert actor.points() == pytest.approx(
        np.array([[0, 1, 0], [0.2, 1, 0], [0, 1, 0.2], [0.2, 1, 0.2]]), abs=1e-6)
    actor.step(600)
    assert actor.points()[2:] == pytest.approx(np.array([[0, 0.8, 0], [0.2, 0.8, 0]]), abs=2e-3)
    part = actor.client.call("character.describe", character="rig")["parts"][0]
    assert [part["particles"][i]["joint"] for i in part["mesh"]["vertices"]] == \
        ["p.1", "p.2", "p.3", "p.2", "p.4", "p.3"]


def test_what_nothing_ties_to_a_pinned_point_follows_the_animation(puppet):
    # A triangle that hangs, one apart from it, and a vertex in no triangle.
    vertices = [[0, 1, 0], [1, 1, 0], [0, 0.5, 0.5], [0, -1, 0], [1, -1, 0], [0, -2, 0], [5, 0, 0]]
    gltf = Builder()
    primitive = {"attributes": {"POSITION": gltf.accessor(vertices)}}
    gltf.node("m", mesh=gltf.add("meshes", primitives=[primitive]))
    actor = puppet(gltf, 'anim.cloth "p" { mesh = "m" }')
    actor.step(900)
    assert actor.points()[2] == pytest.approx([0, 1 - np.sqrt(0.5), 0], abs=2e-3)
    assert actor.points()[3:].tolist() == vertices[3:]


def test_the_knights_rigid_cape_becomes_cloth(serve, assets):
    parts = '''anim.layer "l" { anim.state "s" { play = anim.clip "Running_A" } },
        anim.cloth "p" { mesh = "Knight_Cape" }'''
    actor = Puppet(serve(script(parts, "wind = { 0, 0, -8 }", "characters/Knight.glb"),
                         "--assets", assets))
    start = actor.points()
    actor.step(120)
    assert actor.points()[:, 2].mean() < start[:, 2].mean() - 0.1
    assert np.ptp(actor.points(), axis=0).max() < 1.5 * np.linalg.norm(np.ptp(start, axis=0))


def crossings(a, b, triangles):
    """How many of the triangles the segment from a to b passes through."""
    u, v = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    system = np.stack([u, v, np.broadcast_to(a - b, u.shape)], axis=-1)
    s, t, along = np.linalg.solve(system, (a - triangles[:, 0])[..., None])[..., 0].T
    return np.sum((s >= 0) & (t >= 0) & (s + t <= 1) & (along >= 0) & (along <= 1))


def check_thighs_inside(results, thighs, clearance):
    """`results` holds a skirt's points and a pose for each tick. A thigh is a pair of joints."""
    skirts = [np.array(each["strands"]) for each in results if "strands" in each]
    for skirt, pose in zip(skirts, (each["joints"] for each in results if "joints" in each)):
        beside = np.roll(skirt, 1, axis=0)
        faces = np.concatenate([np.stack(corners, 2).reshape(-1, 3, 3) for corners in (
            (skirt[:, :-1], skirt[:, 1:], beside[:, :-1]),
            (beside[:, :-1], skirt[:, 1:], beside[:, 1:]))])
        for thigh in thighs:
            hip, knee = (np.array(pose[joint]["position"]) for joint in thigh)
            assert crossings(hip, knee, faces) == 0
            assert distance_to_segment(skirt[:, 2:], hip, knee).min() > clearance


def test_the_legs_stay_inside_the_skirt_of_a_running_turning_character(serve, examples):
    client = serve(examples / "physics.lua").connect()
    dancer = {"actor": "dancer"}
    calls = []
    for tick in range(600):
        if tick % 90 == 0:
            calls.append(("actor.set", {**dancer, "params": {"speed": [4, 4, 0][tick // 90 % 3]},
                                        "rotation": turn([0, 1, 0], tick * 0.7)}))
        calls += [("world.step", {}), ("actor.points", {**dancer, "part": "skirt"}),
                  ("actor.pose", {**dancer, "joints": [side + joint for side in ("left", "right")
                                                       for joint in ("UpperLeg", "LowerLeg")]})]
    # The thigh's collider is 10 cm thick, and the thigh itself 8 at most.
    check_thighs_inside(client.batch(*calls), [(side + "UpperLeg", side + "LowerLeg")
                                               for side in ("left", "right")], 0.08)


@pytest.mark.parametrize("columns, rows, rate", [(8, 2, 30), (8, 2, 60), (12, 4, 60)])
def test_the_legs_stay_inside_a_skirt_of_a_few_bones(puppet, columns, rows, rate):
    gltf = ring_rig(columns, rows, bone=0.44 / rows, flare=0.08 / rows)
    times = np.linspace(0, 0.6, 25)
    for side, sign in ("left", 1), ("right", -1):
        hip, _ = add_strand(gltf, 0, side, [(0.09 * sign, -0.05, 0), (0, -0.45, 0)])
        gltf.channel(hip, "rotation", times,
                     [turn([1, 0, 0], 45 * sign * np.sin(2 * np.pi * t / 0.6)) for t in times])
    actor = puppet(gltf, """anim.layer "l" { anim.state "s" { play = anim.clip(1) } },
        anim.collider "leg1" { joint = "left0", to = "left1", radius = 0.08 },
        anim.collider "leg2" { joint = "right0", to = "right1", radius = 0.08 },
        anim.cloth "p" { root = "c*_0", ring = true, colliders = { "leg*" } },
        on_tick = function(actor, dt)
          actor.rotation = actor.rotation * anim.turn((actor.world.time < 2 and 180 or -180) * dt)
          actor.position = actor.position + actor.rotation * anim.vec3(0, 0, 4 * dt)
        end""", f"tick_rate = {rate}")
    tick = [("world.step", {}), ("actor.points", {"actor": "a", "part": "p"}),
            ("actor.pose", {"actor": "a"})]
    check_thighs_inside(actor.client.batch(*tick * 4 * rate),
                        [("left0", "left1"), ("right0", "right1")], 0.08)
