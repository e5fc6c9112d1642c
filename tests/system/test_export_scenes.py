"""Exports and predictions, at every tick, of actors that use levels, movers, warps, time scales,
sequences, pairs and held weapons. The expected values are those of a world that was left alone."""
import base64
import ctypes
import random
from ctypes import byref, c_int32, c_void_p

import pytest

from sim_library import Sim

SCRIPT = """
local anim = require "animd"
local clip, state, to, vec3 = anim.clip, anim.state, anim.to, anim.vec3
local function once(name, play, speed)
  return state(name) { play = play, speed = speed, to "move" { at_end = 0.1, curve = "inertial" } }
end
anim.character "hero" {
  model = "mannequin_fighter.glb", root_motion = "apply", team = "side",
  params = { stick = vec3(), speed = anim.float { smooth = 0.1 }, side = anim.int(1), goal = vec3(),
             pace = 2, grounded = true, landed = anim.trigger {}, done = false },
  anim.mover "body" { velocity = "stick", speed = "speed", acceleration = 20, turn_speed = 400,
                      grounded = "grounded", landed = "landed", solid = true },
  anim.layer "base" {
    state "move" { play = anim.blend1d { by = "speed", { 0, clip "idle" }, { 1.4, clip "walk" } } },
    once("cut", clip "attack" { loop = false, events = { { "hit", from = 0.1, to = 0.7 } } },
         anim.once "pace"),
    once("lunge", clip "lunge" { loop = false, warps = {
      { from = 0.1, to = 0.4, target = { actor = "mate" }, stop_short = 1, face = true } } }),
    once("vault", clip "vault" { loop = false, root_motion_y = true, warps = {
      { from = 0.1, to = 0.9, target = anim.once "goal" } } }, 2),
    once("thrown", clip "jump" { loop = false }),
  },
  anim.sequence "errand" { done = "done",
    anim.race { anim.walk { to = "goal" }, anim.wait(0.3) },
    anim.parallel { anim.play "cut", anim.wait { event = "ring", timeout = 0.4 } },
  },
  on_event = function(actor, event)
    if event.name == "stop" or event.name == "weapon.blocked" then actor:hit_stop(0.05) end
    if event.name == "wind" then actor:after(0.11, "ring"); actor:after(0.2, "late") end
    if event.name == "ring" and actor:random() < 0.5 then actor:cancel "late" end
  end,
  anim.stride "stride" {},
  anim.feet "feet" { lock = true },
  anim.chain "tail" { root = "ponytail1", stiffness = 1 },
  anim.hair "lock" { joint = "head", strands = function()
    return { { vec3(0, 1.7, 0), vec3(0, 1.7, -0.1), vec3(0, 1.6, -0.2) } }
  end },
  anim.hitbox "trunk" { joint = "hips", to = "head", radius = 0.25 },
}
anim.character "sword" {
  anim.weapon "blade" { to_offset = { 0, 0, 0.8 }, radius = 0.03, during = "hit" },
}
anim.character "lift" {
  vars = { time = 0 },
  on_tick = function(actor, dt)
    actor.vars.time = actor.vars.time + dt
    actor.position = vec3(-6, 0.3 + 0.2 * math.sin(2 * actor.vars.time), -2)
    actor.rotation = anim.turn(20 * actor.vars.time)
  end,
}
anim.world {
  share = true,
  anim.level "course" { model = "course.glb" },
  anim.level "lift" { model = "lift.glb", actor = "lift" },
  on_start = function(world)
    -- first
    world:spawn("lift", { name = "lift", position = { -6, 0.3, -2 } })
    local ann = world:spawn("hero", { name = "ann", position = { -6, 0.3, -2 } })
    world:spawn("hero", { name = "mate", position = { -5, 0, -0.5 }, params = { side = 2 } })
    world:spawn("sword", { name = "sword" }):attach(ann, { socket = "rightHand" })
  end,
}
"""
CAST = ["lift", "ann", "mate", "sword"]
ON_LIFT, AT_WALL, ON_STAIRS = [-6, 0.6, -2], [-6, 0, -0.32], [0, 0.45, -7.12]
TICKS = 240


def random_input(dice):
    def near(place):
        return [place[0] + dice.uniform(-1, 1), place[1], place[2] + dice.uniform(-1, 1)]
    return dice.choice([
        ("actor.set", {"params": {"stick": near([0, 0, 0]), "goal": near(AT_WALL),
                                  "pace": dice.uniform(1, 3), "side": dice.choice([1, 2])}}),
        ("actor.set", {"time_scale": dice.choice([1, 1, 0.3, 1.7])}),
        ("actor.set", {"launch": near([0, 2, 0])}),
        ("actor.set", {"move": near([0, 0, 0])}),
        ("actor.set", {"position": dice.choice([ON_LIFT, AT_WALL, ON_STAIRS]),
                       "rotation": [0, 0, 0, 1], "teleport": dice.random() < 0.5}),
        ("actor.go", {"state": "cut"}),
        ("actor.go", {"state": dice.choice(["lunge", "vault"])}),
        ("actor.send", {"name": dice.choice(["stop", "wind"])}),
        (dice.choice(["actor.start", "actor.start", "actor.stop"]), {"sequence": "errand"}),
        ("actor.pair", {"partner": "mate", "state": "cut", "partner_state": "thrown"}),
    ])


def random_inputs(seed):
    """For each tick, a list."""
    dice = random.Random(seed)
    return [[random_input(dice)] if dice.random() < 0.12 else [] for _ in range(TICKS)]


def cut_from(place, **later):
    start = [("actor.set", {"position": place, "teleport": True}), ("actor.go", {"state": "cut"})]
    return [start, *[[]] * 8, [("actor.set", later)], *[[]] * 15]


PLAYS = {
    "blocked by the wall": cut_from(AT_WALL),
    "moved through the wall": cut_from([-4.2, 0, 0.55], position=[-4.2, 0, -1.2]),
    "teleported past the wall": cut_from([-4.2, 0, 0.55], position=[-4.2, 0, -1.2], teleport=True),
    **{f"random {seed}": random_inputs(seed) for seed in (0, 2)},
}


def give(client, inputs):
    for method, params in inputs:
        client.call(method, actor="ann", **params)


def exports(client):
    return [each["state"] for each in
            client.batch(*[("actor.export", {"actor": name}) for name in CAST])]


def outcome(client):
    """Of the next tick, less the world's time, which a weapon's events hold."""
    events = [(event["actor"], event["name"], {**(event["data"] or {}), "time": 0})
              for event in client.step()]
    states = [base64.b64decode(state) for state in exports(client)]
    return events, [b"weapon." in state or state for state in states]


@pytest.mark.parametrize("play", PLAYS)
def test_they_go_on_alike_from_any_tick_in_another_world(serve, examples, play):
    here = serve(SCRIPT, "--assets", examples).connect()
    there = serve(SCRIPT.replace("-- first", 'world:spawn "sword"'), "--assets", examples).connect()
    there.step(1000)
    for tick, inputs in enumerate(PLAYS[play]):
        give(here, inputs)
        states = exports(here)
        there.step(2)
        there.batch(*[("actor.import", {"actor": name, "state": state})
                      for name, state in zip(CAST, states)])
        assert exports(there) == states, tick
        assert outcome(there) == outcome(here), tick


@pytest.mark.once
@pytest.mark.parametrize("play", PLAYS)
def test_they_are_predicted_from_any_tick(serve, examples, animd, play):
    server = serve(SCRIPT, "--assets", examples).connect()
    path = str(examples / "shared.lua")
    sim = Sim(ctypes.CDLL(str(animd.parent / "libanimd-sim.so")), {path: SCRIPT}, flags=1)
    sim.load(path)

    def check():
        return base64.b64decode(server.call("prediction.check", actors=CAST)["state"])

    for tick, inputs in enumerate(PLAYS[play]):
        give(server, inputs)
        state = check()
        sim.load_prediction(state, len(state))
        sim.step(1)
        server.step()
        data, size = c_void_p(), c_int32()
        sim.save_prediction(byref(data), byref(size))
        assert ctypes.string_at(data, size.value) == check(), tick
    sim.close()


def test_one_on_a_lift_that_is_not_predicted_is_led(serve, examples):
    server = serve(SCRIPT, "--assets", examples).connect()
    server.step(5)
    assert server.call("prediction.check", actors=["ann", "mate"])["led"] == ["ann"]
    assert "led" not in server.call("prediction.check", actors=CAST)
