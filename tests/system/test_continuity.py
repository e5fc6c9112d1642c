"""Real characters under random transitions, interruptions, blends, IK targets and teleports. No
joint may move in a tick by much more than its clips, its fades and its targets explain."""
import json
import math
import random
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest

from gltf_builder import turn

TICKS, WEIGHT_STEP = 600, 0.03


@dataclass
class Cast:
    model: str
    shots: list  # played once each
    loops: list  # blended


CASTS = {
    "mannequin": Cast("mannequin.glb", ["jump", "attack", "wave", "walk_back"],
                      ["idle", "walk", "run", "strafe_left"]),
    "knight": Cast("characters/Knight.glb",
                   ["2H_Melee_Attack_Spin", "Death_B", "Dodge_Left", "Lie_Down", "Cheer"],
                   ["Idle", "2H_Melee_Attack_Spinning", "Running_A", "Lie_Idle"]),
    "quaternius": Cast("characters/AnimationLibrary_Godot_Standard.gltf",
                       ["Roll", "Sword_Attack", "Death01", "Jump_Start", "Sitting_Enter"],
                       ["Idle_Loop", "Swim_Fwd_Loop", "Sprint_Loop", "Dance_Loop"]),
}


def script(cast, parts):
    shots = "".join(f'state "{name}" {{ play = clip "{name}" {{ loop = false }} }},'
                    for name in cast.shots)
    loops = "".join(f'state "{name}" {{ play = clip "{name}" }},' for name in cast.loops)
    a, b, c, d = (f'clip "{name}"' for name in cast.loops)
    return f"""local anim = require "animd"
local clip, state, layer = anim.clip, anim.state, anim.layer
local function character(name, parts)
  anim.character(name) {{ model = "{cast.model}", parts,
    params = {{ x = 0, y = 0, upper = 0, gazing = 1, reaching = 1,
                gaze = anim.vec3(0, 1, 3), hand = anim.vec3(0, 1, 1) }},
    layer "base" {{ {shots} {loops}
      state "line" {{ play = anim.blend1d {{ by = "x", {{ 0, {a} }}, {{ 1, {b} }} }} }},
      state "plane" {{ play = anim.blend2d {{ by = {{ "x", "y" }},
        {{ 0, 0, {a} }}, {{ 1, 0, {b} }}, {{ 0, 1, {c} }}, {{ 1, 1, {d} }} }} }} }},
    layer "upper" {{ mask = {{ "{parts['torso'][1]}" }}, weight = "upper",
                     state "none" {{}}, {shots} }},
  }}
end
character("plain", {{}})
character("rigged", {{
  anim.ik "gaze" {{ solver = "look_at", root = "{parts['torso'][-1]}", tip = "{parts['head'][-1]}",
                    target = "gaze", weight = "gazing", space = "model" }},
  anim.ik "hand" {{ solver = "two_bone", part = "left_arm", target = "hand", weight = "reaching",
                    space = "model" }},
  anim.chain "leg" {{ root = "{parts['right_leg'][1]}", stiffness = 6, damping = 20 }},
}})"""


class Track:
    """Local transforms, by tick and joint."""

    def __init__(self, poses):
        self.names = list(poses[0]["joints"])
        self.rotations, self.positions = (
            np.array([[joint[key] for joint in pose["joints"].values()] for pose in poses])
            for key in ("rotation", "position"))
        self.turns = degrees_apart(self.rotations[1:], self.rotations[:-1])
        self.moves = np.linalg.norm(np.diff(self.positions, axis=0), axis=2)

    def indices(self, names):
        return [self.names.index(name) for name in names]


def degrees_apart(a, b):
    chord = np.minimum(np.linalg.norm(a - b, axis=-1), np.linalg.norm(a + b, axis=-1))
    return np.degrees(4 * np.arcsin(chord / 2))


def record(client, actors, calls_by_tick):
    """A track for each actor."""
    asks = [("actor.pose", {"actor": actor, "space": "local"}) for actor in actors]
    results = client.batch(*(call for calls in calls_by_tick
                             for call in (*calls, ("world.step", {}), *asks)))
    poses = [result for result in results if "joints" in result]
    return [Track(poses[i::len(actors)]) for i in range(len(actors))]


def clip_track(client, name, seconds):
    client.call("actor.spawn", character="plain", name="solo")
    start = [("actor.go", {"actor": "solo", "state": name, "fade": 0})]
    track, = record(client, ["solo"], [start] + [[]] * (math.ceil(60 * seconds) + 2))
    client.call("actor.despawn", actor="solo")
    return track


class Layer:
    """Goes to random states, and knows which clips may be playing and how fast it is fading."""

    def __init__(self, name, states, first):
        self.name, self.states, self.state = name, states, first
        self.clips, self.ticks_left, self.fade_ticks = set(states[first]), 0, math.inf

    def tick(self, dice):
        self.ticks_left -= 1
        if self.ticks_left < -1:
            self.clips, self.fade_ticks = set(self.states[self.state]), math.inf
        if dice.random() > 1 / 25:
            return []
        self.state, fade = dice.choice(list(self.states)), dice.choice([0.2, 0.2, 0.4, 1])
        self.clips |= set(self.states[self.state])
        self.ticks_left = max(self.ticks_left, 60 * fade)
        self.fade_ticks = min(self.fade_ticks, 60 * fade)
        return [{"layer": self.name, "state": self.state, "fade": fade, "restart": True,
                 "curve": dice.choice(["linear", "linear", "inertial"])}]


def wander(dice, low, high):
    """A weight that drifts, and rests at its ends."""
    value, step = dice.uniform(0, 1), 0
    while True:
        step = dice.uniform(-WEIGHT_STEP, WEIGHT_STEP) if dice.random() < 1 / 20 else step
        value = min(max(value + step, low), high)
        yield min(max(value, 0), 1)


def orbit(dice, centre, radius):
    """Great circles at 3 degrees a tick, which pass behind and overhead."""
    way = np.array([0.0, 0, 1])
    while True:
        side = np.cross(way, [dice.gauss(0, 1) for _ in range(3)])
        side /= np.linalg.norm(side)
        for angle in np.radians(3 * np.arange(dice.randint(20, 120))):
            now = way * math.cos(angle) + side * math.sin(angle)
            yield (centre + radius * now).tolist()
        way = now


def random_story(seed, cast, height):
    """The calls of each tick, and what explains motion in it: clips, and a speed of weights."""
    dice, shots = random.Random(seed), {name: [name] for name in cast.shots}
    layers = [Layer("base", {**shots, "line": cast.loops[:2], "plane": cast.loops}, cast.shots[0]),
              Layer("upper", {"none": [], **shots}, "none")]
    params = {**{name: wander(dice, -0.2, 1.2) for name in ("x", "y", "upper")},
              **{name: wander(dice, -0.2, 2) for name in ("gazing", "reaching")},
              "gaze": orbit(dice, np.array([0, height, 0]), 3),
              "hand": orbit(dice, np.array([0.2, height, 0]), 0.45)}
    for _ in range(TICKS):
        values = {name: next(source) for name, source in params.items()}
        calls = [("actor.set", {"params": values}),
                 *(("actor.go", go) for layer in layers for go in layer.tick(dice))]
        calls = [(method, {**given, "actor": actor}) for method, given in calls
                 for actor in ("plain", "rigged", "jumper")]
        if dice.random() < 1 / 30:
            calls.append(("actor.set", {
                "actor": "jumper", "position": [dice.uniform(-20, 20), 0, dice.uniform(-20, 20)],
                "rotation": turn([0, 1, 0], dice.uniform(0, 360)), "teleport": True}))
        yield (calls, set().union(*(layer.clips for layer in layers)),
               WEIGHT_STEP + sum(1 / layer.fade_ticks for layer in layers))


def assert_within(found, bound, names, what):
    tick, joint = np.unravel_index(np.argmax(found - bound), found.shape)
    assert found[tick, joint] <= bound[tick, joint], f"{names[joint]} {what} in tick {tick + 2}"


def check_graph(plain, clips, story):
    """A blend may double a clip's speed. A change of weight takes a joint at most half a turn, or
    across all the places that its clips give it, and as much again if it must go the long way."""
    places = np.concatenate([track.positions for track in clips.values()])
    span = np.linalg.norm(np.ptp(places, axis=0), axis=1)
    for what, whole in ("turns", 180), ("moves", span):
        speeds = {name: getattr(track, what).max(axis=0) for name, track in clips.items()}
        bound = [2 * np.max([speeds[name] for name in playing], axis=0) + 2 * whole * fading + 1e-5
                 for _, playing, fading in story[1:]]
        assert_within(getattr(plain, what), np.array(bound), plain.names, what)


def ancestors(parents, joint):
    while joint := parents[joint]:
        yield joint


def check_ik(plain, rigged, model):
    """Targets, weights and catching up turn a gaze by at most 20 degrees in a tick. A limb takes
    45, since an elbow is fast near full stretch. A solver may also multiply the motion of the
    joints that carry its chain, and the chain's own animation."""
    parts = model["avatar"]["parts"]
    parents = {joint["name"]: joint["parent"] for joint in model["joints"]}
    for chain, own in (([parts["torso"][-1], *parts["head"]], 20), (parts["left_arm"], 45)):
        above = list(ancestors(parents, chain[0]))
        carried = (rigged.turns[:, rigged.indices(above)].sum(axis=1)
                   + plain.turns[:, plain.indices(chain)].sum(axis=1))
        found = rigged.turns[:, rigged.indices(chain)]
        assert_within(found, np.broadcast_to(own + 4 * carried[:, None], found.shape), chain,
                      "is turned by IK")


def check_character(serve, animd, folder, cast, seeds):
    model = json.loads(subprocess.check_output([animd, "inspect", "--json", folder / cast.model]))
    parts = model["avatar"]["parts"]
    client = serve(script(cast, parts), "--assets", folder).connect()
    clips = {clip["name"]: clip_track(client, clip["name"], clip["duration"])
             for clip in model["clips"] if clip["name"] in cast.shots + cast.loops}
    actors = {"plain": "plain", "rigged": "rigged", "jumper": "rigged"}
    for seed in seeds:
        for name, character in actors.items():
            client.call("actor.spawn", character=character, name=name)
        shoulder = client.call("actor.pose", actor="plain")["joints"][parts["left_arm"][0]]
        story = list(random_story(seed, cast, shoulder["position"][1]))
        plain, rigged, jumper = record(client, list(actors), [calls for calls, _, _ in story])
        check_graph(plain, clips, story)
        check_ik(plain, rigged, model)
        assert degrees_apart(jumper.rotations, rigged.rotations).max() < 0.5, "a teleport is felt"
        client.batch(*(("actor.despawn", {"actor": name}) for name in actors))


SEEDS = [range(2), pytest.param(range(2, 40), marks=pytest.mark.slow)]


@pytest.mark.parametrize("seeds", SEEDS, ids=["few", "many"])
def test_the_mannequin_never_pops(serve, animd, examples, seeds):
    check_character(serve, animd, examples, CASTS["mannequin"], seeds)


@pytest.mark.parametrize("seeds", SEEDS, ids=["few", "many"])
@pytest.mark.parametrize("name", ["knight", "quaternius"])
def test_characters_that_spin_and_roll_never_pop(serve, animd, assets, name, seeds):
    check_character(serve, animd, assets, CASTS[name], seeds)
