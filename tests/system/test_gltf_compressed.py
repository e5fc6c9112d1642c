"""Meshopt compression, KHR_mesh_quantization and Draco."""
import ctypes
import ctypes.util
import json
import shutil
import subprocess

import numpy as np
import pytest

from gltf_builder import Builder, inspect, refusal, sample
from gltf_reference import degrees_between, unit

EXTENSION = "EXT_meshopt_compression"
TIMES = np.linspace(0, 1, 40, dtype="f4")


def encoded(rows):
    library = ctypes.CDLL(ctypes.util.find_library("meshoptimizer"))
    library.meshopt_encodeVertexVersion(0)
    out, size = ctypes.create_string_buffer(rows.nbytes * 2 + 1024), ctypes.c_size_t
    used = library.meshopt_encodeVertexBuffer(out, size(len(out)), rows.tobytes(), size(len(rows)),
                                              size(rows.nbytes // len(rows)))
    return out.raw[:used]


def compress(gltf, accessor, rows, **fields):
    """Moves an accessor's view to a buffer without data, and stores `rows` for it."""
    stored = gltf.json["bufferViews"][gltf.view(encoded(rows))]
    view = gltf.json["bufferViews"][gltf.json["accessors"][accessor]["bufferView"]]
    extension = {**stored, "count": len(rows), "byteStride": rows.nbytes // len(rows),
                 "mode": "ATTRIBUTES", **fields}
    view.update(byteOffset=0, extensions={EXTENSION: extension}, buffer=gltf.add(
        "buffers", byteLength=rows.nbytes, extensions={EXTENSION: {"fallback": True}}))
    return extension


def packed_clip():
    """The filters are applied by hand, as the extension's text gives them."""
    random, gltf = np.random.default_rng(2), Builder()
    gltf.json["extensionsRequired"] = [EXTENSION, "KHR_mesh_quantization"]
    gltf.node("a")
    mantissas = random.integers(-5000, 5000, (len(TIMES), 3))
    rotations = np.array([unit([*random.uniform(-0.5, 0.5, 3), 1]) for _ in TIMES])
    gltf.channel(0, "translation", TIMES, np.zeros((len(TIMES), 3)))
    gltf.channel(0, "rotation", TIMES, gltf.accessor(rotations * 0, "i2", normalized=True))
    moves, turns = gltf.json["animations"][0]["samplers"]
    first = compress(gltf, moves["input"], TIMES)
    compress(gltf, moves["output"], (-10 << 24 | mantissas & 0xffffff).astype("i4"),
             filter="EXPONENTIAL")
    smallest = np.round(rotations * 32767 * 2**0.5)
    smallest[:, 3] = 32767
    compress(gltf, turns["output"], smallest.astype("i2"), filter="QUATERNION")
    return gltf, first, mantissas / 1024, rotations


def rename_extension(gltf, name):
    gltf.json = json.loads(json.dumps(gltf.json).replace(EXTENSION, name))


@pytest.mark.parametrize("name", [EXTENSION, "KHR_meshopt_compression"])
def test_compressed_and_filtered_keys_are_decoded(animd, tmp_path, name):
    gltf, _, positions, rotations = packed_clip()
    rename_extension(gltf, name)
    for key in (0, 17, 39):
        joint = sample(animd, gltf.save(tmp_path / "a.glb"), TIMES[key])["joints"]["a"]
        assert joint["position"] == pytest.approx(positions[key], abs=1e-5)
        assert degrees_between(joint["rotation"], rotations[key]) < 0.01


def test_a_newer_codec_needs_a_fallback_or_other_flags_for_gltfpack(animd, tmp_path):
    gltf, extension, positions, _ = packed_clip()
    at = extension["byteOffset"]
    gltf.data = gltf.data[:at] + b"\xaf" + gltf.data[at + 1:]
    rename_extension(gltf, "KHR_meshopt_compression")
    text = refusal(animd, gltf.save(tmp_path / "a.glb"))
    assert ".extensions.KHR_meshopt_compression." in text and "gltfpack -cc" in text

    (tmp_path / "fallback.bin").write_bytes(TIMES.tobytes())
    del gltf.json["extensionsRequired"]
    gltf.json["buffers"][1]["uri"] = "fallback.bin"
    joint = sample(animd, gltf.save(tmp_path / "a.glb"), TIMES[17])["joints"]["a"]
    assert joint["position"] == pytest.approx(positions[17], abs=1e-5)


@pytest.mark.parametrize("change, message", [
    ({"count": 41}, "count: 41 elements of 4 bytes do not make the view's byteLength of 160"),
    ({"byteStride": 2, "count": 80}, "byteStride: 2 does not suit ATTRIBUTES"),
    ({"filter": "QUATERNION"}, "byteStride: 4 does not suit QUATERNION"),
    ({"mode": "TRIANGLES"}, "count: 40 is not a whole number of triangles"),
    ({"mode": "ATRIBUTES"}, "did you mean 'ATTRIBUTES'?"),
    ({"byteLength": 2}, "count: 40 is more than 2 compressed bytes can hold"),
    ({"byteLength": 50}, "buffer: the compressed data is damaged"),
    ({"byteOffset": 1 << 20}, "byteOffset: 1048576 is past the end")])
def test_inconsistent_compression_is_refused(animd, tmp_path, change, message):
    gltf, extension, *_ = packed_clip()
    extension.update(change)
    text = refusal(animd, gltf.save(tmp_path / "a.glb"))
    assert f".extensions.{EXTENSION}." in text and message in text


@pytest.mark.slow
@pytest.mark.parametrize("command, metres", [
    ("gltfpack -cc -kn -af 24 -ar 16 -i {} -o {}", 0.002), ("draco_transcoder -i {} -o {}", 5e-4)])
def test_a_real_tools_compression_keeps_the_poses(animd, assets, tmp_path, command, metres):
    tool, *arguments = command.split()
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    original, packed = assets / "khronos/CesiumMan.glb", tmp_path / "a.glb"
    paths = iter([original, packed])
    arguments = [next(paths) if word == "{}" else word for word in arguments]
    subprocess.run([tool, *arguments], check=True, capture_output=True, timeout=120)
    assert b"_compression" in packed.read_bytes()
    start = inspect(animd, original)["clips"][0]["duration"] - inspect(
        animd, packed)["clips"][0]["duration"]
    for time in (0.3, 1.1):
        got, wanted = sample(animd, packed, time - start)["joints"], sample(animd, original, time)
        for name, joint in wanted["joints"].items():
            assert got[name]["position"] == pytest.approx(joint["position"], abs=metres), name
