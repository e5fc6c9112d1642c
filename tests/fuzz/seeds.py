"""Small valid inputs for each fuzz target, made by the tests' own builders and by the daemon."""
import base64
import json
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np

import busy_world
import kept_log
import kept_save
from animd import Bulk
from fbx_builder import Fbx
from gltf_builder import small_character
from hair_rigs import tfx_bytes
from harness import Daemon
from save_format import read_fields
from small_world import write_small_world
from test_bvh import CLEAN
from test_collada import animation, channel, document

ROOT = Path(__file__).resolve().parents[2]

# A plausible value for each name that methods take.
ARGUMENTS = {
    "actor": "a", "character": "figure", "name": "poke", "state": "jump", "to": "b", "leader": "b",
    "tick": 0, "ticks": 3, "snapshot": 1, "subscription": 1, "time": 0.01, "rate": 20,
    "position": [0, 1, 0], "origin": [0, 1, -3], "direction": [0, 0, 1], "velocity": [1, 0, 0],
    "wind": [1, 0, 0], "rotation": [0, 0, 0, 1], "radius": 0.5, "distance": 9, "fade": 0.1,
    "params": {"speed": 1, "jump": True}, "vars": {"v": [1, {"w": None}]}, "data": {"d": 1.5},
    "actors": ["a"], "joints": ["head"], "ignore": ["b"], "space": "model", "format": "raw",
    "socket": "head", "teleport": True, "near": {"position": [0, 0, 0], "radius": 5},
    "inputs": [{"method": "actor.go", "params": {"actor": "a", "state": "jump"}}],
}

SPHERE = {"offset": {"x": 0, "y": 0, "z": 0}, "radius": 0.1}
VRM_EXTENSIONS = [
    {"VRM": {
        "humanoid": {"humanBones": [{"bone": "hips", "node": 0}, {"bone": "head", "node": 1}]},
        "blendShapeMaster": {"blendShapeGroups": [{"name": "Joy", "presetName": "joy", "binds": [
            {"mesh": 0, "index": 1, "weight": 100}]}]},
        "firstPerson": {"firstPersonBone": 1, "lookAtTypeName": "Bone"},
        "secondaryAnimation": {
            "colliderGroups": [{"node": 0, "colliders": [SPHERE]}],
            "boneGroups": [{"bones": [0], "colliderGroups": [0], "stiffiness": 1, "center": -1}]}}},
    {"VRMC_vrm": {
        "specVersion": "1.0", "humanoid": {"humanBones": {"hips": {"node": 0}}},
        "expressions": {"preset": {"happy": {"morphTargetBinds": [
            {"node": 2, "index": 0, "weight": 1}]}}},
        "lookAt": {"type": "bone", "rangeMapVerticalUp": {"inputMaxValue": 9, "outputScale": 1}}},
     "VRMC_springBone": {
         "colliders": [{"node": 0, "shape": {"capsule": {"radius": 1, "tail": [0, 1, 0]}}}],
         "colliderGroups": [{"colliders": [0]}],
         "springs": [{"joints": [{"node": 0}, {"node": 1}], "colliderGroups": [0]}]}},
    {"VRMC_vrm_animation": {"humanoid": {"humanBones": {"hips": {"node": 1}}},
                            "expressions": {"preset": {"happy": {"node": 0}}}}},
]


def line(method, **params):
    return json.dumps(dict(jsonrpc="2.0", id=1, method=method, params=params)).encode() + b"\n"


def binary(payload):
    return struct.pack("<BI", 0, len(payload)) + payload


def gltf(work, animd):
    for name in ("a.glb", "a.gltf"):
        yield small_character().save(work / name).read_bytes()
    for extensions in VRM_EXTENSIONS:
        model = small_character()
        model.json["extensions"] = extensions
        yield model.save(work / "b.gltf").read_bytes()
    model = small_character()
    for each, pointer in zip(model.json["animations"][0]["channels"],
                             ("/nodes/1/scale", "/materials/0/alphaCutoff", "/nodes/2/weights")):
        each["target"] = {"extensions": {"KHR_animation_pointer": {"pointer": pointer}}}
    model.json["meshes"][0]["primitives"][0]["targets"][0]["NORMAL"] = model.add(
        "accessors", componentType=5126, type="VEC3", count=3, min=[0, 0, 0], max=[1, 1, 1],
        sparse=model.sparse([1], [[1, 1, 1]]))
    for node, constraint in zip(model.json["nodes"], (
            {"roll": {"source": 2, "rollAxis": "X"}}, {"rotation": {"source": 0, "weight": 0.5}},
            {"aim": {"source": 0, "aimAxis": "NegativeZ"}})):
        node["extensions"] = {"VRMC_node_constraint": {"constraint": constraint}}
    yield model.save(work / "b.gltf").read_bytes()
    (work / "a.bvh").write_text(CLEAN)
    for source in ("a.glb", "a.bvh"):
        subprocess.run([animd, "pack", work / source, "-o", work / "a.pack"], check=True,
                       capture_output=True)
        yield (work / "a.pack").read_bytes()


def motion(_work, _animd):
    yield CLEAN.encode()
    yield CLEAN.replace(".", ",").replace("Frames: 3", "Frames: 2").encode()
    for version in (3, 4):
        yield tfx_bytes(np.arange(24.).reshape(2, 4, 3), version)
    yield b"o hair\nv 0 0 0\nv 0 1 0\nv 1 2 0\nl 1 2 3\ng other\nl -1/1 -2\nl 2 \\\n 3\n"


def importer(work, _animd):
    fbx = Fbx(np.eye(3), [[0, 1, 2]])
    smile = fbx.add_channel("smile", ("smile", [0, 2], np.ones((2, 3))))
    layer = fbx.add_take("talk", 0, 0, {smile: ([0, 1], [0, 1])})
    fbx.add_curve(layer, fbx.model, "Visibility", [0, 1], [0, 1])
    for version in (7400, 7500, None):
        yield fbx.save(work / "a.fbx", version).read_bytes()
    takes = [animation(f'id="{name}"', channel("arm/t.X", [0, 1], [0, 1])) for name in "ab"]
    for clips in ("", """<library_animation_clips><animation_clip name="&lt;" start="1">
            <instance_animation url="#a"/></animation_clip></library_animation_clips>"""):
        yield document(takes, clips).encode()


def stream(_work, _animd):
    for path in sorted(ROOT.glob("protocol/vectors/**/*.json")):
        steps = json.loads(path.read_text())["steps"][:6]
        yield b"".join(binary(bytes.fromhex(step["message"])) for step in steps)
    yield line("event", text="\u00e9\n\U0001f600", list=[1, "a", {"tick": 3}])


def recipes(work, animd):
    (work / "world.lua").write_text(busy_world.SCRIPT)
    daemon = Daemon(animd, work / "world.lua", work / "log",
                    ("--paused", "--assets", ROOT / "examples"))
    for seed in range(8):
        client = daemon.connect()
        client.call("subscribe", format="recipe", rate=10, joints=["hips"], morphs=False,
                    mixed_rates=seed % 2 == 1)
        busy_world.play(client, busy_world.random_inputs(seed, 30 * seed, 30 * seed + 30), 30)
        yield b"".join(map(binary, client.binary))
    assert daemon.stop() == 0


def requests(_work, _animd):
    document = json.loads((ROOT / "protocol/openrpc.json").read_text())
    shared = document["components"]["contentDescriptors"]
    for method in document["methods"]:
        names = [param.get("name") or shared[param["$ref"].split("/")[-1]]["name"]
                 for param in method["params"]]
        given = {name: ARGUMENTS[name] for name in names if name in ARGUMENTS}
        yield line("world.step") + line(method["name"], **given) + line("world.step", ticks=2)
    yield b"[" + line("subscribe").strip() + b"," + line("world.step").strip() + b"]\n"
    bulk = Bulk()
    bulk.set(1, params={"speed": 1.5, "jump": True}, position=[1, 2, 3])
    yield binary(bulk.encode(7))


def recording(work, animd):
    daemon = Daemon(animd, write_small_world(work), work / "log",
                    ("--paused", "--record", work / "a.rec"))
    daemon.touch()
    daemon.connect().batch(
        ("world.step", {"ticks": 2}), ("world.snapshot", {}),
        ("actor.set", {"actor": "hero", "params": {"wave": True}, "vars": {"v": [1]}, "tick": 1}),
        ("actor.spawn", {"character": "figure", "name": "b", "tick": 3}),
        ("world.step", {"ticks": 2}), ("world.restore", {"snapshot": 1}), ("world.reload", {}))
    assert daemon.stop() == 0
    yield (work / "a.rec").read_bytes()


def save(work, animd):
    daemon = Daemon(animd, kept_save.FOLDER / "world.lua", work / "log",
                    ("--paused", "--state", work))
    client = daemon.connect()
    client.batch(*kept_save.STORY)
    for result in client.batch(("actor.export", {"actor": "a"}),
                               ("prediction.check", {"actors": list("abc")})):
        yield base64.b64decode(result["state"])
    assert daemon.stop() == 0
    yield (work / "main.save").read_bytes()


def heap(work, animd):
    daemon = Daemon(animd, ROOT / "tests/fuzz/heap.lua", work / "log",
                    ("--paused", "--state", work, "--assets", ROOT / "examples"))
    daemon.connect().step()
    assert daemon.stop() == 0
    yield dict(read_fields((work / "main.save").read_bytes()))["vars"][1]


def log(work, animd):
    daemon = Daemon(animd, kept_log.SCRIPT, work / "log", ("--paused", "--state", work))
    for story in (kept_log.STORY, [("world.save", {}), *kept_log.STORY[2:4]]):
        daemon.connect().batch(*story)
        yield (work / "main.log").read_bytes()
    assert daemon.stop() == 0


def character(work, animd):
    daemon = Daemon(animd, ROOT / "tests/fuzz/character.lua", work / "log",
                    ("--paused", "--assets", ROOT / "examples"))
    client = daemon.connect()
    for name in client.call("world.get")["characters"]:
        yield base64.b64decode(client.call("character.compiled", character=name)["data"])
    assert daemon.stop() == 0


def texts(_work, _animd):
    yield from (b"tcp://[::1]:7420", b"unix:/run/a", b"message=64KiB", b"0123456789abcdef\n",
                b"hero@localhost:39539", b"data:a/b;base64,QUJD", b"a%20b/%C3%A9.bin",
                b"^(%a+)%s*[^%d-]-%b()%f[%w]%1$\nab (c)ab")


def fleet(_work, _animd):
    yield b"".join(b"\x46" + struct.pack("<2I7Q", 1, 3, 9, 0, 4 * n, 4, 5, 2 * n, 0) + b"abcde\n"
                   for n in range(3))
    yield from (b"tls://a.b:4222,nats://[::1]/staging", b"=C3=A9=2E-a", b"2/15", b"nats://[::1",
                b"_INBOX.a.once.12.3.45",
                b'{"format":1,"daemon":"0a","script":"a.lua","save":"1b","chunks":2,"tick":3,'
                b'"hash":"2c","moves":4,"exact":true}',
                b'[{"id":1,"method":"world.step","params":{"world":null}},{"method":"world.get"},'
                b'{"id":"b","method":"world.get","params":{"world":"a"}}]')


def write(folder, animd):
    shutil.rmtree(folder, ignore_errors=True)
    for target in (gltf, motion, importer, stream, requests, recording, save, heap, log, texts,
                   character, recipes, fleet):
        work = folder / "work" / target.__name__
        work.mkdir(parents=True)
        (folder / target.__name__).mkdir()
        for number, seed in enumerate(target(work, animd)):
            (folder / target.__name__ / str(number)).write_bytes(seed)
    shutil.copy(ROOT / "examples/mannequin.glb", folder)
    shutil.copy(ROOT / "tests/fuzz/heap.lua", folder)
    (folder / "world.lua").write_text(busy_world.SCRIPT.replace(
        'anim.layer "base"', 'anim.hitbox "h" { joint = "head", radius = 1 }, anim.layer "base"'))
