"""Body shapes and adjustments."""
import numpy as np
import pytest

from gltf_builder import turn
from gltf_reference import degrees_between, multiply
from ik_rigs import MM, line_rig, mannequin, pose_of, poses_after, reaching, rotate
from physics_rigs import bone_lengths, strand_rig

LINE = [[0, 1, 0], [0, 2, 0], [0, 3, 0], [0, 4, 0]]
SOCKET = 'anim.socket "s" { joint = "j1", offset = { 0, 0.5, 0 } },'


def ys(pose):
    return pose.line(4)[:, 1]


def test_length_is_live_and_for_each_actor_and_sockets_follow(puppet):
    a = puppet(line_rig(LINE), "params = { n = 1 }," + SOCKET
               + 'anim.shape "p" { joint = "j1", length = "n" }')
    a.client.call("actor.spawn", character="rig", name="b", params={"n": 0.5})
    assert ys(pose_of(a.client, "b")) == pytest.approx([1, 2, 2.5, 3.5])
    pose, = poses_after(a.client, [{"params": {"n": 2}}])
    assert [*ys(pose), pose.at("s")[1]] == pytest.approx([1, 2, 4, 5, 3])
    assert pose.joints["j2"]["scale"] == [1, 1, 1]


@pytest.mark.parametrize("inherit, line, below",
                         [("true", [1, 2, 4, 6], 2), ("false", [1, 2, 3, 4], 1)])
def test_scale_may_be_kept_from_the_joints_below(puppet, inherit, line, below):
    a = puppet(line_rig(LINE), SOCKET + f"""
      anim.shape "p" {{ joint = "j1", scale = function() return 2 end, inherit = {inherit} }}""")
    pose = pose_of(a.client)
    assert [*ys(pose), pose.at("s")[1]] == pytest.approx([*line, 3])
    assert [pose.joints[joint]["scale"] for joint in ("j1", "j2")] == [[2] * 3, [below] * 3]


def test_wild_factors_leave_the_pose_finite(puppet):
    a = puppet(line_rig(LINE), """params = { n = 1, target = anim.vec3(1, 2, 0) },
      anim.shape "p" { joints = { "j0", "j1" }, length = "n", scale = { "n", 1, "n" } },
      anim.ik "k" { solver = "fabrik", root = "j0", tip = "j3", target = "target" }""")
    for pose in poses_after(a.client, [{"params": {"n": n}} for n in (0, -1, 1e15)]):
        assert np.isfinite(pose.line(4)).all()


def test_longer_legs_keep_the_lower_foot_where_the_clip_has_it(serve, examples):
    text = mannequin("""params = { n = 1 }, playing(anim.clip "walk"),
      anim.shape "p" { length = "n", grounded = true,
        joints = { "leftUpperLeg", "leftLowerLeg", "rightUpperLeg", "rightLowerLeg" } }""")
    client = serve(text, "--assets", examples).connect()
    client.call("actor.spawn", character="man", name="tall", params={"n": 1.3})
    for _ in range(10):
        client.step(6)
        plain, tall = pose_of(client), pose_of(client, "tall")
        lowest = [min(pose.at(foot)[1] for foot in ("leftFoot", "rightFoot"))
                  for pose in (plain, tall)]
        assert lowest[1] == pytest.approx(lowest[0], abs=1e-5)
        assert tall.at("hips")[1] > plain.at("hips")[1] + 0.2


def test_ik_works_on_the_shaped_body(puppet):
    a = puppet(line_rig(LINE, seed=1), """params = { target = anim.vec3() },
      anim.ik "k" { solver = "two_bone", root = "j0", tip = "j2", target = "target" },
      anim.shape "p" { joints = { "j0", "j1" }, length = 1.5 }""")
    pose, = reaching(a.client, [[2.8, 1, 0]])
    assert pose.at("j2") == pytest.approx([2.8, 1, 0], abs=MM)
    assert bone_lengths(pose.line(3)) == pytest.approx([1.5, 1.5], abs=1e-5)


def test_a_chain_follows_a_change_of_shape(puppet):
    a = puppet(strand_rig(3, start=(0, 1, 0)), """params = { n = 1 },
      anim.shape "s" { joints = { "base", "j0", "j1", "j2" }, length = "n" },
      anim.chain "p" { root = "j0", damping = 10 }""")
    a.step(200)
    a.record(200, lambda tick: {"params": {"n": min(1 + tick / 100, 2)}})
    assert a.points()[:, 1] == pytest.approx([2, 1.8, 1.6, 1.4], abs=MM)


def test_a_collider_grows_with_its_joint(puppet):
    a = puppet(strand_rig(1, bone=(0, -1, 0), start=(0.05, 0.25, 0)), """params = { n = 1 },
      anim.socket "ball" {}, anim.shape "s" { joint = "ball", scale = "n" },
      anim.collider "c" { joint = "ball", offset = { 0, -0.25, 0 },
                          radius = 0.1, friction = 0 },
      anim.chain "p" { root = "j0", stiffness = 0, damping = 5, radius = 0,
                       colliders = { "c" } }""")
    for n in np.linspace(1, 2, 30):
        a.set(n=n)
        a.step(2)
    a.step(300)
    root, tip = a.points()
    from_centre = np.linalg.norm(np.cross(tip - root, [0, -0.5, 0] - root))
    assert from_centre == pytest.approx(0.2, abs=2 * MM)


@pytest.mark.parametrize("space", ["model", "local", "joint"])
def test_an_adjustment_offsets_a_joint_along_the_axes_asked_for(puppet, space):
    rig = line_rig(np.array(LINE) / 100, seed=1, base={"scale": [100] * 3})
    a = puppet(rig, f"""params = {{ kick = 0, w = 1 }},
      anim.adjust "p" {{ joint = "j1", space = "{space}", weight = "w",
                         position = {{ 0, 0, "kick" }}, axis = {{ 2, 0, 0 }},
                         angle = function(a) return 100 * a.params.kick end }}""")
    rest = pose_of(a.client)
    axes = {"model": [0, 0, 0, 1], "local": rest.turn("j0"), "joint": rest.turn("j1")}[space]
    poses = poses_after(a.client, [{"params": {"kick": 0.4, "w": w}} for w in (1, -0.5)])
    for pose, weight in zip(poses, (1, -0.5)):
        moved = rotate(axes, [0, 0, 0.4 * weight])
        assert pose.at("j1") - rest.at("j1") == pytest.approx(moved, abs=1e-5)
        wanted = multiply(np.array(turn(rotate(axes, [1, 0, 0]), 40 * weight)), rest.turn("j1"))
        assert degrees_between(pose.turn("j1"), wanted) < 0.01


def test_several_joints_share_a_lean(puppet):
    pose = pose_of(puppet(line_rig(LINE), """anim.adjust "p" { joints = { "j0", "j1", "j2" },
      rotation = anim.turn(60, { 0, 0, 1 }), scale = 3, weight = 0.5 }""").client)
    for i in range(3):
        assert degrees_between(pose.turn(f"j{i}"), turn([0, 0, 1], 10 * (i + 1))) < 0.01
    assert pose.joints["j0"]["scale"] == [2, 2, 2]
