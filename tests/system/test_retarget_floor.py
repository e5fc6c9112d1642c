"""How a retargeted body meets the floor."""
import numpy as np
import pytest

from conventions import X, Y, Z, product
from gltf_builder import inspect, turn
from gltf_reference import degrees_between
from humanoids import Humanoid, Motion, degrees_apart, direction, sole_height
from test_retarget import KNIGHT, QUATERNIUS, retarget

TICKS = np.linspace(0, 1, 61)


def short_legged(foot_length):
    body = Humanoid("unreal", legs=0.45)
    for side in ("left", "right"):
        parent, place, name = body.bones[f"{side}_toes"]
        body.bones[f"{side}_toes"] = parent, np.array([place[0], 0, foot_length]), name
    return body


def height(joints, name):
    return joints[name]["position"][1]


def steps(frames, name):
    return [degrees_between(a[name]["rotation"], b[name]["rotation"])
            for a, b in zip(frames, frames[1:])]


def test_a_long_foot_swings_through_without_lifting_the_body_or_flicking(animd, tmp_path):
    """The right knee bends to 110 degrees and back, at 3.7 a tick, while the left leg stands."""
    knees = np.interp(np.linspace(0, 1, 31), [0, 0.5, 1], [0, 110, 0])
    poses = [{"right_upper_leg": turn(X, -knee / 3), "right_lower_leg": turn(X, knee),
              "right_foot": turn(X, -max(0, 2 * min(knee, 60 - knee) / 3))} for knee in knees]
    motion = retarget(animd, tmp_path, Humanoid().clip("moves", poses), short_legged(0.3))
    frames = [motion.at(time) for time in TICKS]
    for joints in frames:
        assert height(joints, "foot_l") == pytest.approx(0.08, abs=0.003)
        assert height(joints, "ball_r") > -0.001
    assert max(max(steps(frames, name)) for name in ("thigh_r", "calf_r", "foot_r")) < 10


def test_a_knee_bends_to_keep_both_flat_feet_on_the_floor(animd, tmp_path):
    """The hips roll, which lifts one side of a wide pelvis further than its short legs make up."""
    def pose(roll):
        drop = 0.2 * np.sin(np.radians(roll))
        bend = np.degrees(np.arccos(1 - drop / 0.84))
        return {"move": -drop / 2 * Y, "hips": turn(Z, roll), "left_upper_leg": turn(Z, -roll),
                "right_upper_leg": product(turn(Z, -roll), turn(X, -bend)),
                "right_lower_leg": turn(X, 2 * bend), "right_foot": turn(X, -bend)}

    source = Humanoid().clip("moves", [pose(roll) for roll in np.linspace(0, 12, 31)])
    motion = retarget(animd, tmp_path, source, short_legged(0.13))
    frames = [motion.at(time) for time in TICKS[2:]]
    for joints in frames:
        assert [height(joints, "foot_l"), height(joints, "foot_r")] == pytest.approx(
            [0.08, 0.08], abs=0.003)
        assert degrees_apart(direction(joints, "thigh_l", "foot_l"), -Y) < 0.01
    # The right leg, of 0.378 m, is shortened by 0.2 sin 12 degrees, so each bone leans by 27.1.
    assert degrees_apart(direction(frames[-1], "thigh_r", "calf_r"),
                         direction(frames[-1], "calf_r", "foot_r")) == pytest.approx(54.2, abs=1.5)
    assert max(steps(frames, "calf_r")) < 3


@pytest.mark.parametrize("end", ["hand", "index_01"])
def test_long_arms_bend_to_keep_the_hands_above_the_floor(animd, tmp_path, end):
    """Bent double, with the shoulders at 0.92 - 0.45 sin 30 degrees and the arms hanging."""
    pose = {"hips": turn(X, 120)} | {
        bone: value for side, x in (("left", 1), ("right", -1)) for bone, value in (
            (f"{side}_upper_leg", turn(X, -120)),
            (f"{side}_upper_arm", product(turn(X, -120), turn(Z, -90 * x))),
            (f"{side}_hand", turn(Z, 90 * x)))}
    source = Humanoid().clip("moves", [pose] * 2)
    model = Humanoid("unreal", arms=1.6)
    if end != "hand":
        model.bones = {bone: (parent and parent.replace("hand", "lower_arm"), *others)
                       for bone, (parent, *others) in model.bones.items() if "hand" not in bone}
    joints = retarget(animd, tmp_path, source, model).at(0)
    assert height(joints, "upperarm_l") == pytest.approx(0.695, abs=1e-4)
    assert 0 < height(joints, f"{end}_l") < 0.03 and 0 < height(joints, f"{end}_r") < 0.03


def test_a_long_trunk_on_short_legs_is_kept_above_the_floor(animd, tmp_path):
    """In a shoulder stand, the hips' height is scaled with the legs but the trunk is as long."""
    source = Humanoid().clip("moves", [{"hips": turn(X, -150), "move": -0.32 * Y}] * 2)
    joints = retarget(animd, tmp_path, source, short_legged(0.13)).at(0)
    assert 0 < height(joints, "head") < 0.03


def on_the_knight(animd, assets, tmp_path, clip):
    """The file, motion and bones of the source and of the Knight, and the clip's ticks."""
    files = assets / QUATERNIUS, assets / KNIGHT
    motions = Motion(files[0], clip), retarget(animd, tmp_path, *files, "--clip", clip)
    return ([(path, motion, inspect(animd, path)["avatar"]["bones"])
             for path, motion in zip(files, motions)], np.arange(0, motions[0].times[-1], 1 / 60))


@pytest.mark.parametrize("clip", ["Walk_Loop", "Jog_Fwd_Loop", "Crouch_Fwd_Loop"])
def test_the_knights_feet_are_on_the_floor_when_the_sources_are(animd, assets, tmp_path, clip):
    bodies, times = on_the_knight(animd, assets, tmp_path, clip)
    for side in ("left", "right"):
        wanted, soles = (np.array(list(map(sole_height(
            path, motion, [bones[f"{side}_foot"], bones[f"{side}_toes"]]), times)))
            for path, motion, bones in bodies)
        assert soles.min() > -0.003 and soles[wanted < 0.003].max() < 0.003


@pytest.mark.parametrize("clip", ["Jog_Fwd_Loop", "Sprint_Loop"])
def test_the_knights_long_feet_do_not_flick_in_a_run(animd, assets, tmp_path, clip):
    bodies, times = on_the_knight(animd, assets, tmp_path, clip)
    frames = [(list(map(motion.at, times)), bones) for _, motion, bones in bodies]
    for bone in (f"{side}_{name}" for side in ("left", "right")
                 for name in ("upper_leg", "lower_leg", "foot")):
        theirs, ours = (max(steps(joints, bones[bone])) for joints, bones in frames)
        assert ours < theirs + 5, bone
