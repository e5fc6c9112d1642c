import numpy as np
import pytest

from gltf_builder import turn
from physics_rigs import (along_bones, bone_lengths, distance_to_segment, sheet_rig, strand_rig,
                          violent)

LIMP = 'root = "j0", stiffness = 0, colliders = { "c" }'


def with_collider(collider, chain="", params=""):
    return f'''params = {{ {params} }}, anim.collider "c" {{ {collider} }},
               anim.chain "p" {{ {LIMP}, {chain} }}'''


def box_distance(points, centre, size):
    out = np.abs(points - centre) - np.divide(size, 2)
    return np.linalg.norm(np.maximum(out, 0), axis=1) + np.minimum(out.max(axis=1), 0)


# Each lies under a chain that starts level and falls on it.
SHAPES = {
    "sphere": ("offset = { 0.3, -0.3, 0 }, radius = 0.2",
               lambda p: np.linalg.norm(p - [0.3, -0.3, 0], axis=1) - 0.2),
    "capsule": ("offset = { 0.33, -0.2, -1 }, to_offset = { 0.33, -0.2, 1 }, radius = 0.05",
                lambda p: distance_to_segment(p, [0.33, -0.2, -1], [0.33, -0.2, 1]) - 0.05),
    "box": ("offset = { 0.25, -0.3, 0 }, size = { 0.3, 0.2, 1 }",
            lambda p: box_distance(p, [0.25, -0.3, 0], [0.3, 0.2, 1])),
    "plane": ("offset = { 0, -0.3, 0 }, normal = { 0, 2, 0 }", lambda p: p[:, 1] + 0.3),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("sleep", ["true", "false"])
def test_a_chain_lies_still_on_a_collider(puppet, shape, sleep):
    collider, distance = SHAPES[shape]
    actor = puppet(strand_rig(8, (0.1, 0, 0)),
                   with_collider(collider, f"radius = 0.01, sleep = {sleep}"))
    actor.step(420)
    path = actor.record(600)
    assert np.linalg.norm(np.diff(path, axis=0), axis=-1).max() < 1e-5
    assert distance(along_bones(path[-1])).min() == pytest.approx(0.01, abs=0.003)


@pytest.mark.parametrize("bones, collider", [
    (12, "offset = { 0.25, -0.2, 0 }, size = { 0.3, 0.2, 1 }"),
    (3, "offset = { 0.25, -0.2, 0 }, size = { 0.3, 0.2, 1 }"),
    (8, "offset = { 0.12, -0.15, 0 }, to_offset = { 0.42, -0.15, 0 }, radius = 0.05")])
def test_a_bone_that_juts_over_a_rim_does_not_rock(puppet, bones, collider):
    actor = puppet(strand_rig(bones, (0.6 / bones, 0, 0)), with_collider(collider, "sleep = false"))
    actor.step(1200)
    path = actor.record(30)
    assert np.linalg.norm(np.diff(path, axis=0), axis=-1).max() < 1e-5
    assert path[-1, 0, -1, 0] > 0.39


@pytest.mark.parametrize("bones, hertz", [(12, 5), (8, 10), (12, 10)])
@pytest.mark.parametrize("overlap", [0.03, 0.06])
def test_a_stiff_chain_pressed_on_a_collider_does_not_shiver(puppet, bones, hertz, overlap):
    centre = [0.1 - overlap, -0.22, 0.01]
    actor = puppet(strand_rig(bones, (0, -0.4 / bones, 0)), with_collider(
        f"offset = {{ {centre[0]}, -0.22, 0.01 }}, radius = 0.1",
        f"stiffness = {hertz}, sleep = false"))
    actor.step(900)
    path = actor.record(30)
    assert np.linalg.norm(np.diff(path, axis=0), axis=-1).max() < 1e-5
    assert np.linalg.norm(along_bones(path[-1]) - centre, axis=1).min() == \
        pytest.approx(0.1, abs=0.003)


@pytest.mark.parametrize("start", np.linspace(-1.0, -0.84, 5))
@pytest.mark.parametrize("shape", ["radius = 0.025", "size = { 0.03, 0.03, 0.3 }"])
def test_a_small_fast_collider_pushes_the_chain(puppet, start, shape):
    actor = puppet(strand_rig(3, (0, -0.2, 0)), with_collider(
        f'offset = "at", {shape}', "gravity = 0", f"at = anim.vec3({start}, -0.3, 0)"))
    path = actor.record(12, lambda tick: {"params": {"at": [start + tick * 10 / 60, -0.3, 0]}})
    assert path[:, 0, :, 0].max() > 0.1


def test_a_fast_chain_does_not_pass_through_a_thin_bar(puppet):
    bar = "offset = { 0.3, -0.3, -1 }, to_offset = { 0.3, -0.3, 1 }, radius = 0.005"
    actor = puppet(strand_rig(1, (0, -0.6, 0)), with_collider(bar, "gravity = 0, damping = 0"))
    actor.call("actor.impulse", velocity=[15, 0, 0])
    tips = actor.record(10)[:, 0, 1]
    assert 40 < np.degrees(np.arctan2(tips[:, 0], -tips[:, 1])).max() < 46


def test_a_small_sphere_deflects_the_middle_of_a_bone(puppet):
    actor = puppet(strand_rig(1, (0, -0.2, 0)),
                   with_collider("offset = { 0.005, -0.1, 0 }, radius = 0.015"))
    actor.step(200)
    # The bone lies on the tangent from its root to the sphere.
    tangent = np.arcsin(0.015 / np.hypot(0.005, 0.1)) - np.arctan(0.005 / 0.1)
    assert actor.points()[1, 0] == pytest.approx(-0.2 * np.sin(tangent), rel=0.02)


@pytest.mark.parametrize("shape", ["", "to_offset = { 0, -0.1, 0.1 }"])
def test_a_bone_through_the_very_centre_of_a_round_collider_gets_out(puppet, shape):
    actor = puppet(strand_rig(1, (0, -0.2, 0)),
                   with_collider(f"offset = {{ 0, -0.1, 0 }}, radius = 0.015, {shape}"))
    actor.step(200)
    assert distance_to_segment(np.array([0, -0.1, 0]), *actor.points()) > 0.0149


def test_a_large_collider_cannot_stretch_a_chain(puppet):
    actor = puppet(strand_rig(5), with_collider("offset = { 0.1, -0.3, 0 }, radius = 3"))
    assert np.abs(bone_lengths(actor.record(120)) / 0.1 - 1).max() < 0.001


@pytest.mark.parametrize("order, y", [('"collide", "length"', -0.13),
                                      ('"length", "collide"', -0.14)])
def test_the_last_constraint_in_the_order_wins(puppet, order, y):
    # A bone of 13 cm hangs inside a ball that reaches down to 14 cm.
    actor = puppet(strand_rig(0), f'''
        anim.collider "c" {{ offset = {{ 0, 0.01, 0 }}, radius = 0.15 }},
        anim.cloth "p" {{ grid = {{ columns = 1, rows = 2, down = {{ 0, -0.13, 0 }} }}, radius = 0,
                          colliders = {{ "c" }}, order = {{ {order} }} }}''')
    actor.step(60)
    assert actor.points()[1] == pytest.approx([0, y, 0], abs=1e-4)


@pytest.mark.parametrize("collider, distance", [
    ("radius = 0.3", lambda p: np.linalg.norm(p, axis=1) - 0.3),
    ("offset = { -0.2, 0, 0 }, to_offset = { 0.6, 0, 0 }, radius = 0.1",
     lambda p: distance_to_segment(p, [-0.2, 0, 0], [0.6, 0, 0]) - 0.1),
    ("size = { 0.7, 0.3, 0.2 }", lambda p: box_distance(p, [0, 0, 0], [0.7, 0.3, 0.2])),
])
def test_a_container_keeps_a_chain_in(puppet, collider, distance):
    actor = puppet(strand_rig(10, (0.05, 0, 0)),
                   with_collider(f"{collider}, inside = true", "radius = 0.02, iterations = 6"))
    actor.call("actor.impulse", velocity=[0, 0, 1])
    actor.step(300)
    assert distance(actor.points()).max() == pytest.approx(-0.02, abs=0.002)


@pytest.mark.parametrize("friction, slides", [(0.2, True), (0.45, False)])
def test_friction_holds_on_a_slope_below_its_angle(puppet, friction, slides):
    # tan 20 degrees is 0.36. The bone lies across the slope, so it carries none of the weight.
    normal = f"{{ 0, {np.cos(np.radians(20))}, {np.sin(np.radians(20))} }}"
    actor = puppet(strand_rig(1, (1, 0, 0)),
                   with_collider(f"normal = {normal}, friction = {friction}", "damping = 0"))
    actor.step(30)
    fall = 0.5 * 9.81 * (np.sin(np.radians(20)) - friction * np.cos(np.radians(20))) * 0.5 ** 2
    assert np.linalg.norm(actor.points()[1, 1:]) == pytest.approx(fall * slides, rel=0.05, abs=1e-4)


RESTS = {"floor": "offset = { 0, -0.3, 0 }, normal = { 0, 1, 0 }",
         "ball": "offset = { 0.4, -0.5, 0.01 }, radius = 0.4",
         "large ball": "offset = { 0.4, -1.05, -0.03 }, radius = 0.95",
         "bar": "offset = { 0.4, -0.5, -2 }, to_offset = { 0.5, -0.4, 2 }, radius = 0.3"}


@pytest.mark.parametrize("collider", RESTS.values(), ids=RESTS)
@pytest.mark.parametrize("bones, friction", [(7, 0.1), (7, 0.6), (20, 0.3), (20, 1)])
def test_a_limp_chain_that_has_come_to_rest_does_not_creep(puppet, collider, bones, friction):
    actor = puppet(strand_rig(bones, (0.9 / bones, 0, 0)),
                   with_collider(f"{collider}, friction = {friction}",
                                 "damping = 4, radius = 0.02, sleep = false"))
    actor.step(900)
    before = actor.points()
    assert before[-1, 0] > 0.4, "it lies on the collider"
    actor.step(600)
    assert np.linalg.norm(actor.record(10)[:, 0] - before, axis=2).max() < 0.0002


def test_a_box_can_be_turned(puppet):
    slab = "offset = { 0, -0.3, 0 }, size = { 0.2, 4, 4 }, rotation = anim.turn(90, { 0, 0, 1 })"
    actor = puppet(strand_rig(5, (0.1, 0, 0)), with_collider(slab))
    actor.step(300)
    assert actor.points()[:, 1].min() == pytest.approx(-0.2, abs=0.002)


def test_a_collider_in_the_world_stays_while_the_actor_moves(puppet):
    actor = puppet(strand_rig(5, (0.1, 0, 0)), f'anim.chain "p" {{ {LIMP} }}',
                   'anim.collider "c" { offset = { 0, 1, 0 }, normal = { 0, 1, 0 } }',
                   position=[50, 2, 0], rotation=turn([0, 1, 0], 70))
    actor.step(200)
    assert actor.points()[-1, 1] == pytest.approx(1.5, abs=0.01)
    actor.record(200, lambda tick: {"position": [50, max(2 - tick / 100, 1.2), 0]})
    assert actor.points()[:, 1].min() == pytest.approx(1, abs=0.002)


def test_a_collider_follows_its_joints(puppet):
    gltf = strand_rig(1, (0, -1, 0))
    gltf.node("elbow", translation=[-0.5, -0.5, -1], children=[4])
    gltf.node("hand", translation=[0, 0, 2])
    gltf.channel(3, "translation", [0, 2], [[-0.5, -0.5, -1], [0.5, -0.5, -1]])
    actor = puppet(gltf, with_collider('joint = "elbow", to = "hand", radius = 0.1') + ''',
        anim.layer "l" { anim.state "s" { play = anim.clip(1) { loop = false } } }''')
    actor.step(300)
    tip = actor.points()[1]
    assert np.arctan2(tip[0], -tip[1]) == pytest.approx(
        np.pi / 4 + np.arcsin(0.1 / np.hypot(0.5, 0.5)), rel=0.01)


def test_a_link_of_cloth_collides_along_its_length(puppet):
    # The bar is thinner than the gap between two columns, and only ever between them.
    actor = puppet(sheet_rig(2, 1, gap=0.3, bone=0.3), '''params = { at = anim.vec3(0, 0, 0) },
        anim.collider "c" { offset = "at", radius = 0.03 },
        anim.cloth "p" { root = "c*_0", colliders = { "c" }, gravity = 0 }''',
                   params={"at": [0.15, -0.3, -0.2]})
    path = actor.record(20, lambda tick: {"params": {"at": [0.15, -0.3, -0.2 + tick / 100]}})
    assert (path[-1, :, 1, 2] > 0.03).all()


def test_colliders_under_violent_motion_leave_everything_finite(puppet):
    colliders = ",".join(f'anim.collider "c{name}" {{ {shape[0]} }}'
                         for name, shape in SHAPES.items())
    actor = puppet(strand_rig(8),
                   colliders + ', anim.chain "p" { root = "j0", colliders = { "c*" } }')
    assert np.abs(bone_lengths(actor.record(300, violent(3))) / 0.1 - 1).max() < 0.001
    assert "not finite" not in actor.daemon.log
