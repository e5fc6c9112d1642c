"""The Python client builds, installs outside the checkout, and runs its README's examples."""
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gltf_builder import run

SOURCE = Path(__file__).resolve().parents[2] / "clients/python"
EXAMPLES = re.findall(r"```python\n(.*?)```", (SOURCE / "README.md").read_text(), re.DOTALL)
OUTPUTS = [r"the guest was in state \w+\n", r"(\S+ has its head at \(.*\)\n)+",
           r"\S+ heard hello\n", r"the viewer is on http://127.0.0.1:[1-9]\d*\ntick 30\n"]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Built from a copy, so that nothing is left in the checkout."""
    folder = tmp_path_factory.mktemp("package")
    shutil.copytree(SOURCE, folder / "source", ignore=shutil.ignore_patterns("build", "*.egg-info"))
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--no-index",
                    "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check",
                    "--target", folder / "site", folder / "source"], check=True, timeout=300)
    shutil.rmtree(folder / "source")
    return folder / "site"


def test_it_is_typed_and_has_the_version_of_the_daemon(animd, installed):
    assert (installed / "animd/py.typed").exists()
    assert (installed / f"animd-{run(animd, '--version').stdout.split()[1]}.dist-info").exists()


@pytest.mark.parametrize("index", range(len(EXAMPLES)))
def test_an_example_runs_with_the_standard_library_alone(animd, serve, examples, installed, index):
    daemon = serve(examples / "demo.lua", paused=False)
    result = run(sys.executable, "-S", "-X", "dev", "-c", EXAMPLES[index], daemon.address,
                 cwd=examples.parent, env={**os.environ, "PYTHONPATH": str(installed),
                                           "ANIMD": str(animd)})
    assert (result.returncode, re.sub("^stop.*\n", "", result.stderr)) == (0, "")
    assert re.fullmatch(OUTPUTS[index], result.stdout)
