import itertools
import os
from pathlib import Path

import pytest

from harness import Daemon

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def animd():
    return Path(os.environ.get("ANIMD", ROOT / "build/animd")).resolve()


@pytest.fixture(scope="session")
def assets():
    folder = os.environ.get("ANIMD_TEST_ASSETS")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real characters: set ANIMD_TEST_ASSETS to their folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def examples():
    """The examples' folder, where the build has left mannequin.glb."""
    return ROOT / "examples"


@pytest.fixture
def serve(animd, tmp_path):
    """Starts a daemon, paused unless told otherwise, on a file or on the text of a script, which
    goes in tmp_path. Each must exit cleanly at the end, unless the test has stopped it."""
    daemons, numbers = [], itertools.count(1)

    def start(script, *flags, paused=True, program=animd, **options):
        number = next(numbers)
        if isinstance(script, str):
            path = tmp_path / f"world{number}.lua"
            path.write_text(script)
            script = path
        flags = (*flags, "--paused") if paused else flags
        daemons.append(Daemon(program, script, tmp_path / f"daemon{number}.log", flags, **options))
        return daemons[-1]

    yield start
    running = [daemon for daemon in daemons if daemon.process.returncode is None]
    for daemon, status in [(daemon, daemon.stop()) for daemon in running]:
        assert status == 0, daemon.log
