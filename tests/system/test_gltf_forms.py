"""The many ways in which a valid glTF file can say the same thing."""
import json

import numpy as np
import pytest

from gltf_builder import Builder, inspect, pack_glb, refusal, run, sample, small_character, turn
from gltf_reference import degrees_between, matrix_of

SLIDE = [[0, 0, 0], [2, 4, 6], [0, 0, 8]]


def one_node():
    gltf = Builder()
    gltf.node("a")
    return gltf


def position(animd, path, time, joint="a"):
    return sample(animd, path, time)["joints"][joint]["position"]


@pytest.mark.parametrize("name, external", [
    ("a.glb", None), ("A.GLB", None), ("a.vrm", None), ("a.vrma", None), ("a.gltf", None),
    ("A.GLTF", "a.bin"), ("my model.gltf", "données 100%.bin"), ("no_ending", None)])
def test_every_container_gives_the_same_pose(animd, tmp_path, name, external):
    path = small_character().save(tmp_path / name, external)
    assert position(animd, path, 0.5, "arm") == [2, 1, 0]


def test_exporters_quirks_are_borne(animd, tmp_path):
    gltf, path = small_character(), tmp_path / "a.glb"
    text = b"\xef\xbb\xbf" + json.dumps(gltf.json).encode() + b"\0"
    path.write_bytes(pack_glb(text, gltf.data, padding=b"\0") + b"trailing bytes")
    assert position(animd, path, 0.5, "arm") == [2, 1, 0]


def test_strides_and_offsets_are_followed(animd, tmp_path):
    gltf = one_node()
    gltf.channel(0, "translation", [0, 1, 2], gltf.accessor(SLIDE, stride=28, offset=8))
    assert position(animd, gltf.save(tmp_path / "a.glb"), 1.5) == [1, 2, 7]


@pytest.mark.parametrize("index_type", ["u1", "u2", "u4"])
@pytest.mark.parametrize("dense, wanted", [(True, [6, 7, 8]), (False, [5, 5, 5])])
def test_sparse_values_replace_dense_ones_or_zeroes(animd, tmp_path, index_type, dense, wanted):
    gltf = one_node()
    values = gltf.accessor(SLIDE, sparse=gltf.sparse([0, 2], [[9] * 3, [10] * 3], index_type))
    if not dense:
        del gltf.json["accessors"][values]["bufferView"]
    gltf.channel(0, "translation", [0, 1, 2], values)
    assert position(animd, gltf.save(tmp_path / "a.glb"), 1.5) == wanted


def test_16_bit_rotations_equal_the_float_version(animd, tmp_path):
    keys = np.array([turn([1, -2, 3], 20), turn([-3, 1, 1], 130)])
    gltf = one_node()
    gltf.channel(0, "rotation", [0, 1], keys)
    gltf.channel(gltf.node("b"), "rotation", [0, 1],
                 gltf.accessor(np.round(keys * 32767), "i2", normalized=True))
    joints = sample(animd, gltf.save(tmp_path / "a.glb"), 0.3)["joints"]
    assert joints["b"]["rotation"] == pytest.approx(joints["a"]["rotation"], abs=1e-4)


@pytest.mark.parametrize("dtype, stored, wanted", [
    ("i1", [-128, -127, 127], [-1, -1, 1]), ("u1", [0, 51, 255], [0, 0.2, 1]),
    ("i2", [-32768, -32767, 32767], [-1, -1, 1]), ("u2", [0, 13107, 65535], [0, 0.2, 1])])
def test_normalised_weights_span_their_range(animd, tmp_path, dtype, stored, wanted):
    gltf = Builder()
    gltf.channel(gltf.node("face", mesh=gltf.mesh(3)), "weights", [0],
                 gltf.accessor(stored, dtype, normalized=True))
    assert sample(animd, gltf.save(tmp_path / "a.glb"), 0) == {
        "joints": {}, "morphs": {"face": pytest.approx(wanted)}}


def test_of_two_nodes_with_one_name_only_the_animated_one_moves(animd, tmp_path):
    gltf = one_node()
    gltf.channel(gltf.node("a"), "translation", [0, 1, 2], SLIDE)
    gltf.add("skins", joints=[0, 1])
    joints = sample(animd, gltf.save(tmp_path / "a.glb"), 1)["joints"]
    assert (joints["a"]["position"], joints["a#1"]["position"]) == ([0, 0, 0], [2, 4, 6])


def test_children_first_a_matrix_no_scene_a_missing_image_and_a_late_key(animd, tmp_path):
    gltf = one_node()
    gltf.node(children=[0], matrix=[0, 2, 0, 0, -2, 0, 0, 0, 0, 0, 2, 0, 10, 0, 0, 1])
    gltf.add("images", uri="absent.png")
    gltf.channel(0, "translation", [1, 2], [[1, 0, 0], [3, 0, 0]])
    path = gltf.save(tmp_path / "a.gltf")
    assert position(animd, path, 0) == pytest.approx([10, 2, 0], abs=1e-5)
    joint = sample(animd, path, 1.5)["joints"]["a"]
    assert joint["position"] == pytest.approx([10, 4, 0], abs=1e-5)
    assert joint["scale"] == [2, 2, 2]
    assert degrees_between(joint["rotation"], turn([0, 0, 1], 90)) < 1e-4


@pytest.mark.parametrize("scale", [(-1, 1, 1), (2, -3, 4), (-1, -2, -3), (0, 1, 2), (0, 0, 0)])
def test_mirrored_and_flat_matrices_place_their_children(animd, tmp_path, scale):
    matrix = matrix_of([1, 2, 3], turn([1, 2, -1], 140), scale)
    gltf = one_node()
    gltf.node(children=[0], matrix=list(matrix.T.flat))
    gltf.channel(0, "translation", [0], [[1, -1, 2]])
    wanted = (matrix @ [1, -1, 2, 1])[:3]
    assert position(animd, gltf.save(tmp_path / "a.glb"), 0) == pytest.approx(wanted, abs=1e-5)


def test_what_is_not_read_may_be_absent_or_compressed(animd, tmp_path):
    gltf = small_character()
    gltf.json["extensionsRequired"] = ["EXT_meshopt_compression", "KHR_animation_pointer"]
    gltf.add("bufferViews", buffer=gltf.add("buffers", uri="absent.bin", byteLength=8),
             byteLength=8, extensions={"EXT_meshopt_compression": {}})
    gltf.json["animations"][0]["channels"].append({"sampler": 0, "target": {
        "path": "pointer",
        "extensions": {"KHR_animation_pointer": {"pointer": "/materials/0/emissiveFactor"}}}})
    assert position(animd, gltf.save(tmp_path / "a.gltf"), 0.5, "arm") == [2, 1, 0]

    gltf.json["extensionsRequired"].append("EXT_unheard_of")
    gltf.json["bufferViews"][0]["extensions"] = {"EXT_unheard_of": {}}
    assert "needs EXT_unheard_of" in refusal(animd, gltf.save(tmp_path / "a.gltf"))


@pytest.mark.parametrize("ending", [".glb", ".gltf"])
def test_a_model_is_known_by_its_contents(animd, tmp_path, ending):
    path = small_character().save(tmp_path / f"a{ending}").rename(tmp_path / "a.txt")
    assert run(animd, "check", path).stdout.endswith("1 character and 1 actor\n")


def test_a_very_deep_hierarchy_loads_unless_it_is_all_skeleton(animd, tmp_path):
    gltf, depth = Builder(), 50000
    for index in range(depth):
        gltf.node("same", children=[index - 1] if index else [])
    gltf.add("skins", joints=[depth - 4096])
    assert len(inspect(animd, gltf.save(tmp_path / "a.glb"))["joints"]) == 4096
    gltf.add("skins", joints=[0])
    assert "50000 joints, and the limit is 4096" in refusal(animd, gltf.save(tmp_path / "a.glb"))
