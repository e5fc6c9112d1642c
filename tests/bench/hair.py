"""The hair workload: one head of strands, which turns 45 degrees each way twice a second."""
import json
import math
import os
import struct
from pathlib import Path

from connection import serve
from report import check_hashes, label, print_table, verdict
from timing import ANIMD, HERE, Animd, Workload, race

STRANDS, POINTS, TICKS = 25_000, 16, 40
PONYTAIL_STRANDS = 4933
TARGET_VECTOR, TARGET_THREADS, TARGET_STRANDS, STREAM_BUDGET = 5, 1.7, 25_000, 1.5


def write_model(folder: Path) -> None:
    model = {"asset": {"version": "2.0"}, "nodes": [{"name": "head"}]}
    (folder / "head.gltf").write_text(json.dumps(model))


def write_strands(folder: Path) -> None:
    """In TressFX 4. They lie close over the top and sides of the skull, so many touch it."""
    data = bytearray(struct.pack("<fIII", 4, STRANDS, POINTS, 160).ljust(160, b"\0"))
    for strand in range(STRANDS):
        around, start = strand * math.pi * (3 - 5 ** 0.5), math.acos(1 - (strand + 0.5) / STRANDS)
        for point in range(POINTS):
            down, out = start + 1.2 * point / POINTS, 0.106 + 0.02 * point / POINTS
            ring = out * math.sin(down)
            data += struct.pack("<4f", ring * math.cos(around), out * math.cos(down),
                                ring * math.sin(around), point > 0)
    (folder / "strands.tfx").write_bytes(data)


def strands_per_core(run: Animd) -> float:
    """At 60 ticks a second."""
    return STRANDS * 1e9 / 60 / run.best().cpu


def measure_speed(folder: Path) -> bool:
    workload = Workload(HERE / "hair.lua", folder, "head", 1, TICKS)
    single = [Animd(workload, simd) for simd in workload.row_kernel_sets()]
    double = Animd(workload, single[0].simd, 2)
    race([*single, double])
    print_table(f"hair: {STRANDS:,} strands of {POINTS} points, two substeps a tick", [
        ["System", "CPU ms a tick", "Wall ms a tick", "Strands a core at 60 Hz"],
        *([label(run), f"{run.best().cpu / 1e6:.2f}", f"{run.best().wall / 1e6:.2f}",
           f"{strands_per_core(run):,.0f}"] for run in (*single, double))])
    vector = single[-1].best().cpu / single[0].best().cpu
    threads = single[0].best().wall / double.best().wall
    # Timed targets depend on the machine's load, so missing one is no failure.
    verdict(f"at least {TARGET_VECTOR} times scalar: {vector:.1f}", vector >= TARGET_VECTOR)
    verdict(f"two threads at least {TARGET_THREADS} times one: {threads:.2f}",
            threads >= TARGET_THREADS)
    verdict(f"{TARGET_STRANDS:,} strands a core", strands_per_core(single[0]) >= TARGET_STRANDS)
    return check_hashes([*single, double])


def measure_stream(folder: Path, assets: Path) -> bool:
    more_assets = ["--assets", str(assets / "hair")]
    with serve(ANIMD, HERE / "ponytail.lua", folder, *more_assets) as connection:
        connection.call("actor.spawn", character="head")
        connection.call("subscribe", format="hair")
        for _ in range(30):
            connection.call("world.step", ticks=10)
    cost = connection.frame_bytes / connection.frames / PONYTAIL_STRANDS / POINTS
    return verdict(f"at most {STREAM_BUDGET} bytes a point for the ponytail at 1 mm: {cost:.2f}",
                   cost <= STREAM_BUDGET)


def measure(folder: Path) -> bool:
    write_model(folder)
    write_strands(folder)
    same_bits = measure_speed(folder)
    assets = os.environ.get("ANIMD_TEST_ASSETS")
    if not assets:
        print("SKIPPED the hair stream: set ANIMD_TEST_ASSETS to the folder that holds hair/")
    return (not assets or measure_stream(folder, Path(assets))) and same_bits
