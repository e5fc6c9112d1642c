"""Copies Knight.glb with only the crowd's clips, so that 500 worlds and Callgrind load it quickly.

The clips keep their bytes, so the poses are the same.
"""
import json
import struct
from pathlib import Path
from typing import Any

KNIGHT = Path("characters") / "Knight.glb"
CLIPS = {"Walking_A", "Running_A", "Running_B", "Idle"}


def read_glb(path: Path) -> tuple[dict[str, Any], bytes]:
    data = path.read_bytes()
    size, = struct.unpack_from("<I", data, 12)
    return json.loads(data[20:20 + size]), data[28 + size:]


def glb_of(document: dict[str, Any], binary: bytes) -> bytes:
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    return (struct.pack("<4s3I4s", b"glTF", 2, 28 + len(text) + len(binary), len(text), b"JSON")
            + text + struct.pack("<I4s", len(binary), b"BIN\0") + binary)


def write_into(folder: Path, assets: Path) -> Path:
    """Returns `folder`, which then stands in for `assets`."""
    whole, binary = read_glb(assets / KNIGHT)
    accessors: list[dict[str, Any]] = []
    views: list[dict[str, int]] = []
    kept = bytearray()

    def keep(index: int) -> int:
        accessor = whole["accessors"][index]
        view = whole["bufferViews"][accessor["bufferView"]]
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        size = 4 * accessor["count"] * {"SCALAR": 1, "VEC3": 3, "VEC4": 4}[accessor["type"]]
        accessors.append(accessor | {"bufferView": len(views), "byteOffset": 0})
        views.append({"buffer": 0, "byteOffset": len(kept), "byteLength": size})
        kept.extend(binary[start:start + size])
        return len(accessors) - 1

    animations = [animation for animation in whole["animations"] if animation["name"] in CLIPS]
    for sampler in (sampler for animation in animations for sampler in animation["samplers"]):
        sampler.update(input=keep(sampler["input"]), output=keep(sampler["output"]))
    for node in whole["nodes"]:
        node.pop("mesh", None)
        node.pop("skin", None)
    document = {key: whole[key] for key in ("asset", "scene", "scenes", "nodes")} | {
        "skins": [{"joints": skin["joints"]} for skin in whole["skins"]], "animations": animations,
        "accessors": accessors, "bufferViews": views, "buffers": [{"byteLength": len(kept)}]}
    (folder / KNIGHT).parent.mkdir(parents=True, exist_ok=True)
    (folder / KNIGHT).write_bytes(glb_of(document, bytes(kept)))
    return folder
