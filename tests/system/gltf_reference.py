"""A plain NumPy evaluation of the glTF rules, which shares nothing with animd's reader."""
import base64
import json
import struct
from urllib.parse import unquote

import numpy as np

DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
POSITION_TOLERANCE, DEGREES_TOLERANCE, MORPH_TOLERANCE = 0.0005, 0.1, 0.001


def unit(q):
    return np.array(q, float) / np.linalg.norm(q)


def degrees_between(a, b):
    chord = min(np.linalg.norm(unit(a) - unit(b)), np.linalg.norm(unit(a) + unit(b)))
    return np.degrees(4 * np.arcsin(chord / 2))


def multiply(a, b):
    return np.append(a[3] * b[:3] + b[3] * a[:3] + np.cross(a[:3], b[:3]),
                     a[3] * b[3] - a[:3] @ b[:3])


def slerp(a, b, t):
    a, b = unit(a), unit(b if a @ b >= 0 else -b)
    arc = np.radians(degrees_between(a, b)) / 2
    return a * np.sin((1 - t) * arc) + b * np.sin(t * arc) if arc else a


def matrix_of(translation, rotation, scale):
    x, y, z, w = unit(rotation)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * scale
    matrix[:3, 3] = translation
    return matrix


def rotation_of(matrix):
    """Of a matrix without a mirror: the dominant eigenvector of Davenport's matrix."""
    m = matrix[:3, :3] / np.linalg.norm(matrix[:3, :3], axis=0)
    k = np.full((4, 4), np.trace(m))
    k[:3, :3] = m + m.T - np.trace(m) * np.eye(3)
    k[3, :3] = k[:3, 3] = m[2, 1] - m[1, 2], m[0, 2] - m[2, 0], m[1, 0] - m[0, 1]
    return np.linalg.eigh(k)[1][:, -1]


def interpolate(times, values, how, time, is_rotation):
    values = values.reshape(len(times), 3 if how == "CUBICSPLINE" else 1, -1)
    points = values[:, values.shape[1] // 2]
    key = np.searchsorted(times, time, side="right") - 1
    if key < 0 or key == len(times) - 1 or how == "STEP":
        return points[max(key, 0)]
    span = times[key + 1] - times[key]
    t, a, b = (time - times[key]) / span, points[key], points[key + 1]
    if how == "LINEAR":
        return slerp(a, b, t) if is_rotation else a + (b - a) * t
    return ((2 * t**3 - 3 * t**2 + 1) * a + span * (t**3 - 2 * t**2 + t) * values[key, 2]
            + (3 * t**2 - 2 * t**3) * b + span * (t**3 - t**2) * values[key + 1, 0])


class Reference:
    def __init__(self, path):
        text, chunk = path.read_bytes(), None
        if text.startswith(b"glTF"):
            size, = struct.unpack_from("<I", text, 12)
            text, chunk = text[20:20 + size], text[28 + size:]
        self.json = json.loads(text)
        self.buffers = [self.load(path, buffer["uri"]) if "uri" in buffer else chunk
                        for buffer in self.json["buffers"]]
        self.parents = {child: index for index, node in enumerate(self.json["nodes"])
                        for child in node.get("children", [])}

    @staticmethod
    def load(path, uri):
        if uri.startswith("data:"):
            return base64.b64decode(uri.split(",")[1])
        return (path.parent / unquote(uri)).read_bytes()

    def elements(self, place, component_type, count, width):
        view = self.json["bufferViews"][place["bufferView"]]
        dtype = np.dtype(DTYPES[component_type])
        return np.ndarray((count, width), dtype, self.buffers[view["buffer"]],
                          view.get("byteOffset", 0) + place.get("byteOffset", 0),
                          (view.get("byteStride", width * dtype.itemsize), dtype.itemsize))

    def accessor(self, index):
        accessor = self.json["accessors"][index]
        kind, width = accessor["componentType"], WIDTHS[accessor["type"]]
        values = np.zeros((accessor["count"], width))
        if "bufferView" in accessor:
            values[:] = self.elements(accessor, kind, len(values), width)
        if sparse := accessor.get("sparse"):
            count, indices = sparse["count"], sparse["indices"]
            rows = self.elements(indices, indices["componentType"], count, 1)[:, 0]
            values[rows] = self.elements(sparse["values"], kind, count, width)
        if accessor.get("normalized"):
            return np.maximum(values / np.iinfo(DTYPES[kind]).max, -1)
        return values

    def key_times(self, clip):
        return np.unique(np.concatenate([self.accessor(sampler["input"])[:, 0] for sampler
                                         in self.json["animations"][clip]["samplers"]]))

    def posed_nodes(self, clip, time):
        nodes, animation = [dict(n) for n in self.json["nodes"]], self.json["animations"][clip]
        for channel in animation["channels"]:
            sampler, target = animation["samplers"][channel["sampler"]], channel["target"]
            nodes[target["node"]][target["path"]] = interpolate(
                self.accessor(sampler["input"])[:, 0], self.accessor(sampler["output"]),
                sampler.get("interpolation", "LINEAR"), time, target["path"] == "rotation")
        return nodes

    def place(self, nodes, index, known):
        """A node's scene-space matrix and rotation."""
        if index is None:
            return np.eye(4), np.array([0., 0, 0, 1])
        if index not in known:
            node = nodes[index]
            if "matrix" in node:
                local = np.reshape(node["matrix"], (4, 4)).T
                rotation = rotation_of(local)
            else:
                rotation = unit(node.get("rotation", [0, 0, 0, 1]))
                local = matrix_of(node.get("translation", 0), rotation, node.get("scale", 1))
            above, turned = self.place(nodes, self.parents.get(index), known)
            known[index] = above @ local, multiply(turned, rotation)
        return known[index]

    def assert_matches(self, pose, clip, time, size):
        """`pose` is what `animd sample` printed."""
        nodes, known = self.posed_nodes(clip, float(np.float32(time))), {}
        for name, joint in pose["joints"].items():
            matrix, rotation = self.place(nodes, joint["node"], known)
            distance = np.linalg.norm(joint["position"] - matrix[:3, 3])
            assert distance <= POSITION_TOLERANCE * size, (name, time)
            assert degrees_between(joint["rotation"], rotation) <= DEGREES_TOLERANCE, (name, time)
        for index, node in enumerate(nodes):
            if "weights" in node:
                weights = np.array(pose["morphs"][node.get("name", f"node{index}")])
                assert np.abs(weights - node["weights"]).max() <= MORPH_TOLERANCE, (index, time)
