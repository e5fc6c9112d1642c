"""A rig whose poses can be worked out by hand, and a handle on a world that plays it.

The joints are root > hips > (spine > arm, leg), and all rest at the origin.
"""
import math

import pytest

from gltf_builder import Builder, turn

JOINTS = ["root", "hips", "spine", "arm", "leg"]
X, Y, Z = [1, 0, 0], [0, 1, 0], [0, 0, 1]


def slide(length, start, end):
    return [(joint, "translation", [0, length], [start, end]) for joint in JOINTS[1:]]


def swing(joint, axis, start, end):
    return [(joint, "rotation", [0, 1], [turn(axis, start), turn(axis, end)])]


def spin(signs):
    keys = [[sign * part for part in turn(Z, 60 * i)] for i, sign in enumerate(signs)]
    return [("spine", "rotation", [0, 0.25, 0.5, 0.75, 1], keys)]


CLIPS = {
    # For 1 s, every joint below the root stands at that x.
    **{f"x{x}": slide(1, [x, 0, 0], [x, 0, 0]) for x in (0, 1, 2, 4, 8, 16)},
    "still": [(joint, "translation", [0], [[3, 0, 0]]) for joint in JOINTS[1:]],
    # These show their own time, in y or in z.
    "second": slide(1, [0, 0, 0], [0, 1, 0]),
    "tenth": slide(0.1, [0, 0, 0], [0, 0.1, 0]),
    "double": slide(2, [0, 0, 0], [0, 0, 2]),
    "half": slide(0.5, [0, 0, 0], [0, 0, 0.5]),
    **{f"roll{angle}": swing("spine", Z, angle, angle) for angle in (0, 90, 178, -178)},
    "pitch90": swing("spine", X, 90, 90),
    "lean": swing("hips", Z, 40, 40),
    "twist": swing("spine", Z, 30, 150),
    "spin": spin([1, 1, 1, 1, 1]),
    "spin_negated": spin([1, -1, 1, -1, 1]),
    "big": [("arm", "scale", [0, 1], [[3, 3, 3], [3, 3, 3]])],
    "grow": [("arm", "scale", [0, 1], [[2, 2, 2], [4, 4, 4]]),
             ("arm", "translation", [0, 1], [[5, 0, 0], [5, 2, 0]])],
    "smile": [("face", "weights", [0, 1], [1, 0, 1, 0])],
    "blink": [("face", "weights", [0, 1], [0, 1, 0, 1])],
    # These move the root: 1 m in 1 s while rising 0.5 m, 2 m in 0.5 s, and a quarter turn.
    "walk": [("root", "translation", [0, 1], [[0, 0, 0], [0, 0.5, 1]])],
    "run": [("root", "translation", [0, 0.5], [[0, 0, 0], [0, 0, 2]])],
    "turn": swing("root", Y, 0, 90),
    "corner": [("root", "translation", [0, 1], [[0, 0, 0], [0, 0, 1]]), *swing("root", Y, 0, 90)],
}


def build_rig(clips):
    gltf = Builder()
    for name, children in zip(JOINTS, ([1], [2, 4], [3], None, None)):
        gltf.node(name, **({"children": children} if children else {}))
    gltf.node("face", mesh=gltf.mesh(2, extras={"targetNames": ["smile", "blink"]}), skin=0)
    gltf.add("skins", joints=list(range(len(JOINTS))))
    for name, channels in clips.items():
        gltf.animation(name)
        for node, *channel in channels:
            gltf.channel([*JOINTS, "face"].index(node), *channel)
    return gltf


def script(body, top="", world=""):
    """The character "rig" with `body` as its settings, and one actor of it, "hero"."""
    return f"""local anim = require "animd"
local clip, state, to, layer = anim.clip, anim.state, anim.to, anim.layer
{top}
anim.character "rig" {{
  model = "rig.glb",
{body}
}}
anim.world {{
  on_start = function(world) world:spawn("rig", {{ name = "hero" }}) end,
{world}
}}
"""


def playing(node, settings=""):
    """A body with one state."""
    return f'{settings}\nlayer "base" {{ state "only" {{ play = {node} }} }},'


# Lua for `top`: traced "a" { ... } is a state whose callbacks emit "+a" and "-a".
TRACED = """
local function traced(name)
  return function(settings)
    settings.on_enter = function(actor) actor:emit("+" .. name) end
    settings.on_leave = function(actor) actor:emit("-" .. name) end
    return state(name)(settings)
  end
end
"""


def near(wanted, tolerance=1e-4):
    return pytest.approx(wanted, abs=tolerance)


def degrees_between(a, b):
    gap = min(math.dist(a, b), math.dist(a, [-part for part in b]))
    return math.degrees(4 * math.asin(gap / 2))


class Stage:
    """A paused world. Its methods concern the actor "hero" unless told otherwise."""

    def __init__(self, daemon):
        self.daemon, self.client = daemon, daemon.connect()
        self.call = self.client.call

    def step(self, ticks=1):
        """Returns (tick, name) for each event, none of which may be an error."""
        events = self.client.step(ticks)
        assert not [event["data"] for event in events if event["name"] == "script.error"]
        return [(event["tick"], event["name"]) for event in events]

    def names(self, ticks=1):
        return [name for _, name in self.step(ticks)]

    def errors(self, ticks=1):
        return [event["data"]["message"] for event in self.client.step(ticks)
                if event["name"] == "script.error"]

    def set(self, actor="hero", **params):
        self.call("actor.set", actor=actor, params=params)

    def go(self, state, actor="hero", **options):
        self.call("actor.go", actor=actor, state=state, **options)

    def get(self, actor="hero"):
        return self.call("actor.get", actor=actor)

    def layer(self, name="base", actor="hero"):
        return self.get(actor)["layers"][name]

    def state(self, layer="base"):
        return self.layer(layer)["state"]

    def pose(self, space="local", actor="hero"):
        return self.call("actor.pose", actor=actor, space=space)

    def position(self, joint="hips", space="local"):
        return self.pose(space)["joints"][joint]["position"]

    def rotation(self, joint="spine", space="local"):
        return self.pose(space)["joints"][joint]["rotation"]

    def x(self, joint="hips"):
        return self.position(joint)[0]

    def track(self, ticks, axis=0):
        """One coordinate of the hips after each tick."""
        ask = ("actor.pose", {"actor": "hero", "space": "local", "joints": ["hips"]})
        poses = self.client.batch(*[("world.step", {}), ask] * ticks)[1::2]
        return [pose["joints"]["hips"]["position"][axis] for pose in poses]

    def ticks_until(self, state, limit=200, layer="base"):
        for ticks in range(1, limit + 1):
            self.step()
            if self.state(layer) == state:
                return ticks
        return None

    def explain(self):
        return self.call("actor.explain", actor="hero")

    def reload(self, text):
        self.daemon.script.write_text(text)
        self.daemon.touch()
        self.call("world.reload")
