"""Builds small glTF files for tests, and runs the commands that read them."""
import base64
import copy
import json
import struct
import subprocess
from urllib.parse import quote

import numpy as np

COMPONENT_TYPES = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def turn(axis, degrees):
    half = np.radians(degrees) / 2
    return [*(np.sin(half) * np.array(axis) / np.linalg.norm(axis)), np.cos(half)]


def pack_glb(text, data, padding=b" "):
    text += padding * (-len(text) % 4)
    data += bytes(-len(data) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(data), b"BIN") + data
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


class Builder:
    """Each method that adds an object returns its index. `json` may be edited freely."""

    def __init__(self):
        self.json = {"asset": {"version": "2.0"}, "buffers": [{"byteLength": 0}]}
        self.data = b""

    def add(self, kind, **fields):
        self.json.setdefault(kind, []).append(fields)
        return len(self.json[kind]) - 1

    def node(self, name=None, **fields):
        return self.add("nodes", **fields, **({} if name is None else {"name": name}))

    def mesh(self, targets, **fields):
        points = {"POSITION": self.accessor(np.eye(3))}
        primitive = {"attributes": dict(points), "targets": [dict(points) for _ in range(targets)]}
        return self.add("meshes", primitives=[primitive], **fields)

    def view(self, data, **fields):
        self.data += bytes(-len(self.data) % 4) + data
        self.json["buffers"][0]["byteLength"] = len(self.data)
        return self.add("bufferViews", buffer=0, byteOffset=len(self.data) - len(data),
                        byteLength=len(data), **fields)

    def accessor(self, values, dtype="f4", stride=None, offset=0, **fields):
        """Gaps that `stride` and `offset` leave hold NaN, so that reading them shows."""
        rows = np.array(values, dtype).reshape(len(values), -1)
        data = b"\xff" * offset + b"".join(
            row.tobytes().ljust(stride or 0, b"\xff") for row in rows[:-1]) + rows[-1].tobytes()
        view = self.view(data, **({"byteStride": stride} if stride else {}))
        return self.add("accessors", bufferView=view, byteOffset=offset, count=len(rows),
                        componentType=COMPONENT_TYPES[dtype], type=TYPES[rows.shape[1]], **fields)

    def sparse(self, indices, values, index_type="u2"):
        """The `sparse` member of a float accessor."""
        return {"count": len(indices),
                "indices": {"bufferView": self.view(np.array(indices, index_type).tobytes()),
                            "componentType": COMPONENT_TYPES[index_type]},
                "values": {"bufferView": self.view(np.array(values, "f4").tobytes())}}

    def animation(self, name=None):
        return self.add("animations", channels=[], samplers=[], **({"name": name} if name else {}))

    def channel(self, node, path, times, values, interpolation="LINEAR"):
        """Adds to the last animation. `values` are numbers, or an accessor's index."""
        if "animations" not in self.json:
            self.animation()
        animation = self.json["animations"][-1]
        animation["channels"].append({"sampler": len(animation["samplers"]),
                                      "target": {"node": node, "path": path}})
        animation["samplers"].append({
            "input": self.accessor(times), "interpolation": interpolation,
            "output": values if isinstance(values, int) else self.accessor(values)})

    def save(self, path, external=None):
        """Writes GLB, or for .gltf embeds the data unless `external` names a file for it."""
        document = copy.deepcopy(self.json)
        if path.suffix.lower() != ".gltf":
            path.write_bytes(pack_glb(json.dumps(document).encode(), self.data))
            return path
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        if external:
            (path.parent / external).write_bytes(self.data)
        document["buffers"][0].setdefault("uri", quote(external) if external else uri)
        path.write_text(json.dumps(document, indent=1))
        return path


def small_character():
    """A little of everything that the reader looks at."""
    gltf = Builder()
    gltf.node("root", children=[1], matrix=[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 1])
    gltf.node("arm", translation=[1, 0, 0], rotation=[0, 0, 0, 1], scale=[1, 1, 1])
    gltf.channel(1, "translation", [0, 1], gltf.accessor([[1, 0, 0], [3, 0, 0]], stride=16))
    gltf.channel(1, "rotation", [0, 1], [turn([0, 0, 1], 0), turn([0, 0, 1], 90)], "STEP")
    weights = gltf.accessor([0] * 12, sparse=gltf.sparse([2, 9], [1, 1]))
    gltf.channel(2, "weights", [0, 2], weights, "CUBICSPLINE")
    gltf.json["animations"][0]["name"] = "reach"
    face = gltf.mesh(2, weights=[0.5, 0], extras={"targetNames": ["smile", "blink"]})
    gltf.node("face", mesh=face, skin=0)
    gltf.add("skins", joints=[1], skeleton=0, inverseBindMatrices=gltf.accessor([np.eye(4)]))
    gltf.json["scene"] = gltf.add("scenes", nodes=[0, 2])
    return gltf


def run(animd, *arguments, **options):
    return subprocess.run([str(word) for word in (animd, *arguments)], capture_output=True,
                          encoding="utf-8", timeout=60, **options)


def run_json(animd, *arguments, **options):
    result = run(animd, *arguments, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


def sample(animd, path, time, clip=0, **options):
    return run_json(animd, "sample", path, "--clip-index", clip, "--time", float(time), **options)


def inspect(animd, path):
    return run_json(animd, "inspect", path, "--json")


def refusal(animd, path):
    """The one line that a bad file gets, without the file's name in front."""
    result = run(animd, "inspect", path)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith(f"animd: {path}: ") and result.stderr.count("\n") == 1
    return result.stderr.removeprefix(f"animd: {path}: ")
