"""The rider and the walker of examples/, and IK on real characters."""
import numpy as np
import pytest

from ik_rigs import MM, Pose, direction, pose_of, poses_after
from physics_rigs import script


def test_the_rider_keeps_in_step_with_hands_and_feet_in_place(serve, examples):
    client = serve(examples / "rider.lua").connect()
    for speed in 2.4, 1, 4:
        client.call("actor.set", actor="horse", params={"speed": speed})
        assert client.step(77) == []
        phases = [client.call("actor.get", actor=name)["layers"]["base"]["phase"]
                  for name in ("horse", "rider")]
        assert abs((phases[0] - phases[1] + 0.5) % 1 - 0.5) < 1e-3
        horse, rider = pose_of(client, "horse"), pose_of(client, "rider")
        for side in "left", "right":
            assert rider.at(side + "Foot") == pytest.approx(horse.at(side + "Stirrup"), abs=MM)
            assert rider.at(side + "Hand") == pytest.approx(horse.at(side + "Rein"), abs=MM)


def ground(x, z):
    """As examples/props/ground.lua has it."""
    hills = 0.16 * np.sin(1.5 * x + 1) * np.cos(1.3 * z) + 0.07 * np.sin(2.3 * z + x)
    steps = np.clip(np.floor(4 - abs(z) / 0.5), 0, 3)
    return 0.3 + np.clip(1 - x / 1.5, 0, 1) * hills + (x > 1.5) * 0.12 * steps


def lap(client):
    """The height above the ground of each ankle and toe, less that at rest; and the hips' path."""
    rest = {"leftFoot": 0.09, "rightFoot": 0.09, "leftToes": 0.025, "rightToes": 0.025}
    ask = ("actor.pose", {"actor": "walker", "joints": ["hips", *rest]})
    poses = [Pose(each) for each in client.batch(*[("world.step", {}), ask] * 700)[1::2]]
    points = np.array([[pose.at(joint) for joint in rest] for pose in poses])
    clearance = points[..., 1] - ground(points[..., 0], points[..., 2]) - list(rest.values())
    return clearance, np.array([pose.at("hips") for pose in poses])


def test_the_walker_stays_on_the_ground(serve, examples):
    client = serve(examples / "terrain.lua").connect()
    clearance, hips = lap(client)
    assert clearance.min() > -0.005
    assert np.median(clearance.min(axis=1)) < 0.005
    assert np.abs(np.diff(hips[:, 1])).max() < 0.05
    client.call("actor.set", actor="walker", params={"feet": 0})
    assert lap(client)[0].min() < -0.1


REAL = [("characters/Knight.glb", '"Walking_A"'),
        ("characters/AnimationLibrary_Godot_Standard.gltf", '"Walk_Loop"'),
        ("khronos/CesiumMan.glb", 1),
        ("vrm/Godette_vrm_v4.vrm",
         '"Walk_Loop" { from = "characters/AnimationLibrary_Godot_Standard.gltf" }')]


def walking(serve, assets, model, clip, parts):
    clip = f"anim.clip({clip})" if clip == 1 else f"anim.clip {clip}"
    layer = f'anim.layer "base" {{ anim.state "s" {{ play = {clip} }} }}, '
    client = serve(script(layer + parts, model=model), "--assets", assets).connect()
    client.call("actor.spawn", character="rig", name="a")
    client.call("actor.spawn", character="rig", name="plain", params={"weight": 0})
    described = client.call("character.describe", character="rig")["parts"]
    return client, next(part["joints"] for part in described if part["name"] == "k")


@pytest.mark.parametrize("model, clip", REAL)
@pytest.mark.parametrize("solver", ["two_bone", "fabrik"])
def test_real_hands_meet_their_targets(serve, assets, model, clip, solver):
    client, joints = walking(serve, assets, model, clip, f"""
      params = {{ weight = 1, off = anim.vec3() }},
      anim.ik "k" {{ solver = "{solver}", part = "left_arm",
                     weight = "weight", target = "off" }}""")
    dice = np.random.default_rng(1)
    for _ in range(10):
        client.step(4)
        plain = pose_of(client, "plain")
        line = np.array([plain.at(joint) for joint in joints])
        length = np.linalg.norm(np.diff(line, axis=0), axis=1).sum()
        target = line[0] + direction(dice.normal(size=3)) * length * dice.uniform(0.4, 0.85)
        pose, = poses_after(client, [{"params": {"off": target.tolist()}}])
        assert np.linalg.norm(pose.at(joints[-1]) - target) < MM


@pytest.mark.parametrize("model, clip, legs", [*((*each, "") for each in REAL), (
    "khronos/Fox.glb", '"Walk"', """
      { root = "b_LeftLeg01_015", tip = "b_LeftFoot02_018" },
      { root = "b_RightLeg01_019", tip = "b_RightFoot02_022" },
      { root = "b_LeftUpperArm_09", tip = "b_LeftHand_011" },
      { root = "b_RightUpperArm_06", tip = "b_RightHand_08" }""")])
def test_real_feet_rise_with_the_ground(serve, assets, model, clip, legs):
    client, feet = walking(serve, assets, model, clip, f"""
      scale = {0.01 if legs else 1}, params = {{ weight = 1 }},
      anim.feet "k" {{ weight = "weight", align = 0, smooth = 0,
        ground = function(_, at) return 0.1 * at.x + 0.05 * at.z end, {legs} }}""")
    for _ in range(10):
        client.step(5)
        placed, plain = pose_of(client), pose_of(client, "plain")
        for x, y, z, foot in ((*plain.at(foot), foot) for foot in feet):
            assert placed.at(foot) == pytest.approx([x, y + 0.1 * x + 0.05 * z, z], abs=MM)
