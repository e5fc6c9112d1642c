"""`animd bake` against NumPy's skinning, and the stream of clips that goes with it."""
import base64
import json
import math
import struct
from pathlib import Path

import numpy as np
import pytest

from animd import Client
from gltf_builder import Builder, run, turn
from gltf_reference import Reference
from manual import block_with

TIP = [2, 0, 0, 1]
KEPT = Path(__file__).parents[1] / "fixtures/bake1/out.json"

SCRIPT = """local anim = require "animd"
local clip, state = anim.clip, anim.state
anim.character "arm" {
  model = "arm.glb", scale = 2, params = { mix = 0.25 },
  anim.layer "base" {
    state "both" { play = anim.blend1d { by = "mix", { 0, clip "swing" }, { 1, clip "hop" } } },
    state "hop" { play = clip "hop" },
  },
  anim.layer "nod" { mode = "additive", state "nod" { play = clip "swing" } },
}
anim.world { on_start = function(world) world:spawn("arm", { name = "a" }) end }"""


@pytest.fixture
def arm(tmp_path):
    """A skinned triangle that reaches to TIP, and a rigid one that hangs from the same joint."""
    gltf = Builder()
    gltf.node("root", children=[1])
    gltf.node("arm", translation=[1, 0, 0], children=[3])
    points = {"POSITION": gltf.accessor([[1, 0, 0], TIP[:3], [1, 0.1, 0]])}
    skinning = {"JOINTS_0": gltf.accessor([[1, 0, 0, 0]] * 3, "u1"),
                "WEIGHTS_0": gltf.accessor([[1, 0, 0, 0]] * 3)}
    gltf.node("skin", skin=0,
              mesh=gltf.add("meshes", primitives=[{"attributes": points | skinning}]))
    gltf.node("tool", translation=[0, 0, 1],
              mesh=gltf.add("meshes", primitives=[{"attributes": points}]))
    unbind = np.eye(4)
    unbind[3, 0] = -1
    gltf.add("skins", joints=[0, 1], inverseBindMatrices=gltf.accessor([np.eye(4), unbind]))
    gltf.animation("swing")
    gltf.channel(1, "rotation", [0, 1], [turn([0, 0, 1], 0), turn([0, 0, 1], 170)])
    gltf.animation("hop")
    gltf.channel(0, "translation", [0, 0.5, 1], [[0, 0, 0], [0, 1, 0], [0, 1, 0]], "STEP")
    return gltf.save(tmp_path / "arm.glb")


def read_exr(data, width, height):
    assert data[:8] == struct.pack("<II", 20000630, 2)
    row = np.dtype([("y", "<i4"), ("size", "<i4"), ("abgr", "<f4", (4, width))])
    start = len(data) - height * row.itemsize
    assert struct.unpack_from("<Q", data, start - 8 * height) == (start,)
    return np.frombuffer(data, row, height, start)["abgr"][:, ::-1].transpose(0, 2, 1)


class Baked:
    """Reads a manifest and its texture, as docs/crowds.md says to."""

    def __init__(self, path):
        self.manifest = manifest = json.loads(path.read_text())
        self.image = path.with_name(manifest["image"]).read_bytes()
        self.texels = read_exr(self.image, manifest["width"], manifest["height"])
        self.place = compile(block_with("docs/crowds.md", "frames_per_row").text, "place", "exec")

    def frame(self, f):
        matrices = []
        for m in range(self.manifest["matrices"]):
            names = {**self.manifest, "f": f, "m": m}
            exec(self.place, names)
            matrices.append(self.texels[int(names["y"]), names["x"]:names["x"] + 3])
        return np.array(matrices)

    def palette(self, clip, time):
        clip = self.manifest["clips"][clip]
        times = clip["times"]
        key = min(np.searchsorted(times, time, side="right"), len(times) - 1) - 1
        part = (time - times[key]) / (times[key + 1] - times[key])
        frame = clip["first_frame"] + key
        return self.frame(frame) * (1 - part) + self.frame(frame + 1) * part


def bake(animd, source, *flags):
    result = run(animd, "bake", source, "-o", source.with_name("out"), *flags)
    assert (result.returncode, result.stderr) == (0, "")
    return Baked(source.with_name("out.json"))


@pytest.mark.parametrize("error", [0.01, 0.001, 0.0001])
def test_vertices_are_within_the_error_at_any_time(animd, arm, error):
    baked, reference = bake(animd, arm, "--error", error), Reference(arm)
    skinned, rigid = (mesh["first_matrix"] for mesh in baked.manifest["meshes"])
    worst = 0
    for clip, time in [(0, t) for t in np.linspace(0, 1, 97)] + [(1, 0.4999), (1, 0.5)]:
        nodes, palette = reference.posed_nodes(clip, time), baked.palette(clip, time)
        for node, slot, point in [(1, skinned + 1, [1, 0, 0, 1]), (3, rigid, TIP)]:
            wanted = reference.place(nodes, node, {})[0] @ point
            worst = max(worst, np.linalg.norm(palette[slot] @ TIP - wanted[:3]))
    assert error / 4 < worst <= error


def test_a_rate_spaces_frames_evenly_and_tells_its_error(animd, arm):
    clip = bake(animd, arm, "--rate", 10).manifest["clips"][0]
    assert clip["times"] == pytest.approx(np.linspace(0, 1, 11))
    # The sagitta of 17 degrees, at the furthest corner of the tool.
    sagitta = np.hypot(2, 0.1) * (1 - np.cos(np.radians(8.5)))
    assert clip["error"] == pytest.approx(sagitta, rel=0.01)


def test_frames_go_side_by_side_in_a_long_bake(animd, arm):
    baked = bake(animd, arm, "--rate", 5000)
    assert (baked.manifest["frames"], baked.manifest["frames_per_row"]) == (10003, 3)
    assert baked.palette(1, 0.75)[1] @ TIP == pytest.approx([2, 1, 0])


def assert_keeps(old, new):
    """A version may gain keys, but none goes or changes its type."""
    if isinstance(old, dict):
        for key in old:
            assert_keeps(old[key], new[key])
    elif isinstance(old, list):
        assert_keeps(old[0], new[0])
    else:
        assert type(old) is type(new) or {type(old), type(new)} == {int, float}


def test_one_reader_serves_for_the_first_bake_and_todays(animd, arm):
    kept, today = Baked(KEPT), bake(animd, arm, "--rate", 4)
    assert kept.manifest["version"] == today.manifest["version"] == 1
    assert_keeps(kept.manifest, today.manifest)
    for baked in kept, today:
        joint = baked.manifest["meshes"][0]["first_matrix"] + 1
        angle = math.radians(85)
        assert [clip["name"] for clip in baked.manifest["clips"]] == ["swing", "hop"]
        assert baked.palette(0, 0.5)[joint] @ TIP == pytest.approx(
            [1 + math.cos(angle), math.sin(angle), 0], abs=1e-4)
        assert baked.palette(1, 0.75)[joint] @ TIP == pytest.approx([2, 1, 0])


def test_a_script_gives_what_its_daemon_does(animd, arm, serve):
    script = arm.with_name("arm.lua")
    script.write_text(SCRIPT)
    baked = bake(animd, script)
    assert baked.frame(0)[1] @ TIP == pytest.approx([4, 0, 0])
    assert [bool(clip["times"]) for clip in baked.manifest["clips"]] == [True, True, False]
    served = serve(script).connect().call("character.bake", character="arm")
    assert served["manifest"] == baked.manifest | {"image": None}
    assert base64.b64decode(served["image"]) == baked.image


def playing(client):
    client.call("subscribe", clips=True, format="json")
    actor = [each for each in client.notifications if each["method"] == "frame"][-1]
    actor = actor["params"]["actors"]["a"]
    assert actor["joints"] == {}
    slots = [[actor["curves"][f"{field}.{slot}"] for field in ("clip", "ms", "length", "weight")]
             for slot in range(4)]
    return np.array([slot for slot in slots if slot[3]])


def test_the_stream_of_clips_follows_blends_and_fades(arm, serve):
    client = serve(SCRIPT).connect()
    client.call("world.step", ticks=15)
    assert playing(client) == pytest.approx(np.array([[0, 250, 1000, 0.75], [1, 250, 1000, 0.25]]))
    client.call("actor.go", actor="a", state="hop", fade=0.2)
    client.call("world.step", ticks=6)
    assert playing(client) == pytest.approx(
        np.array([[0, 350, 1000, 0.375], [1, 350, 1000, 0.125], [1, 100, 1000, 0.5]]))


def test_a_model_without_meshes_is_refused(animd, tmp_path):
    gltf = Builder()
    gltf.channel(gltf.node("a"), "translation", [0], [[0, 0, 0]])
    result = run(animd, "bake", gltf.save(tmp_path / "bare.glb"), "-o", tmp_path / "out")
    assert result.returncode == 1 and "bare.glb: has no meshes" in result.stderr
    assert not list(tmp_path.glob("out*"))


def test_a_crowds_rotation_keeps_a_point_three_metres_out_within_the_precision(serve, small_world):
    with Client(serve(small_world).address, timeout=60) as client:
        client.subscribe(clips=True, precision=0.001, events=False)
        client.poll()
        for degrees in range(7, 360, 13):
            half = math.radians(degrees) / 2
            client.call("actor.set", actor="hero", rotation=[0, math.sin(half), 0, math.cos(half)])
            client.call("world.step")
            _, y, _, w = client.poll().actors["hero"].rotation
            assert 3 * abs(math.remainder(2 * (math.atan2(y, w) - half), math.tau)) <= 0.001
