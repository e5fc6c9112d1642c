"""Times the workloads, and counts instructions."""
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

HERE = Path(__file__).resolve().parent
ANIMD = Path(os.environ.get("ANIMD", HERE.parents[1] / "build" / "animd"))
ROUNDS = 5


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


def children_cpu_ns() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1e9


@dataclass(frozen=True)
class Workload:
    script: Path
    assets: Path
    character: str
    actors: int
    ticks: int

    def command(self, ticks: int, threads: int = 1) -> list[object]:
        return [ANIMD, "bench", self.script, "--assets", self.assets, "--character", self.character,
                "--actors", self.actors, "--ticks", ticks, "--threads", threads, "--json"]

    def kernel_sets(self) -> list[str]:
        """Those of this machine, the fastest first."""
        fastest = json.loads(output_of(self.command(1), ANIMD_SIMD=""))["simd"]
        slower = ["sse2", "scalar"] if fastest == "avx2" else ["scalar"]
        return list(dict.fromkeys([fastest, *slower]))

    def instructions_per_actor_tick(self, simd: str) -> float:
        """Loading costs both runs the same, and so drops out."""
        short, long = 2, 12
        extra = self.instructions(long, simd) - self.instructions(short, simd)
        return extra / (long - short) / self.actors

    def instructions(self, ticks: int, simd: str) -> int:
        with tempfile.NamedTemporaryFile("r") as profile:
            output_of(["valgrind", "--tool=callgrind", f"--callgrind-out-file={profile.name}",
                       *self.command(ticks)], ANIMD_SIMD=simd)
            return int(re.findall(r"^summary: (\d+)", profile.read(), re.MULTILINE)[0])


class Animd:
    """`animd bench`, whose own clock is the wall's. CPU time is a run's, less a one-tick run's."""

    def __init__(self, workload: Workload, simd: str, threads: int = 1) -> None:
        self.workload, self.simd, self.threads = workload, simd, threads
        self.loading_cpu: list[float] = []
        self.total_cpu: list[float] = []
        self.reports: list[dict[str, Any]] = []

    def run_ticks(self, ticks: int) -> tuple[float, dict[str, Any]]:
        start = children_cpu_ns()
        report = output_of(self.workload.command(ticks, self.threads), ANIMD_SIMD=self.simd)
        return children_cpu_ns() - start, json.loads(report)

    def run_round(self) -> None:
        self.loading_cpu.append(self.run_ticks(1)[0])
        cpu, report = self.run_ticks(1 + self.workload.ticks)
        self.total_cpu.append(cpu)
        self.reports.append(report)

    def best(self) -> Timing:
        actor_ticks = self.workload.actors * self.workload.ticks
        hashes = sorted({report["pose_hash"] for report in self.reports})
        if len(hashes) > 1:
            sys.exit(f"{self.workload.script.name}: equal runs gave the pose hashes {hashes}")
        return Timing((min(self.total_cpu) - min(self.loading_cpu)) / actor_ticks,
                      min(report["ns_per_actor_tick"] for report in self.reports), hashes[0])


class Peer:
    """A script in peers/, which times itself."""

    def __init__(self, script: str, model: Path, actors: int, ticks: int) -> None:
        self.command = ["node", HERE / "peers" / script, model, actors, ticks]
        self.reports: list[dict[str, Any]] = []

    def run_round(self) -> None:
        self.reports.append(json.loads(output_of(self.command)))

    def best(self) -> Timing:
        return Timing(min(report["cpu"] for report in self.reports),
                      min(report["wall"] for report in self.reports))


def race(contestants: Sequence[Contestant]) -> None:
    """They take turns, so that a busy spell on the machine does not fall on one alone."""
    for _ in range(ROUNDS):
        for contestant in contestants:
            contestant.run_round()
