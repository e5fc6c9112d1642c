"""KHR_animation_pointer, and channels that are left out."""
import numpy as np
import pytest

from gltf_builder import Builder, inspect, refusal, run, sample, small_character, turn


def point(gltf, pointer, channel=-1):
    gltf.json["extensionsRequired"] = ["KHR_animation_pointer"]
    gltf.json["animations"][-1]["channels"][channel]["target"] = {
        "path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}}


def test_pointers_play_as_plain_channels_do(animd, tmp_path):
    gltf = small_character()
    gltf.channel(1, "scale", [0, 1], [[1, 1, 1], [2, 3, 4]])
    gltf.channel(0, "rotation", [0, 1], [turn([0, 1, 0], 0), turn([0, 1, 0], 80)])
    plain = gltf.save(tmp_path / "plain.glb")
    for index, channel in enumerate(gltf.json["animations"][0]["channels"]):
        point(gltf, "/nodes/{node}/{path}".format(**channel["target"]), index)
    pointed = gltf.save(tmp_path / "pointed.glb")
    assert inspect(animd, pointed) == inspect(animd, plain)
    for time in (0.3, 1.2):
        assert sample(animd, pointed, time) == sample(animd, plain, time)


def face_with_single_weights():
    """At 0.25 s, the weights of `face` are 0.5, 0.25, 0.125 and 1."""
    gltf = Builder()
    gltf.node("ears", mesh=gltf.mesh(1, extras={"targetNames": ["ear"]}))
    gltf.node("face", mesh=gltf.mesh(4, weights=[0.5, 0, 0.125, 0]))
    gltf.animation("talk")
    gltf.channel(1, "weights", [0, 1], [0, 1])
    point(gltf, "/nodes/1/weights/1")
    gltf.channel(1, "weights", [0, 0.2], [0, 1], "STEP")
    point(gltf, "/nodes/1/weights/3")
    return gltf


def test_a_single_weight_is_animated_and_packed(animd, tmp_path):
    path = face_with_single_weights().save(tmp_path / "a.glb")
    assert sample(animd, path, 0.25)["morphs"] == {"ears": [0], "face": [0.5, 0.25, 0.125, 1]}
    run(animd, "pack", path, "-o", tmp_path / "a.pack", check=True)
    assert sample(animd, tmp_path / "a.pack", 0.25)["morphs"]["face"] == pytest.approx(
        [0.5, 0.25, 0.125, 1], abs=1e-3)


@pytest.mark.parametrize("settings", ["", 'from = "b.glb"'])
def test_a_character_plays_a_single_weight(serve, tmp_path, settings):
    for name in ("a.glb", "b.glb"):
        face_with_single_weights().save(tmp_path / name)
    client = serve(f"""local anim = require "animd"
        anim.character "c" {{ model = "a.glb",
          anim.layer "base" {{ anim.state "s" {{ play = anim.clip "talk" {{ {settings} }} }} }} }}
        """).connect()
    client.call("actor.spawn", character="c", name="a")
    client.step(15)
    assert list(client.call("actor.pose", actor="a")["morphs"].values()) == pytest.approx(
        [0, 0.5, 0.25, 0.125, 1], abs=1e-4)


@pytest.mark.parametrize("has_cubic", [False, True])
@pytest.mark.parametrize("command", ["pack", "retarget"])
def test_weights_of_one_node_keep_their_own_interpolations(animd, tmp_path, command, has_cubic):
    gltf = face_with_single_weights()
    gltf.channel(1, "weights", [0, 0.5, 0.5, 1], [0, 0.5, 1, 0.5])
    point(gltf, "/nodes/1/weights/0")
    if has_cubic:
        gltf.channel(1, "weights", [0, 1], [0, 0, 0, 3, 1, 0], "CUBICSPLINE")
        point(gltf, "/nodes/1/weights/2")
    path, out = gltf.save(tmp_path / "a.glb"), tmp_path / "out.glb"
    run(animd, command, *[path] * (1 + (command == "retarget")), "-o", out, check=True)
    for t in (0.1, 0.19, 0.2, 0.49, 0.5, 0.8):
        wanted = [t if t < 0.5 else 1.5 - t, t, t**3 if has_cubic else 0.125, float(t >= 0.2)]
        assert sample(animd, out, t)["morphs"]["face"] == pytest.approx(wanted, abs=1e-3)


def test_every_channel_that_is_left_out_is_named(animd, tmp_path):
    gltf = small_character()
    pointers = ["/materials/0/emissiveFactor", "/nodes/1/extensions/KHR_node_visibility/visible",
                "/nodes/1/scale/0", "/nodes/2/weights/0/x", "/weights/0", "/translation", ""]
    for pointer in pointers:
        gltf.channel(0, "scale", [0, 1], np.ones((2, 3)))
        point(gltf, pointer)
    gltf.json["animations"][0]["channels"].append({"sampler": 0, "target": {"path": "scale"}})
    path, wanted = gltf.save(tmp_path / "a.glb"), [*pointers, "channels[10] (no node)"]
    assert inspect(animd, path)["clips"][0]["left_out"] == wanted
    assert sample(animd, path, 0)["left_out"] == wanted
    assert run(animd, "inspect", path).stdout.count("left out: ") == len(wanted)
    for command in (["check", path], ["pack", path, "-o", tmp_path / "a.pack"]):
        result = run(animd, *command, check=True)
        assert "/materials/0/emissiveFactor is left out, with 7 more" in result.stderr


@pytest.mark.parametrize("pointer, message", [
    ("/nodes/2/scale", "there is no nodes[2]; that array has 2"),
    ("/nodes/1/weights/4", "is /nodes/1/weights/4, but nodes[1] has 4 morph targets"),
    ("/nodes/1/weights/1", "an earlier channel already animates the weights of nodes[1]"),
    ("/nodes/1/weights", "an earlier channel already animates the weights of nodes[1]"),
    (7, "must be a string, not a number")])
def test_a_faulty_pointer_is_refused(animd, tmp_path, pointer, message):
    gltf = face_with_single_weights()
    point(gltf, pointer)
    assert refusal(animd, gltf.save(tmp_path / "a.glb")) == (
        f"animations[0].channels[1].target.extensions.KHR_animation_pointer.pointer: {message}\n")
