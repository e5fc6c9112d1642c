"""A VRM's springs as chains, against the algorithm of its specification."""
import copy
import math

import numpy as np
import pytest

from gltf_builder import Builder, refusal, run
from rigs import Stage, near, script

BONE = 0.08
SETTINGS = {"stiffness": 1, "dragForce": 0.4, "gravityPower": 0, "hitRadius": 0.02}


def strand(bones, direction=(0, -1, 0), **head):
    """The nodes are head, hair1 to hair<bones + 1>, and bead, which hangs from hair2."""
    gltf = Builder()
    gltf.node("head", children=[1], **head)
    for i in range(1, bones + 2):
        children = [i + 1] * (i <= bones) + [bones + 2] * (i == 2)
        gltf.node(f"hair{i}", translation=[BONE * part * (i > 1) for part in direction],
                  **({"children": children} if children else {}))
    gltf.node("bead", translation=[0.01, 0, 0])
    gltf.add("skins", joints=list(range(bones + 3)))
    return gltf


def modern(gltf, joints, colliders=(), **settings):
    gltf.json["extensions"] = {
        "VRMC_vrm": {"humanoid": {"humanBones": {"head": {"node": 0}}}},
        "VRMC_springBone": {
            "colliders": list(colliders),
            "colliderGroups": [{"colliders": list(range(len(colliders)))}],
            "springs": [{"colliderGroups": [0],
                         "joints": [{"node": node, **SETTINGS, **settings} for node in joints]}]}}
    return gltf


def old(gltf, roots, colliders=()):
    gltf.json["extensions"] = {"VRM": {"secondaryAnimation": {
        "colliderGroups": [{"node": 0, "colliders": list(colliders)}],
        "boneGroups": [{"bones": roots, "stiffiness": 1, "dragForce": 0.4, "hitRadius": 0.02,
                        "center": -1, "colliderGroups": [0, -1]}]}}}
    return gltf


@pytest.fixture
def show(serve, tmp_path):
    def start(gltf, body=""):
        gltf.save(tmp_path / "rig.glb")
        return Stage(serve(script(body)))
    return start


def parts(stage, kind):
    described = stage.call("character.describe", character="rig")["parts"]
    return {part["name"]: part for part in described if part["kind"] == kind}


def joints_of(chain):
    return [particle["joint"] for particle in chain["particles"] if "offset" not in particle]


def specified_tip(bones, direction, path, stiffness, dragForce, gravityPower, **_):
    """Where the last joint ends up from the first, which follows `path` at 60 frames a second.
    The motion is in one plane, so a bone is turned as the one above it is."""
    tails = np.outer(np.arange(1, bones + 1), direction) * BONE
    before = tails.copy()
    for head in path:
        at, axis = head, np.array(direction, float)
        for i in range(bones):
            moved = (tails[i] + (tails[i] - before[i]) * (1 - dragForce)
                     + (axis * stiffness + [0, -gravityPower, 0]) / 60)
            axis = (moved - at) / np.linalg.norm(moved - at)
            before[i] = tails[i]
            at = tails[i] = at + axis * BONE
    return tails[-1] - path[-1]


@pytest.mark.parametrize("bones", [1, 3, 6])
@pytest.mark.parametrize("direction, speed, settings", [
    ((0, -1, 0), 0.1, {}),
    ((0, -1, 0), 0.1, {"stiffness": 0.5, "dragForce": 0.7, "gravityPower": 0.2}),
    ((1, 0, 0), 0, {"stiffness": 2, "gravityPower": 0.1})])
def test_a_spring_trails_and_sags_within_15_percent_of_the_specification(
        show, bones, direction, speed, settings):
    stage = show(modern(strand(bones, direction), range(1, bones + 2), **settings))
    path = np.outer(np.arange(1, 241) / 60, [speed, 0, 0])
    stage.client.batch(*[call for at in path for call in (
        ("actor.set", {"actor": "hero", "position": list(at)}), ("world.step", {}))])
    rest = np.multiply(direction, bones * BONE)
    wanted = specified_tip(bones, direction, path, **{**SETTINGS, **settings}) - rest
    got = stage.position(f"hair{bones + 1}", "model") - rest
    assert np.linalg.norm(got - wanted) <= 0.15 * np.linalg.norm(wanted)


def test_only_the_listed_joints_swing_and_in_0x_all_below(show):
    assert joints_of(parts(show(modern(strand(3), [1, 3])), "chain")["hair1"]) == [
        "hair1", "hair2", "hair3"]
    chain, = parts(show(old(strand(2), [2, 1, -1])), "chain").values()
    assert sorted(joints_of(chain)) == ["bead", "hair1", "hair2", "hair3"]
    assert [math.hypot(*particle["offset"]) for particle in chain["particles"]
            if "offset" in particle] == near([0.07, 0.07])


def test_springs_that_share_a_joint_are_one_chain_and_one_of_no_length_is_none(show):
    gltf = modern(strand(3), [1, 2])
    gltf.json["extensions"]["VRMC_springBone"]["springs"] += [
        {"joints": [{"node": node} for node in joints]} for joints in ([2, 3], [2, 5], [4], [])]
    chain, = parts(show(gltf), "chain").values()
    assert sorted(joints_of(chain)) == ["bead", "hair1", "hair2", "hair3"]


def test_colliders_are_in_metres_on_their_joints(show):
    extended = {"VRMC_springBone_extended_collider": {"shape": {"plane": {"normal": [0, 1, 0]}}}}
    stage = show(modern(strand(1, scale=[2, 2, 2]), [1, 2], [
        {"node": 0, "shape": {"capsule": {"offset": [1, 0, 0], "tail": [1, 1, 0], "radius": 0.1}}},
        {"node": 0, "shape": {"sphere": {"radius": 9}}, "extensions": extended}]), "scale = 1.5")
    capsule, plane = parts(stage, "collider").values()
    assert (capsule["name"], capsule["shape"], plane["shape"]) == ("head.1", "capsule", "plane")
    assert [*capsule["offset"], *capsule["to_offset"], capsule["radius"]] == near(
        [3, 0, 0, 3, 3, 0, 0.3])


def test_a_collider_of_0x_has_unitys_z_and_pushes_the_spring(show):
    stage = show(old(strand(1), [1], [{"offset": {"y": -BONE, "z": 0.01}, "radius": 0.02}]))
    stage.step(120)
    end = stage.position("hair2", "model")
    assert end[2] > 0.02 and math.dist(end, [0, -BONE, -0.01]) > 0.038


def test_a_spring_with_a_centre_does_not_feel_the_actor_move(show):
    gltf = modern(strand(1), [1, 2])
    gltf.json["extensions"]["VRMC_springBone"]["springs"][0]["center"] = 0
    stage = show(gltf)
    stage.call("actor.set", actor="hero", position=[0.05, 0, 0])
    stage.step(2)
    assert stage.position("hair2", "model") == near([0, -BONE, 0])


def test_more_colliders_than_a_chain_can_have_still_load(show):
    ball = {"node": 0, "shape": {"sphere": {"offset": [1, 0, 0], "radius": 0.1}}}
    assert len(parts(show(modern(strand(1), [1, 2], [ball] * 70)), "collider")) == 70


def test_springs_go_with_a_part_that_has_no_name(show):
    gltf = modern(strand(2), [1, 2, 3])
    stage = show(gltf, 'anim.expression "aa" { morphs = {} }, anim.visemes { by = 1, "aa" }')
    assert list(parts(stage, "chain")) == ["hair1"]


def test_a_script_changes_replaces_or_drops_springs(show):
    gltf = modern(strand(2, (1, 0, 0)), [1, 2, 3],
                  [{"node": 0, "shape": {"sphere": {"offset": [0, 1, 0], "radius": 0.1}}}])
    assert parts(show(gltf, "springs = false"), "chain") == {}
    assert parts(show(gltf, 'springs = { ["*"] = false }'), "chain") == {}
    own = show(gltf, 'anim.chain "mine" { root = "hair2", colliders = { "head.*" } }')
    assert list(parts(own, "chain")) == ["mine"]
    limp = show(gltf, 'springs = { ["hair*"] = { stiffness = 0, gravity = 1 } }')
    limp.step(300)
    assert limp.position("hair3", "model") == near([0, -2 * BONE, 0], 0.005)


@pytest.mark.parametrize("body, message", [
    ("springs = { hiar1 = false }", "no spring 'hiar1'; did you mean 'hair1'?"),
    ("springs = { hair1 = { stifness = 1 } }", "did you mean 'stiffness'?"),
    ("springs = { hair1 = 3 }", "must be false, or a table")])
def test_a_bad_change_is_refused(animd, tmp_path, body, message):
    modern(strand(1), [1, 2]).save(tmp_path / "rig.glb")
    (tmp_path / "a.lua").write_text(script(body))
    result = run(animd, "check", tmp_path / "a.lua")
    assert result.returncode == 1 and "a.lua:" in result.stderr and message in result.stderr


@pytest.mark.parametrize("path, value, message", [
    ("VRMC_vrm.humanoid.humanBones.head.node", 99, "there is no nodes[99]"),
    ("VRMC_springBone.springs.0.joints.1.node", 0, "nodes[0] is not below the joint before"),
    ("VRMC_springBone.springs.0.joints.0.stiffness", "1", "must be a number"),
    ("VRMC_springBone.springs.0.colliderGroups.0", 4, "there is no colliderGroups[4]"),
    ("VRMC_springBone.colliderGroups.0.colliders.0", 1, "there is no colliders[1]"),
    ("VRMC_springBone.colliders.0.shape", {}, "must hold a sphere, a capsule or a plane")])
def test_an_inconsistent_avatar_is_refused_with_its_field(animd, tmp_path, path, value, message):
    gltf = copy.deepcopy(modern(strand(1), [1, 2], [{"node": 0, "shape": {"sphere": {}}}]))
    *steps, last = [int(step) if step.isdigit() else step for step in path.split(".")]
    target = gltf.json["extensions"]
    for step in steps:
        target = target[step]
    target[last] = value
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in (*steps, last))
    assert refusal(animd, gltf.save(tmp_path / "a.vrm")).startswith(f"extensions{place}: {message}")


def test_a_real_avatars_hair_swings_and_settles_with_no_script(serve, assets):
    client, actor = serve(assets / "vrm/Godette_vrm_v4.vrm").connect(), "Godette_vrm_v4"
    described = client.call("character.describe", character=actor)["parts"]
    chains = [part["name"] for part in described if part["kind"] == "chain"]
    assert (len(chains), len(described)) == (8, 12)

    def ends(ticks):
        client.step(ticks)
        joints = client.call("actor.pose", actor=actor, space="model")["joints"]
        return np.array([joints.get(f"{name}_End", joints["Ribbon_end"])["position"]
                         for name in chains])
    still = ends(60)
    client.call("actor.set", actor=actor, position=[0.05, 0, 0])
    assert np.linalg.norm(ends(2) - still, axis=1).min() > 0.005
    assert np.abs(ends(300) - still).max() < 0.0005
