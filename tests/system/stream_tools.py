"""What the tests of the pose stream share."""
import math
import subprocess

import numpy as np
import pytest

from wire_reference import Decoder, as_f32, read_header

SCRIPT = """
local anim = require "animd"
local clip, state, to = anim.clip, anim.state, anim.to

anim.character "walker" {
  model = "mannequin.glb",
  params = { speed = 0, count = anim.int(0), alert = false, aim = anim.vec3(0, 0, 1),
             wave = anim.trigger {} },
  vars = { noise = 0 },
  root_motion = "report",
  on_tick = function(actor)
    if actor.vars.noise > 0 then actor:emit("noise", ("x"):rep(actor.vars.noise)) end
    if actor.vars.fail then error("on purpose") end
  end,
  anim.layer "base" {
    state "move" {
      play = anim.blend1d { by = "speed",
        { 0, clip "walk" { events = { { "step", at = 0.1 } },
                           curves = { grip = { { 0, 0 }, { 1, 9 } } } } },
        { 4, clip "run" } },
      to "wave" { on = "wave", fade = 0.5 },
    },
    state "wave" { play = clip "wave" },
  },
  anim.chain "tail" { root = "ponytail1", stiffness = 2, damping = 2 },
}

anim.character "statue" { model = "mannequin.glb", scale = 3, params = { size = 1, speed = 0 } }

anim.world {
  on_start = function(world)
    world:spawn("walker", { name = "ann" })
    world:spawn("walker", { name = "bob", position = { 5, 0, 0 }, params = { speed = 4 } })
  end,
}
"""

# Its ticks are too short for all that readers may ask of them.
BRISK = """
local anim = require "animd"
anim.character "still" { model = "mannequin.glb" }
anim.character "noisy" { model = "mannequin.glb",
  on_tick = function(actor) for _ = 1, 40 do actor:emit("noise") end end }
anim.world { tick_rate = 1000, rollback = 0 }
"""


@pytest.fixture(name="daemon")
def daemon_fixture(serve, examples):
    return serve(SCRIPT, "--assets", examples)


@pytest.fixture(name="client")
def client_fixture(daemon):
    return daemon.connect()


class Frames:
    """One subscription of a plain client, in any format."""

    def __init__(self, client, **params):
        self.client, self.decoder, self.headers = client, Decoder(), []
        self.is_json = params.get("format") == "json"
        self.id = client.call("subscribe", **params)["subscription"]

    def take_messages(self):
        """The binary frames that have arrived since the last take."""
        own = [each for each in self.client.binary if read_header(each).subscription == self.id]
        self.client.binary = [each for each in self.client.binary
                              if read_header(each).subscription != self.id]
        self.headers += map(read_header, own)
        return own

    def take(self):
        if not self.is_json:
            return [self.decoder.decode(message) for message in self.take_messages()]
        own = [each for each in self.client.notifications
               if each["method"] == "frame" and each["params"]["subscription"] == self.id]
        self.client.notifications = [each for each in self.client.notifications
                                     if not any(each is taken for taken in own)]
        return [as_f32(each["params"]) for each in own]

    def last(self):
        return self.take()[-1]


def turn(q):
    x, y, z, w = np.array(q) / np.linalg.norm(q)
    return np.array([[1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
                     [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
                     [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)]])


def world_joints(actor, rig):
    """Each joint's position and rotation matrix, from a decoded frame."""
    placed = turn(actor["rotation"])
    frames = {-1: (np.array(actor["position"], float), placed * rig["scale"], placed)}
    for index, (name, parent) in enumerate(zip(rig["joints"], rig["parents"])):
        origin, axes, rotation = frames[parent]
        joint = actor["joints"][name]
        local = turn(joint["rotation"])
        frames[index] = (origin + axes @ joint["position"], axes @ (local * joint["scale"]),
                         rotation @ local)
    return {name: (frames[index][0], frames[index][2]) for index, name in enumerate(rig["joints"])}


def assert_close(client, frames, frame, name, precision=0.001):
    """The decoded actor against the daemon's own world-space pose."""
    actor = frame["actors"][name]
    rig = next(rig for rig in frames.decoder.rigs if rig["character"] == actor["character"])
    pose = client.call("actor.pose", actor=name)
    assert pose["tick"] == frame["tick"]
    for joint, (position, rotation) in world_joints(actor, rig).items():
        truth = pose["joints"][joint]
        shift, twist = position - truth["position"], rotation - turn(truth["rotation"])
        assert np.linalg.norm(shift) + 0.03 * np.linalg.norm(twist, 2) <= precision, joint
        assert np.linalg.norm(twist, 2) <= math.radians(0.5), joint
    for morph, weight in actor["morphs"].items():
        assert abs(weight - pose["morphs"][morph]) <= 1 / 255, morph


def run(*command, **options):
    return subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          timeout=600, **options)
