"""An ARM64 build gives the same bits as this machine's. `make test-arm64` runs it under qemu."""
import json
import os
import subprocess

import pytest

import busy_world
import ports_world
import rigs
import test_determinism
from test_lua import evaluating, result
from test_lua_libraries import NAN_SPELLINGS

KERNEL_SETS = ["neon", "scalar"]


@pytest.fixture
def arm64():
    program = os.environ.get("ANIMD_ARM64")
    if not program:
        pytest.skip("needs a build for ARM64: run make test-arm64")
    return program


def play_figures(client):
    client.batch(*test_determinism.inputs())


def play_busy_world(client):
    busy_world.play(client, busy_world.random_inputs(3, 1, 300), 300)


@pytest.mark.parametrize("script, play", [(test_determinism.SCRIPT, play_figures),
                                          (busy_world.SCRIPT, play_busy_world)],
                         ids=["figures", "busy"])
def test_the_hash_and_every_frame_are_the_same(serve, examples, arm64, script, play):
    def outcome(**options):
        client = serve(script, "--assets", examples, "--threads", 2, **options).connect()
        for stream_format in "packed", "raw":
            client.call("subscribe", format=stream_format, rate=20, events=False)
        play(client)
        return client.call("world.get")["hash"], client.binary

    expected = outcome()
    assert len(expected[1]) > 200
    for name in KERNEL_SETS:
        assert outcome(program=arm64, env={"ANIMD_SIMD": name}) == expected, name


def test_a_world_that_uses_everything_is_the_same(serve, examples, arm64):
    ports_world.assert_same(ports_world.on_daemon(serve, examples, program=arm64),
                            ports_world.on_daemon(serve, examples))


def test_nan_is_spelled_alike(serve, rig, arm64):
    text = rigs.script(evaluating(NAN_SPELLINGS))
    assert result(rigs.Stage(serve(text, program=arm64))) == result(rigs.Stage(serve(text)))


def test_neon_is_the_default_and_poses_alike(animd, examples, arm64, tmp_path):
    script = tmp_path / "world.lua"
    script.write_text(test_determinism.SCRIPT)
    own, emulated = (json.loads(subprocess.check_output(
        [program, "bench", script, "--assets", examples, "--character", "figure", "--actors", "11",
         "--ticks", "30", "--json"], env={**os.environ, "ANIMD_SIMD": ""}))
        for program in (animd, arm64))
    assert emulated["simd"] == "neon"
    assert emulated["pose_hash"] == own["pose_hash"]
