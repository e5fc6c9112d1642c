"""The demo character: checks on the generated GLB that follow from its design."""
import json
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

GENERATOR = Path(__file__).resolve().parents[2] / "examples/mannequin/generate.lua"
RATE = 30
SIDES = ("left", "right")
MORPHS = ["blink", "smile", "aa", "frown"]
FRAMES = {"idle": 180, "walk": 30, "run": 22, "walk_back": 30, "strafe_left": 20,
          "strafe_right": 20, "jump": 45, "wave": 66, "attack": 30}
# Velocity of the character, and for how many frames each foot is planted.
GAITS = {"walk": ((0, 0, 1.4), 17), "run": ((0, 0, 4), 6), "walk_back": ((0, 0, -1), 18),
         "strafe_left": ((1, 0, 0), 11), "strafe_right": ((-1, 0, 0), 11)}
HEEL_FROM_ANKLE = (0, -0.09, -0.074, 1)
BALL_FROM_TOES = (0, -0.025, 0, 1)
TAKE_OFF, LANDING = 13, 29


def generate(*arguments, cwd):
    return subprocess.run(["lua5.4", GENERATOR, *arguments], cwd=cwd, capture_output=True,
                          text=True, timeout=60)


def rotation_matrices(quaternions):
    x, y, z, w = quaternions.T
    return np.array([
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]).transpose(2, 0, 1)


class Model:
    """As much of a glTF reader as this one file needs."""

    def __init__(self, data):
        json_size, = struct.unpack_from("<I", data, 12)
        self.data = data
        self.gltf = json.loads(data[20:20 + json_size])
        self.binary = data[28 + json_size:]
        nodes = self.gltf["nodes"]
        self.names = [node["name"] for node in nodes]
        self.joints = [self.names[index] for index in self.gltf["skins"][0]["joints"]]
        self.offsets = {node["name"]: node.get("translation") for node in nodes}
        self.parents = {self.names[child]: node["name"]
                        for node in nodes for child in node.get("children", [])}
        self.clips = {clip["name"]: clip for clip in self.gltf["animations"]}

    def read(self, index):
        accessor = self.gltf["accessors"][index]
        width = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}[accessor["type"]]
        dtype = {5121: "u1", 5123: "<u2", 5126: "<f4"}[accessor["componentType"]]
        offset = self.gltf["bufferViews"][accessor["bufferView"]]["byteOffset"]
        values = np.frombuffer(self.binary, dtype, accessor["count"] * width, offset)
        return values.reshape(-1, width)

    def attribute(self, name):
        return np.concatenate([self.read(primitive["attributes"][name])
                               for mesh in self.gltf["meshes"] for primitive in mesh["primitives"]])

    def tracks(self, clip):
        """Keys by (node, path), one row a frame."""
        animation = self.clips[clip]
        return {(self.names[channel["target"]["node"]], channel["target"]["path"]):
                self.read(animation["samplers"][channel["sampler"]]["output"])
                .reshape(FRAMES[clip] + 1, -1) for channel in animation["channels"]}

    def play(self, clip, still=()):
        """Model-space matrices by joint, one a frame; joints in `still` stay at rest."""
        tracks = {key: keys for key, keys in self.tracks(clip).items() if key[0] not in still}
        world = {}
        for joint in self.joints:
            local = np.tile(np.eye(4), (FRAMES[clip] + 1, 1, 1))
            local[:, :3, 3] = tracks.get((joint, "translation"), self.offsets[joint])
            if (joint, "rotation") in tracks:
                local[:, :3, :3] = rotation_matrices(tracks[joint, "rotation"])
            world[joint] = world[self.parents[joint]] @ local if joint in self.parents else local
        return world


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mannequin")
    result = generate("out.glb", cwd=folder)
    assert result.returncode == 0, result.stderr
    return Model((folder / "out.glb").read_bytes())


def test_output_is_small_repeatable_and_alone(model, tmp_path):
    generate("again.glb", cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["again.glb"]
    assert (tmp_path / "again.glb").read_bytes() == model.data
    assert len(model.data) < 1_500_000


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "usage"), (["--help"], 2, "usage"),
    (["missing/out.glb"], 1, "cannot write"), (["folder"], 1, "cannot write")])
def test_failure_is_reported_and_leaves_nothing(tmp_path, arguments, status, message):
    (tmp_path / "folder").mkdir()
    result = generate(*arguments, cwd=tmp_path)
    assert result.returncode == status and message in result.stderr
    assert [path.name for path in tmp_path.rglob("*")] == ["folder"]


def test_joints_form_the_documented_chains(model):
    chains = [["root", "hips", "spine", "chest", "upperChest", "neck", "head"],
              ["head"] + [f"ponytail{link}" for link in range(1, 7)]]
    chains += [["upperChest"] + [f"cape{column}_{row}" for row in range(1, 7)]
               for column in range(1, 6)]
    for side in SIDES:
        chains.append(["upperChest"] + [side + bone for bone in
                                        ("Shoulder", "UpperArm", "LowerArm", "Hand")])
        chains.append(["hips"] + [side + bone for bone in ("UpperLeg", "LowerLeg", "Foot", "Toes")])
    assert model.parents == {child: parent for chain in chains
                             for parent, child in zip(chain, chain[1:])}
    assert set(model.joints) == {"root", *model.parents}
    assert not any("rotation" in node for node in model.gltf["nodes"])


def test_stands_on_the_floor_facing_z(model):
    heights = model.attribute("POSITION")[:, 1]
    assert heights.min() == 0 and heights.max() == pytest.approx(1.75, abs=0.02)
    assert model.offsets["leftHand"][0] > 0 and model.offsets["leftToes"][2] > 0


def test_weights_sum_to_one(model):
    weights = model.attribute("WEIGHTS_0")
    assert weights.min() >= 0
    np.testing.assert_allclose(weights.sum(axis=1), 1, atol=1e-6)


def test_one_mesh_has_the_morphs_and_clips_use_them(model):
    assert [mesh["extras"]["targetNames"] for mesh in model.gltf["meshes"]
            if "extras" in mesh] == [MORPHS]
    for clip, morph in (("idle", "blink"), ("wave", "smile")):
        assert model.tracks(clip)["face", "weights"][:, MORPHS.index(morph)].max() == 1


@pytest.mark.parametrize("clip", FRAMES)
def test_keys_are_linear_at_30_hz(model, clip):
    for sampler in model.clips[clip]["samplers"]:
        assert sampler["interpolation"] == "LINEAR"
        np.testing.assert_allclose(model.read(sampler["input"])[:, 0] * RATE,
                                   np.arange(FRAMES[clip] + 1), atol=1e-4)


@pytest.mark.parametrize("clip", FRAMES)
def test_clip_closes_and_leaves_root_hair_and_cape_alone(model, clip):
    for (node, path), keys in model.tracks(clip).items():
        assert not node.startswith(("root", "ponytail", "cape"))
        np.testing.assert_array_equal(keys[0], keys[-1])
        if path == "rotation":
            assert (keys[1:] * keys[:-1]).sum(axis=1).min() > 0.85, f"{node} snaps"


@pytest.mark.parametrize("clip", FRAMES)
def test_feet_stay_above_the_floor(model, clip):
    world = model.play(clip)
    for side in SIDES:
        assert world[side + "Foot"][:, 1, 3].min() > 0.08
        assert world[side + "Toes"][:, 1, 3].min() > 0.0249
    positions, joints, weights = map(model.attribute, ("POSITION", "JOINTS_0", "WEIGHTS_0"))
    boots = positions[:, 1] < 0.05
    binds = model.read(model.gltf["skins"][0]["inverseBindMatrices"]).reshape(-1, 4, 4)
    to_height = np.array([(world[joint] @ bind.T)[:, 1]
                          for joint, bind in zip(model.joints, binds)])
    points = np.insert(positions[boots], 3, 1, axis=1)
    heights = np.einsum("vjfk,vk,vj->vf", to_height[joints[boots]], points, weights[boots])
    assert heights.min() > -0.003


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("clip", GAITS)
def test_planted_foot_moves_at_the_design_speed(model, clip, side):
    velocity, stance = GAITS[clip]
    world, frames = model.play(clip), FRAMES[clip]
    strike = 0 if side == "left" else frames // 2
    from_strike = (strike + np.arange(frames + 1)) % frames
    sole = np.array([world[side + "Foot"] @ HEEL_FROM_ANKLE,
                     world[side + "Toes"] @ BALL_FROM_TOES])[:, from_strike, :3]
    touching = np.abs(sole[..., 1]) < 1e-5
    planted = touching[:, 1:] & touching[:, :-1]
    assert np.flatnonzero(planted.any(axis=0)).tolist() == list(range(stance))
    assert np.abs(np.diff(sole, axis=1)[planted] * RATE + velocity).max() < 1e-3


@pytest.mark.parametrize("clip", GAITS)
def test_legs_never_cross(model, clip):
    world = model.play(clip)
    assert (world["leftFoot"] - world["rightFoot"])[:, 0, 3].min() > 0.1


def test_jump_falls_freely_between_take_off_and_landing(model):
    world = model.play("jump")
    airborne = np.flatnonzero(world["leftToes"][:, 1, 3] > 0.026)
    assert airborne.tolist() == list(range(TAKE_OFF + 1, LANDING))
    heights = world["hips"][TAKE_OFF:LANDING + 1, 1, 3]
    np.testing.assert_allclose(np.diff(heights, 2) * RATE ** 2, -9.81, atol=0.01)


@pytest.mark.parametrize("still", [(), ("hips",)], ids=["whole body", "upper body"])
def test_gestures_reach_their_mark(model, still):
    blow = model.play("attack", still)["rightHand"][12:16, :3, 3]
    assert blow[:, 2].min() > 0.4 and np.abs(blow[:, 0]).max() < 0.35
    wave = model.play("wave", still)
    assert (wave["rightHand"] - wave["rightUpperArm"])[15:46, 1, 3].min() > 0.1
