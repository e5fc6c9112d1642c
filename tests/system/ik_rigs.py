"""Rigs with awkward axes for the IK tests, and a way to drive their actors and read many poses."""
import numpy as np

from gltf_builder import Builder
from gltf_reference import multiply, unit

MM = 1e-3


def rotate(q, v):
    q, v = unit(q), np.asarray(v, float)
    return v + 2 * np.cross(q[:3], np.cross(q[:3], v) + q[3] * v)


def inverse(q):
    return unit(q) * [-1, -1, -1, 1]


def direction(v):
    return np.asarray(v, float) / np.linalg.norm(v)


def line_rig(points, seed=None, base=None, beside=()):
    """The joint "base", then j0, j1... at `points` in its space. With a seed, each has axes of its
    own. `beside` lists (name, number of its parent, point) for joints off the line."""
    dice, gltf = np.random.default_rng(seed), Builder()
    placed = {"base": (gltf.node("base", **(base or {})), np.zeros(3), np.array([0, 0, 0, 1.0]))}
    joints = [(f"j{i}", f"j{i - 1}" if i else "base", point) for i, point in enumerate(points)]
    for name, parent, point in joints + [(name, f"j{i}", point) for name, i, point in beside]:
        above, origin, axes = placed[parent]
        own = unit(dice.normal(size=4)) if seed is not None else axes
        node = gltf.node(name, translation=rotate(inverse(axes), point - origin).tolist(),
                         rotation=multiply(inverse(axes), own).tolist())
        gltf.json["nodes"][above].setdefault("children", []).append(node)
        placed[name] = (node, np.array(point, float), own)
    gltf.add("skins", joints=[node for node, _, _ in placed.values()])
    return gltf


class Pose:
    def __init__(self, result):
        self.joints, self.curves = result["joints"], result.get("curves")
        self.morphs = result["morphs"]

    def at(self, name):
        return np.array(self.joints[name]["position"])

    def turn(self, name):
        return np.array(self.joints[name]["rotation"])

    def line(self, count):
        return np.array([self.at(f"j{i}") for i in range(count)])

    def turn_from(self, other, name):
        """The rotation that takes a joint from the other pose to this one."""
        return multiply(self.turn(name), inverse(other.turn(name)))


def pose_of(client, actor="a", **params):
    return Pose(client.call("actor.pose", actor=actor, **params))


def poses_after(client, changes, actor="a", **params):
    """The pose one tick after each of these actor.set calls."""
    calls = []
    for change in changes:
        calls += [("actor.set", {"actor": actor, **change}), ("world.step", {}),
                  ("actor.pose", {"actor": actor, **params})]
    results = client.batch(*calls)
    assert not [event for result in results[1::3] for event in result["events"]
                if event["name"] == "script.error"]
    return [Pose(result) for result in results[2::3]]


def reaching(client, targets, **params):
    """The pose for each value of the param "target"."""
    changes = [{"params": {"target": np.asarray(target, float).tolist()}} for target in targets]
    return poses_after(client, changes, **params)


def mannequin(parts, top="", world=""):
    """A script with the character "man", and one actor of it, "a"."""
    return f"""local anim = require "animd"
local function playing(clip) return anim.layer "base" {{ anim.state "s" {{ play = clip }} }} end
{top}
anim.character "man" {{ model = "mannequin.glb",
{parts}
}}
anim.world {{ on_start = function(world) world:spawn("man", {{ name = "a" }}) end, {world} }}"""
