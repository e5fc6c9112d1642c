"""Usage: run.py BUILD SECONDS TARGET...

Each target gets its seeds and its past findings, and then SECONDS of fuzzing that goes on from the
last run's corpus. With 0 it gets a short run from the seeds alone, the same every time.
"""
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kept_save
import seeds

HERE = Path(__file__).resolve().parent
SHORT_RUNS = {"recording": 60, "log": 40, "save": 200, "requests": 400, "gltf": 3000,
              "motion": 5000, "heap": 2000, "character": 2000, "recipes": 1000}


def fuzz(build, seconds, target):
    corpus = build / ("corpus" if seconds else "short") / target
    if not seconds:
        shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir(parents=True, exist_ok=True)
    program = [build / f"fuzz_{target}", "-timeout=30", "-rss_limit_mb=2048", "-max_len=30000",
               f"-artifact_prefix={build}/found/{target}-", "-print_final_stats=1"]
    length = [f"-max_total_time={seconds}"] if seconds else [
        "-seed=1", f"-runs={SHORT_RUNS.get(target, 20000)}"]
    findings = sorted(HERE.glob(f"findings/{target}-*"))
    fuzzing = [*length, corpus, build / "seeds" / target]
    worlds = {"FUZZ_WORLD": str(build / "seeds/world.lua"),
              "FUZZ_HEAP_WORLD": str(build / "seeds/heap.lua"),
              "FUZZ_SAVED_WORLD": str(kept_save.FOLDER / "world.lua")}
    for arguments in [findings, fuzzing] if findings else [fuzzing]:
        result = subprocess.run([*program, *arguments], capture_output=True, text=True,
                                errors="replace", env={**os.environ, **worlds})
        if result.returncode:
            print(f"{target} FAILED:\n{result.stderr[-6000:]}", flush=True)
            return False
    [summary] = [line for line in result.stderr.splitlines() if "\tDONE" in line]
    print(f"{target}: {len(findings)} past findings, and {summary}", flush=True)
    return True


def main(build, seconds, *targets):
    build = Path(build).resolve()
    (build / "found").mkdir(exist_ok=True)
    seeds.write(build / "seeds", build / "seeder")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda target: fuzz(build, int(seconds), target), targets))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
