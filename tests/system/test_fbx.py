"""FBX and Collada through the helper, and what Blender exports, against what Blender shows."""
import json
import math
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

from gltf_builder import inspect, refusal, run, run_json, sample, turn
from gltf_reference import (DEGREES_TOLERANCE, WIDTHS, Reference, degrees_between, matrix_of,
                            multiply)
from khronos import assert_valid
from rigs import Stage, playing, script

pytestmark = pytest.mark.usefixtures("helper")

Y_UP = np.array(turn([1, 0, 0], -90))
METRES_TOLERANCE = 0.0005

# A bone 1 m along X, which turns a quarter about Z in a second.
ASCII_FBX = """; FBX 7.4.0 project file
FBXHeaderExtension: { FBXVersion: 7400 }
GlobalSettings: { Properties70: {
  P: "UnitScaleFactor", "double", "Number", "",1
} }
Objects: {
  Model: 1, "Model::rig:upper", "LimbNode" {
    Version: 232
    Properties70: {
      P: "Lcl Translation", "Lcl Translation", "", "A",100,0,0
    }
  }
  Model: 2, "Model::lower", "LimbNode" {
    Version: 232
    Properties70: {
      P: "Lcl Translation", "Lcl Translation", "", "A",50,0,0
    }
  }
  AnimationStack: 3, "AnimStack::lift", "" { }
  AnimationLayer: 4, "AnimLayer::base", "" { }
  AnimationCurveNode: 5, "AnimCurveNode::R", "" { }
  AnimationCurve: 6, "AnimCurve::", "" {
    KeyTime: *2 { a: 0,46186158000 }
    KeyValueFloat: *2 { a: 0,90 }
  }
}
Connections: {
  C: "OO",1,0
  C: "OO",2,1
  C: "OO",4,3
  C: "OO",5,4
  C: "OP",5,1, "Lcl Rotation"
  C: "OP",6,5, "d|Z"
}
""".replace("{ ", "{\n").replace(" }", "\n}")


def write(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.mark.parametrize("text", [
    ASCII_FBX, ASCII_FBX.replace("\n", "\r\n"), "\ufeff" + ASCII_FBX], ids=["lf", "crlf", "mark"])
def test_an_fbx_comes_in_metres(animd, tmp_path, text):
    joints = run_json(animd, "sample", write(tmp_path / "Ärm 1.FBX", text), "--clip", "lift",
                      "--time", 1)["joints"]
    assert joints["rig:upper"]["node"] is None
    assert joints["lower"]["position"] == pytest.approx([1, 0.5, 0], abs=1e-5)


@pytest.mark.parametrize("name, value, position", [
    ("RotationPivot", "100,0,0", [2, -0.5, 0]), ("RotationOffset", "0,0,100", [1, 0.5, 1]),
    ("ScalingOffset", "100,0,0", [1, 1.5, 0]), ("GeometricTranslation", "9,9,9", [1, 0.5, 0]),
    ("PreRotation", "90,0,0", [1, 0, 0.5]), ("PostRotation", "0,90,0", [1, 0, 0.5])])
def test_pivots_are_baked_away(animd, tmp_path, name, value, position):
    text = ASCII_FBX.replace("100,0,0\n", f"""100,0,0
        P: "{name}", "Vector3D", "Vector", "",{value}
        P: "RotationActive", "bool", "", "",1\n""")
    joints = sample(animd, write(tmp_path / "a.fbx", text), 1)["joints"]
    assert list(joints) == ["RootNode", "rig:upper", "lower"]
    assert joints["lower"]["position"] == pytest.approx(position, abs=1e-5)


def test_an_fbx_is_known_by_its_contents(animd, tmp_path):
    result = run(animd, "check", write(tmp_path / "a.fbx.txt", ASCII_FBX))
    assert result.stdout.endswith("1 character and 1 actor\n")


def test_without_the_helper_the_error_says_what_to_install(animd, tmp_path):
    alone = shutil.copy(animd, tmp_path)
    result = run(alone, "inspect", write(tmp_path / "a.fbx", ASCII_FBX), env={"PATH": "/nowhere"})
    assert result.returncode == 1 and "libassimp-dev" in result.stderr
    assert run(alone, "inspect", tmp_path / "a.fbx", env={"PATH": animd.parent}).returncode == 0


def test_the_daemon_does_not_link_assimp(animd):
    assert b"libassimp.so" not in animd.read_bytes()


@pytest.mark.parametrize("name, text, cause", [
    ("a.fbx", "", "is empty"),
    ("a.fbx", ASCII_FBX[:600], "line"),
    ("a.fbx", ASCII_FBX[:ASCII_FBX.index("Connections")], "Connections"),
    ("a.fbx", b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<5I", 7400, 9999, 1, 1, 1), "offset"),
    ("a.dae", "<COLLADA><asset>", "cut short")], ids=lambda value: str(value)[:12])
def test_a_damaged_file_is_refused_with_its_cause(animd, tmp_path, name, text, cause):
    assert cause in refusal(animd, write(tmp_path / name, text))


def blender(job, folder, *files):
    if not shutil.which("blender"):
        pytest.skip("needs Blender")
    subprocess.run(["blender", "-b", "--factory-startup", "--python-exit-code", "1", "-P",
                    Path(__file__).with_name("blender_scene.py"), "--", job, folder, *files],
                   check=True, capture_output=True, timeout=600)
    return json.loads((folder / "poses.json").read_text())


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blender")
    return folder, blender("export", folder)


def y_up(points):
    return np.array(points) @ matrix_of(0, Y_UP, 1)[:3, :3].T


def convert(helper, path, folder):
    glb = subprocess.run([helper, path.suffix[1:]], input=path.read_bytes(), check=True,
                         capture_output=True).stdout
    return write(folder / f"{path.name}.glb", glb)


@pytest.mark.slow
@pytest.mark.parametrize("name, first_frame, slack", [
    ("a.glb", 1, 1), ("a.fbx", 0, 2), ("z_up.fbx", 0, 1), ("a.dae", 1, 1), ("a.bvh", 0, 1)])
def test_blenders_exports_give_the_poses_that_it_shows(animd, exported, name, first_frame, slack):
    """Its BVH has Z up, and like its glTF gives each bone other axes, so turns are compared.
    By default its FBX exporter drops keys, which itself moves joints by most of a millimetre."""
    folder, poses = exported
    upright = (lambda points: points) if name == "a.bvh" else y_up
    world = np.eye(4)[3] if name == "a.bvh" else Y_UP
    axes = {}
    for frame, wanted in enumerate(poses):
        pose = sample(animd, folder / name, (frame + first_frame) / 24)
        for bone, joint in wanted["joints"].items():
            got = pose["joints"].get(bone) or pose["joints"][bone.replace(" ", "_")]
            assert math.dist(got["position"], upright(joint["p"])) <= slack * METRES_TOLERANCE
            assert got["scale"] == pytest.approx([1, 1, 1], abs=1e-4)
            rotation = multiply(world, np.array(joint["q"]))
            own = multiply(rotation * [-1, -1, -1, 1], np.array(got["rotation"]))
            assert degrees_between(axes.setdefault(bone, own), own) <= slack * DEGREES_TOLERANCE
        if name == "z_up.fbx":
            assert list(pose["morphs"].values()) == [pytest.approx(wanted["morphs"], abs=1e-3)]


def skinned_vertices(reference, time):
    nodes, known = reference.posed_nodes(0, time), {}
    node, = [node for node in nodes if "skin" in node]
    skin = reference.json["skins"][node["skin"]]
    primitive, = reference.json["meshes"][node["mesh"]]["primitives"]
    points, joints, weights = (reference.accessor(primitive["attributes"][key])
                               for key in ("POSITION", "JOINTS_0", "WEIGHTS_0"))
    for weight, target in zip(node["weights"], primitive["targets"]):
        points = points + weight * reference.accessor(target["POSITION"])
    binds = reference.accessor(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
    palette = [reference.place(nodes, joint, known)[0] for joint in skin["joints"]] @ binds
    matrices = np.einsum("vi,virc->vrc", weights, palette[joints.astype(int)])
    return np.einsum("vrc,vc->vr", matrices[:, :3, :3], points) + matrices[:, :3, 3]


@pytest.mark.slow
def test_the_glb_of_an_fbx_skins_as_blender_does(helper, exported, monkeypatch):
    monkeypatch.setitem(WIDTHS, "MAT4", 16)
    folder, poses = exported
    reference = Reference(convert(helper, folder / "z_up.fbx", folder))
    assert [image["mimeType"] for image in reference.json["images"]] == ["image/png"]
    for frame in (0, 13, 40):
        got, wanted = skinned_vertices(reference, frame / 24), y_up(poses[frame]["vertices"])
        distances = np.linalg.norm(got[:, None] - wanted, axis=2)
        assert max(distances.min(0).max(), distances.min(1).max()) <= METRES_TOLERANCE


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.fbx", "z_up.fbx", "a.dae"])
def test_the_glb_of_an_export_is_valid(helper, exported, name):
    assert_valid(convert(helper, exported[0] / name, exported[0]))


def assert_read_as_blender_does(animd, files, folder):
    """Blender's bones cannot be mirrored, so only the positions of those are compared."""
    for file, takes in zip(files, blender("read", folder, *files).values(), strict=True):
        assert sorted(takes) == sorted(clip["name"] for clip in inspect(animd, file)["clips"])
        for take, poses in takes.items():
            for wanted in poses:
                joints = run_json(animd, "sample", file, "--clip", take,
                                  "--time", wanted["time"])["joints"]
                assert wanted["joints"]
                for bone, joint in wanted["joints"].items():
                    got, place = joints[bone], (file.name, take, wanted["time"], bone)
                    assert math.dist(got["position"], y_up(joint["p"])) <= METRES_TOLERANCE, place
                    rotation = multiply(Y_UP, np.array(joint["q"]))
                    assert (max(got["scale"]) < 0 or
                            degrees_between(got["rotation"], rotation) <= DEGREES_TOLERANCE), place


@pytest.mark.slow
def test_an_fbx_exported_with_defaults_is_what_blender_reads_back(animd, exported, tmp_path):
    assert_read_as_blender_does(animd, [exported[0] / "a.fbx"], tmp_path)


@pytest.mark.slow
def test_every_take_of_the_real_files_matches_blender(animd, assets, helper, tmp_path):
    files = sorted((assets / "fbx").glob("*.fbx"))
    assert_read_as_blender_does(animd, files, tmp_path)
    for file in files:
        assert_valid(convert(helper, file, tmp_path))


def test_the_real_files_have_their_takes(animd, assets):
    found = inspect(animd, assets / "fbx/pab_locomotions.fbx")
    assert sorted(clip["name"] for clip in found["clips"]) == ["jog", "run", "walk"]
    assert inspect(animd, assets / "fbx/pab_walk.fbx")["root_joint"] == "Hips"


def test_a_mirrored_joint_has_one_scale_in_every_take(animd, assets):
    for take in range(3):
        joints = sample(animd, assets / "fbx/pab_locomotions.fbx", 0, take)["joints"]
        assert joints["Bip01LToe0Nub"]["scale"] == pytest.approx([-1, -1, -1], abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("source", ['"a.fbx"', '"z_up.fbx"', '"a.bvh", up = "z"'])
def test_a_clip_in_any_of_blenders_formats_plays_on_its_gltf(serve, exported, source):
    folder, poses = exported
    text = script(playing(f"clip(1) {{ from = {source} }}")).replace("rig.glb", "a.glb")
    stage = Stage(serve(text, "--assets", folder))
    for wanted in poses[:-1:2]:
        joints = stage.pose("model")["joints"]
        for bone, joint in wanted["joints"].items():
            assert math.dist(joints[bone]["position"], y_up(joint["p"])) <= 2 * METRES_TOLERANCE
        stage.step(5)
