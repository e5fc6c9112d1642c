"""A bad file gets one line that names the file and the field, and never a crash."""
import json
import os
import random
import struct

import pytest

from gltf_builder import Builder, refusal, run, small_character

ABSENT = object()
SAMPLER, CHANNEL = "animations.0.samplers.0", "animations.0.channels.0"


def edit(document, place, value):
    *steps, last = [int(step) if step.isdigit() else step for step in place.split(".")]
    for step in steps:
        document = document[step]
    if value is ABSENT:
        del document[last]
    else:
        document[last] = value


# In small_character, accessors 0 and 1 are the translations and their times, and 4 is sparse.
@pytest.mark.parametrize("place, value, message", [
    ("asset", ABSENT, "asset: is missing"),
    ("asset.version", "1.0", "asset.version: is '1.0'"),
    ("nodes", {}, "nodes: must be an array, not an object"),
    ("nodes.1", 3, "nodes[1]: must be an object"),
    ("buffers.0.byteLength", 10**6, "buffers[0].byteLength: is 1000000, but the data has only"),
    ("buffers.0.uri", "absent.bin", "absent.bin: No such file"),
    ("buffers.0.uri", "scheme:a.bin", "buffers[0].uri: 'scheme:a.bin' is not a relative path"),
    ("buffers.0.uri", "data:a/b;base64,AA*A", "buffers[0].uri: character 3"),
    ("bufferViews.0.buffer", 1, "bufferViews[0].buffer: there is no buffers[1]"),
    ("bufferViews.0.byteOffset", 2**32 - 1, "bufferViews[0].byteOffset: 4294967295 is past"),
    ("bufferViews.0.byteLength", 2**32 - 1, "bufferViews[0].byteLength: 4294967295 bytes"),
    ("bufferViews.0.byteStride", 8, "bufferViews[0].byteStride is 8, but an element has 12"),
    ("bufferViews.0.byteStride", 256, "bufferViews[0].byteStride: must be at most 252"),
    ("accessors.0.byteOffset", 28, "accessors[0].byteOffset: 28 is past the end"),
    ("accessors.0.byteOffset", 4, "from byteOffset 4 do not fit in bufferViews[0]"),
    ("accessors.0.byteOffset", -4, "accessors[0].byteOffset: must be a whole number"),
    ("accessors.0.count", 3, "accessors[0].count: 3 elements"),
    ("accessors.0.count", 1, "accessors[0].count: is 1, but 2 keys need 2"),
    ("accessors.0.count", 0, "accessors[0].count: must be a whole number from 1"),
    ("accessors.0.count", 1.5, "accessors[0].count: must be a whole number"),
    ("accessors.0.count", 2**64, "accessors[0].count: must be a whole number"),
    ("accessors.0.componentType", 5124, "accessors[0].componentType: 5124"),
    ("accessors.0.type", "VEC2", "accessors[0].type: must be VEC3 here"),
    ("accessors.0.normalized", True, "accessors[0].normalized"),
    ("accessors.0", {"type": "VEC3", "componentType": 5126, "count": 10**8},
     "accessors[0].count: 100000000 makes far more keys"),
    ("accessors.4.sparse.count", 13, "accessors[4].sparse.count: 13 is more"),
    ("accessors.4.sparse.count", 3, "accessors[4].sparse.indices.count: 3 elements"),
    ("accessors.4.count", 9, "accessors[4].sparse.indices: must rise and stay below"),
    ("accessors.4.sparse.indices.componentType", 5126, "sparse.indices.componentType"),
    ("accessors.4.sparse.values.byteOffset", 8, "accessors[4].sparse.values.byteOffset"),
    ("nodes.0.children", [3], "nodes[0].children[0]: there is no nodes[3]"),
    ("nodes.1.children", [0], "children: the node is its own ancestor"),
    ("nodes.2.children", [2], "nodes[2].children: the node is its own ancestor"),
    ("nodes.2.children", [1], "nodes[2].children[0]: nodes[1] is already a child of nodes[0]"),
    ("nodes.0.matrix.3", 5, "nodes[0].matrix: its last row"),
    ("nodes.1.translation", [1, 2], "nodes[1].translation: must have 3 numbers, not 2"),
    ("nodes.1.scale.1", 1e39, "nodes[1].scale[1]: 1e+39 is too large"),
    ("nodes.1.scale.1", "1", "nodes[1].scale[1]: must be a number, not a string"),
    ("nodes.1.rotation", [0, 0, 0, 0], "nodes[1].rotation: has length 0"),
    ("nodes.2.mesh", 1, "nodes[2].mesh: there is no meshes[1]"),
    ("nodes.2.skin", -1, "nodes[2].skin: there is no skins[-1]"),
    ("nodes.2.weights", [1], "nodes[2].weights: must have 2 numbers"),
    ("meshes.0.primitives.0.targets.1.POSITION", 99, "primitives[0].targets[1].POSITION"),
    ("skins.0.joints", [7], "skins[0].joints[0]: there is no nodes[7]"),
    ("skins.0.joints", [0, 1], "skins[0].inverseBindMatrices"),
    ("scenes.0.nodes", [9], "scenes[0].nodes[0]"),
    ("scene", 1, "scene: there is no scenes[1]"),
    (f"{SAMPLER}.input", 99, "animations[0].samplers[0].input: there is no accessors[99]"),
    (f"{SAMPLER}.interpolation", "linear", "did you mean 'LINEAR'?"),
    (f"{SAMPLER}.interpolation", "CUBICSPLINE", "is 2, but 2 keys need 6"),
    (f"{CHANNEL}.sampler", 3, "animations[0].channels[0].sampler: there is no samplers[3]"),
    (f"{CHANNEL}.target.node", 3, "channels[0].target.node: there is no nodes[3]"),
    (f"{CHANNEL}.target.path", "position", "channels[0].target.path: no path 'position'"),
    (f"{CHANNEL}.target.path", "weights", "nodes[1] has no morph targets"),
    ("animations.0.channels.1.target.path", "translation", "already animates the translation"),
])
def test_a_bad_field_is_named(animd, tmp_path, place, value, message):
    gltf = small_character()
    edit(gltf.json, place, value)
    assert message in refusal(animd, gltf.save(tmp_path / "bad.gltf"))


@pytest.mark.parametrize("times, w, message", [
    ([0, float("nan")], 1, "input: accessors[0].bufferView: element 1 holds nan"),
    ([0, 1], float("inf"), "output: accessors[1].bufferView: element 1 holds inf"),
    ([1, 0.5], 1, "input: accessors[0]: key 1 is at 0.5 s, earlier"),
    ([-1, 0], 1, "input: accessors[0]: key 0 is at -1 s"),
    ([0, 1], 0, "output: accessors[1]: the rotation of key 1 has length 0"),
])
def test_bad_keys_are_named(animd, tmp_path, times, w, message):
    gltf = Builder()
    gltf.channel(gltf.node(), "rotation", times, [[0, 0, 0, 1], [0, 0, 0, w]])
    assert message in refusal(animd, gltf.save(tmp_path / "bad.glb"))


@pytest.mark.parametrize("offset, value, message", [
    (4, 1, "GLB header.version: is 1"), (8, 10**6, "GLB header.length: is 1000000"),
    (8, 0, "GLB header.length: is 0"), (12, 2**32 - 1, "GLB chunks[0].length"),
    (16, 0, "GLB chunks[0].type"), (20, 0, "JSON chunk: line 1, column 1")])
def test_a_bad_container_is_named(animd, tmp_path, offset, value, message):
    path = small_character().save(tmp_path / "bad.glb")
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, offset, value)
    path.write_bytes(data)
    assert message in refusal(animd, path)


@pytest.mark.parametrize("name, contents, message", [
    ("a.glb", b"", "is empty"), ("a.gltf", b"[]", "is not glTF"),
    ("a.glb", b"version https://git-lfs", "Git LFS pointer"),
    ("a.blend", b"BLENDER-v304", "is not a .gltf, .glb")])
def test_other_kinds_of_file_are_recognised(animd, tmp_path, name, contents, message):
    (tmp_path / name).write_bytes(contents)
    assert message in refusal(animd, tmp_path / name)


def test_only_regular_files_are_read(animd, tmp_path):
    os.mkfifo(tmp_path / "pipe.glb")
    assert "not a regular file" in refusal(animd, tmp_path / "pipe.glb")
    assert "is a folder" in refusal(animd, tmp_path)
    assert "No such file" in refusal(animd, tmp_path / "absent.glb")


@pytest.mark.parametrize("name", ["cut.glb", "cut.gltf"])
def test_a_file_cut_short_anywhere_is_refused(animd, tmp_path, name):
    path = small_character().save(tmp_path / name)
    data = path.read_bytes()
    edges = [3, 4, 11, 12, 19, 20, len(data) - 1]
    for size in edges + random.Random(1).sample(range(len(data)), 25):
        path.write_bytes(data[:size])
        refusal(animd, path)


def assert_survives(animd, path):
    """The damage may be harmless. Then the pose must still be all numbers."""
    result = run(animd, "sample", path, "--clip-index", 0, "--time", 0.7)
    if result.returncode:
        assert result.returncode == 1 and result.stderr.startswith(f"animd: {path}: ")
    else:
        assert json.loads(result.stdout) and "null" not in result.stdout


def places_in(value, prefix=""):
    members = value.items() if isinstance(value, dict) else enumerate(value)
    for key, member in members:
        yield f"{prefix}{key}"
        if isinstance(member, (dict, list)):
            yield from places_in(member, f"{prefix}{key}.")


TRIALS = [150, pytest.param(3000, marks=pytest.mark.slow)]


@pytest.mark.parametrize("trials", TRIALS)
def test_any_field_may_hold_anything(animd, tmp_path, trials):
    chance, places = random.Random(trials), list(places_in(small_character().json))
    values = [ABSENT, None, True, "", "x", [], [0], {}, -1, 0, 1, 2, 5, 0.5, 5121, 2**31, 1e300]
    for _ in range(trials):
        gltf = small_character()
        edit(gltf.json, chance.choice(places), chance.choice(values))
        assert_survives(animd, gltf.save(tmp_path / "changed.glb"))


@pytest.mark.parametrize("trials", TRIALS)
def test_any_byte_may_be_damaged(animd, tmp_path, trials):
    chance, gltf = random.Random(trials), small_character()
    path = gltf.save(tmp_path / "damaged.glb")
    whole = path.read_bytes()
    for trial in range(trials):
        data = bytearray(whole)
        start = len(data) - len(gltf.data) if trial % 3 else 0
        for _ in range(3):
            data[chance.randrange(start, len(data))] = chance.randrange(256)
        path.write_bytes(data)
        assert_survives(animd, path)
