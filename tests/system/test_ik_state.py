"""Rigging takes part in determinism, snapshots, history and reloading; and its errors at load."""
import numpy as np
import pytest

from gltf_builder import run, turn
from gltf_reference import degrees_between
from ik_rigs import mannequin, pose_of
from physics_rigs import kernel_sets

EVERYTHING = mannequin("""
  params = { n = 1.1, aim = anim.vec3(0.3, 1.2, 0.3) }, playing(anim.clip "walk"),
  on_tick = function(actor)
    if not actor:parent() then actor.position = actor.position + { 0, 0, 0.02 } end
  end,
  anim.socket "perch" { joint = "ponytail3" },
  anim.shape "s" { joints = { anim.part "left_leg", anim.part "right_leg" }, length = "n",
                   grounded = true },
  anim.adjust "a" { joints = anim.part "torso", axis = "aim", angle = 10,
                    position = { 0, 0, "n" } },
  anim.feet "f" { lock = true, ground = function(_, at) return 0.1 * math.sin(3 * at.z) end },
  anim.ik "look" { solver = "look_at", part = "head", target = "aim", max_yaw = 70 },
  anim.ik "left" { solver = "two_bone", part = "left_arm", target = "aim",
                   pole = { 1, 1, 0 }, softness = 0.1 },
  anim.ik "right" { solver = "ccd", part = "right_arm", limit = 80,
                    target = { joint = "head", actor = "a" } },
  anim.ik "cape" { solver = "fabrik", root = "cape3_1", tip = "cape3_6",
                   target = "aim", weight = 0.5 },
  anim.chain "tail" { root = "ponytail1" },
  anim.hitbox "hand" { joint = "leftHand", radius = 0.1 },
""")


def start(serve, examples, *flags, **options):
    client = serve(EVERYTHING, "--assets", examples, *flags, **options).connect()
    for name in "bc":
        client.call("actor.spawn", character="man", name=name, rotation=turn([0, 1, 0], 30))
    client.call("actor.attach", actor="b", to="c", socket="perch")
    return client


def outcome(client):
    return client.call("world.get")["hash"], [pose_of(client, name).joints for name in "abc"]


def test_kernel_sets_threads_and_watching_change_no_bit(serve, examples):
    outcomes = []
    for number, kernels in enumerate(kernel_sets() * 2):
        client = start(serve, examples, "--threads", 1 + number % 3, env={"ANIMD_SIMD": kernels})
        if number % 2:
            client.call("subscribe")
        client.step(50)
        outcomes.append(outcome(client))
    assert all(each == outcomes[0] for each in outcomes)


def test_a_gaze_that_is_swinging_round_goes_on_after_a_reload_and_a_restore(serve, examples):
    client = serve(mannequin("""params = { aim = anim.vec3(0, 1.6, 3) },
      anim.ik "look" { solver = "look_at", root = "chest", tip = "head", target = "aim" }"""),
                   "--assets", examples).connect()
    for yaw in np.radians(np.arange(150, 210, 2)):
        client.call("actor.set", actor="a", params={"aim": [3 * np.sin(yaw), 1.6, 3 * np.cos(yaw)]})
        client.step()
    snapshot, before = client.call("world.snapshot")["snapshot"], pose_of(client).turn("head")
    client.step(3)
    after = pose_of(client).turn("head")
    assert 20 < degrees_between(before, after) < 40
    client.call("world.restore", snapshot=snapshot)
    client.daemon.touch()
    client.call("world.reload")
    assert degrees_between(pose_of(client).turn("head"), before) < 0.01
    client.step(3)
    assert degrees_between(pose_of(client).turn("head"), after) < 0.01


def test_a_joint_is_the_same_alone_as_with_all_the_others(serve, examples):
    client = start(serve, examples)
    client.step(20)
    for name, joint in pose_of(client).joints.items():
        assert pose_of(client, joints=[name]).joints == {name: joint}


def test_a_snapshot_holds_locks_and_attachments(serve, examples):
    client = start(serve, examples)
    client.step(20)
    snapshot = client.call("world.snapshot")["snapshot"]
    client.step(20)
    wanted = outcome(client)
    client.call("actor.despawn", actor="c")
    client.step(5)
    client.call("world.restore", snapshot=snapshot)
    client.step(20)
    assert outcome(client) == wanted


def test_a_late_attachment_gives_what_a_timely_one_does(serve, examples):
    timely, late = start(serve, examples), start(serve, examples)
    timely.call("actor.attach", actor="c", to="a", socket="head", tick=5)
    for client in timely, late:
        client.step(20)
    late.call("actor.attach", actor="c", to="a", socket="head", tick=5)
    assert outcome(late) == outcome(timely)


def test_history_gives_the_pose_that_was_and_rays_find_it(serve, examples):
    client = start(serve, examples)
    client.call("actor.set", actor="a", params={"n": 3})
    client.step(20)
    then = pose_of(client)
    client.call("actor.set", actor="a", params={"aim": [-1, 2, 0], "n": 0.8})
    client.step(10)
    assert pose_of(client, time=20 / 60).joints == then.joints
    hits = client.call("world.raycast", origin=(then.at("leftHand") + [2, 0, 0]).tolist(),
                       direction=[-1, 0, 0], distance=5, time=20 / 60, ignore=["b", "c"])["hits"]
    assert [hit["distance"] for hit in hits] == pytest.approx([1.9], abs=1e-4)


def test_reloading_the_same_script_moves_nothing(serve, examples):
    client = start(serve, examples)
    client.step(25)
    before = [pose_of(client, name) for name in "abc"]
    client.daemon.touch()
    client.call("world.reload")
    for name, was in zip("abc", before):
        now = pose_of(client, name)
        assert max(np.linalg.norm(now.at(joint) - was.at(joint)) for joint in was.joints) < 1e-4


def test_wild_inputs_leave_every_pose_finite_and_the_body_recovers(serve, examples):
    client, dice = start(serve, examples), np.random.default_rng(3)
    wild = [0, 1e-30, -1, 1e-3, 7, 1e6, -1e15, 1e15]
    for _ in range(40):
        client.call("actor.set", actor="a", rotation=dice.normal(size=4).tolist(),
                    position=dice.choice(wild[:6], 3).tolist(),
                    params={"n": dice.choice(wild), "aim": dice.choice(wild, 3).tolist()})
        client.step()
        joints = pose_of(client, space="local").joints.values()
        assert np.isfinite([[*each["position"], *each["rotation"]] for each in joints]).all()
    client.call("actor.set", actor="a", position=[0, 0, 0], rotation=[0, 0, 0, 1],
                params={"n": 0, "aim": [0.3, 1.2, 0.3]})
    client.step(60)
    assert np.linalg.norm(pose_of(client).at("hips") - [0, 0.5, 1.2]) < 1


ARM = 'anim.ik "k" {{ part = "left_arm", target = {{ 0, 0, 0 }}, solver = "{}", {} }}'.format
REACHING = 'anim.ik "k" {{ part = "left_arm", solver = "two_bone", target = {} }}'.format


@pytest.mark.parametrize("part, complaint", [
    (ARM("two_bones", ""), 'solver must be "two_bone", "ccd"'),
    (ARM("ccd", "softness = 0.1"), "`softness` is for two_bone, not ccd"),
    (ARM("two_bone", 'tip = "leftHnd"'), "did you mean 'leftHand'"),
    (ARM("two_bone", 'tip = "head"'), "'head' is not below its root 'leftUpperArm'"),
    (ARM("two_bone", 'tip = "leftLowerArm"'), "too few bones"),
    (ARM("two_bone", 'middle = "neck"'), "'neck' is not between"),
    (ARM("two_bone", 'twist = "neck"'), "neither of its bones"),
    (ARM("two_bone", "weight = 2"), "weight must be a number from 0 to 1"),
    (ARM("two_bone", "rotation = true"), "needs a target that is a socket"),
    (ARM("two_bone", 'rotation = "up"'), "rotation must be a quaternion"),
    (ARM("ccd", "limits = { leftLowrArm = 9 }"), "did you mean 'leftLowerArm'"),
    (ARM("ccd", "limit = { hinge = { 0, 0, 0 } }"), "axis is zero"),
    (ARM("ccd", "limit = { hinge = { 0, 1, 0 }, min = 9, max = 1 }"), "min <= max"),
    (ARM("look_at", "shares = { neck = 1 }"), "no turning joint 'neck'"),
    (ARM("look_at", "eyes = true"), "has no eyes"),
    (REACHING('"aim"'), "no param 'aim'"),
    (REACHING("5"), "target must be a vector"),
    (REACHING("false"), "target must be a vector"),
    (REACHING("{ 1, 2 }"), "target must be a vector"),
    (REACHING('{ socket = "heed", parent = true }'), "did you mean 'head'"),
    (REACHING('{ sockt = "head" }'), "did you mean 'socket'"),
    ('anim.ik "k" { solver = "ccd", target = { 0, 0, 0 } }', "needs `root` and `tip`"),
    ('anim.socket "head" { joint = "neck" }', "has a node of that name"),
    ('anim.socket "s" { offset = 3 }', "offset must be a vector"),
    ('anim.socket "s" {}, anim.socket "s" {}', "the name is taken"),
    ('anim.shape "s" { joint = "head" }', "needs `length` or `scale`"),
    ('anim.shape "s" { joints = {}, scale = 2 }', "joints is empty"),
    ('anim.shape "s" { joint = "head", scale = { 1, 2, 1 }, inherit = false }', "would shear"),
    ('anim.adjust "s" { joint = "head", angle = 3 }', "go together"),
    ('anim.feet "f" { pelvis = "head" }', "above all the legs"),
    ('anim.feet "f" { "left_lag" }', "did you mean 'left_leg'"),
    ('anim.feet "f" { 7 }', "expected a table"),
])
def test_a_mistake_is_named_with_its_line(animd, examples, tmp_path, part, complaint):
    path = tmp_path / "bad.lua"
    path.write_text(mannequin(part))
    result = run(animd, "check", path, "--assets", examples)
    assert result.returncode == 1
    assert "bad.lua:5: " in result.stderr and complaint in result.stderr
