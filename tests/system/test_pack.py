"""`animd pack`: its bound against a NumPy evaluation of the original, and packs in use."""
import json
import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

from gltf_builder import Builder, inspect, refusal, run, run_json, sample, small_character, turn
from gltf_reference import Reference, degrees_between
from khronos import assert_valid
from test_sample import random_model

FIXTURE = Path(__file__).resolve().parents[1] / "fixtures/version1.pack"


def pack(animd, source, *flags, name="out.pack"):
    out = source.with_name(name)
    return out, run_json(animd, "pack", source, "-o", out, "--json", *flags)


def worst_error(pose, reference, clip, time):
    """The most that any point within 3 cm of a joint is off by, in the file's units."""
    nodes, known, worst = reference.posed_nodes(clip, float(np.float32(time))), {}, 0
    for joint in pose["joints"].values():
        matrix, rotation = reference.place(nodes, joint["node"], known)
        chord = 2 * np.sin(np.radians(degrees_between(joint["rotation"], rotation)) / 2)
        worst = max(worst, np.linalg.norm(joint["position"] - matrix[:3, 3]) + 0.03 * chord)
    return worst


def waving_arm():
    """The model that the fixture was packed from. It has every kind of track and of curve."""
    gltf, times = Builder(), np.arange(61) / 30
    gltf.node("shoulder", children=[1], translation=[0, 1, 0], rotation=turn([1, 0, 0], 20))
    gltf.node("elbow", children=[2], translation=[0.4, 0, 0])
    gltf.node("hand", translation=[0.4, 0, 0])
    gltf.node("face", mesh=gltf.mesh(2, extras={"targetNames": ["smile", "blink"]}))
    gltf.animation("wave")
    gltf.channel(0, "translation", times, [[t, 1 + 0.1 * np.sin(np.pi * t), 0] for t in times])
    gltf.channel(0, "rotation", times, [turn([0, 1, 0], 360 * t) for t in times])
    gltf.channel(1, "rotation", times, [turn([0, 0, 1], 50 * np.sin(np.pi * t)) for t in times])
    gltf.channel(1, "translation", [0], [[0.45, 0, 0]])
    gltf.channel(2, "scale", [0, 1, 2], [[1, 1, 1], [2, 2, 2], [1, 1, 1]], "STEP")
    gltf.channel(3, "weights", [0, 2], [0, 1, 1, 0])
    gltf.animation()
    gltf.channel(2, "rotation", [0], [turn([0, 1, 0], 0)])
    return gltf


@pytest.fixture
def arm(tmp_path):
    return waving_arm().save(tmp_path / "arm.glb")


def assert_plays_the_arm(animd, packed, arm, error):
    reference = Reference(arm)
    for time in (0, 0.21, 0.5, 0.999, 1, 1.37, 2):
        pose = sample(animd, packed, time)
        assert worst_error(pose, reference, 0, time) <= error
        assert pose["morphs"]["face"] == pytest.approx([time / 2, 1 - time / 2], abs=error)
        assert pose["joints"]["hand"]["scale"] == pytest.approx([1 + (1 <= time < 2)] * 3, rel=0.04)


def test_a_pack_of_the_first_version_still_plays(animd, arm):
    assert_plays_the_arm(animd, FIXTURE, arm, 0.001)


def test_a_looser_bound_is_smaller_and_each_is_met(animd, arm):
    sizes = []
    for error in (0.00002, 0.0002, 0.002):
        packed, report = pack(animd, arm, "--error", error)
        assert error / 4 < report["error"] <= error
        assert report["bytes"] == packed.stat().st_size
        assert_plays_the_arm(animd, packed, arm, error)
        sizes.append(report["clips"][0]["bytes"])
    assert sizes[0] > sizes[1] > sizes[2]


@pytest.mark.parametrize("seed", range(4))
def test_random_files_stay_within_the_bound(animd, tmp_path, seed):
    source = random_model(seed).save(tmp_path / "random.glb")
    packed, report = pack(animd, source)
    reference, random = Reference(source), np.random.default_rng(seed)
    assert report["error"] <= 0.001
    for time in [*random.choice(reference.key_times(0), 3), *random.uniform(0, 1.5, 4)]:
        assert worst_error(sample(animd, packed, time), reference, 0, time) <= 0.001


def test_splines_cut_the_keys_of_smooth_motion(animd, tmp_path):
    gltf, times = Builder(), np.arange(1201) / 120
    gltf.channel(gltf.node("ball"), "translation", times, np.sin(np.outer(times, [1, 2, 3])))
    source = gltf.save(tmp_path / "smooth.glb")
    fitted, plain = (pack(animd, source, *flags)[1]["clips"][0] for flags in ([], ["--no-splines"]))
    assert fitted["bytes"] < 0.7 * plain["bytes"]


def test_tracks_at_rest_take_next_to_nothing(animd, tmp_path):
    gltf = Builder()
    for index in range(50):
        node = gltf.node(translation=[index, 0, 0])
        gltf.channel(node, "translation", range(30), [[index, 0, 0]] * 30)
        gltf.channel(node, "scale", range(30), [[1, 1, 1]] * 30)
    assert pack(animd, gltf.save(tmp_path / "still.glb"))[1]["clips"][0]["bytes"] < 30


def test_a_loop_stays_closed(animd, arm):
    packed, _ = pack(animd, arm, "--error", 0.01)
    first, last = (sample(animd, packed, time)["joints"]["shoulder"] for time in (0, 2))
    assert last["position"][1] == pytest.approx(first["position"][1], abs=1e-5)


def test_the_bound_is_in_metres_whatever_the_files_unit(animd, arm):
    packed, report = pack(animd, arm, "--scale", 10)
    assert report["error"] <= 0.001
    pose = sample(animd, packed, 0.3)
    wanted = Reference(arm).posed_nodes(0, 0.3)[0]["translation"]
    assert pose["joints"]["shoulder"]["position"] == pytest.approx(wanted, abs=0.0001)


def test_a_pack_has_the_models_joints_clips_and_morphs(animd, tmp_path):
    source = small_character().save(tmp_path / "small.gltf", external="small.bin")
    packed, _ = pack(animd, source)
    for other in tmp_path.glob("*.bin"):
        other.unlink()
    assert inspect(animd, packed) == inspect(animd, small_character().save(tmp_path / "again.glb"))


@pytest.mark.parametrize("flags", [[], ["--one-file"]])
def test_a_pack_is_a_glb_with_the_same_meshes(animd, arm, flags):
    packed, report = pack(animd, arm, *flags, name="ärm #1.pack")
    assert (report["meshes"] is None) == bool(flags)
    glb = Reference(packed)
    position = glb.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"]
    assert np.array_equal(glb.accessor(position), np.eye(3))
    assert "animations" not in glb.json


def test_a_pack_of_any_name_is_served_and_packed_again(animd, arm, serve):
    packed, _ = pack(animd, arm, name="arm.clips")
    client = serve(packed).connect()
    client.call("world.step", ticks=30)
    pose = client.call("actor.pose", actor="arm", space="model")
    assert pose["joints"]["shoulder"]["position"] == pytest.approx([0.5, 1.1, 0], abs=0.001)
    assert len(client.call("character.meshes", character="arm")["meshes"]) == 1
    assert_plays_the_arm(animd, pack(animd, packed, name="twice.pack")[0], arm, 0.002)


def resealed(data):
    return data[:-4] + struct.pack("<I", zlib.crc32(data[:-4]))


def test_damage_anywhere_is_refused(animd, tmp_path):
    data, path = FIXTURE.read_bytes(), tmp_path / "damaged.pack"
    assert resealed(data) == data
    for at in [*range(0, len(data), 97), *range(len(data) - 16, len(data), 3)]:
        path.write_bytes(data[:at] + bytes([data[at] ^ 4]) + data[at + 1:])
        assert "checksum" in refusal(animd, path)
    path.write_bytes(data[:-100])
    assert "cut short" in refusal(animd, path)
    path.write_bytes(resealed(data[:-12] + struct.pack("<I", 2) + data[-8:]))
    assert "is of version 2, and this animd reads only version 1" in refusal(animd, path)


def test_nonsense_with_a_good_checksum_plays_or_is_refused(animd, tmp_path):
    data, path, random = FIXTURE.read_bytes(), tmp_path / "odd.pack", np.random.default_rng(1)
    size, = struct.unpack("<I", data[-16:-12])
    statuses = set()
    for at in random.integers(len(data) - 16 - size, len(data) - 12, 60):
        path.write_bytes(resealed(data[:at] + random.bytes(1) + data[at + 1:]))
        result = run(animd, "sample", path, "--clip-index", 0, "--time", 1)
        assert result.stderr.count("\n") == result.returncode, result.stderr
        statuses.add(result.returncode)
    assert 1 in statuses


@pytest.mark.parametrize("arguments, status, message", [
    ("-o out.pack --error 0", 2, "from 1e-09 to 1000"),
    ("-o out.pack --error 1e-9", 1, "animations[0]: cannot be kept within 1e-09 m"),
    ("-o arm.glb", 1, "arm.glb: is part of the input"),
    ("-o no/out.pack", 1, "no/out.pack"),
    ("-o folder", 1, "folder"),
])
def test_a_failure_says_why_and_leaves_no_file(animd, arm, arguments, status, message):
    (arm.parent / "folder").mkdir()
    before = arm.read_bytes()
    result = run(animd, "pack", arm.name, *arguments.split(), cwd=arm.parent)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr
    assert sorted(os.listdir(arm.parent)) == ["arm.glb", "folder"] and arm.read_bytes() == before


@pytest.mark.slow
def test_the_knights_clips_are_small_and_within_a_millimetre(animd, assets, tmp_path):
    source, packed = assets / "characters/Knight.glb", tmp_path / "knight.pack"
    report = run_json(animd, "pack", source, "-o", packed, "--json")
    assert len(report["clips"]) == 76
    assert packed.stat().st_size <= 160_000 and report["memory"] <= 1_200_000
    reference, random = Reference(source), np.random.default_rng(1)
    for clip, figures in enumerate(report["clips"]):
        assert figures["error"] <= 0.001
        keys = reference.key_times(clip)
        for time in (random.choice(keys), random.uniform(0, keys[-1])):
            assert worst_error(sample(animd, packed, time, clip), reference, clip, time) <= 0.001


@pytest.mark.slow
@pytest.mark.parametrize("name, in_metres", [
    ("vrm/Godette_vrm_v4.vrm", True), ("vrm/idle_loop.vrma", True), ("bvh/09_01.bvh", False),
    ("characters/mannequin_meshopt.glb", True), ("khronos/Fox.glb", False)])
def test_real_files_keep_all_that_inspect_shows(animd, assets, tmp_path, name, in_metres):
    result = run(animd, "pack", assets / name, "-o", tmp_path / "real.pack", "--json")
    assert result.returncode == 0
    advice = ["give --scale 0.01" in line for line in result.stderr.splitlines()]
    assert advice == ([] if in_metres else [True])
    assert json.loads(result.stdout)["error"] <= 0.001
    assert inspect(animd, tmp_path / "real.pack") == inspect(animd, assets / name)


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--one-file"]])
def test_a_pack_is_valid_gltf_apart_from_its_clips(animd, tmp_path, flags):
    mannequin = Path(__file__).parents[2] / "examples/mannequin.glb"
    run_json(animd, "pack", mannequin, "-o", tmp_path / "valid.pack", "--json", *flags)
    # The validator warns of a chunk that it does not know, which the specification says to skip.
    data = (tmp_path / "valid.pack").read_bytes()
    length = len(data) - struct.unpack("<I", data[-16:-12])[0] - 24
    (tmp_path / "valid.glb").write_bytes(data[:8] + struct.pack("<I", length) + data[12:length])
    assert_valid(tmp_path / "valid.glb")
