"""Clips from other files, and clips that are trimmed, scaled, stood up or made to loop."""
import json

import numpy as np
import pytest

from gltf_builder import Builder, run, turn
from gltf_reference import Reference, degrees_between, matrix_of, multiply, unit
from rigs import Stage, near, playing, script

NAMES = ["base", "middle", "tip"]
OFFSETS = np.array([[0, 1, 0.2], [0.1, 0.5, 0], [0, 0.4, 0.3]])
TIMES = [0.1, 0.35, 0.5, 1]
TO_Z_UP = np.array(turn([1, 0, 0], 90))


def rotate(q, v):
    return matrix_of(0, q, 1)[:3, :3] @ v


def inverse(q):
    return q * [-1, -1, -1, 1]


def limb(holder=None, axes=None, size=1, world=(0, 0, 0, 1), how=None, skinned=True):
    """One limb, as different exporters would write it: under a `holder` with a rotation and scale,
    with other `axes` for its joints, in another unit, or in a turned world. `how` animates it."""
    gltf, random = Builder(), np.random.default_rng(5)
    axes = np.array(axes or [0, 0, 0, 1.])
    turned, scale = (np.array(holder[0]), holder[1]) if holder else (np.array([0, 0, 0, 1.]), 1)
    if holder:
        gltf.node("Armature", rotation=list(turned), scale=[scale] * 3, children=[1])
    first = len(gltf.json.get("nodes", []))
    for i, name in enumerate(NAMES):
        outside = inverse(axes) if i else multiply(inverse(turned), np.array(world, float))
        place = lambda v: rotate(outside, v) * size / scale  # noqa: E731
        aim = lambda q: multiply(multiply(outside, q), axes)  # noqa: E731
        gltf.node(name, translation=list(place(OFFSETS[i])), rotation=list(aim(np.eye(4)[3])),
                  **({"children": [first + i + 1]} if i < 2 else {}))
        if not how:
            continue
        keys = random.normal(size=(len(TIMES), 3, 7)) * 0.2
        keys[:, 1] += [*OFFSETS[i], 0, 0, 0, 1]
        keys[:, 1, 3:] = [unit(q) for q in keys[:, 1, 3:]]
        keys = keys.reshape(-1, 7) if how == "CUBICSPLINE" else keys[:, 1]
        gltf.channel(first + i, "rotation", TIMES, [aim(key[3:]) for key in keys], how)
        if i == 0:
            gltf.channel(first, "translation", TIMES, [place(key[:3]) for key in keys], how)
    if skinned:
        gltf.add("skins", joints=[first, first + 1, first + 2])
    return gltf


@pytest.fixture
def show(serve):
    return lambda node, settings="": Stage(serve(script(playing(node, settings))))


def assert_plays(stage, path, start=0, ticks=59):
    """The actor's joints follow those of the plain limb at `path`, from `start` seconds."""
    reference = Reference(path)
    for tick in range(0, ticks, 4):
        nodes = reference.posed_nodes(0, start + tick / 60 + 1e-7)
        pose = stage.pose("model")["joints"]
        for index, name in enumerate(NAMES):
            matrix, rotation = reference.place(nodes, index, {})
            assert pose[name]["position"] == near(list(matrix[:3, 3]), 5e-4), (name, tick)
            assert degrees_between(pose[name]["rotation"], rotation) < 0.1, (name, tick)
        stage.step(4)


BLENDERS_FBX = (turn([1, 0, 0], -90), 100)


@pytest.mark.parametrize("how", ["LINEAR", "CUBICSPLINE"])
@pytest.mark.parametrize("model, source, settings", [
    ({}, {"skinned": False}, ""),
    ({}, {"holder": BLENDERS_FBX}, ""),
    ({"holder": (turn([1, 0, 0], 90), 0.01)}, {"holder": BLENDERS_FBX}, ""),
    ({}, {"axes": turn([1, 2, 3], 70)}, ""),
    ({}, {"size": 100}, "unit = 0.01"),
    ({}, {"world": TO_Z_UP}, 'up = "z"'),
    ({}, {"world": TO_Z_UP, "axes": list(inverse(TO_Z_UP)), "size": 10}, 'up = "z", unit = 0.1'),
    ({}, {"world": TO_Z_UP, "holder": BLENDERS_FBX}, 'up = "z"')])
def test_a_clip_from_another_export_of_the_skeleton_gives_the_same_poses(
        show, tmp_path, model, source, settings, how):
    limb(**model).save(tmp_path / "rig.glb")
    limb(**source, how=how).save(tmp_path / "wave.glb")
    stage = show(f'clip "wave" {{ from = "wave.glb", {settings} }}')
    assert_plays(stage, limb(how=how).save(tmp_path / "plain.glb"))


@pytest.mark.parametrize("how", ["STEP", "LINEAR", "CUBICSPLINE"])
@pytest.mark.parametrize("start, end", [(0.05, 0.42), (0.35, 1), (0.6, 0.9)])
def test_a_trimmed_clip_is_that_part_of_the_whole(show, tmp_path, how, start, end):
    path = limb(how=how).save(tmp_path / "rig.glb")
    stage = show(f"clip(1) {{ trim = {{ {start}, {end} }}, loop = false }}")
    assert_plays(stage, path, start, int((end - start) * 60))
    stage.go("only", fade=0, time=0)
    stage.step(6)
    assert stage.layer()["phase"] == near(0.1 / (end - start))


@pytest.mark.parametrize("how", ["LINEAR", "CUBICSPLINE"])
def test_a_clip_made_to_loop_ends_as_it_starts_and_is_unchanged_before_that(show, tmp_path, how):
    path = limb(how=how).save(tmp_path / "rig.glb")
    stage = show("clip(1) { make_loop = 0.25, loop = false }")
    first = stage.pose()["joints"]
    assert_plays(stage, path, ticks=45)
    stage.step(20)
    for name, joint in stage.pose()["joints"].items():
        assert joint["position"] == near(first[name]["position"])
        assert degrees_between(joint["rotation"], first[name]["rotation"]) < 0.01


def test_the_correction_of_a_loop_is_spread_evenly(play):
    stage = play(playing('clip "twist" { make_loop = 0.5 }'))
    stage.step(45)
    assert degrees_between(stage.rotation(), turn([0, 0, 1], 30 + 120 * 0.75 - 120 / 2)) < 0.02


def test_a_loop_keeps_its_root_motion_and_loses_its_climb(play):
    stage = play(playing('clip "walk" { make_loop = true }', 'root_motion = "apply",'))
    stage.step(150)
    assert stage.get()["position"] == near([0, 0, 2.5])
    assert stage.position("root") == near([0, 0, 0])
    stage = play(playing('clip "corner" { make_loop = true }', 'root_motion = "apply",'))
    stage.step(60)
    assert degrees_between(stage.get()["rotation"], turn([0, 1, 0], 90)) < 0.01


def test_morphs_from_another_file_are_matched_by_name(play, tmp_path):
    gltf = Builder()
    gltf.node("other", mesh=gltf.mesh(3, extras={"targetNames": ["blink", "frown", "smile"]}))
    gltf.channel(0, "weights", [0, 1], [0, 0, 0, 1, 0.2, 0.5])
    gltf.save(tmp_path / "face.glb")
    stage = play(playing('clip(1) { from = "face.glb" }'))
    stage.step(30)
    assert stage.pose()["morphs"] == near({"blink": 0.5, "smile": 0.25})


def test_an_additive_clip_is_measured_from_its_own_first_frame_after_trimming(play):
    stage = play('''layer "base" { state "a" { play = clip "x1" } },
        layer "add" { mode = "additive",
                      state "b" { play = clip "second" { trim = { 0.5 } } } },''')
    stage.step(15)
    assert stage.position() == near([1, 0.25, 0])


@pytest.mark.parametrize("node, message", [
    ('clip "walk" { trim = { 0.5, 2 } }', "trim must be within the clip's 1 s"),
    ('clip "walk" { trim = { 0.5, 0.2 } }', "trim must end after it starts"),
    ('clip "walk" { trim = 1 }', "trim must be { start, end } or { start }, in seconds, not 1"),
    ('clip "walk" { trim = { 0.8 }, events = { { "x", at = 0.5 } } }', "within the clip's 0.2 s"),
    ('clip "walk" { up = "x" }', 'up must be "y" or "z"'),
    ('clip "walk" { unit = 0 }', "unit must be a positive number"),
    ('clip "walk" { from = "gone.glb" }', "no file 'gone.glb'"),
    ('clip "wav" { from = "wave.glb" }', "did you mean 'wave'?"),
    ('clip "wave" { from = "wave.glb" }', "the clip in 'wave.glb' does not fit the model")])
def test_a_bad_source_is_refused_with_its_line(animd, rig, tmp_path, node, message):
    limb(how="LINEAR").save(tmp_path / "wave.glb")
    (tmp_path / "a.lua").write_text(script(playing(node)))
    result = run(animd, "check", tmp_path / "a.lua")
    assert result.returncode == 1 and "a.lua:7: " in result.stderr and message in result.stderr


def test_a_real_clip_plays_on_its_compressed_model(serve, assets):
    text = script(playing('clip(1) { from = "mannequin_walk.glb" }'))
    stage = Stage(serve(text.replace("rig.glb", "mannequin_meshopt.glb"),
                        "--assets", assets / "characters"))
    expected = json.loads((assets / "expected/mannequin_walk.glb.json").read_text())
    for wanted in expected["samples"]:
        stage.go("only", fade=0, time=wanted["time"] - 1 / 60)
        stage.step()
        pose = stage.pose("model")["joints"]
        for name, joint in wanted["joints"].items():
            assert pose[name]["position"] == near(joint["p"], 0.0005 * expected["size"]), name
            assert degrees_between(pose[name]["rotation"], joint["q"]) < 0.1, name
