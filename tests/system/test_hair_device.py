"""Cosmetic hair on OpenCL, which is PoCL where there is no GPU."""
import os
import subprocess

import numpy as np
import pytest

from hair_rigs import COLLIDER_SHAPES, drive, hair, head_rig, shake, wig
from physics_rigs import Puppet, script

# A driver's own threads and caches are no leak of the daemon's.
ENVIRONMENT = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"}


@pytest.fixture
def start(animd, small_world):
    """Runs a tick on a device, and gives how that went."""
    def run(device, **environment):
        done = subprocess.run([animd, "bench", small_world, "--character", "none", "--actors", "1",
                               "--ticks", "1", "--hair-device", device], capture_output=True,
                              text=True, env=os.environ | ENVIRONMENT | environment)
        if "built without OpenCL" in done.stderr:
            pytest.skip("needs a build with OpenCL's headers")
        return done
    return run


@pytest.fixture
def device(start):
    if "has 'no such' in its name" not in start("opencl:no such").stderr:
        pytest.skip("needs an OpenCL device, such as pocl-opencl-icd")
    return "opencl"


def test_the_device_agrees_with_the_processor_and_leaves_the_hash_alone(serve, device, tmp_path):
    head_rig((0, 0.02, 0)).save(tmp_path / "rig.glb")
    ragged = [strand[:6 + number % 7] for number, strand in enumerate(wig(100))]
    parts = 'anim.collider "skull" { joint = "head", radius = 0.1 },' + hair(wig(5), name="own")
    parts += hair(ragged, 'cosmetic = true, colliders = { "skull" }, settle = 0.2, detail = 0.9')
    for i, shape in enumerate(COLLIDER_SHAPES):
        settings = f'cosmetic = true, stiffness = 3, colliders = {{ "c{i}" }}'
        parts += f'anim.collider "c{i}" {{ {shape} }},' + hair(wig(9) * 1.5, settings, f"p{i}")
    text = script(parts, "wind = { 2, 0, 0 }, gusts = 0.5")
    ours, theirs = (Puppet(serve(text, "--hair-device", choice, env=ENVIRONMENT))
                    for choice in ("cpu", device))
    assert "cosmetic hair runs on the OpenCL device" in theirs.daemon.log

    def points(p):
        names = ["p", *(f"p{i}" for i in range(len(COLLIDER_SHAPES)))]
        return np.concatenate([strand for name in names
                               for strand in p.call("actor.points", part=name)["strands"]])
    first = points(ours)
    assert points(theirs) == pytest.approx(first, abs=1e-5)
    for p in (ours, theirs):
        drive(p, range(1, 31), shake)
    assert abs(points(ours) - first).max() > 0.02
    # A device may fuse and reorder, so it agrees closely and not to the bit.
    assert points(theirs) == pytest.approx(points(ours), abs=1e-4)
    assert theirs.client.call("world.get")["hash"] == ours.client.call("world.get")["hash"]
    assert "goes on without it" not in theirs.daemon.log


def test_a_missing_device_is_explained(start, tmp_path):
    (empty := tmp_path / "vendors").mkdir()
    done = start("opencl", OCL_ICD_VENDORS=str(empty))
    assert done.returncode == 1 and "--hair-device: no OpenCL device" in done.stderr


def test_an_unknown_kind_of_device_is_wrong_usage(start):
    done = start("cuda")
    assert done.returncode == 2 and "must be cpu, opencl or opencl:NAME" in done.stderr
