"""Foot placement on the mannequin, whose ankles rest 0.09 m above its soles and toes 0.025 m."""
import re

import numpy as np
import pytest

from gltf_builder import turn
from gltf_reference import degrees_between
from ik_rigs import MM, direction, mannequin, pose_of, poses_after, rotate
from physics_rigs import angle_between

ANKLE, TOE, HIPS = 0.09, 0.025, 0.98
SIDES = ["left", "right"]
JOINTS = ["hips", *(side + part for side in SIDES for part in ["LowerLeg", "Foot", "Toes"])]
BY_PARAMS = """params = { left = 0, right = 0, normal = anim.vec3(0, 1, 0), weight = 1 },
  anim.feet "f" { weight = "weight", smooth = %g,
    { part = "left_leg", ground = "left", normal = "normal" },
    { root = "rightUpperLeg", tip = "rightFoot", ground = "right" } }"""
WALKING = 'playing(anim.clip "walk"), '


@pytest.fixture
def man(serve, examples):
    return lambda *parts: serve(mannequin(*parts), "--assets", examples).connect()


def heights(pose):
    return [pose.at(joint)[1] for joint in ("leftFoot", "rightFoot", "hips")]


def walk(client, speed, ticks=120, ground=lambda z: 0):
    places = [speed * tick / 60 for tick in range(1, ticks + 1)]
    return poses_after(client, [{"position": [0, ground(z), z]} for z in places], joints=JOINTS)


def test_on_level_ground_the_clip_is_left_as_it_is(man):
    walks = [walk(man(WALKING + feet), 1.4, 60) for feet in ("", 'anim.feet "f" {}')]
    for plain, placed in zip(*walks):
        for joint in JOINTS:
            assert placed.at(joint) == pytest.approx(plain.at(joint), abs=1e-5)


def test_feet_stand_on_heights_from_params_and_the_pelvis_follows_the_lower(man):
    client = man(BY_PARAMS % 0)
    step, half, cliff = poses_after(client, [
        {"position": [4, 10, 0], "params": {"left": 10.2, "right": 9.9}},
        {"params": {"weight": 0.5}}, {"params": {"weight": 1, "left": 10, "right": -50}}])
    assert heights(step) == pytest.approx([10.2 + ANKLE, 9.9 + ANKLE, 9.9 + HIPS], abs=MM)
    assert degrees_between(step.turn("leftFoot"), [0, 0, 0, 1]) < 0.01
    assert step.at("leftLowerLeg")[2] > 0.1
    assert heights(half) == pytest.approx([10.1 + ANKLE, 9.95 + ANKLE, 9.95 + HIPS], abs=MM)
    assert heights(cliff)[1] == pytest.approx(10 - 0.6 * 0.84 + ANKLE, abs=MM)


def test_a_drop_is_eased_but_a_foot_is_never_left_in_the_ground(man):
    poses = poses_after(man(BY_PARAMS % 0.1), [{"params": {"left": 0.2, "right": -0.2}}] * 6)
    assert heights(poses[0])[0] == pytest.approx(0.2 + ANKLE, abs=MM)
    assert heights(poses[5])[1] == pytest.approx(-0.2 * (1 - 1 / np.e) + ANKLE, abs=MM)


@pytest.mark.parametrize("normal", ["", ", { -0.3, 1, 0.2 }"], ids=["found", "given"])
def test_soles_lie_on_a_slope(man, normal):
    client = man(f"""anim.feet "f" {{
      ground = function(_, at) return 0.3 * at.x - 0.2 * at.z {normal} end }}""")
    pose, = poses_after(client, [{"position": [10, 3, 0], "rotation": turn([0, 1, 0], 130),
                                  "teleport": True}])
    up = direction([-0.3, 1, 0.2])
    for side in SIDES:
        assert angle_between(rotate(pose.turn(side + "Foot"), [0, 1, 0]), up) < 0.02
        assert [pose.at(side + "Foot") @ up, pose.at(side + "Toes") @ up] == pytest.approx(
            [ANKLE, TOE], abs=MM)


def test_the_edge_of_a_step_is_not_taken_for_a_slope(man):
    pose = pose_of(man("""anim.feet "f" {
      ground = function(_, at) return at.x > 0.08 and 0.2 or 0 end }"""))
    assert heights(pose)[:2] == pytest.approx([0.2 + ANKLE, ANKLE], abs=MM)
    assert degrees_between(pose.turn("leftFoot"), [0, 0, 0, 1]) < 0.01


@pytest.mark.parametrize("height, stands_at", [(0.15, 0.15), (-0.15, 0), (3, 0), ("nil", 0)])
def test_toes_on_a_step_bear_the_foot_but_a_wall_or_a_drop_does_not(man, height, stands_at):
    pose = pose_of(man(f"""anim.feet "f" {{
      ground = function(_, at) if at.z > 0.1 then return {height} end return 0 end }}"""))
    assert heights(pose)[0] == pytest.approx(stands_at + ANKLE, abs=MM)


@pytest.mark.parametrize("slope", [0.3, -0.3])
def test_a_walk_on_a_hill_touches_the_ground_and_never_goes_under(man, slope):
    client = man(WALKING + f'anim.feet "f" {{ ground = function(_, p) return {slope} * p.z end }}')
    poses, up = walk(client, 1.4, ground=lambda z: slope * z), direction([0, 1, -slope])
    clearances = np.array([[pose.at(side + part) @ up - rest for side in SIDES
                            for part, rest in (("Foot", ANKLE), ("Toes", TOE))] for pose in poses])
    assert clearances.min() > -3 * MM
    assert np.median(clearances.min(axis=1)) < 3 * MM


def paths(client, changes):
    """By tick, joint of JOINTS and axis."""
    return np.array([[pose.at(joint) for joint in JOINTS]
                     for pose in poses_after(client, changes, joints=JOINTS)])


KNEES, ANKLES, SOLES = [1, 4], [2, 5], [2, 3, 5, 6]


def on_ground(man, clip, body, changes, lock=True):
    """The joints' paths with that `ground` function, and those of the clip alone at height 0."""
    playing = f'playing(anim.clip "{clip}"), ' if clip else ""
    feet = f'anim.feet "f" {{ lock = {str(lock).lower()}, ground = function(a, p) {body} end }}'
    level = [{**change, "position": [x, 0, z]}
             for change in changes for x, _, z in [change.get("position", [0, 0, 0])]]
    params = "params = { on = false }, "
    return paths(man(params + playing + feet), changes), paths(man(params + playing), level)


def assert_no_pop(placed, plain):
    """A step of 0.15 m or more takes several ticks, and the pelvis gathers speed."""
    added = np.diff(placed - plain, axis=0)
    assert abs(added[:, ANKLES, 1]).max() < 0.07
    assert np.linalg.norm(added[:, KNEES], axis=-1).max() < 0.1
    speed = abs(added[:, 0, 1])
    assert np.diff(speed).max() < 0.015


def clearances(placed, ground):
    soles = placed[:, SOLES]
    return soles[..., 1] - ground(soles[..., 0], soles[..., 2]) - [ANKLE, TOE] * 2


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("way", [1, -1], ids=["up", "down"])
def test_stairs_are_walked_without_a_pop_and_without_entering_a_step(man, way, seed):
    dice, lock, is_ramp = np.random.default_rng(seed), seed % 2 == 0, seed % 4 < 2
    tread = dice.uniform(0.28, 0.45) if seed < 4 else dice.uniform(0.8, 1.3)
    rise, first = way * dice.uniform(0.15, 0.18 if seed < 4 else 0.3), dice.uniform(1, 2)

    def ground(_, z):
        return rise * np.maximum(np.floor((z - first) / tread + 1), 0)
    # A game moves the actor up a ramp, or from step to step.
    changes = [{"position": [0, rise * max((z - first) / tread + 0.5, 0) if is_ramp
                             else ground(0, z), z]} for z in np.arange(300) * 1.4 / 60]
    body = f"return {rise} * math.max(math.floor((p.z - {first}) / {tread} + 1), 0)"
    placed, plain = on_ground(man, "walk", body, changes, lock)
    assert_no_pop(placed, plain)
    above = clearances(placed, ground)
    assert above.min() > -2 * MM
    # Half way through each stance of the left foot.
    assert np.median(above[17::60, :2].min(axis=1)) < 2 * MM


@pytest.mark.parametrize("clip, speed", [("walk_back", [0, -1]), ("strafe_left", [1, 0])])
def test_a_step_is_met_backward_and_sideways_too(man, clip, speed):
    def ground(x, z):
        return 0.2 * np.floor((x - z) / 0.93 + 0.4)
    changes = [{"position": [x, ground(x, z), z]} for x, z in np.outer(np.arange(300) / 60, speed)]
    body = "return 0.2 * math.floor((p.x - p.z) / 0.93 + 0.4)"
    placed, plain = on_ground(man, clip, body, changes)
    assert_no_pop(placed, plain)
    assert clearances(placed, ground).min() > -2 * MM


def test_a_foot_goes_over_a_ledge_and_comes_back_without_a_pop(man):
    changes = [{"position": [0.1 * np.sin(tick / 37), 0, 1.4 * tick / 60]} for tick in range(400)]
    placed, plain = on_ground(man, "walk", "return p.x > 0.1 and -3 or 0", changes)
    assert_no_pop(placed, plain)
    assert placed[:, ANKLES, 1].min() == pytest.approx(ANKLE - 0.6 * 0.84, abs=5 * MM)
    assert clearances(placed, lambda x, _: -3 * (x > 0.1)).min() > -2 * MM


@pytest.mark.parametrize("degrees_a_tick", [1, 3, 10])
def test_turning_on_the_spot_lifts_each_foot_onto_a_step_without_a_pop(man, degrees_a_tick):
    changes = [{"rotation": turn([0, 1, 0], min(degrees_a_tick * tick, 180))}
               for tick in range(240)]
    placed, plain = on_ground(man, None, "return p.x > 0.03 and 0.2 or 0", changes, lock=False)
    assert_no_pop(placed, plain)
    assert clearances(placed, lambda x, _: 0.2 * (x > 0.03)).min() > -MM
    assert placed[-1, ANKLES, 1] == pytest.approx([ANKLE, 0.2 + ANKLE], abs=MM)


@pytest.mark.parametrize("height", [0.25, -0.25])
def test_ground_that_appears_and_goes_is_followed_without_a_pop(man, height):
    changes = [{"params": {"on": 5 <= tick < 45}} for tick in range(90)]
    placed, plain = on_ground(man, None, f"if a.params.on then return {height} end", changes)
    assert_no_pop(placed, plain)
    assert placed[44] == pytest.approx(plain[44] + [0, height, 0], abs=5 * MM)
    assert placed[[44, -1]][:, SOLES] == pytest.approx(
        plain[[44, -1]][:, SOLES] + [[[0, height, 0]], [[0, 0, 0]]], abs=MM)


def test_a_platform_with_no_ground_around_it_is_a_step(man):
    changes = [{"position": [0, 0, 1.4 * tick / 60]} for tick in range(400)]
    placed, plain = on_ground(man, "walk", "if p.z % 2.3 > 1 then return 0.2 end", changes)
    assert_no_pop(placed, plain)
    assert clearances(placed, lambda _, z: 0.2 * (z % 2.3 > 1)).min() > -2 * MM


def test_without_ground_the_body_rides_with_an_actor_that_jumps(man):
    rises = [4 * time - 4.9 * time**2 for time in np.arange(90) / 60]
    placed, plain = on_ground(man, None, "return nil", [{"position": [0, y, 0]} for y in rises])
    assert placed[..., 1] - plain[..., 1] == pytest.approx(np.outer(rises, [1] * 7), abs=MM)


@pytest.mark.parametrize("z, flagged", [(0.4, True), (30, True), (30, False)])
def test_a_teleport_settles_at_once(man, z, flagged):
    changes = [{}, {"position": [0, 0, z], "teleport": flagged}]
    body = "return p.z < 0.2 and 0 or p.x > 0 and 0.2 or -0.2"
    placed, _ = on_ground(man, None, body, changes)
    assert placed[1, [*ANKLES, 0], 1] == pytest.approx([0.2 + ANKLE, ANKLE - 0.2, HIPS - 0.2],
                                                       abs=MM)


@pytest.mark.parametrize("speed", [1.4, 2.2])
def test_a_lock_lets_go_about_as_gently_as_the_clip_lifts_the_foot(man, speed):
    changes = [{"position": [0, 0, speed * tick / 60]} for tick in range(180)]
    locked, free = (np.linalg.norm(np.diff(each[:, KNEES + ANKLES], 2, axis=0), axis=-1).max()
                    for each in on_ground(man, "walk", "return 0", changes))
    assert locked < 1.5 * free


def slide(poses):
    """How far the left ankle travels while the clip has the sole flat."""
    return np.linalg.norm(poses[60 + 17].at("leftFoot") - poses[60 + 7].at("leftFoot"))


@pytest.mark.parametrize("speed", [1.1, 1.7])
def test_a_locked_foot_stays_put_at_the_wrong_speed_and_leaves_smoothly(man, speed):
    free = walk(man(WALKING), speed)
    locked = walk(man(WALKING + 'anim.feet "f" { lock = true }'), speed)
    assert slide(free) == pytest.approx(0.3 * 10 / 60, abs=3 * MM)
    assert slide(locked) < MM
    away = np.array([a.at("leftFoot") - b.at("leftFoot") for a, b in zip(locked, free)])
    assert np.linalg.norm(np.diff(away, axis=0), axis=1).max() < 0.04
    assert np.linalg.norm(away[58]) < 2 * MM


def test_locked_feet_hold_through_a_turn_are_dragged_when_left_behind_and_teleport(man):
    client = man('anim.feet "f" { lock = true, lock_distance = 0.2 }')
    start = pose_of(client).at("leftFoot")
    turned = poses_after(client, [{"rotation": turn([0, 1, 0], 5 * i)} for i in range(10)])[-1]
    assert turned.at("leftFoot") == pytest.approx(start, abs=MM)
    poses_after(client, [{"rotation": [0, 0, 0, 1]}])
    assert walk(client, 1, 30)[-1].at("leftFoot") == pytest.approx(start + [0, 0, 0.3], abs=MM)
    moved, = poses_after(client, [{"position": [0, 0, 0.6], "teleport": True}])
    assert moved.at("leftFoot") == pytest.approx(start + [0, 0, 0.6], abs=MM)


def test_planted_can_be_given(man):
    client = man("""params = { down = true }, anim.feet "f" { lock = true,
      { part = "left_leg", planted = "down" },
      { part = "right_leg", planted = function() return false end } }""")
    start, moved = pose_of(client), walk(client, 1, 6)[-1]
    assert moved.at("leftFoot") == pytest.approx(start.at("leftFoot"), abs=MM)
    assert moved.at("rightFoot") == pytest.approx(start.at("rightFoot") + [0, 0, 0.1], abs=MM)


@pytest.mark.parametrize("body, complaint", [
    ("return nil", None), ('return "high"', "must be a finite number"),
    ("return 0 / 0", "must be a finite number"), ("return 1, 5", "must be a vector"),
    ("actor.vars.x = 1", "cannot")])
def test_ground_that_is_missing_or_wrong_is_level_with_the_actor(man, body, complaint):
    client = man(f'anim.feet "f" {{ smooth = 0, ground = function(actor) {body} end }}')
    client.call("actor.set", actor="a", position=[0, 2, 0])
    messages = [event["data"]["message"] for event in client.step()]
    assert complaint in messages[0] if complaint else not messages
    assert heights(pose_of(client)) == pytest.approx([2 + ANKLE, 2 + ANKLE, 2 + HIPS], abs=MM)


@pytest.mark.parametrize("answer, wanted", [
    ("0 / 0", "the height that `ground` gives must be a finite number"),
    ("'1'", "the height that `ground` gives must be a finite number"),
    ("0, anim.vec3(0, 1e300, 0)", "the normal that `ground` gives must be a vector"),
    ("0, anim.turn(10)", "the normal that `ground` gives must be a vector"),
    ("0, actor", "the normal that `ground` gives must be a vector"),
])
def test_a_wrong_answer_from_ground_is_reported(man, answer, wanted):
    client = man('anim.feet "f" { ground = function(actor) return %s end }' % answer)
    errors = [event for event in client.step(2) if event["name"] == "script.error"]
    assert errors and all(wanted in error["data"]["message"] for error in errors)


@pytest.mark.spins
def test_a_ground_function_that_never_returns_is_named_by_its_own_line(serve, examples):
    script = mannequin('anim.feet "f" { ground = function() while true do end end }')
    daemon = serve(script, "--assets", examples, "--limit", "callback-time=30ms")
    daemon.connect().step(1)
    assert re.search(r"\.lua:(\d+): stopped.* the function at \S+\.lua:\1 is switched off",
                     daemon.log)
