"""The server in docs/game-server.md does what the page says."""
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_the_example_hits_only_by_rewinding(serve, examples):
    page = (ROOT / "docs/game-server.md").read_text()
    code = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]

    def shots_of(program):
        done = subprocess.run([sys.executable, "-c", program, serve(examples / "demo.lua").address],
                              env={**os.environ, "PYTHONPATH": str(ROOT / "clients/python")},
                              capture_output=True, text=True, check=True, timeout=60)
        return [line for line in done.stdout.splitlines() if " shot " in line]
    assert shots_of(code) == re.findall(r"It prints `(.*?)`", page)
    assert shots_of(code.replace("LONGEST_REWIND = 0.25", "LONGEST_REWIND = 0")) == []


def test_the_loop_for_root_motion_keeps_a_late_roll_that_positions_would_cut_short(serve, examples):
    section = (ROOT / "docs/game-server.md").read_text().split("## Root motion")[1]
    script, code = (re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]
                    for language in ("lua", "python"))

    def output_of(program):
        address = serve(script, "--assets", examples).address
        return subprocess.run([sys.executable, "-c", program, address],
                              env={**os.environ, "PYTHONPATH": str(ROOT / "clients/python")},
                              capture_output=True, text=True, check=True, timeout=60).stdout.strip()
    assert output_of(code) == re.search(r"That prints `(.*?)`", section)[1]
    cut_short = output_of(code.replace("move=walk", "position=actor.position, move=walk"))
    assert float(cut_short.split("z = ")[1]) < 4.4
