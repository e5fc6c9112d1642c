"""Retargeting from and to files whose rest is no standing pose."""
import re

import numpy as np
import pytest

from conventions import X, Y, Z, Z_UP, Rig, product
from gltf_builder import inspect, run, turn
from gltf_reference import degrees_between
from humanoids import A_POSE, IDENTITY, LIMBS, Humanoid, degrees_apart, direction, rotate
from rigs import Stage
from test_retarget import limb_error, playing, reflected, retarget, turn_of
from vmc_receiver import Receiver

SIDES = (("left", 1), ("right", -1))


def posture(thighs=(0, 0), knees=(0, 0), ankles=None, pitch=0, yaw=0, bow=0, arms=(20, 40),
            look=0, lift=0):
    """In degrees. The feet are flat unless `ankles` is given, and the lowest joint is as high over
    the floor as the toes are when standing, plus `lift`."""
    pose = {"hips": product(turn(Y, yaw), turn(X, pitch)), "spine2": turn(X, bow),
            "head": turn(Y, look)}
    for i, (side, x) in enumerate(SIDES):
        pose |= {f"{side}_upper_leg": turn(X, -thighs[i]), f"{side}_lower_leg": turn(X, knees[i]),
                 f"{side}_foot": turn(X, ankles[i] if ankles else thighs[i] - knees[i] - pitch),
                 f"{side}_upper_arm": turn(Z, -70 * x), f"{side}_lower_arm": turn(Y, -x * arms[i])}
    lowest = min(place[1] for bone, (place, _) in Humanoid(root=False).place(pose).items() if bone)
    return pose | {"move": (0.02 - lowest + lift) * Y}


STAND = posture(knees=(3, 3))
MOTIONS = {
    "mid-stride": [posture((30, -20), (10, 40), (20, 10)), posture((0, 20), (5, 60)),
                   posture((-20, 30), (40, 10), (10, 20)), posture((20, 0), (60, 5), look=20)],
    "prone": [posture(pitch=88, ankles=(55, 55), look=50, lift=0.08),
              posture((100, 100), (120, 120), pitch=30), STAND, STAND],
    "on its back": [posture(pitch=-90, ankles=(10, 10), arms=(30, 30), lift=0.08),
                    posture((90, 90), (110, 110), pitch=20, bow=20), STAND, STAND],
    "kneeling": [posture((0, 0), (95, 95), (55, 55), lift=0.03),
                 posture((90, 0), (90, 95), (0, 55)), STAND],
    "on all fours": [posture((90, 90), (15, 15), pitch=95), posture((40, 40), (40, 40), pitch=20),
                     STAND],
    "turned round": [posture((10, -10), (10, 20), yaw=yaw) for yaw in (180, 120, 60, 0)],
    "always crouched": [posture((90, 70), (100, 90), pitch=20, bow=20, yaw=40),
                        posture((70, 90), (90, 100), pitch=20, bow=25, yaw=40)],
    "always lying": [posture((0, knee / 2), (0, knee), (50, 50), pitch=-90, yaw=70, lift=0.08)
                     for knee in (10, 70)],
}


def random_convention(rng, **body):
    return Rig(along=np.eye(3)[rng.integers(3)] * rng.choice([-1, 1]), mirrored=rng.random() < 0.5,
               rolls=[None, "square", "random"][rng.integers(3)], fingers=rng.random() < 0.5,
               unit=rng.choice([1, 0.01]), seed=rng.integers(1000), **body)


def assert_plays(motion, model, poses, degrees=0.5, foot_degrees=4):
    """The T-pose that is worked out must be the one that the motion was made from. A foot that is
    never planted is taken to point 28 degrees down, and this body's points 24.8."""
    for time, pose in zip(np.linspace(0, 1, len(poses)), poses):
        joints, wanted = motion.at(time), model.place(pose)
        for bone in model.bones:
            if not bone[-1].isdigit() or bone == model.chest:
                limit = foot_degrees if bone.endswith(("foot", "toes")) else degrees
                error = degrees_between(turn_of(model, joints, bone), wanted[bone][1])
                assert error < limit, (time, bone)
        assert joints[model.name("hips")]["position"] == pytest.approx(wanted["hips"][0], abs=0.025)


MODEL = Humanoid("unreal", root=False)


@pytest.mark.parametrize("seed", range(len(MOTIONS) * 4))
def test_a_motion_is_the_same_in_any_convention(animd, tmp_path, seed):
    """As BVH with offsets along the bones, and as glTF that is saved in its first frame: without a
    skin, with the world's axes or any at all, and with a skin that was bound in that frame."""
    form, name = divmod(seed, len(MOTIONS))
    poses, rng = list(MOTIONS.values())[name], np.random.default_rng(seed)
    rig, z_up = random_convention(rng, rest=poses[0], ends=rng.random() < 0.7), rng.random() < 0.4
    if form == 2:
        rig.along, rig.seed = None, [None, seed][seed % 2]
    source = rig.write_bvh(tmp_path / "a.bvh", poses, 1, z_up) if form == 0 else rig.write_gltf(
        tmp_path / "a.glb", poses, 1, [IDENTITY, Z_UP][rng.integers(2)], z_up,
        poses[0] if form == 3 else None)
    assert_plays(retarget(animd, tmp_path, source, MODEL), MODEL, poses)


@pytest.mark.parametrize("style", ["mixamo", "nameless"])
def test_a_t_pose_that_opens_a_capture_shows_what_nothing_else_does(animd, tmp_path, style):
    """The head is turned and the hands are twisted in every other frame, and no limb bends."""
    pose = {"head": turn(Y, 60), "left_hand": turn(X, 70), "right_hand": turn(X, -50)}
    rig, poses = Rig(X, rolls="random", fingers=False, ends=False, style=style), [{}, pose, pose]
    motion = retarget(animd, tmp_path, rig.write_bvh(tmp_path / "a.bvh", poses, 1), MODEL)
    assert_plays(motion, MODEL, poses, 0.01, 0.01)


@pytest.mark.parametrize("first", [{"move": 0.3 * Y}, {"hips": turn(X, 8), "move": 0.02 * Y},
                                   {"hips": turn(X, -82), "move": -0.75 * Y}])
@pytest.mark.parametrize("along", [None, X])
def test_a_t_pose_that_opens_a_clip_may_be_in_the_air_or_tilted(animd, tmp_path, first, along):
    poses = [first, {}, {}]
    source = Rig(along, rest=first).write_gltf(tmp_path / "a.glb", poses)
    assert_plays(retarget(animd, tmp_path, source, MODEL), MODEL, poses)


def test_a_hand_without_fingers_keeps_a_twist_that_lasts_the_whole_clip(animd, tmp_path):
    """Its only child is a socket for props, 31 degrees to one side."""
    rig = Rig(Y, fingers=False)
    rig.add("socket", "left_hand", rig.bones["left_hand"][1] + [0.1, -0.06, 0], "socket")
    rig.known_axes["left_hand"] = rig.axes("left_lower_arm")
    poses = [pose | {"left_hand": turn(X, 60)} for pose in MOTIONS["mid-stride"]]
    source = rig.write_bvh(tmp_path / "a.bvh", poses, 1)
    assert_plays(retarget(animd, tmp_path, source, MODEL), MODEL, poses)


def test_a_script_plays_a_trimmed_capture_with_z_up(serve, tmp_path):
    poses = MOTIONS["prone"]
    Rig(-Y, True, "square", unit=0.01).write_bvh(tmp_path / "a.bvh", poses, 3, z_up=True)
    MODEL.save(tmp_path / "model.glb")
    stage = Stage(serve(playing('from = "a.bvh", up = "z", unit = 0.01, trim = { 0, 1 }', clip=1)))
    joints = stage.pose("model")["joints"]
    for bone in ("hips", "head", "left_hand", "left_foot"):
        assert degrees_between(turn_of(MODEL, joints, bone), MODEL.place(poses[0])[bone][1]) < 0.5


JUMP = posture((40, 20), (80, 60), (25, 35), pitch=15, yaw=30, bow=20, look=40, lift=0.25) | {
    "left_hand": turn(X, 60), "left_shoulder": turn(Z, 25), "right_toes": turn(X, 30)}
SAVED_POSES = [JUMP, posture(ankles=(30, 30)), MOTIONS["on all fours"][0], MOTIONS["prone"][0],
               {"move": 0.3 * Y}, {"head": turn(X, 30)}, {"hips": turn(X, 8)}]


@pytest.mark.parametrize("seed", range(2 * len(SAVED_POSES)))
def test_a_model_that_is_saved_in_a_pose_stands_as_it_was_bound(animd, tmp_path, seed):
    rng, poses = np.random.default_rng(seed), MOTIONS["mid-stride"]
    model = random_convention(rng, rest=SAVED_POSES[seed // 2], style="rigify", root=seed % 4 < 2)
    path = model.write_gltf(tmp_path / "a.glb", armature=[IDENTITY, Z_UP][rng.integers(2)],
                            bind=[{}, A_POSE][rng.integers(2)],
                            bind_space=["scene", "armature"][seed % 2])
    avatar = inspect(animd, path)["avatar"]
    assert avatar["humanoid"] and avatar["forward"] == [0, 0, 1]
    motion = retarget(animd, tmp_path, Humanoid().clip("moves", poses), path)
    assert_plays(motion, model, poses, 0.01, 0.01)


@pytest.mark.parametrize("rest", [JUMP | {"hips": turn(X, 15)}, posture(bow=35),
                                  posture(pitch=-20)])
@pytest.mark.parametrize("bound", [False, True])
def test_a_posed_model_with_no_better_bind_pose_stands_by_its_bones(animd, tmp_path, rest, bound):
    rest = {bone: value for bone, value in rest.items() if "shoulder" not in bone}
    model, poses = Rig(Y, rolls="square", rest=rest), MOTIONS["mid-stride"]
    path = model.write_gltf(tmp_path / "a.glb", bind=rest if bound else None)
    assert_plays(retarget(animd, tmp_path, Humanoid().clip("moves", poses), path), model, poses)


def test_hip_joints_that_a_saved_pose_has_moved_are_put_back(animd, tmp_path):
    model, poses = Rig(Y, rest=JUMP), MOTIONS["mid-stride"]
    gltf = model.gltf(bind={})
    for side, x in SIDES:
        gltf.json["nodes"][list(model.bones).index(f"{side}_upper_leg")]["translation"][2] += x / 15
    path = gltf.save(tmp_path / "a.glb")
    motion = retarget(animd, tmp_path, Humanoid().clip("moves", poses), path)
    assert_plays(motion, model, poses, 0.01, 0.01)


def test_a_real_model_whose_fingers_grow_from_its_forearms_holds_its_palms_down(
        animd, assets, tmp_path):
    """It rests in a pose, and was bound with its palms forward."""
    joints = retarget(animd, tmp_path, Humanoid().clip("moves", [{}, {}]),
                      assets / "characters/RobotExpressive.glb").at(0)
    for side in "LR":
        assert degrees_apart(direction(joints, f"Ring1.{side}", f"Index.{side}") * [0, 1, 1], Z) < 1


def test_bones_that_the_source_lacks_are_not_left_in_the_saved_pose(animd, tmp_path):
    model = Rig(Y, rest={"left_index2": turn(Z, -60), "left_toes": turn(X, -40)})
    source = Rig(fingers=False, style="unreal").write_gltf(tmp_path / "a.glb", [{}, {}])
    joints = retarget(animd, tmp_path, source, model.write_gltf(tmp_path / "b.glb", bind={})).at(0)
    assert degrees_between(turn_of(model, joints, "left_index2"), IDENTITY) < 0.01


def test_a_bare_skeleton_keeps_the_bind_pose_of_its_model(animd, tmp_path):
    poses, model = MOTIONS["mid-stride"], Rig(Y, rolls="random", rest=JUMP)
    retarget(animd, tmp_path, Humanoid().clip("moves", poses),
             model.write_gltf(tmp_path / "a.glb", bind={}), "--no-meshes", name="bare.glb")
    assert_plays(retarget(animd, tmp_path, tmp_path / "bare.glb", MODEL), MODEL, poses, 0.01, 0.01)


def test_rests_that_differ_only_in_the_head_are_not_taken_for_one_skeleton(animd, tmp_path):
    model = Rig(Y, rolls="random", rest={"head": turn(Y, 50)})
    source = Humanoid(root=False).clip("moves", [STAND, STAND])
    motion = retarget(animd, tmp_path, source, model.write_gltf(tmp_path / "a.glb", bind={}))
    assert_plays(motion, model, [STAND, STAND], 0.01, 0.01)


def test_a_clip_that_is_saved_in_its_first_frame_is_mirrored_about_the_body(serve, tmp_path):
    poses = [pose | {"move": pose["move"] + 0.3 * X} for pose in MOTIONS["mid-stride"]]
    model = Rig(X, True, "random", rest=poses[0])
    model.write_gltf(tmp_path / "model.glb", poses)
    joints = Stage(serve(playing("mirror = true", clip=1))).pose("model")["joints"]
    for bone, (place, _) in model.place(reflected(poses[0])).items():
        if bone:
            assert joints[model.name(bone)]["position"] == pytest.approx(place, abs=2e-3), bone


def test_vmc_sends_a_posed_model_as_turns_from_its_t_pose(serve, tmp_path):
    model, receiver = Rig(Z, rolls="random", rest=JUMP), Receiver()
    model.write_gltf(tmp_path / "model.glb", [{}, {}], bind=A_POSE)
    client = serve(playing("", clip=1), "--vmc", receiver.address).connect()
    bones = receiver.frame_after(client, 1).bones
    receiver.close()
    assert "LeftFoot" in bones
    for bone, matrix in bones.items():
        assert matrix[:3, :3] == pytest.approx(np.eye(3), abs=1e-3), bone


def refusal(animd, tmp_path, source, model):
    result = run(animd, "retarget", source, model, "-o", tmp_path / "out.glb")
    assert result.returncode == 1 and not (tmp_path / "out.glb").exists()
    return result.stderr


def test_swapped_sides_are_refused_until_they_are_mapped(animd, tmp_path):
    rig, poses = Rig(fingers=False), MOTIONS["mid-stride"]
    swapped = {"Left": "Right", "Right": "Left"}
    rig.bones = {bone: (parent, place, re.sub("Left|Right", lambda side: swapped[side[0]], name))
                 for bone, (parent, place, name) in rig.bones.items()}
    source = rig.write_bvh(tmp_path / "a.bvh", poses, 1)
    assert "a.bvh has no standing pose: its feet point backward, as when left and right are " \
           "swapped" in refusal(animd, tmp_path, source, MODEL.save(tmp_path / "model.glb"))
    parts = {"arm": ("shoulder", "upper_arm", "lower_arm", "hand"),
             "leg": ("upper_leg", "lower_leg", "foot", "toes")}
    flags = [f"--source-avatar={side}_{part}=" + ",".join(rig.name(f"{side}_{b}") for b in bones)
             for side, _ in SIDES for part, bones in parts.items()]
    assert_plays(retarget(animd, tmp_path, source, MODEL, *flags), MODEL, poses)


def test_pointed_feet_without_toes_are_not_taken_for_swapped_sides(animd, tmp_path):
    rig, poses = Rig(X), MOTIONS["always lying"]
    del rig.bones["left_toes"], rig.bones["right_toes"]
    joints = retarget(animd, tmp_path, rig.write_bvh(tmp_path / "a.bvh", poses, 1), MODEL).at(1)
    assert limb_error(MODEL, joints, poses[1]) < 0.5


def test_a_trunk_that_only_position_keys_bend_is_refused(animd, tmp_path):
    rig = Rig()
    gltf = rig.gltf([{}, {}])
    del gltf.json["animations"][0]["channels"][2:]
    for bone in ("spine1", "spine2", "spine3", "neck", "head"):
        gltf.channel(list(rig.bones).index(bone), "translation", [0, 1], [[0, 0, 0.12]] * 2)
    source = gltf.save(tmp_path / "a.glb")
    message = refusal(animd, tmp_path, source, MODEL.save(tmp_path / "b.glb"))
    assert "whose trunk is 90 degrees off" in message and "position keys" in message


# Six times the tangent of 30 degrees is that of 73.9.
@pytest.mark.parametrize("scale, cause", [
    ([1, 1, 6], "whose left_upper_leg is 44 degrees off: joints of b.glb are mirrored or scaled"),
    ([-1, 1, 1], "b.glb has no standing pose: its feet point backward, since a negative scale")])
def test_a_model_whose_scale_bends_its_limbs_aside_is_refused(animd, tmp_path, scale, cause):
    gltf = Rig(style="unreal").gltf()
    gltf.json["nodes"][-1]["scale"] = scale
    source = Humanoid().clip("moves", [posture((30, 30), (30, 30))] * 2).save(tmp_path / "a.glb")
    assert cause in refusal(animd, tmp_path, source, gltf.save(tmp_path / "b.glb"))


@pytest.mark.parametrize("name, every", [("mocap/actions/getup_facedown.bvh", 12),
                                         ("mocap/actions/getup_faceup.bvh", 12),
                                         ("bvh/09_01.bvh", 10)])
@pytest.mark.parametrize("form", ["bvh", "glb"])
def test_real_captures_keep_their_directions_in_other_conventions(
        animd, assets, tmp_path, name, every, form):
    """The trunk's line differs a little, since a curl is spread over another number of bones."""
    rig = Rig.from_bvh(assets / name, every, along=X, mirrored=True, rolls="random")
    poses = rig.poses[1:]
    rig.rest, write = poses[0], rig.write_bvh if form == "bvh" else rig.write_gltf
    source = write(tmp_path / f"a.{form}", poses, len(poses) - 1)
    motion = retarget(animd, tmp_path, source, MODEL, "--no-ground")
    theirs = inspect(animd, assets / name)["avatar"]["bones"] | {"hips": "hips"}
    for time, placed in enumerate(map(rig.place, poses)):
        joints = motion.at(time)
        for a, b in (*LIMBS, ("hips", "head")):
            assert degrees_apart(direction(joints, MODEL.name(a), MODEL.name(b)),
                                 placed[theirs[b]][0] - placed[theirs[a]][0]) < (
                                     15 if a == "hips" else 0.1), (time, a)


def test_a_real_fbx_that_rests_in_mid_stride_walks_on_flat_feet(animd, assets, tmp_path):
    motion = retarget(animd, tmp_path, assets / "fbx/pab_walk.fbx", MODEL)
    for foot in ("left_foot", "right_foot"):
        tilts = [degrees_apart(rotate(turn_of(MODEL, motion.at(time), foot), Y), Y)
                 for time in np.linspace(0, motion.times[-1], 20)]
        assert np.quantile(tilts, 0.2) < 5
