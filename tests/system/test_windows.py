"""The Windows DLL gives the same bits as the daemon. `make test-windows` runs it under Wine."""
import os
import re
import subprocess
from pathlib import Path

import pytest

import ports_world
from physics_rigs import kernel_sets


@pytest.fixture
def folder():
    if "ANIMD_WINDOWS" not in os.environ:
        pytest.skip("needs a build for Windows: run make test-windows")
    return Path(os.environ["ANIMD_WINDOWS"])


def test_the_hash_and_the_poses_are_the_same(serve, examples, folder):
    expected = ports_world.on_daemon(serve, examples)
    for name in kernel_sets():
        found = ports_world.on_library(["wine", folder / "play.exe"], examples, ANIMD_SIMD=name)
        ports_world.assert_same(found, expected)


def test_it_exports_the_api_alone_and_needs_only_windows(examples, folder):
    headers = subprocess.check_output(
        ["x86_64-w64-mingw32-objdump", "-p", folder / "animd-sim.dll"], text=True)
    declared = re.findall(r"(animd_sim_\w+)\(", (examples / "../include/animd/sim.h").read_text())
    assert set(re.findall(r"^\t\[ *\d+\] (\w+)$", headers, re.M)) == set(declared)
    assert set(re.findall(r"DLL Name: (\S+)", headers)) == {"KERNEL32.dll", "msvcrt.dll"}
