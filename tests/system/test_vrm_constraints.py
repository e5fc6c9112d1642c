"""VRMC_node_constraint, against the formulas of its specification."""
import shutil

import numpy as np
import pytest

from gltf_builder import Builder, refusal, run, sample, turn
from gltf_reference import Reference, degrees_between, matrix_of, multiply, slerp, unit
from rigs import Stage, near, playing, script
from stream_tools import Frames
from test_bake import Baked

AIMS = [sign + axis for sign in ("Positive", "Negative") for axis in "XYZ"]


def constrain(gltf, node, kind, **settings):
    gltf.json["nodes"][node]["extensions"] = {
        "VRMC_node_constraint": {"specVersion": "1.0", "constraint": {kind: settings}}}


def random_rig(seed, count=20):
    """Each constraint depends only on nodes that were made before its own, and nodes lie in the
    file in another order. Gives the file and that order."""
    random, gltf = np.random.default_rng(seed), Builder()
    order = [int(node) for node in random.permutation(count)]
    for node in range(count):
        gltf.node(f"n{node}", translation=list(random.normal(size=3)),
                  rotation=list(unit(random.normal(size=4))))
    for made, node in enumerate(order[1:], 1):
        parent, source = (order[each] for each in random.integers(made, size=2))
        gltf.json["nodes"][parent].setdefault("children", []).append(node)
        settings = {"source": source, **({"weight": random.random()} if made % 2 else {})}
        kind = random.choice(["roll", "aim", "rotation", "none"])
        if kind != "none":
            constrain(gltf, node, kind, **settings, rollAxis=random.choice(list("XYZ")),
                      aimAxis=random.choice(AIMS))
        if kind == "none" or made % 5 == 0:
            gltf.channel(node, "rotation", [0, 1], [unit(random.normal(size=4)) for _ in "ab"])
    gltf.channel(order[0], "translation", [0, 1], random.normal(size=(2, 3)))
    gltf.add("skins", joints=order)
    return gltf, order


def inverse(q):
    return q * [-1, -1, -1, 1]


def product(first, *others):
    return multiply(first, product(*others)) if others else first


def rotated(q, vector):
    return matrix_of(0, q, 1)[:3, :3] @ vector


def from_to(a, b):
    return unit([*np.cross(unit(a), unit(b)), 1 + unit(a) @ unit(b)])


def constrained_pose(reference, order, time):
    """Each node's position and rotation in the scene."""
    nodes, rests = reference.posed_nodes(0, time), reference.json["nodes"]
    for node in filter(lambda node: "extensions" in nodes[node], order):
        (kind, own), = nodes[node]["extensions"]["VRMC_node_constraint"]["constraint"].items()
        rest, source_rest = (np.array(rests[each]["rotation"]) for each in (node, own["source"]))
        delta = multiply(inverse(source_rest), unit(nodes[own["source"]]["rotation"]))
        if kind == "roll":
            axis = np.eye(3)["XYZ".index(own["rollAxis"])]
            delta = product(inverse(rest), source_rest, delta, inverse(source_rest), rest)
            delta = multiply(inverse(from_to(axis, rotated(delta, axis))), delta)
        full = multiply(rest, delta)
        if kind == "aim":
            axis = np.vstack([np.eye(3), -np.eye(3)])[AIMS.index(own["aimAxis"])]
            above = reference.place(nodes, reference.parents[node], {})[1]
            here, there = (reference.place(nodes, each, {})[0][:3, 3]
                           for each in (node, own["source"]))
            arc = from_to(rotated(multiply(above, rest), axis), there - here)
            full = product(inverse(above), arc, above, rest)
        nodes[node]["rotation"] = slerp(rest, full, own.get("weight", 1))
    placed = {node["name"]: reference.place(nodes, index, {}) for index, node in enumerate(nodes)}
    return {name: (matrix[:3, 3], rotation) for name, (matrix, rotation) in placed.items()}


def assert_pose(joints, wanted):
    for name, joint in joints.items():
        assert joint["position"] == near(wanted[name][0], 0.002), name
        assert degrees_between(joint["rotation"], wanted[name][1]) < 0.05, name


@pytest.mark.parametrize("seed", range(6))
def test_random_constraints_follow_the_specification(animd, serve, tmp_path, seed):
    gltf, order = random_rig(seed)
    path = gltf.save(tmp_path / "rig.glb")
    wanted = constrained_pose(Reference(path), order, 0.25)
    assert_pose(sample(animd, path, 0.25)["joints"], wanted)
    stage = Stage(serve(script(playing("clip(1)"))))
    stage.step(15)
    whole = stage.pose("model")["joints"]
    assert len(whole) == len(order)
    assert_pose(whole, wanted)
    for name in whole:
        alone = stage.call("actor.pose", actor="hero", space="model", joints=[name])["joints"]
        assert alone == {name: whole[name]}


def sleeved_arm():
    """The arm drops by a quarter turn in a second. The sleeve, which is in no skin, aims at the
    elbow, and a tassel goes on from its cuff."""
    gltf = Builder()
    gltf.node("shoulder", children=[1, 3])
    gltf.node("arm", children=[2])
    gltf.node("elbow", translation=[1, 0, 0])
    gltf.node("sleeve", children=[4], mesh=gltf.mesh(0))
    gltf.node("cuff", translation=[1, 0, 0], children=[5])
    gltf.node("tassel", translation=[0.2, 0, 0])
    gltf.add("skins", joints=[0, 1, 5])
    gltf.channel(1, "rotation", [0, 1], [turn([0, 0, 1], 0), turn([0, 0, 1], -90)])
    constrain(gltf, 3, "aim", source=2, aimAxis="PositiveX")
    return gltf


def along_arm(seconds, distance=1):
    angle = seconds * np.pi / 2
    return near([distance * np.cos(angle), -distance * np.sin(angle), 0], 0.002)


DROPPING = playing("clip(1) { loop = false }")


@pytest.fixture
def arm(tmp_path):
    return sleeved_arm().save(tmp_path / "rig.glb")


def test_the_stream_history_saves_and_reloads_have_them(serve, arm, tmp_path):
    def cuff(stage, **when):
        return stage.call("actor.pose", actor="hero", **when)["joints"]["cuff"]["position"]

    stage = Stage(serve(script(DROPPING), "--state", tmp_path / "state"))
    frames = Frames(stage.client, format="json")
    stage.step(30)
    streamed, = frames.last()["actors"].values()
    assert streamed["joints"]["sleeve"]["rotation"] == near(turn([0, 0, 1], -45))
    stage.call("world.save")
    resumed = Stage(serve(stage.daemon.script, "--state",
                          shutil.copytree(tmp_path / "state", tmp_path / "copy")))
    stage.reload(script(DROPPING) + "\n")
    for each in stage, resumed:
        assert cuff(each) == along_arm(0.5)
        assert cuff(each, time=0.25) == along_arm(0.25)
    assert stage.call("character.describe", character="rig")["parts"] == [
        {"kind": "constraints", "name": "constraints", "joints": ["sleeve"]}]


def test_packs_and_baked_textures_have_them(animd, arm, tmp_path):
    run(animd, "pack", arm, "-o", tmp_path / "a.pack", check=True)
    assert sample(animd, tmp_path / "a.pack", 0.5)["joints"]["cuff"]["position"] == along_arm(0.5)
    run(animd, "bake", arm, "-o", tmp_path / "out", check=True)
    baked = Baked(tmp_path / "out.json")
    sleeve = baked.frame(baked.manifest["frames"] - 1)[baked.manifest["meshes"][0]["first_matrix"]]
    assert sleeve[:3, 0] == along_arm(1)


def test_they_can_be_switched_off(serve, arm):
    stage = Stage(serve(script("constraints = false," + DROPPING)))
    stage.step(30)
    assert stage.position("cuff", "model") == along_arm(0)


def test_they_follow_ik(serve, arm):
    stage = Stage(serve(script(
        'anim.ik "reach" { solver = "ccd", root = "arm", tip = "elbow", target = { 0, 0, 1 } }')))
    stage.step()
    assert stage.position("cuff", "model") == near([0, 0, 1], 0.002)


def test_a_spring_below_one_feels_it_and_settles_along_it(serve, tmp_path):
    gltf = sleeved_arm()
    gltf.json["extensions"] = {"VRMC_springBone": {"springs": [{"joints": [
        {"node": node, "stiffness": 0.5, "dragForce": 0.4} for node in (4, 5)]}]}}
    gltf.save(tmp_path / "rig.glb")
    stage = Stage(serve(script(DROPPING)))
    stage.step(59)
    assert stage.position("tassel", "model")[0] > 0.05
    stage.step(600)
    assert stage.position("tassel", "model") == along_arm(1, 1.2)


def test_one_whose_source_is_swung_follows_physics(serve, arm):
    stage = Stage(serve(script('anim.chain "limp" { root = "arm", stiffness = 0 }')))
    stage.step(20)
    assert stage.position("elbow", "model")[1] < -0.2
    assert stage.position("cuff", "model") == near(stage.position("elbow", "model"))


def test_a_node_may_read_its_own_child(animd, tmp_path):
    gltf = sleeved_arm()
    constrain(gltf, 3, "aim", source=5, aimAxis="PositiveY")
    joints = sample(animd, gltf.save(tmp_path / "a.glb"), 0)["joints"]
    assert joints["cuff"]["position"] == along_arm(1)


@pytest.mark.parametrize("node, kind, settings, message", [
    (3, "aim", {"source": 3, "aimAxis": "PositiveX"}, ".constraint.aim.source: is the node itself"),
    (3, "aim", {"source": 2, "aimAxis": "X"}, ".constraint.aim.aimAxis: no aimAxis 'X'"),
    (3, "roll", {"source": 9, "rollAxis": "X"}, ".constraint.roll.source: there is no nodes[9]"),
    (1, "rotation", {"source": 3}, ": it and that of nodes[3] depend on each other")])
def test_a_faulty_constraint_is_refused(animd, tmp_path, node, kind, settings, message):
    gltf = sleeved_arm()
    constrain(gltf, node, kind, **settings)
    assert refusal(animd, gltf.save(tmp_path / "a.glb")).startswith(
        f"nodes[{node}].extensions.VRMC_node_constraint{message}")
