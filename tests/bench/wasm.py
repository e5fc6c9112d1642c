"""The crowd in WebAssembly beside three.js in the same Node, and the size of the modules."""
import gzip
from pathlib import Path

from crowd import PEER_TICKS
from report import print_table, target
from small_knight import KNIGHT
from timing import HERE, Peer, race
from workloads import ACTORS

TICKS, TIMES_THREE, MOST_BYTES = 100, 25, 500_000
PACKAGED = HERE.parents[1] / "clients/js/dist/wasm"


def measure(assets: Path) -> bool:
    animd = Peer("crowd_wasm.js", assets / KNIGHT, ACTORS, TICKS)
    three = Peer("crowd.js", assets / KNIGHT, ACTORS, PEER_TICKS)
    race([animd, three])
    print_table(f"wasm: {ACTORS:,} Knights in Node, per actor-tick", [
        ["System", "CPU ns", "× three.js"],
        *([name, f"{run.best().cpu:,.0f}", f"{three.best().cpu / run.best().cpu:.1f}"]
          for name, run in [("animd/sim, posed", animd), ("three.js", three)])])
    ratio = three.best().cpu / animd.best().cpu
    target("Crowd in WebAssembly", f"{ratio:.0f} × three.js", f"{TIMES_THREE} ×",
           ratio >= TIMES_THREE)
    size = len(gzip.compress((PACKAGED / "sim_binary.js").read_bytes()))
    return target("WebAssembly module, gzipped", f"{size / 1000:.0f} KB",
                  f"{MOST_BYTES // 1000} KB", size <= MOST_BYTES)
