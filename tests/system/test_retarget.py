"""One body's clips on another: in scripts, and with `animd retarget`."""
import numpy as np
import pytest

from conventions import Rig
from gltf_builder import inspect, run, small_character, turn
from gltf_reference import Reference, degrees_between, multiply
from humanoids import (A_POSE, IDENTITY, LIMBS, Humanoid, Motion, degrees_apart, direction, inverse,
                       rotate, sole_height)
from khronos import assert_valid
from rigs import Stage

X, Y, Z = np.eye(3)
TURNED = ["hips", "spine1", "head", "left_shoulder", "left_hand", "right_hand", "left_index2",
          "right_thumb1", *(upper for upper, _ in LIMBS)]


def random_pose(seed):
    """In the air, where the floor has no say."""
    rng = np.random.default_rng(seed)
    return {bone: turn(rng.normal(size=3), rng.uniform(0, 70)) for bone in TURNED} | {"move": Y}


def retarget(animd, tmp_path, source, model, *flags, name="out.glb"):
    """Either may be a Humanoid or a path."""
    paths = [body.save(tmp_path / f"{role}.glb") if isinstance(body, Humanoid) else body
             for role, body in (("source", source), ("model", model))]
    result = run(animd, "retarget", *paths, "-o", tmp_path / name, *flags)
    assert (result.returncode, result.stderr) == (0, "")
    return Motion(tmp_path / name)


def turn_of(body, joints, bone):
    """From the T-pose, as Humanoid.place gives it."""
    return multiply(np.array(joints[body.name(bone)]["rotation"]), inverse(body.axes(bone)))


def limb_error(body, joints, pose):
    placed = body.place(pose)
    return max(degrees_apart(direction(joints, body.name(a), body.name(b)),
                             placed[b][0] - placed[a][0]) for a, b in LIMBS)


def playing(settings, character="", clip='"moves"', model="model.glb"):
    return f"""local anim = require "animd"
anim.character "body" {{
  model = "{model}", {character}
  anim.layer "base" {{ anim.state "on" {{ play = anim.clip({clip}) {{ {settings} }} }} }},
}}
anim.world {{ on_start = function(world) world:spawn("body", {{ name = "hero" }}) end }}
"""


@pytest.mark.parametrize("seed, source, model", [
    (1, {}, {"rest": A_POSE}),
    (2, {}, {"rest": A_POSE, "seed": 1, "style": "unreal", "spines": 5, "unit": 0.01}),
    (3, {"rest": A_POSE, "seed": 2, "split": True, "style": "rigify"}, {"legs": 0.5, "spines": 1}),
    (4, {"yaw": 180, "root": False}, {"split": True, "style": "rigify", "seed": 3, "arms": 1.5}),
    (5, {"seed": 4, "style": "biped"}, {"yaw": 180, "rest": A_POSE, "seed": 5}),
])
def test_a_pose_means_the_same_whatever_the_rests_axes_and_bone_counts(
        animd, tmp_path, seed, source, model):
    poses = [random_pose([seed, key]) for key in range(3)]
    source, model = Humanoid(**source).clip("moves", poses), Humanoid(**model)
    motion = retarget(animd, tmp_path, source, model)
    for time, pose in zip((0, 0.5, 1), poses):
        joints, wanted = motion.at(time), model.place(pose)
        assert limb_error(model, joints, pose) < 0.01
        for bone in ("hips", model.chest, "head", "left_hand", "right_foot", "left_index3",
                     "right_thumb2", "right_lower_arm"):
            assert degrees_between(turn_of(model, joints, bone), wanted[bone][1]) < 0.01, bone
        for bone, (parent, place, _) in model.bones.items():
            if parent and bone != "hips":
                length = np.linalg.norm(direction(joints, model.name(parent), model.name(bone)))
                assert length == pytest.approx(np.linalg.norm(place - model.bones[parent][1]),
                                               abs=1e-5)


def test_a_t_pose_clip_plays_on_an_a_pose_rig_as_it_is_written_offline(animd, serve, tmp_path):
    source = Humanoid().clip("moves", [random_pose(key) for key in range(4)])
    model = Humanoid("unreal", A_POSE, spines=2, seed=6)
    offline, original = retarget(animd, tmp_path, source, model), Motion(tmp_path / "source.glb")
    stage = Stage(serve(playing('from = "source.glb"')))
    for tick in range(0, 60, 7):
        joints, wanted = stage.pose("model")["joints"], original.at(tick / 60)
        for a, b in LIMBS:
            assert degrees_apart(direction(joints, model.name(a), model.name(b)),
                                 direction(wanted, source.name(a), source.name(b))) < 1
        for name, joint in offline.at(tick / 60).items():
            assert joints[name]["position"] == pytest.approx(joint["position"], abs=2e-4)
        stage.step(7)


@pytest.mark.parametrize("name", ["out.glb", "out.gltf"])
def test_31_keys_over_a_second_keep_their_length_and_ends(animd, tmp_path, name):
    poses = [{"left_upper_arm": turn(Y, -2 * key), "right_upper_leg": turn(X, -key - 5)}
             for key in range(31)]
    model = Humanoid("unreal", A_POSE, seed=7)
    motion = retarget(animd, tmp_path, Humanoid().clip("moves", poses), model, name=name)
    assert [(clip["name"], clip["duration"]) for clip in inspect(animd, tmp_path / name)["clips"]
            ] == [("moves", 1)]
    assert motion.times == pytest.approx(np.linspace(0, 1, 31))
    assert limb_error(model, motion.at(0), poses[0]) < 0.01
    assert limb_error(model, motion.at(1), poses[-1]) < 0.01


@pytest.mark.parametrize("name", ["out.glb", "out.gltf"])
def test_the_models_meshes_come_along_unless_refused(animd, examples, tmp_path, name):
    source, model = examples / "mannequin.glb", examples / "mannequin_stout.glb"
    whole = retarget(animd, tmp_path, source, model, "--clip", "wave", name=name)
    bare = retarget(animd, tmp_path, source, model, "--clip", "wave", "--no-meshes", name="b.glb")
    original = Reference(model)

    def vertices(file):
        return [file.accessor(index).tolist() for mesh in file.json["meshes"]
                for primitive in mesh["primitives"] for index in primitive["attributes"].values()]
    assert vertices(whole.file) == vertices(original) != vertices(bare.file)
    assert whole.file.json["materials"] == original.json["materials"]
    assert [clip["name"] for clip in whole.file.json["animations"]] == ["wave"]
    assert whole.at(0.7)["rightHand"]["position"] == pytest.approx(
        bare.at(0.7)["rightHand"]["position"], abs=1e-6)


def test_steps_stay_sudden_and_a_single_key_stays_a_pose(animd, tmp_path):
    poses, model = [random_pose(key) for key in range(3)], Humanoid("unreal")
    source = Humanoid().clip("steps", poses, interpolation="STEP").clip("held", poses[2:], 0)
    motion = retarget(animd, tmp_path, source, model)
    assert limb_error(model, motion.at(0.4999), poses[0]) < 0.01
    assert limb_error(model, motion.at(0.5), poses[1]) < 0.01
    for sampler in motion.file.json["animations"][0]["samplers"]:
        assert (np.diff(motion.file.accessor(sampler["input"])[:, 0]) > 0).all()
    held = Motion(tmp_path / "out.glb", "held")
    assert list(held.times) == [0] and limb_error(model, held.at(0), poses[2]) < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("name", ["out.glb", "out.gltf"])
def test_the_output_is_valid_gltf(animd, examples, tmp_path, name):
    poses = [random_pose(key) for key in range(3)]
    source = Humanoid().clip("steps", poses, interpolation="STEP").clip("held", [{}], 0)
    retarget(animd, tmp_path, source, Humanoid("unreal", A_POSE, seed=1), name=name)
    assert_valid(tmp_path / name)
    retarget(animd, tmp_path, examples / "mannequin.glb", examples / "mannequin_stout.glb",
             "--mirror", name=name)
    assert_valid(tmp_path / name)


@pytest.mark.parametrize("model", [{"rest": A_POSE}, {"seed": 1}, {"legs": 0.98},
                                   {"rest": {"left_upper_arm": turn(Z, -4)}}])
def test_a_skeleton_with_the_same_names_is_not_taken_for_the_same(animd, tmp_path, model):
    pose, model = random_pose(12) | {"move": 0 * Y}, Humanoid(**model)
    source = Humanoid().clip("moves", [{}, pose])
    motion = retarget(animd, tmp_path, source, model)
    assert limb_error(model, motion.at(1), pose) < 0.01
    assert motion.at(0)[model.name("left_foot")]["position"][1] == pytest.approx(0.08, abs=1e-3)


def test_a_bend_is_shared_along_a_longer_spine_and_a_twist_along_a_forearm(animd, tmp_path):
    pose = {"spine1": turn(X, 60), "left_hand": turn(X, 80)}
    model = Humanoid("rigify", spines=3, split=True)
    joints = retarget(animd, tmp_path, Humanoid(spines=1).clip("moves", [pose] * 2), model).at(0)
    bends = [degrees_between(turn_of(model, joints, f"spine{n}"), IDENTITY) for n in (1, 2, 3)]
    assert bends == pytest.approx([20, 40, 60], abs=0.01)
    assert degrees_between(turn_of(model, joints, "left_lower_arm_half"), turn(X, 100)) < 0.01


@pytest.mark.parametrize("carrier, root", [("travel", True), ("move", True), ("move", False)])
def test_travel_is_in_proportion_to_the_legs_and_is_root_motion(serve, tmp_path, carrier, root):
    Humanoid(root=root).clip("moves", [{}, {carrier: 2 * Z}]).save(tmp_path / "source.glb")
    Humanoid("unreal", legs=0.5, unit=0.01, seed=8).save(tmp_path / "model.glb")
    stage = Stage(serve(playing('from = "source.glb"', 'root_motion = "apply",')))
    stage.step(90)
    assert stage.get()["position"] == pytest.approx([0, 0, 1.5], abs=1e-4)
    assert stage.position("pelvis", "model") == pytest.approx([0, 0.5, 0], abs=1e-4)


def crouch(degrees):
    drop = 0.84 * (1 - np.cos(np.radians(degrees)))
    return {"move": -drop * Y} | {
        f"{side}_{bone}": turn(X, degrees * share) for side in ("left", "right")
        for bone, share in (("upper_leg", -1), ("lower_leg", 2), ("foot", -1))}


def test_feet_stay_planted_in_a_crouch_and_a_jump_is_scaled(animd, tmp_path):
    source = Humanoid().clip("moves", [crouch(0), crouch(60), {"move": 0.46 * Y}])
    motion = retarget(animd, tmp_path, source, Humanoid("unreal", legs=0.5))
    ankles = [motion.at(time)["foot_l"]["position"][1] for time in (0, 0.5, 1)]
    assert ankles == pytest.approx([0.08, 0.08, 0.08 + 0.25], abs=1e-5)


@pytest.mark.parametrize("flags, ankle", [((), 0.08), (("--no-ground",), 0.03)])
def test_a_foot_under_the_floor_is_lifted(animd, tmp_path, flags, ankle):
    source = Humanoid().clip("moves", [{"move": -0.05 * Y}] * 2)
    motion = retarget(animd, tmp_path, source, Humanoid("unreal"), *flags)
    assert motion.at(0)["foot_l"]["position"][1] == pytest.approx(ankle, abs=1e-5)


def test_limbs_that_hang_from_the_root_are_carried_along(animd, tmp_path):
    pose, model = random_pose(9), Humanoid("rigify", A_POSE, seed=9)
    model.reparented = dict.fromkeys(["left_foot", "right_upper_arm", "right_hand"], "root")
    joints = retarget(animd, tmp_path, Humanoid().clip("moves", [pose] * 2), model).at(0)
    for bone, (place, _) in model.place(pose).items():
        if bone:
            assert joints[model.name(bone)]["position"] == pytest.approx(place, abs=1e-5), bone


def test_scale_keys_stretch_the_same_bones_along_the_same_lines(animd, tmp_path):
    source, model = Rig(X, root=True), Rig(Z, rolls="square", style="unreal", spines=2)
    gltf = source.gltf([{}, {}])
    for bone, scale in (("root", [0.5] * 3), ("head", [3] * 3), ("left_hand", [2, 1, 1])):
        gltf.channel(list(source.bones).index(bone), "scale", [0, 1], [[1, 1, 1], scale])
    joints = retarget(animd, tmp_path, gltf.save(tmp_path / "a.glb"),
                      model.write_gltf(tmp_path / "b.glb")).at(1)
    assert joints["foot_l"]["position"] == pytest.approx([0.05, 0.04, 0], abs=1e-4)
    assert direction(joints, "head", "head_end") == pytest.approx([0, 0.075, 0], abs=1e-5)
    assert direction(joints, "hand_l", "index_01_l") == pytest.approx([0.08, 0, 0.0125], abs=1e-5)


def gazing(tmp_path, kind):
    """A VRM animation that looks 20 degrees left and 10 up, and then 70 right and 20 down; and a
    model whose outputs for a gaze of 40 degrees are 12 outward, 8 inward, 6 up and 3 down."""
    gltf = Rig().gltf([{}, {}])
    gaze = gltf.node("gaze")
    gltf.channel(gaze, "rotation", [0, 1], [multiply(np.array(turn(Y, yaw)), np.array(turn(X, -up)))
                                            for yaw, up in ((20, 10), (-70, -20))])
    gltf.json["extensions"] = {"VRMC_vrm_animation": {"specVersion": "1.0",
                                                      "lookAt": {"node": gaze}}}
    gltf.save(tmp_path / "a.vrma")
    model = Rig(seed=12, style="unreal")
    for side, x in (("left", 0.03), ("right", -0.03)):
        model.add(f"{side}_eye", "head", [x, 1.6, 0.1], f"eye_{side[0]}")
    gltf = model.gltf()
    face = gltf.node("face", mesh=gltf.mesh(4, extras={"targetNames": list("lrud")}))
    outputs = {"HorizontalOuter": 12, "HorizontalInner": 8, "VerticalUp": 6, "VerticalDown": 3}
    gltf.json["extensions"] = {"VRMC_vrm": {
        "specVersion": "1.0", "humanoid": {"humanBones": {}},
        "expressions": {"preset": {
            f"look{way}": {"morphTargetBinds": [{"node": face, "index": i, "weight": 1}]}
            for i, way in enumerate(["Left", "Right", "Up", "Down"])}},
        "lookAt": {"type": kind, **{f"rangeMap{name}": {
            "inputMaxValue": 40, "outputScale": output / (12 if kind == "expression" else 1)}
            for name, output in outputs.items()}}}} if kind else {}
    gltf.save(tmp_path / "model.glb")
    return model, playing('from = "a.vrma", loop = false', clip=1)


@pytest.mark.parametrize("kind, wanted", [
    ("bone", [[(6, 1.5), (4, 1.5)], [(-8, -1.5), (-12, -1.5)]]),
    (None, [[(20, 10)] * 2, [(-30, -20)] * 2])])
def test_the_gaze_of_a_vrm_animation_turns_the_eyes(serve, tmp_path, kind, wanted):
    model, script = gazing(tmp_path, kind)
    stage = Stage(serve(script))
    for angles in wanted:
        joints = stage.pose("model")["joints"]
        for eye, (yaw, pitch) in zip(("left_eye", "right_eye"), angles):
            x, y, z = rotate(turn_of(model, joints, eye), Z)
            assert np.degrees([np.arctan2(x, z), np.arcsin(y)]) == pytest.approx(
                [yaw, pitch], abs=0.01)
        stage.step(60)


def test_the_gaze_of_a_vrm_animation_weighs_look_expressions(serve, tmp_path):
    stage = Stage(serve(gazing(tmp_path, "expression")[1]))
    for weights in ([0.5, 0, 0.125, 0], [0, 1, 0, 0.125]):
        assert list(stage.pose()["morphs"].values()) == pytest.approx(weights, abs=1e-4)
        stage.step(60)


def reflected(pose):
    def other(bone):
        return bone.replace("left", "right") if "left" in bone else bone.replace("right", "left")
    return {other(bone): np.multiply(value, [-1, 1, 1] if len(value) == 3 else [1, -1, -1, 1])
            for bone, value in pose.items()}


@pytest.mark.parametrize("borrowed", [False, True])
def test_a_mirrored_clip_is_the_reflection(serve, tmp_path, borrowed):
    pose = random_pose(10) | {"move": np.array([0.2, 1, 0.1])}
    model = Humanoid("unreal", A_POSE, seed=10)
    if not borrowed:
        for side, x in (("left", 0.1), ("right", -0.1)):
            model.add(f"{side}_strip", "spine3", [x, 1.3, -0.1], f"strip{x > 0:d}")
        pose["left_strip"] = turn([1, 2, 3], 50)
    Humanoid().clip("moves", [pose] * 2).save(tmp_path / "source.glb")
    model.clip("moves", [pose] * 2).save(tmp_path / "model.glb")
    stage = Stage(serve(playing("mirror = true" + ', from = "source.glb"' * borrowed)))
    joints, wanted = stage.pose("model")["joints"], model.place(reflected(pose))
    for bone in model.bones:
        assert joints[model.name(bone)]["position"] == pytest.approx(wanted[bone][0], abs=2e-4)
        assert degrees_between(turn_of(model, joints, bone), wanted[bone][1]) < 0.02, bone


def test_mirroring_swaps_morphs_and_reverses_a_turn(serve, tmp_path):
    gltf = small_character()
    gltf.json["meshes"][0]["extras"]["targetNames"] = ["blinkLeft", "blinkRight"]
    gltf.animation("moves")
    gltf.channel(2, "weights", [0, 1], [0.25, 1, 0.25, 1])
    gltf.channel(1, "rotation", [0, 1], [turn(Y, 30)] * 2)
    gltf.save(tmp_path / "model.glb")
    pose = Stage(serve(playing("mirror = true"))).pose()
    assert pose["morphs"] == pytest.approx({"blinkLeft": 1, "blinkRight": 0.25}, abs=1e-4)
    assert degrees_between(pose["joints"]["arm"]["rotation"], turn(Y, -30)) < 0.01


ARMS_DOWN = {"left_upper_arm": turn(Z, -90), "right_upper_arm": turn(Z, 90), "hips": turn(Y, 70)}


def spread(joints, side, x):
    """How far an arm of ARMS_DOWN is out from the body."""
    arm = rotate(turn(Y, -70), direction(joints, f"upperarm_{side}", f"hand_{side}"))
    return np.degrees(np.arctan2(x * arm[0], -arm[1]))


def test_corrections_are_fixed_or_keyframed_and_follow_the_body(animd, serve, tmp_path):
    source, model = Humanoid().clip("moves", [ARMS_DOWN] * 2), Humanoid("unreal", A_POSE, seed=11)
    offline = retarget(animd, tmp_path, source, model, "--correction", "left_upper_arm=0,0,15",
                       "--correction", "upperarm_r=0,0,0@0.1",
                       "--correction", "upperarm_r=0,0,-30@0.4")
    stage = Stage(serve(playing(
        """from = "source.glb", corrections = {
             upperarm_r = { { 0.1, anim.quat() }, { 0.4, anim.turn(-30, { 0, 0, 1 }) } } }""",
        """corrections = { left_upper_arm = anim.turn(15, { 0, 0, 1 }),
                           right_upper_arm = anim.turn(50) },""")))
    for tick, right in ((0, 0), (12, 10), (24, 30), (36, 30)):
        for joints in (stage.pose("model")["joints"], offline.at(tick / 60)):
            assert [spread(joints, "l", 1), spread(joints, "r", -1)] == pytest.approx(
                [15, right], abs=0.02)
        stage.step(12)


def snake(prefix, count, length):
    body = Humanoid()
    body.bones = {}
    for n in range(count):
        body.add(f"s{n}", f"s{n - 1}" if n else None, [0, 0.1, -length * n / (count - 1)],
                 f"{prefix}{n}")
    return body


def test_creatures_share_clips_through_their_own_chains(animd, serve, tmp_path):
    pose = {"s1": turn(Y, 30), "s2": turn(Y, 30), "move": 0, "travel": Z}
    source, model = snake("a", 3, 1).clip("moves", [pose] * 2), snake("b", 5, 3)
    offline = retarget(animd, tmp_path, source, model, "--avatar", "body=b0,b4",
                       "--source-avatar", "body=a0,a2")
    stage = Stage(serve(playing('from = "source.glb", avatar = { body = { "a0", "a2" } }',
                                'avatar = { body = { "b0", "b4" } },')))
    for joints in (offline.at(0), stage.pose("model")["joints"]):
        assert joints["b0"]["position"] == pytest.approx([0, 0.1, 3], abs=1e-4)
        for n in range(5):
            assert degrees_between(joints[f"b{n}"]["rotation"], turn(Y, 15 * n)) < 0.01


def without(body, *tops):
    for bone, (parent, _, _) in list(body.bones.items()):
        if bone in tops or parent and parent not in body.bones:
            del body.bones[bone]
    return body


def test_a_skeleton_that_cannot_be_mapped_has_its_missing_parts_named(animd, tmp_path):
    source = Humanoid().clip("moves", [random_pose(0), random_pose(1)]).save(
        tmp_path / "source.glb")
    model = without(Humanoid("unreal"), "left_shoulder", "right_upper_leg").save(
        tmp_path / "model.glb")
    (tmp_path / "a.lua").write_text(playing('from = "source.glb"'))
    for words in (("retarget", source, model, "-o", tmp_path / "out.glb"),
                  ("check", tmp_path / "a.lua")):
        result = run(animd, *words)
        assert result.returncode == 1 and "model.glb has no left_arm, right_leg\n" in result.stderr
    assert not (tmp_path / "out.glb").exists()
    motion = retarget(animd, tmp_path, source, model, "--avatar", "left_arm=",
                      "--avatar", "right_leg=")
    wanted = Humanoid().place(random_pose(0))
    assert degrees_apart(direction(motion.at(0), "thigh_l", "calf_l"),
                         wanted["left_lower_leg"][0] - wanted["left_upper_leg"][0]) < 0.01


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    Humanoid().clip("moves", [ARMS_DOWN] * 2).save(folder / "source.glb")
    Humanoid("unreal").clip("moves", [ARMS_DOWN] * 2).save(folder / "model.glb")
    return folder


@pytest.mark.parametrize("flags, status, message", [
    (["--clip", "move"], 1, "no clip 'move'; did you mean 'moves'?"),
    (["--avatar", "left_hand=hand_x"], 1, "left_hand: no joint 'hand_x'; did you mean"),
    (["--avatar", "left_hand"], 2, "a map is NAME=JOINT"),
    (["--correction", "left_uper_arm=0,0,1"], 1, "did you mean 'left_upper_arm'?"),
    *((["--correction", f"head={key}"], 2, "a correction is JOINT=X,Y,Z")
      for key in ("1,2", "1,2,3,4", "1,2,nan", "1,2,3@", "1,2,3@-1")),
    (["--correction", "head=0,0,1@1", "--correction", "head=0,0,1@0"], 2, "in order of time"),
])
def test_wrong_flags_are_explained(animd, pair, flags, status, message):
    result = run(animd, "retarget", "source.glb", "model.glb", "-o", "out.glb", *flags, cwd=pair)
    assert result.returncode == status and message in result.stderr
    assert not (pair / "out.glb").exists()


def test_an_input_is_never_overwritten(animd, pair):
    result = run(animd, "retarget", "source.glb", "model.glb", "-o", "./model.glb", cwd=pair)
    assert result.returncode == 2 and "would replace" in result.stderr


@pytest.mark.parametrize("settings, message", [
    ("ground = false", "`ground` is for a clip that is `from` another file"),
    ("corrections = { hed = anim.quat() }", "no bone or joint 'hed'; did you mean 'head'?"),
    ("corrections = { head = 5 }", "head must be a quaternion"),
    ("corrections = { head = { { 1, anim.quat() }, { 0, anim.quat() } } }", "in order of time"),
    ("corrections = { hips = anim.quat(), pelvis = anim.quat() }", "are the same joint"),
    ('from = "source.glb", avatar = { hips = "pelvis" }', "avatar: hips: no joint 'pelvis'"),
])
def test_wrong_settings_are_explained(animd, pair, settings, message):
    (pair / "a.lua").write_text(playing(settings))
    result = run(animd, "check", pair / "a.lua")
    assert result.returncode == 1 and "a.lua:4: clip 'moves': " in result.stderr
    assert message in result.stderr


QUATERNIUS, KNIGHT = "characters/AnimationLibrary_Godot_Standard.gltf", "characters/Knight.glb"


@pytest.mark.slow
@pytest.mark.parametrize("source, clip, model", [
    (QUATERNIUS, "Walk_Loop", KNIGHT), (QUATERNIUS, "Walk_Loop", "vrm/Godette_vrm_v4.vrm"),
    (QUATERNIUS, "Walk_Loop", None), (KNIGHT, "Walking_A", QUATERNIUS)])
def test_real_walks_keep_their_limbs_directions_and_soles_on_the_floor(
        animd, assets, examples, serve, tmp_path, source, clip, model):
    model = assets / model if model else examples / "mannequin.glb"
    original = Motion(assets / source, clip)
    theirs, ours = (inspect(animd, path)["avatar"] for path in (assets / source, model))
    stage = Stage(serve(playing(f'from = "{source}"', clip=f'"{clip}"', model=model.name),
                        "--assets", assets, "--assets", model.parent))
    offline = retarget(animd, tmp_path, assets / source, model, "--clip", clip)
    lowest = sole_height(model, offline, [
        ours["bones"][f"{side}_{bone}"] for side in ("left", "right") for bone in ("foot", "toes")])
    facing = np.array([ours["forward"][2], 1, ours["forward"][2]])
    for tick in range(0, int(original.times[-1] * 60), 3):
        joints, wanted = stage.pose("model")["joints"], original.at(tick / 60)
        for a, b in LIMBS:
            assert degrees_apart(facing * direction(joints, ours["bones"][a], ours["bones"][b]),
                                 direction(wanted, theirs["bones"][a], theirs["bones"][b])) < 1
        assert abs(lowest(tick / 60)) < 0.003
        stage.step(3)


def test_the_example_walks_three_bodies_in_step(serve, examples):
    stage = Stage(serve(examples / "retarget.lua"))
    stage.step(10)
    usual, stout, lanky = (stage.pose("model", name)["joints"]
                           for name in ("usual", "stout", "lanky"))
    assert stout["hips"]["position"][1] + 0.3 < usual["hips"]["position"][1]
    assert lanky["hips"]["position"][1] - 0.3 > usual["hips"]["position"][1]
    for joints in (stout, lanky):
        for bones in (("leftUpperLeg", "leftLowerLeg"), ("rightLowerLeg", "rightFoot")):
            assert degrees_apart(direction(joints, *bones), direction(usual, *bones)) < 0.5


@pytest.mark.parametrize("source, clip, metres", [
    (QUATERNIUS, "Roll_RM", 4.99 * 0.84 / 0.8298), ("bvh/02_01.bvh", "02_01", None)])
def test_real_clips_carry_the_actor(animd, assets, examples, serve, source, clip, metres):
    if metres is None:
        # The hips' own way, from the first and last frames, over the legs' length in the file.
        frames = np.loadtxt((assets / source).read_text().split("Time:")[1].splitlines()[1:])
        metres = np.linalg.norm((frames[-1] - frames[0])[[0, 2]]) * 0.84 / 14.84
    stage = Stage(serve(playing(f'from = "{source}", loop = false', 'root_motion = "apply",',
                                f'"{clip}"', "mannequin.glb"),
                        "--assets", assets, "--assets", examples))
    stage.step(200)
    assert np.linalg.norm(stage.get()["position"]) == pytest.approx(metres, rel=0.01)
    assert np.abs(stage.position("root", "model")).max() < 0.01


@pytest.mark.parametrize("seed", range(6))
def test_a_mangled_rig_is_retargeted_or_refused(animd, pair, tmp_path, seed):
    rng = np.random.default_rng(seed)
    body = Humanoid(["mixamo", "rigify", "nameless"][seed % 3], A_POSE, seed=seed)
    bones = list(body.bones)
    for index in rng.integers(1, len(bones), 8):
        parent, place, name = body.bones[bones[index]]
        body.reparented[bones[index]] = rng.choice([parent, None, bones[rng.integers(index)]])
        body.bones[bones[index]] = (parent, place * rng.choice([0, 1, -1]),
                                    rng.choice([name, body.name(rng.choice(bones)), "L" * 600]))
    mangled = body.clip("moves", [random_pose(seed), {}]).save(tmp_path / "mangled.glb")
    for files in ((mangled, pair / "model.glb"), (pair / "source.glb", mangled), (mangled,) * 2):
        result = run(animd, "retarget", *files, "--mirror", "-o", tmp_path / "out.glb")
        if result.returncode == 0:
            assert inspect(animd, tmp_path / "out.glb")["clips"][0]["duration"] == 1
        else:
            assert result.returncode == 1 and " has no " in result.stderr, result.stderr
