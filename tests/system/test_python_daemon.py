"""A daemon that a Python program starts and owns."""
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

import animd as library
from harness import TIMEOUT

WATCH = "a-token-that-may-only-watch"


@pytest.mark.parametrize("log", [{}, {"log_format": "json", "log_level": "error"}])
def test_keywords_are_flags_and_it_ends_with_the_block(animd, small_world, log):
    with library.Daemon(small_world, program=animd, paused=True, watch=False, limit={"step": 3},
                        listen=["tcp://127.0.0.1:0"], watch_token=WATCH, **log) as daemon:
        with library.Client(daemon.address) as owner:
            assert owner.call("world.step", ticks=3)["tick"] == 3
            with pytest.raises(library.RpcError, match="step"):
                owner.call("world.step", ticks=4)
        with library.Client(*daemon.addresses, token=WATCH) as guest:
            assert guest.call("hello")["role"] == "watch"
    assert daemon.process.returncode == 0
    assert not Path(daemon.address.removeprefix("unix:")).parent.exists()


def test_one_that_does_not_start_says_why(animd, small_world, tmp_path):
    with pytest.raises(library.AnimdError, match="none.lua"):
        library.Daemon(tmp_path / "none.lua", program=animd)
    with pytest.raises(library.AnimdError, match="--pasued"):
        library.Daemon(small_world, program=animd, pasued=True)
    with pytest.raises(library.AnimdError, match="give its path as `program`"):
        library.Daemon(small_world, program=tmp_path / "none")


@pytest.fixture
def folder():
    """Short enough for a socket's path."""
    with tempfile.TemporaryDirectory() as path:
        yield path


def test_it_stops_when_its_owner_is_killed(animd, small_world, folder):
    program = ("import animd, sys; daemon = animd.Daemon(sys.argv[1]);"
               "print(daemon.address, flush=True); input()")
    environment = {**os.environ, "ANIMD": str(animd), "TMPDIR": folder,
                   "PYTHONPATH": str(Path(library.__file__).parents[1])}
    with subprocess.Popen([sys.executable, "-c", program, small_world], env=environment, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        address = owner.stdout.readline().strip()
        with library.Client(address) as client:
            client.call("hello")
            owner.kill()
            assert isinstance(client.poll(TIMEOUT), library.Disconnected)
    deadline = time.monotonic() + TIMEOUT
    while Path(address.removeprefix("unix:")).exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)
