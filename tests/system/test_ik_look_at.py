"""Look-at over a spine, and the eyes."""
import numpy as np
import pytest

from gltf_builder import turn
from gltf_reference import degrees_between
from ik_rigs import line_rig, mannequin, pose_of, poses_after, reaching, rotate
from physics_rigs import angle_between, script

SPINE = [[0, 1, 0], [0, 1.3, 0], [0, 1.5, 0]]
EYES = [("left", 2, [0.03, 1.6, 0.1]), ("right", 2, [-0.03, 1.6, 0.1])]
AHEAD = np.array([0, 0, 1])


def look(more="", tip="j2", before=""):
    return f"""params = {{ target = anim.vec3(0, 1.5, 9), weight = 0 }}, {before}
      anim.ik "k" {{ solver = "look_at", root = "j0", tip = "{tip}", target = "target",
                     weight = "weight", {more} }}"""


def towards(yaw, pitch, distance=1e5):
    yaw, pitch = np.radians([yaw, pitch])
    way = [np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)]
    return np.array(SPINE[2]) + distance * np.array(way)


def gaze(way):
    return np.degrees([np.arctan2(way[0], way[2]), np.arcsin(way[1])])


class Looker:
    def __init__(self, puppet, parts):
        self.a = puppet(line_rig(SPINE, seed=1, beside=EYES), parts)
        self.rest = pose_of(self.a.client)
        self.a.set(weight=1)

    def at(self, *targets):
        return reaching(self.a.client, targets)

    def way(self, pose, joint, at_rest=AHEAD):
        return rotate(pose.turn_from(self.rest, joint), at_rest)


def test_the_tip_faces_near_and_far_targets_without_rolling(puppet):
    looker, dice = Looker(puppet, look()), np.random.default_rng(1)
    targets = [towards(dice.uniform(-150, 150), dice.uniform(-60, 60), dice.uniform(0.8, 20))
               for _ in range(40)]
    for target, pose in zip(targets, looker.at(*targets)):
        assert angle_between(looker.way(pose, "j2"), target - pose.at("j2")) < 0.02
        assert abs(looker.way(pose, "j2", [1, 0, 0])[1]) < 1e-4


@pytest.mark.parametrize("shares, yaws", [("", [20, 40, 60]),
                                          ("shares = { j0 = 1, j2 = 5 }", [10, 10, 60])])
def test_the_turn_is_spread_over_the_joints(puppet, shares, yaws):
    looker = Looker(puppet, look(shares))
    pose, = looker.at(towards(60, 0))
    assert [gaze(looker.way(pose, f"j{i}"))[0] for i in range(3)] == pytest.approx(yaws, abs=0.01)


def test_weight_takes_a_part_of_the_turn(puppet):
    looker = Looker(puppet, look())
    looker.a.set(weight=0.25)
    pose, = looker.at(towards(80, 20))
    assert gaze(looker.way(pose, "j2")) == pytest.approx([20, 5], abs=0.01)


def test_limits_hold_and_a_target_passing_behind_or_overhead_snaps_nothing(puppet):
    looker = Looker(puppet, look("max_yaw = 60, max_pitch = 30"))
    pose, = looker.at(towards(-100, 50))
    assert gaze(looker.way(pose, "j2")) == pytest.approx([-60, 30], abs=0.01)
    for path, most in ([(yaw, 0) for yaw in range(360)], 2), ([(90, up) for up in range(180)], 6):
        poses = looker.at(*(towards(*angles) for angles in path))
        turns = [degrees_between(a.turn("j2"), b.turn("j2")) for a, b in zip(poses, poses[1:])]
        assert max(turns) < most + 0.05


def test_a_socket_can_look_along_any_axis(puppet):
    muzzle = 'anim.socket "muzzle" { joint = "j2", offset = { 0.1, 0.1, 0.1 } },'
    looker, target = Looker(puppet, look("forward = { 1, 0, 0 }", "muzzle", muzzle)), [1, 2, -2]
    pose, = looker.at(target)
    assert angle_between(looker.way(pose, "j2", [1, 0, 0]), target - pose.at("muzzle")) < 0.02


def test_eyes_make_up_what_the_head_leaves_and_converge(puppet):
    looker = Looker(puppet, look('max_yaw = 20, eyes = { "left", "right" }, eye_limit = 25'))
    near = towards(30, 10, 0.9)
    met, beyond = looker.at(near, towards(80, 0))
    for eye in "left", "right":
        assert angle_between(looker.way(met, eye), near - met.at(eye)) < 0.02
        assert gaze(looker.way(beyond, eye)) == pytest.approx([45, 0], abs=0.01)


def test_it_looks_from_an_animated_body_that_has_been_turned(serve, examples):
    parts = """playing(anim.clip "run"), anim.ik "k" { solver = "look_at", root = "chest",
               tip = "head", target = { 3, 2, 1 } }"""
    client = serve(mannequin(parts), "--assets", examples).connect()
    for pose in poses_after(client, [{"rotation": turn([0, 1, 0], 3 * i)} for i in range(45)]):
        assert angle_between(rotate(pose.turn("head"), AHEAD), [3, 2, 1] - pose.at("head")) < 0.02


def vrm(kind, outer, inner):
    """VRM 1.0, whose head is j2. Outputs are those for a gaze of 40 degrees."""
    gltf = line_rig(SPINE, beside=EYES)
    names = ["lookLeft", "lookRight", "lookUp", "lookDown"]
    face = gltf.node("face", mesh=gltf.mesh(4, extras={"targetNames": ["l", "r", "u", "d"]}))
    bones = {"hips": 1, "spine": 2, "head": 3, "leftEye": 4, "rightEye": 5}
    ranges = {"HorizontalOuter": outer, "HorizontalInner": inner, "VerticalUp": outer / 2,
              "VerticalDown": outer / 4}
    gltf.json["extensions"] = {"VRMC_vrm": {
        "specVersion": "1.0",
        "humanoid": {"humanBones": {name: {"node": node} for name, node in bones.items()}},
        "expressions": {"preset": {
            name: {"morphTargetBinds": [{"node": face, "index": i, "weight": 1}]}
            for i, name in enumerate(names)}},
        "lookAt": {"type": kind, "offsetFromHeadBone": [0, 0.1, 0], **{
            f"rangeMap{name}": {"inputMaxValue": 40, "outputScale": output}
            for name, output in ranges.items()}}}}
    return gltf


def eyes_only(puppet, gltf, *gazes):
    a = puppet(gltf, look("max_yaw = 0, max_pitch = 0"))
    a.set(weight=1)
    return reaching(a.client, [towards(*angles, 2) + [0, 0.1, 0] for angles in gazes])


def test_a_vrms_eye_bones_follow_its_ranges(puppet):
    left_up, right_down = eyes_only(puppet, vrm("bone", 12, 8), (20, 10), (-70, -20))
    wanted = [(left_up, "left", [6, 1.5]), (left_up, "right", [4, 1.5]),
              (right_down, "left", [-8, -1.5]), (right_down, "right", [-12, -1.5])]
    for pose, eye, angles in wanted:
        assert gaze(rotate(pose.turn(eye), AHEAD)) == pytest.approx(angles, abs=0.01)


def test_a_vrm_may_look_by_expressions(puppet):
    left_up, right_down = eyes_only(puppet, vrm("expression", 1, 0), (20, 10), (-70, -20))
    assert list(left_up.morphs.values()) == pytest.approx([0.5, 0, 0.125, 0], abs=1e-4)
    assert list(right_down.morphs.values()) == pytest.approx([0, 1, 0, 0.125], abs=1e-4)
    assert degrees_between(left_up.turn("left"), [0, 0, 0, 1]) == 0


@pytest.mark.parametrize("model, forward", [("vrm/Godette_vrm_v4.vrm", -1),
                                            ("vrm/debug_robot.vrm", 1),
                                            ("characters/Knight.glb", 1)])
def test_real_characters_look_the_way_they_face(serve, assets, model, forward):
    parts = """params = { target = anim.vec3(), weight = 0 },
      anim.ik "k" { solver = "look_at", part = "head", target = "target", weight = "weight" }"""
    client = serve(script(parts, model=model), "--assets", assets).connect()
    client.call("actor.spawn", character="rig", name="a")
    head = client.call("character.describe", character="rig")["parts"][-1]["joints"][-1]
    target = [2, 2, 3 * forward]
    rest = pose_of(client)
    pose, = poses_after(client, [{"params": {"weight": 1, "target": target}}])
    way = rotate(pose.turn_from(rest, head), forward * AHEAD)
    assert angle_between(way, target - pose.at(head)) < 0.02


def glance(serve, assets, model, target):
    """The poses before and after, with the head held still."""
    parts = """params = { target = anim.vec3(), weight = 0 }, anim.ik "k" { solver = "look_at",
      part = "head", target = "target", weight = "weight", max_yaw = 0, max_pitch = 0 }"""
    client = serve(script(parts, model=model), "--assets", assets).connect()
    client.call("actor.spawn", character="rig", name="a")
    return pose_of(client), *poses_after(client, [{"params": {"weight": 1, "target": target}}])


def test_the_robots_eye_bones_turn_towards_the_target(serve, assets):
    rest, pose = glance(serve, assets, "vrm/debug_robot.vrm", [2, 4, 3])
    ways = [rotate(pose.turn_from(rest, joint), AHEAD) for joint in pose.joints
            if degrees_between(pose.turn(joint), rest.turn(joint)) > 0.1]
    assert len(ways) >= 2 and all(way[0] > 0 and way[1] > 0 for way in ways)


def test_godette_faces_the_other_way_and_looks_by_morphs(serve, assets):
    _, pose = glance(serve, assets, "vrm/Godette_vrm_v4.vrm", [2, 4, -3])
    up, down, left, right = list(pose.morphs.values())[10:14]
    assert (down, left) == (0, 0) and 0 < up <= 1 and 0 < right <= 1


def largest_step(poses):
    """Of any joint, in world space."""
    return max(degrees_between(a.turn(f"j{i}"), b.turn(f"j{i}"))
               for a, b in zip(poses, poses[1:]) for i in range(3))


PATHS = {"behind": [(2 * step + 0.5, 0) for step in range(150)],
         "behind, from the right": [(-2 * step - 0.5, 40) for step in range(150)],
         "overhead": [(10, 2 * step + 0.5) for step in range(70)],
         "underfoot": [(60, -2 * step - 0.5) for step in range(70)]}


@pytest.mark.parametrize("path", PATHS.values(), ids=PATHS)
@pytest.mark.parametrize("more, weight", [("", 1), ("", 0.5), ("max_yaw = 175", 1),
                                          ("shares = { j0 = 1, j1 = 1 }", 1)])
def test_a_target_passing_behind_or_overhead_snaps_nothing_by_default(puppet, path, more, weight):
    """Three joints that share 360 degrees a second, and a little for the target's own motion."""
    looker = Looker(puppet, look(more))
    looker.a.set(weight=weight)
    targets = [towards(*angles) for angles in path + path[-1:] * 30]
    poses = looker.at(*targets)
    assert largest_step(poses) < 3 ** 0.5 * (6 + 3 * 2)
    wanted = weight * gaze(targets[-1] / np.linalg.norm(targets[-1]))
    assert gaze(looker.way(poses[-1], "j2")) == pytest.approx(wanted, abs=0.01)


def test_a_target_that_lingers_behind_is_looked_at_from_one_side(puppet):
    looker = Looker(puppet, look())
    yaws = 180 - 15 * np.cos(np.arange(200) / 8)
    for yaw, pose in zip(yaws, looker.at(*(towards(yaw, 0) for yaw in yaws))):
        assert angle_between(looker.way(pose, "j2"), towards(yaw, 0)) < 0.02
        assert gaze(looker.way(pose, "j0"))[0] == pytest.approx(yaw / 3, abs=0.01)


def test_a_turret_follows_its_target_round_and_round(puppet):
    looker = Looker(puppet, look(tip="j0"))
    targets = [towards(5 * step, 10) for step in range(200)]
    for target, pose in zip(targets, looker.at(*targets)):
        assert angle_between(looker.way(pose, "j0"), target) < 0.02
