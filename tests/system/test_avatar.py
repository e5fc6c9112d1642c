"""Which joints are taken for which parts, overriding that, and parts as masks."""
import pytest

from gltf_builder import inspect, run, turn
from humanoids import A_POSE, Humanoid
from rigs import Stage, degrees_between

MAIN_BONES = ["hips", "neck", "head"] + [
    f"{side}_{bone}" for side in ("left", "right")
    for bone in "shoulder upper_arm lower_arm hand upper_leg lower_leg foot toes".split()]
PARTS = ["torso", "head", "left_arm", "right_arm", "left_leg", "right_leg"]


def avatar_of(animd, body, tmp_path):
    return inspect(animd, body.save(tmp_path / "body.glb"))["avatar"]


def assert_mapped(avatar, body):
    assert avatar["humanoid"]
    assert {bone: avatar["bones"].get(bone) for bone in MAIN_BONES} == {
        bone: body.name(bone) for bone in MAIN_BONES}
    assert avatar["parts"]["torso"] == [
        body.name(bone) for bone in body.bones if bone == "hips" or bone.startswith("spine")]


@pytest.mark.parametrize("style", ["mixamo", "unreal", "rigify", "biped"])
@pytest.mark.parametrize("spines", [1, 5])
def test_rigs_of_the_usual_tools_are_mapped_with_their_fingers(animd, tmp_path, style, spines):
    body = Humanoid(style, A_POSE, spines, seed=1, unit=0.01, split=style == "rigify")
    avatar = avatar_of(animd, body, tmp_path)
    assert_mapped(avatar, body)
    assert avatar["unmapped"] == {}
    for finger in ("left_thumb", "right_index", "left_middle", "right_little"):
        assert avatar["parts"][finger] == [body.name(f"{finger}{n}") for n in (1, 2, 3)]


def test_helper_bones_are_passed_over(animd, tmp_path):
    body = Humanoid("unreal")
    for name, parent in [("upperarm_twist_01_l", "left_upper_arm"), ("ik_foot_root", "root"),
                         ("ik_foot_l", "ik_foot_root"), ("ik_hand_gun", "root"),
                         ("ik_hand_l", "ik_hand_gun"), ("calf_twist_01_r", "right_lower_leg"),
                         ("HeadTop_End", "head"), ("index_metacarpal_l", "left_hand"),
                         ("eyelid_l", "head"), ("eye_l", "head"), ("jaw", "head")]:
        body.add(name, parent, body.bones[parent][1], name)
    body.reparented["left_index1"] = "index_metacarpal_l"
    avatar = avatar_of(animd, body, tmp_path)
    assert_mapped(avatar, body)
    assert [avatar["bones"][bone] for bone in ("left_index_proximal", "left_eye", "jaw")] == [
        "index_01_l", "eye_l", "jaw"]


@pytest.mark.parametrize("yaw, forward", [(0, 1), (180, -1)])
def test_a_rig_without_names_is_mapped_by_its_shape(animd, tmp_path, yaw, forward):
    body = Humanoid("nameless", A_POSE, yaw=yaw)
    avatar = avatar_of(animd, body, tmp_path)
    assert_mapped(avatar, body)
    assert avatar["forward"] == [0, 0, forward]


def test_limbs_that_hang_from_the_root_are_found_and_reported(animd, tmp_path):
    body = Humanoid("rigify", split=True)
    loose = [f"{side}_{bone}" for side in ("left", "right")
             for bone in ("upper_leg", "shoulder", "upper_arm")]
    body.reparented = dict.fromkeys(loose, "root")
    avatar = avatar_of(animd, body, tmp_path)
    assert_mapped(avatar, body)
    assert set(avatar["unmapped"]) == set(loose)


HUMANOIDS = {
    "characters/Knight.glb": ("upperarm.l", "hand.l", "lowerleg.r", "head"),
    "characters/AnimationLibrary_Godot_Standard.gltf":
        ("DEF-upper_arm.L", "DEF-hand.L", "DEF-shin.R", "DEF-head"),
    "characters/mannequin_meshopt.glb": ("leftUpperArm", "leftHand", "rightLowerLeg", "head"),
    "characters/mannequin_walk.glb": ("leftUpperArm", "leftHand", "rightLowerLeg", "head"),
    "khronos/CesiumMan.glb": ("Skeleton_arm_joint_L__4_", "Skeleton_arm_joint_L__2_",
                              "leg_joint_R_2", "Skeleton_neck_joint_2"),
    "khronos/RiggedFigure.glb": ("arm_joint_L_1", "arm_joint_L_3", "leg_joint_R_2", "neck_joint_2"),
    "vrm/Godette_vrm_v4.vrm":
        ("upper_arm.l_Armature", "hand.l_Armature", "shin.r_Armature", "head_Armature"),
    "vrm/debug_robot.vrm": ("upper_arm.L", "hand.L", "lower_leg.R", "head"),
    "vrm/idle_loop.vrma": ("l_up_arm", "l_hand", "r_low_leg", "ENDSITE"),
    "vrm/test.vrma": ("leftUpperArm", "leftHand", "rightLowerLeg", "head"),
    "bvh/02_01.bvh": ("LeftArm", "LeftHand", "RightLeg", "Head"),
    "bvh/09_01.bvh": ("LeftArm", "LeftHand", "RightLeg", "Head"),
    "bvh/131_03.bvh": ("LeftShoulder", "lhand", "RightKnee", "Head"),
}


@pytest.mark.parametrize("name", HUMANOIDS)
def test_real_humanoids_need_no_help(animd, assets, name):
    avatar = inspect(animd, assets / name)["avatar"]
    assert avatar["humanoid"] and avatar["unmapped"] == {} and set(PARTS) <= set(avatar["parts"])
    asked = ("left_upper_arm", "left_hand", "right_lower_leg", "head")
    assert tuple(avatar["bones"][bone] for bone in asked) == HUMANOIDS[name]


def test_inspect_says_what_it_could_not_map(animd, assets):
    text = run(animd, "inspect", assets / "characters/RobotExpressive.glb").stdout
    assert "could not map left_foot: 'Foot.L' is not below 'LowerLeg.L'" in text
    assert "could not map right_hand" in text
    assert "left_leg      UpperLeg.L > LowerLeg.L\n" in text
    fox = inspect(animd, assets / "khronos/Fox.glb")["avatar"]
    assert not fox["humanoid"] and set(fox["unmapped"]) == {"left_arm", "right_arm"}


def masked(mask, avatar="nil"):
    return f"""local anim = require "animd"
local part = anim.part
anim.character "body" {{
  model = "body.glb",
  avatar = {avatar},
  anim.layer "over" {{ mask = {mask}, anim.state "on" {{ play = anim.clip "bent" }} }},
}}
anim.world {{ on_start = function(world) world:spawn("body", {{ name = "hero" }}) end }}
"""


@pytest.fixture(scope="module")
def bent_bytes(tmp_path_factory):
    body = Humanoid()
    body.add("tail2", body.add("tail1", "hips", [0, 0.9, -0.1], "T1"), [0, 0.9, -0.3], "T2")
    body.clip("bent", [{bone: turn([1, 0, 0], 40) for bone in body.bones}] * 2)
    return body, body.save(tmp_path_factory.mktemp("bent") / "body.glb").read_bytes()


@pytest.fixture
def bent(bent_bytes, tmp_path):
    """Every joint of its one clip is turned by 40 degrees."""
    (tmp_path / "body.glb").write_bytes(bent_bytes[1])
    return bent_bytes[0]


@pytest.mark.parametrize("mask, avatar, wanted", [
    ('part "left_leg"', "nil", dict.fromkeys(
        ["left_upper_leg", "left_lower_leg", "left_foot", "left_toes"], 40)),
    ('{ part "head" { weight = 0.5 }, part "torso", T1 = 0 }', "nil",
     {"neck": 20, "head": 20, "hips": 40, "spine1": 40, "spine2": 40, "spine3": 40}),
    ('{ part "tail", part "right_index" }', '{ tail = { "T1", "T2" } }', dict.fromkeys(
        ["tail1", "tail2", "right_index1", "right_index2", "right_index3"], 40)),
    ('{ part "head" }', '{ head = "T2", neck = "T1" }', {"tail1": 40, "tail2": 40}),
    ('{ part "head" }', '{ neck = false }', {"head": 40}),
    ('{ part "left_leg" }', '{ left_leg = { "mixamorig:LeftLeg", "mixamorig:LeftFoot", '
     '"mixamorig:LeftToeBase" } }', {"left_lower_leg": 40, "left_foot": 40, "left_toes": 40}),
])
def test_a_part_masks_its_own_joints(serve, bent, mask, avatar, wanted):
    joints = Stage(serve(masked(mask, avatar))).pose()["joints"]
    turned = {bone: round(degrees_between(joints[bent.name(bone)]["rotation"], [0, 0, 0, 1]), 2)
              for bone in bent.bones}
    assert {bone: degrees for bone, degrees in turned.items() if degrees} == wanted


@pytest.mark.parametrize("mask, avatar, message", [
    ('part "left_am"', "nil", ":6: layer 'over': no part 'left_am'; did you mean 'left_arm'?"),
    ('part "head"', '{ left_hnd = "T1" }', ":5: character 'body': avatar: no bone or part "
     "'left_hnd'; did you mean 'left_hand'?"),
    ('part "head"', '{ tail = { "T1", "T22" } }', "tail: no joint 'T22'; did you mean 'T2'?"),
    ('part "head"', '{ tail = { "T2", "T1" } }', "tail: 'T1' is not below 'T2'"),
    ('part "head"', '{ left_arm = "T1" }', "left_arm is a part, so it takes a list"),
    ('part "head"', '{ hips = { "T1", "T2" } }', "hips is a bone, so it takes one joint"),
    ('part "head"', '{ jaw = "T1", neck = "T1" }', "'T1' cannot be both neck and jaw"),
    ('part "head"', "{ hips = 3 }", "hips must be a joint's name, a list of joints or false"),
    ('part "head"', "{ head = false }", "no part 'head'"),
])
def test_mistakes_are_named(animd, bent, tmp_path, mask, avatar, message):
    (tmp_path / "a.lua").write_text(masked(mask, avatar))
    result = run(animd, "check", tmp_path / "a.lua")
    assert result.returncode == 1 and message in result.stderr
