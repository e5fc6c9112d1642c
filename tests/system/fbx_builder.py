"""Writes FBX files of one mesh with blend shapes, in binary or ASCII."""
import itertools
import struct
import zlib

import numpy as np

TICKS_PER_SECOND = 46186158000
ARRAY_TYPES = {"int32": b"i", "int64": b"l", "float32": b"f", "float64": b"d"}


def record(name, *values, children=()):
    return name, values, list(children)


def ascii_record(name, values, children):
    if values and isinstance(values[0], np.ndarray):
        return f"{name}: *{values[0].size} {{\na: {','.join(map(str, values[0].flat))}\n}}\n"
    text = ", ".join(f'"{value}"' if isinstance(value, str) else str(value) for value in values)
    inside = "".join(ascii_record(*child) for child in children)
    return f"{name}: {text}" + (f" {{ ; a comment: {{\n{inside}}}\n" if children else "\n")


def binary_value(value):
    if isinstance(value, np.ndarray):
        data = zlib.compress(value.tobytes()) if value.size > 4 else value.tobytes()
        return ARRAY_TYPES[value.dtype.name] + struct.pack(
            "<3I", value.size, value.size > 4, len(data)) + data
    if isinstance(value, str):
        data = "\0\1".join(value.split("::")[::-1]).encode()
        return b"S" + struct.pack("<I", len(data)) + data
    return b"L" + struct.pack("<q", value) if isinstance(value, np.int64) else (
        b"I" + struct.pack("<i", value))


def add_binary_records(out, records, header):
    for name, values, children in records:
        start, data = len(out), b"".join(map(binary_value, values))
        out += bytes(header.size) + name.encode() + data
        if children:
            add_binary_records(out, children, header)
        header.pack_into(out, start, len(out), len(values), len(data), len(name))
    out += bytes(header.size)


class Fbx:
    """A node called `face`, in metres. Its triangles take `materials` in turn."""

    def __init__(self, points, triangles, materials=(0,)):
        self.objects, self.connections, self.ids = [], [], itertools.count(10000)
        corners = np.array(triangles, "i4")
        corners[:, 2] = ~corners[:, 2]
        self.model = model = self.add(np.int64(0), "Model", "face", "Mesh", record("Version", 232))
        self.geometry = self.add(
            model, "Geometry", "face", "Mesh", record("Vertices", np.array(points, "f8") * 100),
            record("PolygonVertexIndex", corners),
            record("LayerElementMaterial", 0, children=[
                record("MappingInformationType", "ByPolygon"),
                record("ReferenceInformationType", "IndexToDirect"),
                record("Materials", np.resize(np.array(materials, "i4"), len(corners)))]),
            record("Layer", 0, children=[record("LayerElement", children=[
                record("Type", "LayerElementMaterial"), record("TypedIndex", 0)])]))
        for number in range(max(materials) + 1):
            self.add(model, "Material", f"m{number}", "", record("ShadingModel", "phong"))
        self.add_deformer()

    def add(self, owner, kind, name, subclass, *children, link=()):
        own = np.int64(next(self.ids))
        prefix = kind.replace("Animation", "Anim")
        self.objects.append(record(kind, own, f"{prefix}::{name}", subclass,
                                   children=[*children, record("Note", "a: {")]))
        if owner is not None:
            self.connections.append(record("C", "OP" if link else "OO", own, owner, *link))
        return own

    def add_deformer(self):
        self.deformer = self.add(self.geometry, "Deformer", "shapes", "BlendShape")

    def add_channel(self, name, *shapes):
        """A shape is its name, its points and their offsets."""
        channel = self.add(self.deformer, "Deformer", name, "BlendShapeChannel")
        for own_name, points, offsets in shapes:
            self.add(channel, "Geometry", own_name, "Shape",
                     record("Indexes", np.array(points, "i4")),
                     record("Vertices", np.array(offsets, "f8") * 100))
        return channel

    def add_take(self, name, start, stop, curves):
        """`curves` gives a channel's times and weights. Returns the take's layer."""
        stack = self.add(None, "AnimationStack", name, "", record("Properties70", children=[
            record("P", key, "KTime", "Time", "", np.int64(time * TICKS_PER_SECOND))
            for key, time in (("LocalStart", start), ("LocalStop", stop)) if time]))
        layer = self.add(stack, "AnimationLayer", "base", "")
        for channel, (times, weights) in curves.items():
            self.add_curve(layer, channel, "DeformPercent", times, np.array(weights) * 100)
        return layer

    def add_curve(self, layer, owner, driven, times, values):
        node = self.add(layer, "AnimationCurveNode", driven, "")
        self.connections.append(record("C", "OP", node, owner, driven))
        self.add(node, "AnimationCurve", "", "",
                 record("KeyTime", (np.array(times) * TICKS_PER_SECOND).astype("i8")),
                 record("KeyValueFloat", np.array(values, "f4")), link=[f"d|{driven}"])

    def save(self, path, version=7400):
        """A version of None is ASCII."""
        records = [record("FBXHeaderExtension", children=[record("FBXVersion", version or 7400)]),
                   record("Objects", children=self.objects),
                   record("Connections", children=self.connections)]
        if not version:
            path.write_text("; FBX 7.4.0\n" + "".join(ascii_record(*each) for each in records))
            return path
        out = bytearray(b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", version))
        add_binary_records(out, records, struct.Struct("<3IB" if version < 7500 else "<3QB"))
        path.write_bytes(out + bytes(160))
        return path
