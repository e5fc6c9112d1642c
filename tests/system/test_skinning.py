"""Palettes and deformed vertices, against matrices multiplied out in NumPy.

clients/js/test/skinning.test.js compares them with three.js on real characters.
"""
import json

import numpy as np
import pytest

from gltf_builder import Builder, run, turn
from gltf_reference import Reference, matrix_of
from rigs import Stage, playing, script
from test_client_c import prefix, probe  # noqa: F401

JOINTS, VERTICES, SCALE = 6, 10, 1.5
PLACE = {"position": [3, 0, -2], "rotation": turn([0, 1, 0], 70)}
FAT = 'anim.morph "fat" { mesh = "body", sculpt = "fat", weight = 0.5 },'


class Creature:
    """Random joints with uneven scales; a body of two primitives, with six joints to a vertex and
    one morph; a sculpted copy of it; and a hat two unanimated nodes below a joint."""

    def __init__(self, folder, seed):
        self.chance, self.gltf = np.random.default_rng(seed), Builder()
        self.add_joints()
        self.positions, self.normals, self.bulge, self.fat = self.random(4, VERTICES, 3)
        self.weights = self.chance.uniform(0.1, 1, (VERTICES, JOINTS))
        self.add_meshes()
        self.reference = Reference(self.gltf.save(folder / "rig.glb"))

    def random(self, *shape):
        return self.chance.uniform(-1, 1, shape)

    def transform(self):
        return {"translation": list(self.random(3)), "scale": list(1 + self.random(3) / 3),
                "rotation": turn(self.random(3), 180 * self.random())}

    def add_joints(self):
        for joint in range(JOINTS):
            self.gltf.node(f"j{joint}", **self.transform(), children=[joint + 1])
            self.gltf.channel(joint, "rotation", [0], [self.transform()["rotation"]])
        self.order = [int(joint) for joint in self.chance.permutation(JOINTS)]
        self.binds = np.array([matrix_of(**self.transform()) for _ in range(JOINTS)])
        self.gltf.add("skins", name="hide", joints=self.order,
                      inverseBindMatrices=self.gltf.accessor(self.binds.transpose(0, 2, 1)))
        self.gltf.add("skins", joints=[2])

    def primitive(self, rows, mode):
        accessor, count = self.gltf.accessor, len(self.positions[rows])
        weights = np.pad(self.weights[rows], [(0, 0), (0, 2)])
        attributes = {"POSITION": accessor(self.positions[rows]),
                      "NORMAL": accessor(self.normals[rows])}
        for number, joints in enumerate(([0, 1, 2, 3], [4, 5, 0, 0])):
            attributes[f"JOINTS_{number}"] = accessor([joints] * count, "u1")
            attributes[f"WEIGHTS_{number}"] = accessor(weights[:, 4 * number:4 * number + 4])
        return {"attributes": attributes, "mode": mode,
                "targets": [{"POSITION": accessor(self.bulge[rows])}]}

    def plain_mesh(self, positions):
        attributes = {"POSITION": self.gltf.accessor(positions)}
        return self.gltf.add("meshes", primitives=[{"attributes": attributes}])

    def add_meshes(self):
        gltf = self.gltf
        gltf.node("mount", **self.transform(), children=[JOINTS + 1])
        gltf.node("hat", **self.transform(), mesh=self.plain_mesh(self.positions[:3]))
        body = gltf.add("meshes", weights=[0.25], primitives=[
            self.primitive(slice(0, 6), 4), self.primitive(slice(6, None), 5)])
        gltf.node("body", **self.transform(), mesh=body, skin=0)  # glTF ignores this transform
        gltf.node("fat", mesh=self.plain_mesh(self.fat))

    def matrix(self, node, space):
        placed = matrix_of(*(PLACE.values() if space == "world" else (0, [0, 0, 0, 1])), SCALE)
        return placed @ self.reference.place(self.reference.posed_nodes(0, 0), node, {})[0]

    def palette(self, space):
        return np.array([self.matrix(node, space) for node in self.order]) @ self.binds

    def serve(self, serve, parts=FAT):
        stage = Stage(serve(script(playing("clip(1)", f"scale = {SCALE}, {parts}"))))
        stage.call("actor.set", actor="hero", **PLACE)
        return stage


def columns(matrices):
    return np.reshape(matrices, (-1, 4, 4)).transpose(0, 2, 1)


def moved(matrices, points):
    return (matrices[..., :3, :3] @ points[..., None])[..., 0] + matrices[..., :3, 3]


def assert_close(found, wanted):
    np.testing.assert_allclose(np.reshape(found, np.shape(wanted)), wanted, atol=1e-4)


@pytest.fixture
def creature(tmp_path):
    return Creature(tmp_path, 0)


@pytest.mark.parametrize("seed, space", enumerate(["model", "world"] * 3))
def test_palettes_and_vertices(serve, tmp_path, seed, space):
    creature = Creature(tmp_path, seed)
    stage, palette = creature.serve(serve), creature.palette(space)
    hide, plain = stage.call("actor.palette", actor="hero", space=space)["skins"]
    assert_close(columns(hide["matrices"]), palette)
    assert_close(columns(plain["matrices"]), [creature.matrix(2, space)])

    meshes = stage.call("actor.vertices", actor="hero", space=space, normals=True)["meshes"]
    assert list(meshes) == ["hat", "body"]
    blends = np.tensordot(creature.weights / creature.weights.sum(1, keepdims=True), palette, 1)
    morphed = (creature.positions + creature.fat) / 2 + creature.bulge / 4
    assert_close(meshes["body"]["positions"], moved(blends, morphed))
    normals = np.einsum("vji,vj->vi", np.linalg.inv(blends[:, :3, :3]), creature.normals)
    assert_close(meshes["body"]["normals"], normals / np.linalg.norm(normals, axis=1)[:, None])
    assert_close(meshes["hat"]["positions"],
                 moved(creature.matrix(JOINTS + 1, space), creature.positions[:3]))


def test_skins_meshes_and_sculpts_are_described(serve, creature):
    call = creature.serve(serve).call
    hide, plain = call("character.skins", character="rig")["skins"]
    assert (hide["name"], hide["joints"]) == ("hide", [f"j{joint}" for joint in creature.order])
    assert_close(columns(hide["inverse_binds"]), creature.binds)
    assert plain == {"name": "skin1", "joints": ["j2"], "inverse_binds": [list(np.eye(4).flat)]}
    assert call("character.meshes", character="rig", meshes=["body"])["meshes"] == {"body": {
        "node": 8, "skin": 0, "primitives": [6, 4],
        "triangles": [0, 1, 2, 3, 4, 5, 6, 7, 8, 7, 9, 8]}}
    described = call("character.describe", character="rig")
    assert (described["morphs"], described["sculpts"]) == (["morph0", "fat"], ["fat"])
    sculpt = call("character.sculpt", character="rig", morph="fat")
    assert (sculpt["node"], sculpt["copy"], sculpt["vertices"]) == (8, 9, list(range(VERTICES)))
    assert_close(sculpt["positions"], creature.fat - creature.positions)


def test_a_sculpt_from_another_file_holds_only_what_moves(serve, creature, tmp_path):
    other, positions = Builder(), creature.positions.copy()
    positions[7, 1] += 0.5
    primitive = {"attributes": {"POSITION": other.accessor(positions)}}
    other.node("body", mesh=other.add("meshes", primitives=[primitive]))
    other.save(tmp_path / "dent.glb")
    stage = creature.serve(serve, 'anim.morph "dent" { mesh = "body", from = "dent.glb" },')
    sculpt = stage.call("character.sculpt", character="rig", morph="dent")
    assert (sculpt["copy"], sculpt["vertices"]) == (None, [7])
    assert_close(sculpt["positions"], [0, 0.5, 0])


def test_a_masked_layer_keeps_its_curves_beside_a_sculpt(serve, creature):
    stage = Stage(serve(script(FAT + """layer "top" { mask = { "j5" },
        state "only" { play = clip(1) { curves = { effort = 0.75 } } } },""")))
    assert stage.pose()["curves"] == {"effort": 0.75}


def test_a_sculpt_of_another_size_is_refused(animd, creature, tmp_path):
    path = tmp_path / "world.lua"
    path.write_text(script('anim.morph "odd" { mesh = "body", sculpt = "hat" }'))
    assert "world.lua:6: morph 'odd': the sculpt has 3 vertices and the mesh 10" in run(
        animd, "check", path).stderr


def test_wrong_names_are_refused(serve, creature):
    refusal = creature.serve(serve).client.refusal
    assert "did you mean 'body'?" in refusal("actor.vertices", actor="hero", meshes=["bod"]).message
    assert "sculpted morph" in refusal("character.sculpt", character="rig", morph="morph0").message
    assert "space" in refusal("actor.palette", actor="hero", space="local").message


def test_meshes_are_of_the_version_that_was_loaded(serve, creature, tmp_path):
    stage = creature.serve(serve)
    creature.gltf.json["nodes"][0]["name"] = "renamed"
    creature.gltf.save(tmp_path / "rig.glb")
    assert "has changed" in stage.client.refusal("actor.vertices", actor="hero").message
    stage.call("world.reload")
    before = stage.call("actor.vertices", actor="hero")
    (tmp_path / "rig.glb").unlink()
    assert stage.call("actor.vertices", actor="hero") == before


@pytest.mark.parametrize("key, rows, message", [
    ("JOINTS_0", [[0, 1, 2, 6]] * 6, "JOINTS_0: vertex 0 names joint 6, but the skin has 6"),
    ("WEIGHTS_1", [[1, 0, 0, 0]] * 5, "WEIGHTS_1: has 5 values for 6 vertices"),
])
def test_a_bad_mesh_fails_only_those_who_ask_for_it(serve, creature, tmp_path, key, rows, message):
    gltf = creature.gltf
    gltf.json["meshes"][1]["primitives"][0]["attributes"][key] = gltf.accessor(rows, "u1")
    gltf.save(tmp_path / "rig.glb")
    stage = creature.serve(serve, "")
    assert stage.call("actor.palette", actor="hero")["skins"]
    error = stage.client.refusal("actor.vertices", actor="hero")
    assert f"meshes[1].primitives[0].attributes.{message}" in error.message


def test_the_c_client_makes_the_same_palettes(serve, creature, probe):  # noqa: F811
    def palettes(**params):
        error, *lines = run(probe, address, "palettes", json.dumps(params)).stdout.splitlines()
        assert "no character 'nobody'" in error
        return [line.split() for line in lines]

    address = creature.serve(serve).daemon.address
    hide, plain = palettes(format="raw")
    assert (hide[:2], plain[:2]) == (["hide", "1"], ["skin1", "1"])
    assert_close(columns(np.array(hide[2:], float)), creature.palette("world"))
    assert [line[1] for line in palettes(joints=["j2"])] == ["0", "1"]


def test_palettes_and_vertices_of_the_past_are_those_that_were_live(serve, examples):
    stage = Stage(serve(examples / "demo.lua"))
    stage.set("hero", speed=4)
    stage.step(30)

    def ask(**moment):
        return (stage.call("actor.palette", actor="hero", **moment),
                stage.call("actor.vertices", actor="hero", meshes=["face"], **moment))
    ask()  # Cosmetic physics runs from the first look.
    stage.step(3)
    live = ask()
    stage.step(9)
    assert ask(time=0.55) == live != ask()
    assert "history" in stage.client.refusal("actor.palette", actor="hero", time=9).message
