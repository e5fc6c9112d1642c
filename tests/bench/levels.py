"""Counts the instructions of loading a level and of a ray, at several numbers of triangles."""
import json
import re
import tempfile
from array import array
from math import cos, sin
from pathlib import Path

from report import print_table, target
from timing import ANIMD, output_of

RAYS = 2000
# From just above hills that are 100 m across, in every direction below the horizon.
SCRIPT = f"""local anim = require "animd"
local function between(low, high) return low + (high - low) * math.random() end
anim.world {{ anim.level "hills" {{ model = "hills.gltf" }}, on_start = function(world)
  for _ = 1, {RAYS} do
    world:raycast {{ origin = {{ between(-40, 40), between(3, 5), between(-40, 40) }},
                    direction = {{ between(-1, 1), between(-1, 0), between(-1, 1) }} }}
  end
end }}"""


def write_hills(folder: Path, cells: int) -> None:
    """Two triangles for each cell of a square grid."""
    row = cells + 1
    lines = [100 * i / cells - 50 for i in range(row)]
    points, corners = array("f"), array("I")
    for x in lines:
        for z in lines:
            points.extend((x, 2 * sin(x / 3) * cos(z / 4), z))
    for at in range(cells * row):
        if at % row < cells:
            corners.extend((at, at + 1, at + row + 1, at, at + row + 1, at + row))
    (folder / "hills.bin").write_bytes(points.tobytes() + corners.tobytes())
    first, second = 4 * len(points), 4 * len(corners)
    (folder / "hills.gltf").write_text(json.dumps({
        "asset": {"version": "2.0"}, "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": row * row},
            {"bufferView": 1, "componentType": 5125, "type": "SCALAR", "count": len(corners)}],
        "bufferViews": [{"buffer": 0, "byteLength": first},
                        {"buffer": 0, "byteOffset": first, "byteLength": second}],
        "buffers": [{"uri": "hills.bin", "byteLength": first + second}]}))


def count(cells: int) -> tuple[float, float]:
    """For each triangle loaded, and for each ray."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_hills(folder, cells)
        (folder / "hills.lua").write_text(SCRIPT)
        output_of(["valgrind", "--tool=callgrind", f"--callgrind-out-file={folder}/profile", ANIMD,
                   "check", folder / "hills.lua", "--limit", "load-time=3000s",
                   "--limit", "callback-time=300s"])
        table = output_of(["callgrind_annotate", "--inclusive=yes", "--threshold=100", "--auto=no",
                           folder / "profile"])

    def within(function: str) -> int:
        found = re.findall(rf"^ *([\d,]+) .*:{function}\b", table, re.M)
        return max(int(each.replace(",", "")) for each in found)
    loading = within("native_open_level") + within("native_build_level")
    return loading / (2 * cells * cells), within("world_query") / RAYS


def measure() -> bool:
    counts = {2 * cells * cells: count(cells) for cells in (71, 224, 708)}
    print_table("levels: instructions", [
        ["Triangles", "To load each", "A ray"],
        *([f"{size:,}", f"{load:,.0f}", f"{ray:,.0f}"] for size, (load, ray) in counts.items())])
    small, *_, large = counts.values()
    return all([target(f"Levels, {name}", f"{large[i] / small[i]:.2f} × that of 10,000",
                       f"{most:g} ×", large[i] <= most * small[i])
                for i, (name, most) in enumerate([("a triangle's load", 1.1), ("a ray", 2)])])
