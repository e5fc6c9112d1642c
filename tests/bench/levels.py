"""Counts the instructions of loading a level and of a ray, at several numbers of triangles."""
import re
import sys
import tempfile
from pathlib import Path

from report import print_table, target
from timing import ANIMD, HERE, output_of

sys.path.append(str(HERE.parent / "system"))
from level_tools import save_level, terrain  # noqa: E402

RAYS = 2000
# From just above hills that are 100 m across, in every direction below the horizon.
SCRIPT = f"""local anim = require "animd"
local function between(low, high) return low + (high - low) * math.random() end
anim.world {{ anim.level "hills" {{ model = "hills.glb" }}, on_start = function(world)
  for _ = 1, {RAYS} do
    world:raycast {{ origin = {{ between(-40, 40), between(3, 5), between(-40, 40) }},
                    direction = {{ between(-1, 1), between(-1, 0), between(-1, 1) }} }}
  end
end }}"""


def count(cells: int) -> tuple[float, float]:
    """For each triangle loaded, and for each ray."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_level(folder / "hills.glb", terrain(cells))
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
