"""Plays tests/ports/world.lua, which uses everything, on a daemon or through the library."""
import json
import os
import subprocess
from pathlib import Path

import numpy

FOLDER = Path(__file__).resolve().parents[1] / "ports"
STEPS = [line.split(" ", 1) for line in (FOLDER / "steps.txt").read_text().splitlines()]


def rounded(joints):
    return numpy.array(joints, dtype=numpy.float32).tolist()


def joints_of(client, name):
    joints = client.call("actor.pose", actor=name, space="world")["joints"].values()
    return rounded([joint["position"] + joint["rotation"] for joint in joints])


def on_daemon(serve, examples, **options):
    """The hash and the poses after each step, and at the end the world's vars."""
    client = serve(FOLDER / "world.lua", "--assets", examples, "--limit", "load-time=600s",
                   **options).connect()
    outcome = []
    for method, params in STEPS:
        client.call(method, **json.loads(params))
        if method == "world.step":
            world = client.call("world.get")
            outcome.append({"hash": world["hash"]}
                           | {name: joints_of(client, name) for name in world["actors"]})
    return [*outcome, world["vars"]]


def on_library(command, examples, **environment):
    """The same, from a build of play.c."""
    text = subprocess.check_output([*command, "world.lua", FOLDER / "steps.txt", FOLDER, examples],
                                   env=os.environ | environment)
    *steps, world_vars = map(json.loads, text.splitlines())
    return [*({key: value if key == "hash" else rounded(value) for key, value in step.items()}
              for step in steps), world_vars]


def assert_same(found, expected):
    """Lua's results come first, since they say more than a hash."""
    assert found[-1]["library"] == expected[-1]["library"]
    assert [step["hash"] for step in found[:-1]] == [step["hash"] for step in expected[:-1]]
    assert found == expected
