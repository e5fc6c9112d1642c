"""Random input thrown at a nested graph. The script checks each tick from inside, for speed."""
import random
import re
from pathlib import Path

import pytest

from rigs import near, script

TICKS = 100_000
SEEDS = [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 9))]

# Clips stand at an x from 0 to 16. Their curve "one" blends to the sum of the weights.
TOP = """
local function held(name, settings)
  settings = settings or {}
  settings.curves = { one = 1 }
  return clip(name)(settings)
end

local function swing(name, loop)
  return held(name, { loop = loop, events = { { "hit", from = 0.2, to = 0.6 } } })
end

local function paired(name)
  return function(settings)
    function settings.on_enter(actor, info)
      assert(not actor.vars.active[info.state], "entered twice")
      actor.vars.active[info.state], actor.vars.entries[name] = true, true
      actor.vars.entered = actor.vars.entered + 1
    end
    function settings.on_stay(actor, info)
      assert(actor.vars.active[info.state], "stays without having entered")
    end
    function settings.on_leave(actor, info)
      assert(actor.vars.active[info.state], "left without having entered")
      actor.vars.active[info.state] = nil
    end
    return state(name)(settings)
  end
end

local NAMES = { "idle", "strafe", "pick", "rise", "fall", "hurt", "ground", "air" }

local function throw_input(actor)
  local roll, params = actor:random(60), actor.params
  if roll <= 4 then
    params[({ "jump", "dodge", "ouch", "wave" })[roll]] = actor:random() < 0.8
  elseif roll <= 7 then
    params[({ "x", "y", "w" })[roll - 4]] = actor:random() * 3 - 1
  elseif roll == 8 then
    params.n = actor:random(0, 2)
  elseif roll == 9 then
    actor:go(NAMES[actor:random(#NAMES)], { fade = 0.5, restart = actor:random() < 0.5 })
  end
end

local function measure(actor)
  local vars, x = actor.vars, actor:joint("hips").position.x
  vars.jump, vars.x = math.max(vars.jump, math.abs(x - vars.x)), x
  vars.weight_error = math.max(vars.weight_error, math.abs(actor:curve "one" - 1))
  assert(x > -1e-4 and x < 16 + 1e-4, "outside the clips")
end
"""

BODY = """
params = { x = anim.float { smooth = 1, min = 0, max = 1 }, n = anim.int(0),
  y = anim.float { smooth = 1, min = 0, max = 1 }, w = anim.float { smooth = 1, min = 0, max = 1 },
  jump = anim.trigger { buffer = 0.2 }, dodge = anim.trigger {}, ouch = anim.trigger {},
  wave = anim.trigger {} },
vars = { active = {}, entries = {}, entered = 0, open = 0, x = 0, jump = 0, weight_error = 0 },
on_tick = function(actor) measure(actor); throw_input(actor) end,
on_event = function(actor, event)
  actor.vars.open = actor.vars.open + (event.name == "hit" and 1 or -1)
  assert(actor.vars.open == 0 or actor.vars.open == 1, "a range does not pair")
end,
layer "base" {
  to "hurt" { on = "ouch", fade = 0.5, restart = true, freeze = true },
  paired "ground" { resume = true,
    to "air" { on = "jump", fade = 0.5, interruptible = false },
    paired "idle" { play = anim.blend1d { by = "x", { 0, swing "x0" }, { 1, swing "x8" } },
      to "strafe" { when = { y = anim.above(0.5) }, sync = true, fade = 0.5 } },
    paired "strafe" { speed = function(actor) return actor.params.x * 4 - 2 end,
      play = anim.blend2d { by = { "x", "y" },
        { 0, 0, swing "x2" }, { 1, 0, held "x4" }, { 0, 1, swing "x8" }, { 1, 1, held "x4" } },
      to "pick" { on = "dodge", fade = 0.6, curve = { 0.3, 0.2, 0.7, 0.8 } },
      to "idle" { when = { y = anim.below(0.4) }, fade = 0.5 } },
    paired "pick" { play = anim.select { by = "n", fade = 2,
        { 0, held "x0" }, { 1, anim.random { held "x4", held "x16" } }, { 2, held "x8" } },
      to "idle" { window = { 0.9, 0.1 }, when = { n = 0 }, fade = 0.5 } } },
  paired "air" {
    paired "rise" { play = swing("x16", false), to "fall" { at_end = 0.4, fade = 0.5 } },
    paired "fall" { play = held "x1", to "ground" { on = "dodge", fade = 0.5 } } },
  paired "hurt" { play = swing("x16", false), to "ground" { at_end = 0.5, fade = 0.5 } } },
layer "arms" { mask = { arm = 0.5 }, weight = "w",
  paired "free" { to "greet" { on = "wave", curve = "inertial" } },
  paired "greet" { play = held "x2", to "free" { at_end = 0.2 } } },
"""

# In a tick, a fade of 0.5 s moves 1/30 of the range of 16. Within a state, the select moves 1/120
# of it, and the blend spaces at most 1/60 of their slopes of 6 and 4.
LONGEST_JUMP = 16 / 30 + (6 + 4) / 60


def resident_kilobytes(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1])


@pytest.mark.parametrize("seed", SEEDS)
def test_random_input_keeps_the_graph_sound(play, animd, seed):
    stage = play(BODY, TOP, f"seed = {seed}")
    memory = []
    for _ in range(TICKS // 500):
        stage.step(500)
        memory.append(resident_kilobytes(stage.daemon))
        layers = stage.explain()["layers"].values()
        for layer in layers:
            weights = [source["weight"] for source in layer["playing"]]
            assert len(weights) <= 4 and sum(weights) + layer["merged_weight"] == near(1, 1e-5)
            for source in layer["playing"]:
                assert sum(clip["weight"] for clip in source["clips"]) == near(
                    source["state"] != "free", 1e-5)
        paths = [layer["state"] for layer in layers]
        assert set(stage.get()["vars"]["active"]) == {*paths, paths[0].split("/")[0]}

    seen, growth = stage.get()["vars"], max(memory) - max(memory[:len(memory) // 5])
    assert len(seen["entries"]) == 10 and seen["entered"] > TICKS / 20
    assert 0.5 < seen["jump"] <= LONGEST_JUMP and seen["weight_error"] < 1e-5
    # A sanitizer holds freed memory back, and looks for leaks itself.
    assert growth < 256 or re.search(rb"__[at]san_init", animd.read_bytes())


WATCH_SPINE = """vars = { jump = 0, turn = 0 }, on_tick = function(actor)
  local vars, now = actor.vars, actor:joint "spine"
  local before = vars.before or now
  local turn = now.rotation * before.rotation:inverse()
  vars.jump = math.max(vars.jump, (now.position - before.position):length())
  vars.turn = math.max(vars.turn, math.deg(2 * anim.vec3(turn.x, turn.y, turn.z):length()))
  vars.before = now
end,"""
NODES = ["nil", 'clip "x1"', 'clip "x8"', 'clip "roll90"', 'clip "second" { loop = false }',
         'anim.blend { { 1, clip "x4" }, { 2, clip "lean" } }',
         'anim.additive { base = clip "x2", add = clip "twist" { loop = false } }']
LAYERS = {"base": "", "over": "weight = 0.7,", "upper": 'mask = { "spine" }, space = "model",',
          "added": 'mode = "additive", weight = 0.5,'}


def random_graph(dice):
    """Each layer has a state "s0", and some of "s1" to "s5"."""
    body = WATCH_SPINE
    for name, settings in LAYERS.items():
        states = [f'state "s{n}" {{ play = {dice.choice(NODES)} }}'
                  for n in range(6) if n == 0 or dice.random() < 0.8]
        body += f'layer "{name}" {{ {settings} {", ".join(states)} }},\n'
    return body


@pytest.mark.parametrize("seed", SEEDS)
def test_no_mix_of_fades_and_reloads_makes_the_pose_pop(play, seed):
    """Ticks are so short here that all true motion is tiny, while a pop would keep its size."""
    dice, rate = random.Random(seed), "tick_rate = 10000"
    stage = play(random_graph(dice), world=rate)
    for _ in range(30):
        layers = stage.call("character.describe", character="rig")["layers"]
        for _ in range(12):
            for layer in dice.sample(layers, 2):
                stage.go(dice.choice(layer["states"])["path"], layer=layer["name"], fade=0.3,
                         restart=dice.random() < 0.3,
                         curve=dice.choice(["linear", "linear", "inertial"]))
            stage.step(dice.choice([1, 100, 400]))
        stage.reload(script(random_graph(dice), world=rate))
    seen = stage.get()["vars"]
    assert 0 < seen["jump"] < 0.1 and 0 < seen["turn"] < 1
