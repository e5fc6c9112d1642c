"""The packed format on real characters: its accuracy and its size."""
import json
import os
import sys

import pytest

from stream_tools import SCRIPT, Frames, assert_close, run
from stream_tools import client_fixture, daemon_fixture  # noqa: F401

PLAYER = """
local anim = require "animd"
local layer = {}
for name in ("%s"):gmatch("%%S+") do
  table.insert(layer, anim.state(name) { play = anim.clip(name) })
end
anim.character "player" { model = "%s", scale = %s, anim.layer "base" (layer) }
"""


@pytest.mark.parametrize("model, scale, clips", [
    ("characters/Knight.glb", 1, "Walking_A Running_A 2H_Melee_Attack_Spin Death_A"),
    ("characters/RobotExpressive.glb", 1, "Dance Jump Punch Death"),
    ("khronos/Fox.glb", 1, "Survey Walk Run"),
    ("khronos/Fox.glb", 0.01, "Survey Walk Run"),
])
def test_real_characters_stay_within_a_millimetre(serve, assets, model, scale, clips):
    client = serve(PLAYER % (clips, model, scale), "--assets", assets).connect()
    client.call("actor.spawn", character="player", name="star", position=[20, 0, -3],
                rotation=[0, 3, 0, 1])
    frames = Frames(client)
    for clip in clips.split():
        client.call("actor.go", actor="star", state=clip)
        for _ in range(10):
            client.step(5)
            assert_close(client, frames, frames.last(), "star")


def test_each_precision_holds_and_a_coarser_one_costs_less(client):
    client.call("actor.set", actor="ann", params={"wave": True})
    subscriptions = {precision: Frames(client, precision=precision)
                     for precision in (0.0001, 0.001, 0.05)}
    sizes = dict.fromkeys(subscriptions, 0)
    for tick in range(8):
        client.call("actor.set", actor="bob", position=[tick / 3, 0, 1], rotation=[0, tick, 0, 2])
        client.step(7)
        for precision, frames in subscriptions.items():
            messages = frames.take_messages()
            sizes[precision] += sum(map(len, messages))
            frame = [frames.decoder.decode(message) for message in messages][-1]
            assert_close(client, frames, frame, "ann", precision)
            assert_close(client, frames, frame, "bob", precision)
    assert sizes[0.0001] > sizes[0.001] > sizes[0.05]


def test_the_bytes_are_the_same_for_any_threads_and_kernel_set(serve, examples):
    def record(threads, kernels):
        client = serve(SCRIPT, "--assets", examples, "--threads", threads,
                       env={"ANIMD_SIMD": kernels}).connect()
        client.batch(*[("actor.spawn", {"character": "walker", "params": {"speed": index / 20}})
                       for index in range(80)])
        frames = Frames(client)
        client.step(40)
        return frames.take_messages()

    alone = record(1, "scalar")
    assert len(alone) == 41 and alone == record(4, "")


def test_the_wire_workload_costs_at_most_55_bytes(animd, assets, examples):
    done = run(sys.executable, examples.parent / "tests/bench/wire.py", "--json",
               env={**os.environ, "ANIMD": str(animd), "ANIMD_TEST_ASSETS": str(assets)})
    assert done.returncode == 0, done.stderr
    assert 10 < json.loads(done.stdout)["mean"] <= 55
