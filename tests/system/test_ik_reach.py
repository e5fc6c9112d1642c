"""Two-bone, CCD and FABRIK, against geometry worked out here."""
import numpy as np
import pytest

from gltf_builder import turn
from gltf_reference import degrees_between, multiply, unit
from ik_rigs import MM, direction, inverse, line_rig, pose_of, poses_after, reaching, rotate
from physics_rigs import angle_between, bone_lengths

# 0.5 m and 0.5 m, with the elbow towards -Z.
ARM = [[0, 0, 0], [0.4, 0, -0.3], [0.8, 0, 0]]
STRAIGHT = [[0, 0, 0], [0.5, 0, 0], [1, 0, 0]]
TAIL = [[0, 0.2 * i, 0] for i in range(6)]
SOLVERS = ["two_bone", "ccd", "fabrik"]


def ik(solver="two_bone", tip="j2", more="", before=""):
    return f"""params = {{ target = anim.vec3(0.8, 0, 0), pole = anim.vec3(0, 5, 0), weight = 1,
                           roll = 0 }}, {before}
      anim.ik "k" {{ solver = "{solver}", root = "j0", tip = "{tip}", target = "target",
                     weight = "weight", {more} }}"""


def within_reach(seed, count, low, high):
    dice = np.random.default_rng(seed)
    ways = np.array([direction(way) for way in dice.normal(size=(count, 3))])
    return ways * np.append(dice.uniform(low, high, count - 4), [low, low, high, high])[:, None]


def largest_turns(poses, joints):
    return [max(degrees_between(a.turn(joint), b.turn(joint)) for joint in joints)
            for a, b in zip(poses, poses[1:])]


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("points", [ARM, STRAIGHT, TAIL], ids=["bent", "straight", "long"])
def test_reachable_targets_are_met_with_bones_unchanged(puppet, solver, points):
    count = len(points)
    a = puppet(line_rig(points, seed=1), ik(solver, f"j{count - 1}"))
    along = direction(points[-1]) * np.array([[0.3], [0.9], [0.999], [-0.5], [-0.999]])
    targets = [*within_reach(2, 60, 0.21, 0.9999), *along]
    for target, pose in zip(targets, reaching(a.client, targets)):
        assert pose.line(count)[[0, -1]] == pytest.approx(np.array([[0, 0, 0], target]), abs=MM / 2)
        assert bone_lengths(pose.line(count)) == pytest.approx(bone_lengths(points), abs=1e-5)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("scale", [[100, 100, 100], [-1, 1, 1], [0.5, 2, 1]])
def test_targets_are_in_world_space_whatever_is_above_the_chain(puppet, solver, scale):
    size, facing, lean = max(scale[0], 1), turn([1, 2, 3], 70), turn([0, 0, 1], 30)
    rig = line_rig(np.array(ARM) / size, seed=3, base={"scale": scale, "rotation": lean})
    a = puppet(rig, "scale = 2," + ik(solver), position=[5, 1, -2], rotation=facing)
    targets = [rotate(facing, rotate(lean, 2 * point * scale / size)) + [5, 1, -2]
               for point in within_reach(4, 20, 0.1, 0.99)]
    for target, pose in zip(targets, reaching(a.client, targets)):
        assert np.linalg.norm(pose.at("j2") - target) < MM


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_bone_that_is_scaled_unevenly_still_reaches(puppet, solver):
    thick = 'anim.shape "s" { joint = "j0", scale = { 1.1, 0.9, 1 } },'
    a, targets = puppet(line_rig(ARM, 5), ik(solver, before=thick)), within_reach(6, 20, 0.3, 0.85)
    for target, pose in zip(targets, reaching(a.client, targets)):
        assert np.linalg.norm(pose.at("j2") - target) < MM


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_target_out_of_reach_is_pointed_at_and_one_at_the_root_is_finite(puppet, solver):
    a = puppet(line_rig(ARM, seed=1), ik(solver))
    far, furthest, home = reaching(a.client, [[0, 3, 4], [0, 6e14, 8e14], [0, 0, 0]])
    for pose in far, furthest:
        assert pose.line(3) == pytest.approx(np.outer([0, 0.5, 1], [0, 0.6, 0.8]), abs=MM)
    assert home.at("j2") == pytest.approx([0, 0, 0], abs=MM)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_target_where_the_tip_is_changes_nothing(puppet, solver):
    assert pose_of(puppet(line_rig(ARM, seed=1), ik(solver)).client).line(3) == pytest.approx(
        np.array(ARM), abs=1e-5)


def test_weight_is_live_and_blends_the_rotations(puppet):
    a = puppet(line_rig(ARM, seed=1), ik())
    a.set(target=[0, 0.8, 0])
    poses = poses_after(a.client, [{"params": {"weight": w}} for w in (0, 0.25, 1, 7, -1)])
    angles = [np.degrees(np.arctan2(*pose.at("j2")[[1, 0]])) for pose in poses]
    assert angles == pytest.approx([0, 22.5, 90, 90, 0], abs=0.01)


def test_without_a_pole_the_bend_is_the_nearest_to_the_animated_one(puppet):
    pose, = reaching(puppet(line_rig(ARM, seed=1), ik()).client, [[0, 0.6, 0]])
    assert pose.at("j1") == pytest.approx([0, 0.3, -0.4], abs=1e-5)


def test_a_straight_leg_bends_forward_and_a_straight_arm_back(puppet):
    leg = puppet(line_rig([[0, 0, 0], [0, -0.5, 0], [0, -1, 0]], seed=1), ik())
    assert reaching(leg.client, [[0, -0.6, 0]])[0].at("j1") == pytest.approx([0, -0.3, 0.4], abs=MM)
    arm = puppet(line_rig(STRAIGHT, seed=1), ik())
    assert reaching(arm.client, [[0.6, 0, 0]])[0].at("j1") == pytest.approx([0.3, 0, -0.4], abs=MM)


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_elbow_points_to_the_pole(puppet, solver):
    a = puppet(line_rig(ARM, seed=1), ik(solver, more='pole = "pole"'))
    pairs = [(target, pole) for target, pole in zip(within_reach(7, 40, 0.2, 0.95),
                                                    within_reach(8, 40, 1, 3))
             if 20 < angle_between(target, pole) < 160]
    changes = [{"params": {"target": t.tolist(), "pole": p.tolist()}} for t, p in pairs]
    for (target, pole), pose in zip(pairs, poses_after(a.client, changes)):
        side = direction(pole - direction(target) * (pole @ direction(target)))
        wanted = target / 2 + side * np.sqrt(0.25 - target @ target / 4)
        assert pose.at("j1") == pytest.approx(wanted, abs=MM)


@pytest.mark.parametrize("miss", [0, 1e-4, -0.003, 0.05])
@pytest.mark.parametrize("pole", [5, -5])
def test_a_target_sweeping_through_the_poles_direction_does_not_flip(puppet, miss, pole):
    a = puppet(line_rig(ARM, seed=1), ik(more=f"pole = {{ 0, {pole}, 0 }}"))
    angles = np.radians(np.arange(30, 151))
    targets = [[0.8 * np.cos(angle).round(12), 0.8 * np.sin(angle), miss] for angle in angles]
    poses = reaching(a.client, targets)
    # A degree a tick, four times that in swivel, and 180 degrees a second.
    assert max(largest_turns(poses, ["j0", "j1"])) < 1 + 4 + 3
    for target, pose in zip(targets, poses):
        assert np.linalg.norm(pose.at("j2") - target) < MM
    assert (poses[-1].at("j1") - np.array(targets[-1]) / 2)[1] * pole > 0


def test_softening_takes_the_snap_out_of_full_reach(puppet):
    targets = [[part / 1000, 0, 0] for part in range(950, 1051)]
    soft = reaching(puppet(line_rig(ARM, seed=1), ik(more="softness = 0.02")).client, targets,
                    space="local")
    assert max(largest_turns(soft, ["j0", "j1", "j2"])) < 2
    hard = reaching(puppet(line_rig(ARM, seed=1), ik()).client, targets, space="local")
    assert max(largest_turns(hard, ["j1"])) == pytest.approx(2 * np.degrees(np.arccos(0.999)), 0.02)


def test_softening_leaves_nearer_targets_alone(puppet):
    a = puppet(line_rig(ARM, seed=1), ik(more="softness = 0.1"))
    reached = [pose.at("j2")[0] for pose in reaching(a.client, [[0.9, 0, 0], [1, 0, 0]])]
    assert reached == pytest.approx([0.9, 1 - 0.1 / np.e], abs=1e-5)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_socket_as_the_tip_takes_the_position_and_the_rotation(puppet, solver):
    palm = 'anim.socket "palm" { joint = "j2", offset = { 0, 0.1, 0 }, rotation = anim.turn(40) },'
    rotation = "rotation = function(a) return anim.turn(a.params.roll, { 1, 1, 0 }) end"
    a = puppet(line_rig(ARM, seed=1), ik(solver, "palm", rotation, palm),
               rotation=turn([0, 1, 0], 50))
    a.set(roll=75)
    pose, = reaching(a.client, [[0.3, 0.4, 0.2]])
    assert pose.at("palm") == pytest.approx([0.3, 0.4, 0.2], abs=MM)
    assert degrees_between(pose.turn("palm"), turn([1, 1, 0], 75)) < 0.01
    local = pose_of(a.client, space="local")
    assert degrees_between(local.turn("palm"), turn([0, 1, 0], 40)) < 0.01


def test_the_tip_can_keep_its_animated_rotation(puppet):
    a = puppet(line_rig(ARM, seed=1), ik(more='rotation = "animated"'))
    before, after = reaching(a.client, [[0.8, 0, 0], [0, 0.3, 0.3]])
    assert degrees_between(before.turn("j2"), after.turn("j2")) < 0.01


# The arm again, with a joint half way along each bone, and more beside them.
SPLIT = [ARM[0], [0.2, 0, -0.15], ARM[1], [0.6, 0, -0.15], ARM[2]]
BESIDE = [("biceps", 0, [0.3, 0, -0.225]), ("cuff", 2, [0.7, 0, -0.075])]


def test_twist_bones_share_the_roll_of_the_hand(puppet):
    rig = line_rig(SPLIT, beside=BESIDE)
    roll = "rotation = function(a) return anim.turn(a.params.roll, { 0.8, 0, 0.6 }) end"
    a = puppet(rig, ik(tip="j4", more=roll + ', twist = { "cuff" }'))
    pose, = poses_after(a.client, [{"params": {"roll": 80}}])
    for joint, degrees in {"j2": 0, "j3": 40, "cuff": 60, "j4": 80}.items():
        assert degrees_between(pose.turn(joint), turn([0.8, 0, 0.6], degrees)) < 0.01, joint
    assert pose.line(5) == pytest.approx(np.array(SPLIT), abs=1e-5)


def test_twist_bones_do_not_flip_as_the_hand_rolls_past_half_a_turn(puppet):
    roll = "rotation = function(a) return anim.turn(a.params.roll, { 0.8, 0, 0.6 }) end"
    a = puppet(line_rig(SPLIT, beside=BESIDE), ik(tip="j4", more=roll + ', twist = { "cuff" }'))
    poses = poses_after(a.client, [{"params": {"roll": 2 * step + 0.5}} for step in range(180)])
    assert max(largest_turns(poses, ["j3", "cuff", "j4"])) < 2 * 180 / 45


def test_twist_bones_share_the_roll_of_the_shoulder(puppet):
    rig = line_rig(SPLIT, seed=2, beside=BESIDE)
    a = puppet(rig, ik(tip="j4", more='pole = "pole", twist = "biceps"'))
    # The forearm swings 80 degrees round the upper arm, which stays where it is.
    roll = turn([0.8, 0, -0.6], 80)
    rest, rolled = poses_after(a.client, [
        {"params": {"weight": 0}},
        {"params": {"weight": 1, "target": rotate(roll, ARM[2]).tolist(), "pole": ARM[1]}}])
    for joint, degrees in {"j0": 0, "j1": 40, "biceps": 60, "j2": 80, "j4": 80}.items():
        wanted = turn([0.8, 0, -0.6], degrees)
        assert degrees_between(rolled.turn_from(rest, joint), wanted) < 0.02, joint


def test_several_middle_joints_share_the_bend(puppet):
    hind = [[0, 0, 0], [0, -0.3, 0.15], [0, -0.6, -0.15], [0, -0.9, 0]]
    a = puppet(line_rig(hind, seed=1), ik(tip="j3", more='middle = { "j1", "j2" }'))
    length = bone_lengths(hind).sum()
    targets = [[0, -0.6, 0], *within_reach(3, 20, 0.3, 0.999 * length)]
    poses = reaching(a.client, targets)
    for target, pose in zip(targets, poses):
        assert np.linalg.norm(pose.at("j3") - target) < MM
    bones, at_rest = np.diff(poses[0].line(4), axis=0), np.diff(hind, axis=0)
    added = angle_between(bones[:-1], bones[1:]) - angle_between(at_rest[:-1], at_rest[1:])
    assert min(added) > 0.5 * max(added) > 5


def posed_tip(points, turns):
    """Where a line's tip goes when its joints turn so, each about axes carried by the last."""
    tip, carried = np.array(points[0], float), unit([0, 0, 0, 1])
    for bone, own in zip(np.diff(points, axis=0), turns):
        carried = multiply(carried, unit(own))
        tip += rotate(carried, bone)
    return tip


@pytest.mark.parametrize("solver", ["ccd", "fabrik"])
def test_cones_hold_and_what_they_allow_is_reached(puppet, solver):
    a = puppet(line_rig(TAIL, seed=1), ik(solver, "j5", "limit = 30"))
    dice = np.random.default_rng(9)
    allowed = [posed_tip(TAIL, [turn([dice.normal(), 0, dice.normal()], dice.uniform(0, 30))
                                for _ in range(5)]) for _ in range(60)]
    poses = reaching(a.client, [*allowed, *within_reach(1, 30, 0, 2)])
    for target, pose in zip(allowed, poses):
        assert np.linalg.norm(pose.at("j5") - target) < MM
    for pose in poses:
        bones = np.diff([[0, -1, 0], *pose.line(6)], axis=0)
        assert max(angle_between(bones[:-1], bones[1:])) < 30.01


@pytest.mark.parametrize("solver", ["ccd", "fabrik"])
def test_hinges_hold_and_what_they_allow_is_reached(puppet, solver):
    crane, dice = TAIL[:5], np.random.default_rng(10)
    hinges = [([0, 1, 0], -180, 180), ([1, 0, 0], -20, 80), ([1, 0, 0], 0, 120),
              ([1, 0, 0], -60, 60)]
    limits = ", ".join(f"j{i} = {{ hinge = {{ {x}, {y}, {z} }}, min = {low}, max = {high} }}"
                       for i, ((x, y, z), low, high) in enumerate(hinges))
    a = puppet(line_rig(crane, seed=1), ik(solver, "j4", f"limits = {{ {limits} }}"))
    rest, = poses_after(a.client, [{"params": {"weight": 0}}])
    a.set(weight=1)
    allowed = [posed_tip(crane, [turn(axis, dice.uniform(low, high)) for axis, low, high in hinges])
               for _ in range(60)]
    poses = reaching(a.client, [*allowed, *within_reach(1, 20, 0, 2)])
    assert max(np.linalg.norm(pose.at("j4") - target) for target, pose in zip(allowed, poses)) < MM
    for pose in poses:
        turns = [unit([0, 0, 0, 1]), *(pose.turn_from(rest, f"j{i}") for i in range(4))]
        for above, own, (axis, low, high) in zip(turns, turns[1:], hinges):
            local = multiply(inverse(above), own)
            local *= np.copysign(1, local[3])
            assert np.linalg.norm(np.cross(local[:3], axis)) < 1e-4
            assert low - 0.01 < 2 * np.degrees(np.arctan2(local[:3] @ axis, local[3])) < high + 0.01


@pytest.mark.parametrize("solver", ["ccd", "fabrik"])
@pytest.mark.parametrize("limit", ["", "limit = 50"])
def test_a_long_chain_follows_a_moving_target_smoothly(puppet, solver, limit):
    a = puppet(line_rig(TAIL, seed=1), ik(solver, "j5", limit))
    targets = [[0.5 * np.cos(t), 0.6 + 0.1 * np.sin(3 * t), 0.5 * np.sin(t)]
               for t in np.radians(np.arange(0, 180))]
    lines = np.array([pose.line(6) for pose in reaching(a.client, targets)])
    assert np.linalg.norm(np.diff(lines, axis=0), axis=-1).max() < 0.03


@pytest.mark.parametrize("solver", ["ccd", "fabrik"])
@pytest.mark.parametrize("side", [1, -1])
def test_a_long_chain_bulges_toward_its_pole(puppet, solver, side):
    a = puppet(line_rig(TAIL, seed=1), ik(solver, "j5", f"pole = {{ 0, 0, {5 * side} }}"))
    [pose] = reaching(a.client, [np.array([0.5, 0.5, 0])])
    assert pose.at("j5") == pytest.approx([0.5, 0.5, 0], abs=MM / 2)
    x, y, z = pose.line(6)[1:5].sum(axis=0)
    assert x == pytest.approx(y, abs=MM) and z * side > 0.3


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("weight", [1, 0.5])
@pytest.mark.parametrize("miss", [0, 0.01])
def test_a_target_that_passes_opposite_to_the_limb_flips_nothing(puppet, solver, weight, miss):
    a = puppet(line_rig(ARM, seed=1), ik(solver))
    a.set(weight=weight)
    angles = np.radians([*np.arange(0.5, 270, 2), *[270] * 30])
    targets = [[0.7 * np.cos(angle), 0.7 * np.sin(angle), miss] for angle in angles]
    poses = reaching(a.client, targets)
    assert max(largest_turns(poses, ["j0", "j1"])) < 25
    if weight == 1:
        assert poses[-1].at("j2") == pytest.approx(targets[-1], abs=MM)


@pytest.mark.parametrize("solver", ["ccd", "fabrik"])
def test_a_chain_that_limits_trap_goes_to_its_other_pose_over_several_ticks(puppet, solver):
    """The root stops at 150 degrees, so a target that goes on must be reached from the other side.
    Four bones share at most 21 degrees in a tick, which is twice that at the last."""
    a = puppet(line_rig(TAIL[:5]), ik(solver, "j4", """limit = { hinge = { 0, 0, 1 }, min = -20,
        max = 20 }, limits = { j0 = { hinge = { 0, 0, 1 }, min = -150, max = 150 } }"""))
    angles = np.radians([*np.arange(0, 260, 1), *[260] * 60])
    targets = [[0.77 * np.sin(angle), 0.77 * np.cos(angle), 0] for angle in angles]
    poses = reaching(a.client, targets)
    assert max(largest_turns(poses, ["j0", "j1", "j2", "j3"])) < 42
    assert poses[-1].at("j4") == pytest.approx(targets[-1], abs=MM)
