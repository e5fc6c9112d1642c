"""VMC output, received by liblo and posed as a Unity program would pose it."""
import json

import numpy as np
import pytest

from gltf_builder import pack_glb, run, turn
from gltf_reference import Reference, matrix_of
from rigs import near
from vmc_receiver import Receiver

MIRROR_X, MIRROR_Z = np.diag([-1, 1, 1, 1]), np.diag([1, 1, -1, 1])
PLACE = {"position": [1, 0, 2], "rotation": turn([0, 1, 0], 40)}
LIMBS = [[side + bone for bone in bones] for side in ("Left", "Right") for bones in (
    ["Shoulder", "UpperArm", "LowerArm", "Hand"], ["UpperLeg", "LowerLeg", "Foot", "Toes"])]
TRUNK = ["Hips", "Spine", "Chest", "UpperChest", "Neck", "Head"]


def world(model, parts="", spawn='world:spawn("c", { name = "hero" })'):
    return f"""local anim = require "animd"
    local function play(clip) return anim.layer "base" {{ anim.state "only" {{ play = clip }} }} end
    anim.character "c" {{ model = "{model}", {parts} }}
    anim.world {{ on_start = function(world) {spawn} end }}"""


@pytest.fixture
def receiver():
    receiver = Receiver()
    yield receiver
    receiver.close()


@pytest.fixture
def perform(serve, examples, receiver):
    def start(text, *flags):
        client = serve(text, "--assets", examples, "--vmc", receiver.address, *flags).connect()
        client.call("actor.set", actor="hero", **PLACE)
        return client
    return start


def world_matrices(client):
    joints = client.call("actor.pose", actor="hero")["joints"]
    return {name: matrix_of(joint["position"], joint["rotation"], 1)
            for name, joint in joints.items()}


def pose_humanoid(frame):
    """World matrices, for a receiver that has just the bones that were sent."""
    matrices = {}
    for chain in [TRUNK, *[(TRUNK[:4] if "Shoulder" in limb[0] else TRUNK[:1]) + limb
                           for limb in LIMBS]]:
        matrix = frame.root
        for bone in filter(frame.bones.__contains__, chain):
            matrices[bone] = matrix = matrix @ frame.bones[bone]
    return matrices


def test_a_frame_has_the_messages_of_the_specification(perform, receiver):
    frame = receiver.frame_after(perform(world("mannequin.glb")), 1)
    assert [(address.removeprefix("/VMC/Ext/"), types) for address, types, _ in frame.messages] == [
        ("Root/Pos", "sfffffff"), *[("Bone/Pos", "sfffffff")] * 22, *[("Blend/Val", "sf")] * 4,
        ("Blend/Apply", ""), ("OK", "i"), ("T", "f")]
    assert set(frame.bones) == {*TRUNK, *sum(LIMBS, [])} and frame.loaded == 1
    assert list(frame.expressions) == ["Blink", "smile", "A", "frown"]
    assert frame.of("Root/Pos")[0][1:] == near([-1, 0, 2, *turn([0, 1, 0], -40)])
    assert frame.bones["LeftLowerArm"][0, 3] < -0.2
    assert all(data.startswith(b"#bundle\0") and len(data) <= 1452 for data in receiver.datagrams)


def test_the_receiver_stands_as_the_actor_does(perform, receiver):
    client = perform(world("mannequin.glb", '''scale = 1.2, params = { on = 0 },
        anim.layer "base" { weight = "on", anim.state "only" { play = anim.clip "attack" } }'''))
    at_rest = receiver.frame_after(client, 1)
    client.call("actor.set", actor="hero", params={"on": 1})
    posed, joints = pose_humanoid(receiver.frame_after(client, 25)), world_matrices(client)
    for bone, matrix in posed.items():
        wanted = MIRROR_X @ joints[bone[0].lower() + bone[1:]] @ MIRROR_X
        # Its joints rest unturned, but not quite in a T.
        from_t_pose = at_rest.root[:3, :3].T @ pose_humanoid(at_rest)[bone][:3, :3]
        wanted[:3, :3] = wanted[:3, :3] @ from_t_pose
        np.testing.assert_allclose(matrix, wanted, atol=1e-4, err_msg=bone)


@pytest.mark.parametrize("model, clip, joints", [
    ("Knight.glb", "Running_A", "upperarm.l lowerarm.l wrist.l upperleg.r lowerleg.r"),
    ("AnimationLibrary_Godot_Standard.gltf", "Sprint_Loop",
     "DEF-upper_arm.L DEF-forearm.L DEF-hand.L DEF-thigh.R DEF-shin.R")])
def test_any_bone_axes_become_those_of_a_t_pose(perform, receiver, assets, model, clip, joints):
    client = perform(world(model, f'play(anim.clip "{clip}")'), "--assets", assets / "characters")
    posed, ours = pose_humanoid(receiver.frame_after(client, 10)), world_matrices(client)
    shoulder, elbow, wrist, hip, knee = [(MIRROR_X @ ours[name])[:3, 3] for name in joints.split()]
    for bone, in_t_pose, start, end in [("LeftUpperArm", [-1, 0, 0], shoulder, elbow),
                                        ("LeftLowerArm", [-1, 0, 0], elbow, wrist),
                                        ("RightUpperLeg", [0, -1, 0], hip, knee)]:
        assert posed[bone][:3, 3] == near(start)
        direction = (end - start) / np.linalg.norm(end - start)
        assert posed[bone][:3, :3] @ in_t_pose @ direction > np.cos(np.radians(2)), bone


def unity_bones(extensions):
    """Unity's name for each node, and the mirror by which UniVRM imports the file."""
    if "VRM" in extensions:
        bones = extensions["VRM"]["humanoid"]["humanBones"]
        names, mirror = {bone["node"]: bone["bone"] for bone in bones}, MIRROR_Z
    else:
        bones = extensions["VRMC_vrm"]["humanoid"]["humanBones"]
        names, mirror = {
            bone["node"]: name.replace("ThumbProximal", "ThumbIntermediate").replace(
                "Metacarpal", "Proximal") for name, bone in bones.items()}, MIRROR_X
    return {node: name[0].upper() + name[1:] for node, name in names.items()}, mirror


@pytest.mark.parametrize("model", ["Godette_vrm_v4.vrm", "debug_robot.vrm"])
def test_a_vrm_poses_its_own_copy(perform, receiver, assets, model):
    reference = Reference(assets / "vrm" / model)
    nodes, (names, mirror) = reference.json["nodes"], unity_bones(reference.json["extensions"])
    arm = next(nodes[node]["name"] for node in names if names[node] == "LeftUpperArm")
    client = perform(world(model, f'anim.chain "limp" {{ root = "{arm}", stiffness = 0 }}'),
                     "--assets", assets / "vrm")
    frame, ours = receiver.frame_after(client, 20), world_matrices(client)
    assert set(frame.bones) == set(names.values())

    def in_unity(node):
        if node is None:
            return frame.root
        at_rest = matrix_of(nodes[node].get("translation", 0),
                            nodes[node].get("rotation", [0, 0, 0, 1]), 1)
        local = frame.bones.get(names.get(node), mirror @ at_rest @ mirror)
        return in_unity(reference.parents.get(node)) @ local

    # The world is mirrored in X, whichever way the file's own axes are.
    shared = [node for node in names if nodes[node]["name"] in ours]
    assert len(shared) >= 15
    for node in shared:
        np.testing.assert_allclose(in_unity(node), MIRROR_X @ ours[nodes[node]["name"]] @ mirror,
                                   atol=1e-4, err_msg=names[node])


@pytest.mark.parametrize("degrees", [90, 180])
def test_a_model_that_faces_another_way_stands_where_its_actor_does(perform, receiver, examples,
                                                                    tmp_path, degrees):
    data = (examples / "mannequin.glb").read_bytes()
    end = 20 + int.from_bytes(data[12:16], "little")
    document = json.loads(data[20:end])
    scene = document["scenes"][0]
    document["nodes"].append({"children": scene["nodes"], "rotation": turn([0, 1, 0], degrees)})
    scene["nodes"] = [len(document["nodes"]) - 1]
    (tmp_path / "turned.glb").write_bytes(pack_glb(json.dumps(document).encode(), data[end + 8:]))
    client = perform(world("turned.glb"))
    frame, joints = receiver.frame_after(client, 1), world_matrices(client)
    np.testing.assert_allclose(frame.root, matrix_of([-1, 0, 2], turn([0, 1, 0], -40 - degrees), 1),
                               atol=1e-4)
    for bone, matrix in pose_humanoid(frame).items():
        assert matrix[:3, 3] == near((MIRROR_X @ joints[bone[0].lower() + bone[1:]])[:3, 3])


def test_expressions_go_by_their_old_names_in_as_many_bundles_as_it_takes(perform, receiver):
    custom = {"é" * length + "x" * (length % 2): length / 128 for length in range(1, 100)}
    weights = {"happy": 0.25, "blinkLeft": 1, **custom}
    parts = ",".join(f'anim.expression "{name}" {{ morphs = {{}}, weight = {weight} }}'
                     for name, weight in weights.items())
    frame = receiver.frame_after(perform(world("mannequin.glb", parts)), 1)
    assert frame.expressions == {"Joy": 0.25, "Blink_L": 1, **custom}
    assert max(map(len, receiver.datagrams)) <= 1452


def test_it_waits_for_its_actor_and_follows_a_reload(serve, examples, receiver):
    daemon = serve(world("mannequin.glb"), "--assets", examples, "--vmc", f"b@d@{receiver.address}")
    client = daemon.connect()
    frame = receiver.frame_after(client, 3)
    assert (frame.loaded, frame.bones) == (0, {})
    assert daemon.log.count("is waiting: no actor 'b@d'") == 1
    client.call("actor.spawn", character="c", name="b@d")
    assert receiver.frame_after(client, 1).loaded == 1
    daemon.script.write_text(world("mannequin.glb", "avatar = { left_toes = false }"))
    client.call("world.reload")
    assert len(receiver.frame_after(client, 1).bones) == 21


def test_what_is_no_humanoid_is_reported(serve, rig, receiver):
    daemon = serve(world("rig.glb"), "--vmc", f"hero@{receiver.address}")
    assert receiver.next_frame().loaded == 0
    assert "character 'c' is no humanoid" in daemon.log


def test_the_rate_thins_frames_out_and_sending_changes_nothing(perform, serve, examples, receiver):
    text = world("mannequin.glb", 'play(anim.clip "walk")')
    client, unwatched = perform(text, "--vmc-rate", 20), serve(text, "--assets", examples).connect()
    unwatched.call("actor.set", actor="hero", **PLACE)
    client.step(9), unwatched.step(9)
    ticks = [0]
    while ticks[-1] < 9:
        ticks.append(round(60 * receiver.next_frame().time))
    assert set(ticks) == {0, 3, 6, 9}
    assert client.call("world.get")["hash"] == unwatched.call("world.get")["hash"]


@pytest.mark.parametrize("text", ["", "hero@", "@127.0.0.1", "127.0.0.1:", "127.0.0.1:0",
                                  "127.0.0.1:65536", "udp://127.0.0.1", "::1", "[::1]9"])
def test_a_bad_destination_is_wrong_usage(animd, text):
    result = run(animd, "serve", "none.lua", "--vmc", text)
    assert result.returncode == 2 and "[ACTOR@]HOST[:PORT]" in result.stderr
