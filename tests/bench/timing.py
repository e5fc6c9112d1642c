"""Times the workloads, and counts instructions."""
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

HERE = Path(__file__).resolve().parent
ANIMD = Path(os.environ.get("ANIMD", HERE.parents[1] / "build" / "animd"))
ROUNDS = 5
# Enough ticks to fill the history, whose memory is then used again.
WARM_UP = 80


@dataclass(frozen=True)
class Timing:
    """In nanoseconds per actor-tick. `cpu` is the sum over all threads."""
    cpu: float
    wall: float
    pose_hash: str = ""


class Contestant(Protocol):
    def run_round(self) -> None: ...

    def best(self) -> Timing: ...


def output_of(command: Sequence[object], **environment: str) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
    return done.stdout


@dataclass(frozen=True)
class Workload:
    script: Path
    assets: Path
    character: str
    actors: int
    ticks: int
    warm_up: int = 0
    flags: tuple[object, ...] = ()

    def command(self, ticks: int, threads: int = 1) -> list[object]:
        return [ANIMD, "bench", self.script, "--assets", self.assets, "--character", self.character,
                "--actors", self.actors, "--ticks", ticks, "--threads", threads, "--json",
                *self.flags]

    def kernel_sets(self) -> list[str]:
        """Those of this machine, the fastest first."""
        fastest = json.loads(output_of(self.command(1), ANIMD_SIMD=""))["simd"]
        line = ["avx512", "avx2", "sse2", "scalar"] if fastest != "neon" else ["neon", "scalar"]
        return line[line.index(fastest):]

    def row_kernel_sets(self) -> list[str]:
        """Only chains and cloth have kernels for AVX-512."""
        return [name for name in self.kernel_sets() if name != "avx512"]

    def instructions_per_actor_tick(self, simd: str) -> float:
        """Loading costs both runs nearly the same, and enough ticks drown the difference."""
        ticks = min(self.ticks, 150)
        short, long = (self.instructions(self.warm_up + 2 + more, simd) for more in (0, ticks))
        return (long - short) / ticks

    def instructions(self, ticks: int, simd: str) -> float:
        """Of a whole run, for each actor."""
        with tempfile.NamedTemporaryFile("r") as profile:
            report = output_of(["valgrind", "--tool=callgrind",
                                f"--callgrind-out-file={profile.name}", *self.command(ticks)],
                               ANIMD_SIMD=simd)
            total = int(re.findall(r"^summary: (\d+)", profile.read(), re.MULTILINE)[0])
        return total / int(json.loads(report)["actors"])


class Animd:
    """`animd bench`, which times its ticks itself."""

    def __init__(self, workload: Workload, simd: str, threads: int = 1) -> None:
        self.workload, self.simd, self.threads = workload, simd, threads
        self.reports: list[dict[str, Any]] = []

    def run_round(self) -> None:
        command = self.workload.command(self.workload.ticks, self.threads)
        report = output_of([*command, "--warm-up", self.workload.warm_up], ANIMD_SIMD=self.simd)
        self.reports.append(json.loads(report))

    def best(self) -> Timing:
        hashes = sorted({report["pose_hash"] for report in self.reports})
        if len(hashes) > 1:
            sys.exit(f"{self.workload.script.name}: equal runs gave the pose hashes {hashes}")
        return Timing(min(report["cpu_ns_per_actor_tick"] for report in self.reports),
                      min(report["ns_per_actor_tick"] for report in self.reports), hashes[0])


class SideBySide(Animd):
    """Two processes at once, each with one thread: as much as the machine lets two threads gain."""

    def run_round(self) -> None:
        pair = [Animd(self.workload, self.simd) for _ in range(2)]
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(Animd.run_round, pair))
        slower = max(pair, key=lambda run: run.best().wall).reports[0]
        self.reports.append(slower | {"ns_per_actor_tick": slower["ns_per_actor_tick"] / 2})


class Peer:
    """A script in peers/, which times itself."""

    def __init__(self, script: str, *arguments: object) -> None:
        self.command: list[object] = ["node", HERE / "peers" / script, *arguments]
        self.reports: list[dict[str, Any]] = []

    def run_round(self) -> None:
        self.reports.append(json.loads(output_of(self.command)))

    def best(self) -> Timing:
        return Timing(min(report["cpu"] for report in self.reports),
                      min(report["wall"] for report in self.reports))


class Ozz(Peer):
    """A program of the user's that runs the crowd on ozz-animation. See README.md here."""
    program: str | None = None

    def __init__(self) -> None:
        self.command = [self.program, 1000, 60]
        self.reports = []


def ozz() -> Peer | None:
    return Ozz() if Ozz.program else None


def race(contestants: Sequence[Contestant | None], rounds: int = ROUNDS) -> None:
    """They take turns, so that a busy spell on the machine does not fall on one alone."""
    for _ in range(rounds):
        for contestant in filter(None, contestants):
            contestant.run_round()
