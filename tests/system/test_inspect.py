"""`animd inspect`, and the names that a model's joints and morphs get."""
import pytest

from gltf_builder import Builder, inspect, run, sample, small_character


def joint_names(report):
    return {joint["node"]: joint["name"] for joint in report["joints"]}


def animate(gltf, *nodes):
    for node in nodes:
        gltf.channel(node, "translation", [0, 1], [[0, 0, 0], [1, 0, 0]])


def test_json_lists_joints_clips_and_morphs(animd, tmp_path):
    still = {"rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}
    report = inspect(animd, small_character().save(tmp_path / "a.glb"))
    assert not report.pop("avatar")["humanoid"]
    assert report == {
        "span": 0,
        "root_joint": "arm",
        "joints": [{"name": "root", "node": 0, "parent": None, "skin": False, "animated": False,
                    "position": [0, 1, 0], **still},
                   {"name": "arm", "node": 1, "parent": "root", "skin": True, "animated": True,
                    "position": [1, 0, 0], **still}],
        "clips": [{"name": "reach", "index": 0, "duration": 2, "channels": 3}],
        "morphs": [{"name": "smile", "node": 2, "weight": 0.5},
                   {"name": "blink", "node": 2, "weight": 0}]}


def test_without_a_skin_the_span_is_that_of_the_nodes(animd, tmp_path):
    gltf = Builder()
    gltf.node("hips", translation=[0, 90, 0], children=[1, 2])
    gltf.node("head", translation=[0, 70, 0])
    gltf.node("foot", translation=[10, -85, 0])
    assert inspect(animd, gltf.save(tmp_path / "a.glb"))["span"] == 155
    animate(gltf, 1)
    assert inspect(animd, gltf.save(tmp_path / "a.glb"))["span"] == 155


@pytest.mark.parametrize("one, stored", [(1, {}), (32767, {"dtype": "i2", "normalized": True})])
def test_with_no_skin_or_one_joint_the_span_is_of_the_meshes(animd, tmp_path, one, stored):
    gltf = Builder()
    points = gltf.accessor([[-one, 0, 0], [one, one, 0]], min=[-one, 0, 0], max=[one, one, 0],
                           **stored)
    mesh = gltf.add("meshes", primitives=[{"attributes": {"POSITION": points}}])
    gltf.node("camera", translation=[0, 0, 50])
    gltf.node("crate", mesh=mesh, scale=[3, 3, 3])
    assert inspect(animd, gltf.save(tmp_path / "a.glb"))["span"] == 6
    gltf.node("other", mesh=mesh, translation=[9, 0, 0])
    assert inspect(animd, gltf.save(tmp_path / "a.glb"))["span"] == 13
    gltf.add("skins", joints=[0])
    assert inspect(animd, gltf.save(tmp_path / "a.glb"))["span"] == 13


def test_text_shows_the_tree_and_escapes_control_characters(animd, tmp_path):
    gltf = small_character()
    gltf.json["nodes"][1]["name"] = "腕\x1b[2J"
    gltf.animation()
    assert run(animd, "inspect", gltf.save(tmp_path / "a.glb")).stdout.splitlines()[:12] == [
        "Joints: 2", "  root", "    腕\\x1b[2J  (root joint)", "",
        "Clips: 2", "    0    2.000 s  reach", "    1    0.000 s  (no name; clip(2) in a script)",
        "", "Morphs: 2", "  smile", "  blink", ""]


@pytest.mark.parametrize("file, skin_joints, clips, morphs", [
    ("characters/Knight.glb", 41, 76, 0),
    ("characters/AnimationLibrary_Godot_Standard.gltf", 53, 46, 0),
    ("characters/RobotExpressive.glb", 43, 14, 3),
    ("characters/mannequin_meshopt.glb", 53, 0, 0),
    ("khronos/AnimatedMorphCube.glb", 0, 1, 2),
    ("khronos/SimpleSparseAccessor.gltf", 0, 0, 0),
    ("vrm/Godette_vrm_v4.vrm", 68, 0, 15),
])
def test_real_files_have_their_known_counts(animd, assets, file, skin_joints, clips, morphs):
    report = inspect(animd, assets / file)
    assert sum(joint["skin"] for joint in report["joints"]) == skin_joints
    assert (len(report["clips"]), len(report["morphs"])) == (clips, morphs)


def test_a_shared_name_goes_to_the_node_with_the_best_claim(animd, tmp_path):
    gltf = Builder()
    for name in ["A", "A", "B", "B", "C", "C", "D", "D", None, ""]:
        gltf.node(name)
    gltf.json["nodes"][2]["children"] = [8]
    gltf.json["nodes"][5]["children"] = [9]
    gltf.add("skins", joints=[1])
    animate(gltf, 0, 3, 6, 7, 8, 9)
    assert joint_names(inspect(animd, gltf.save(tmp_path / "a.glb"))) == {
        0: "A#0", 1: "A", 2: "B#2", 3: "B", 5: "C", 6: "D", 7: "D#7", 8: "node8", 9: "node9"}


def test_a_made_up_name_never_takes_a_real_one(animd, tmp_path):
    gltf = Builder()
    animate(gltf, *[gltf.node(name) for name in ["A", "A", "A#1"]])
    names = joint_names(inspect(animd, gltf.save(tmp_path / "a.glb")))
    assert (names[0], names[2], len(set(names.values()))) == ("A", "A#1", 3)


def test_the_root_joint_is_the_topmost_skin_joint_else_animated_node(animd, tmp_path):
    gltf = Builder()
    gltf.node("hand")
    gltf.node("arm", children=[0])
    gltf.node("rig", children=[1])
    assert inspect(animd, gltf.save(tmp_path / "a.glb"))["root_joint"] is None
    animate(gltf, 0, 2)
    assert inspect(animd, gltf.save(tmp_path / "a.glb"))["root_joint"] == "rig"
    gltf.add("skins", joints=[0, 1])
    assert inspect(animd, gltf.save(tmp_path / "a.glb"))["root_joint"] == "arm"


def test_morphs_are_named_and_weighted_per_node(animd, tmp_path):
    gltf = Builder()
    named = gltf.mesh(3, weights=[0.5, 0, 0], extras={"targetNames": ["smile", "smile"]})
    old_style = gltf.mesh(1)
    gltf.json["meshes"][old_style]["primitives"][0]["extras"] = {"targetNames": ["blink"]}
    gltf.node("face", mesh=named)
    gltf.node("face", mesh=named, weights=[0, 0, 0.25])
    gltf.node("eyes", mesh=old_style)
    animate(gltf, gltf.node("eyes"))
    path = gltf.save(tmp_path / "a.glb")
    names = [morph["name"] for morph in inspect(animd, path)["morphs"]]
    assert names[:4] + names[5:] == ["smile", "smile#0", "morph2", "smile#1", "morph2#1", "blink"]
    assert len(set(names)) == 7
    assert sample(animd, path, 0)["morphs"] == {
        "face": [0.5, 0, 0], "face#1": [0, 0, 0.25], "eyes": [0]}
