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
