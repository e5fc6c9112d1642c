"""Generates the springs workload: a swaying head of hair above a chest and two shoulders."""
import json
import struct
from math import cos, sin, tau
from pathlib import Path
from typing import Any

STRANDS, BONES_PER_STRAND = 20, 8
BONE_LENGTH, STRAND_RADIUS = 0.06, 0.02
# Centre and radius, in metres from the middle of the head.
SPHERES = {
    "head": ([0, 0, 0], 0.11),
    "chest": ([0, -0.3, 0], 0.15),
    "left_shoulder": ([0.17, -0.22, 0], 0.08),
    "right_shoulder": ([-0.17, -0.22, 0], 0.08),
}
SWAY_SECONDS, SWAY_KEYS = 2, 61

Json = dict[str, Any]


def add_node(nodes: list[Json], parent: int, **fields: Any) -> int:
    nodes[parent].setdefault("children", []).append(len(nodes))
    nodes.append(fields)
    return len(nodes) - 1


def add_strand(nodes: list[Json], number: int) -> None:
    """It slopes outward at rest, so that gravity lays it on the spheres. One more joint than it
    has bones marks its end, as in VRM."""
    x, z = cos(tau * number / STRANDS), sin(tau * number / STRANDS)
    bone = [BONE_LENGTH * part for part in (0.8 * x, -0.6, 0.8 * z)]
    joint = add_node(nodes, 0, name=f"strand{number}_1", translation=[0.09 * x, 0.11, 0.09 * z],
                     extras={"strandRadius": STRAND_RADIUS})
    for index in range(2, BONES_PER_STRAND + 2):
        joint = add_node(nodes, joint, name=f"strand{number}_{index}", translation=bone)


def skeleton() -> list[Json]:
    nodes: list[Json] = [{"name": "body", "translation": [0, 1.5, 0]}]
    for name, (centre, radius) in SPHERES.items():
        add_node(nodes, 0, name=name, translation=centre, extras={"sphereRadius": radius})
    for number in range(1, STRANDS + 1):
        add_strand(nodes, number)
    return nodes


def sway() -> list[list[list[float]]]:
    """The times, positions and rotations of a figure of eight, with a bob and a turn."""
    angles = [tau * key / (SWAY_KEYS - 1) for key in range(SWAY_KEYS)]
    return [[[SWAY_SECONDS * a / tau] for a in angles],
            [[0.3 * sin(a), 1.5 + 0.03 * sin(4 * a), 0.1 * sin(2 * a)] for a in angles],
            [[0, sin(0.4 * cos(a)), 0, cos(0.4 * cos(a))] for a in angles]]


def add_accessors(document: Json, arrays: list[list[list[float]]]) -> bytes:
    data = b""
    for index, rows in enumerate(arrays):
        packed = b"".join(struct.pack(f"<{len(row)}f", *row) for row in rows)
        document.setdefault("bufferViews", []).append(
            {"buffer": 0, "byteOffset": len(data), "byteLength": len(packed)})
        document.setdefault("accessors", []).append(
            {"bufferView": index, "componentType": 5126, "count": len(rows),
             "type": {1: "SCALAR", 3: "VEC3", 4: "VEC4"}[len(rows[0])]})
        data += packed
    document["buffers"] = [{"byteLength": len(data)}]
    return data


def write_model(folder: Path) -> Path:
    nodes = skeleton()
    document: Json = {
        "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": nodes,
        "skins": [{"joints": list(range(len(nodes)))}],
        "animations": [{
            "name": "sway",
            "samplers": [{"input": 0, "output": 1}, {"input": 0, "output": 2}],
            "channels": [{"sampler": index, "target": {"node": 0, "path": path}}
                         for index, path in enumerate(["translation", "rotation"])]}]}
    data = add_accessors(document, sway())
    document["accessors"][0] |= {"min": [0], "max": [SWAY_SECONDS]}
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = b"".join(struct.pack("<I4s", len(chunk), kind) + chunk
                      for kind, chunk in [(b"JSON", text), (b"BIN", data)])
    path = folder / "springs.glb"
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
    return path


def write_script(folder: Path, physics_rate: int) -> Path:
    colliders = "\n  ".join(f'anim.collider "{name}" {{ joint = "{name}", radius = {radius} }},'
                            for name, (_, radius) in SPHERES.items())
    names = ", ".join(f'"{name}"' for name in SPHERES)
    path = folder / f"springs_{physics_rate}.lua"
    path.write_text(f"""local anim = require "animd"

anim.world {{ physics_rate = {physics_rate} }}

anim.character "hairy" {{
  model = "springs.glb",
  anim.layer "base" {{ anim.state "sway" {{ play = anim.clip "sway" }} }},
  {colliders}
  anim.chain "hair" {{
    root = "strand*_1", stiffness = 0.7, damping = 4, radius = {STRAND_RADIUS},
    colliders = {{ {names} }},
  }},
}}
""")
    return path
