"""Prints tables and verdicts."""
import re
from collections.abc import Sequence
from pathlib import Path

from timing import Animd, Peer, Timing

TABLES: dict[str, str] = {}
TARGETS: list[list[str]] = []


def print_table(title: str, rows: Sequence[Sequence[str]]) -> None:
    """In Markdown, for docs/performance.md. The first row is the heading."""
    widths = [max(4, *map(len, column)) for column in zip(*rows)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    text = ""
    for row in [rows[0], rule, *rows[1:]]:
        cells = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
        text += "| " + " | ".join(cells) + " |\n"
    TABLES[re.split("[:,]", title)[0]] = text
    print(f"\n{title}\n\n{text}", flush=True)


def publish(page: Path) -> None:
    """Puts each table of this run in place of the one under its comment, as in `<!-- crowd -->`."""
    def replace(found: re.Match[str]) -> str:
        return f"<!-- {found[1]} -->\n\n{TABLES[found[1]]}" if found[1] in TABLES else found[0]

    page.write_text(re.sub(r"<!-- ([a-z ]+) -->\n\n(\|.*\n)+", replace, page.read_text()))


def verdict(claim: str, holds: bool) -> bool:
    print(f"{'met   ' if holds else 'MISSED'} {claim}", flush=True)
    return holds


def target(workload: str, figure: str, goal: str, holds: bool) -> bool:
    """Adds a row to the table that ends the run."""
    TARGETS.append([workload, figure, goal, "met" if holds else "missed"])
    return holds


def target_beside_ozz(workload: str, cpu: float, peer: Peer | None, least: float) -> None:
    if peer:
        ratio = peer.best().cpu / cpu
        target(workload, f"{ratio:.1f} × ozz", f"{least:g} ×", ratio >= least)


def print_targets() -> None:
    if TARGETS:
        print_table("targets", [["Workload", "Figure", "Target", "Result"], *TARGETS])


def label(run: Animd) -> str:
    return f"animd, {run.simd}" + (f", {run.threads} threads" if run.threads > 1 else "")


def speed(run: Animd, peer: Timing) -> float:
    """CPU time is steadier on a shared machine, but only the wall shows what threads gain."""
    best = run.best()
    return peer.cpu / best.cpu if run.threads == 1 else peer.wall / best.wall


def check_hashes(runs: Sequence[Animd]) -> bool:
    hashes = sorted({run.best().pose_hash for run in runs})
    return verdict(f"one pose hash for every kernel set and thread count: {', '.join(hashes)}",
                   len(hashes) == 1)
