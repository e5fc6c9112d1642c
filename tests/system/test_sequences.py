"""anim.sequence, and cancelling timers."""
import math
import random

import pytest

from busy_world import hash_of
from gltf_builder import turn
from mover_tools import FLOOR, box, write_level
from rigs import Stage, degrees_between, near, script

TOP = """
local wait, walk = anim.wait, anim.walk
local function say(name) return function(actor) actor:emit(name) end end
"""
BASE = """
  params = { ready = false, over = false, fired = anim.trigger {}, count = 0.5,
             velocity = anim.vec3(), goal = anim.vec3(0, 0, 2) },
  vars = { n = 0 },
  layer "base" {
    state "idle" { to "after" { on = "fired" } },
    state "act" { play = clip "half" { loop = false, events = { { "tap", at = 0.25 },
                                                                { "tip", at = 0.25 } } } },
    state "brief" { play = clip "second" { loop = false }, to "idle" { at_end = 0.75 } },
    state "stroll" { play = clip "walk" },
    state "after" {},
  },"""


def text(steps, settings=""):
    return script(f'{BASE} {settings} anim.sequence "scene" {{ {steps} }},', top=TOP)


@pytest.fixture
def scene(serve, rig):
    def start(steps, settings="", *flags):
        stage = Stage(serve(text(steps, settings), *flags))
        stage.call("actor.start", actor="hero", sequence="scene")
        return stage
    return start


def said(stage, ticks):
    return [each for each in stage.step(ticks) if each[1] not in ("tap", "tip")]


@pytest.mark.parametrize("steps, wanted", [
    ('wait(1), say "a", wait(0.5), say "b"', [(60, "a"), (90, "b")]),
    ('say "a", say "b", wait(0), { say "c", { say "d" } }', [(1, name) for name in "abcd"]),
    # Rounding each wait up to whole ticks would take 80.
    ('anim.loop { times = 40, wait(0.025) }, say "a"', [(60, "a")]),
    ('wait { seconds = "count" }, say "a"', [(30, "a")]),
    ('wait(function(actor) return actor.world.tick >= 7 end), say "a"', [(7, "a")]),
    ('anim.play "act", say "a"', [(31, "a")]),
    ('anim.play "act" { at_end = 0.25 }, say "a"', [(16, "a")]),
    ('anim.play "act", anim.play "act", say "a"', [(61, "a")]),
    ('anim.play "brief", say "a"', [(17, "a")]),
    ('wait(0.5), function(actor) actor:go "act" end, wait { state = "act" }, say "a"', [(60, "a")]),
    # Both events are in tick 15, and what follows an event is in the next.
    ('function(actor) actor:go "act" end, wait "tap", wait "tip", say "a"', [(16, "a")]),
    ('wait { event = "never", timeout = 0.5, otherwise = say "late" }, say "a"',
     [(30, "late"), (30, "a")]),
    ('anim.branch { when = { ready = true }, say "yes", otherwise = { wait(0.1), say "no" } }',
     [(6, "no")]),
    ('anim.branch { when = { count = anim.below(1) }, say "yes", otherwise = say "no" }',
     [(1, "yes")]),
    ('anim.loop { times = 3, wait(0.5), say "a" }, say "b"',
     [(30, "a"), (60, "a"), (90, "a"), (90, "b")]),
    ('anim.loop { when = function(actor) return actor.world.tick < 3 end, say "a" }, say "b"',
     [(1, "a"), (2, "a"), (3, "b")]),
    ('anim.parallel { { wait(1), say "a" }, { wait(0.5), say "b" } }, say "c"',
     [(30, "b"), (60, "a"), (60, "c")]),
    ('anim.race { { wait(1), say "a" }, { wait(0.5), say "b" } }, wait(1), say "c"',
     [(30, "b"), (90, "c")]),
    ('anim.parallel { function(actor) actor:stop "scene" end, say "a" }, say "b"', []),
])
def test_steps_run_at_their_times(scene, steps, wanted):
    stage = scene(steps)
    assert said(stage, 100) == wanted
    assert stage.get()["sequences"] == {}


def test_a_sequence_that_starts_itself_goes_round_without_drift(scene):
    stage = scene('wait(0.5), say "a", function(actor) actor:start "scene" end, say "never"')
    assert stage.step(90) == [(30, "a"), (60, "a"), (90, "a")]


def test_one_that_on_tick_starts_keeps_time_with_a_timer(serve, rig):
    stage = Stage(serve(text('say "a", wait(0.5), say "b"', """on_tick = function(actor)
        if actor.world.tick == 5 then actor:start "scene" actor:after(0.5, "timer") end end,""")))
    assert stage.step(40) == [(5, "a"), (35, "b"), (35, "timer")]


def test_a_function_is_given_the_event_that_it_follows(scene):
    stage = scene('anim.loop { wait "add", function(actor, event) '
                  'actor.vars.n = actor.vars.n + event.data end }')
    for name, data in ("add", 1), ("other", 2), ("add", 4):
        stage.call("actor.send", actor="hero", name=name, data=data)
    stage.step()
    assert stage.get()["vars"]["n"] == 5


def test_a_function_that_fails_is_reported_and_passed_over(scene):
    events = scene('function() error "oops" end, say "a"').client.step(2)
    assert [event["name"] for event in events] == ["script.error", "a"]


def test_its_end_sets_a_param_and_so_does_stopping_it(scene):
    stage = scene('done = "fired", wait(0.5)')
    assert stage.ticks_until("after") == 30
    stage = scene('done = "over", wait(0.5), say "a"')
    stage.step(10)
    line = stage.daemon.script.read_text().split("anim.sequence")[0].count("\n") + 1
    assert stage.get()["sequences"] == {"scene": [{"step": "wait #1", "line": line,
                                                   "time": near(1 / 6)}]}
    for method, over in ("actor.stop", True), ("actor.start", False), ("actor.stop", True):
        stage.call(method, actor="hero", sequence="scene")
        assert stage.get()["params"]["over"] is over
    assert stage.step(60) == []


def test_waits_follow_the_actors_time_scale(scene):
    stage = scene('wait(0.5), say "a"')
    for scale, ticks in (0.5, 30), (0, 100):
        stage.call("actor.set", actor="hero", time_scale=scale)
        assert stage.step(ticks) == []
    stage.call("actor.set", actor="hero", time_scale=1)
    assert stage.step(20) == [(145, "a")]


@pytest.mark.parametrize("settings", ["", 'root_motion = "apply",'])
def test_a_walk_arrives_and_turns(scene, settings):
    stage = scene('function(actor) actor:go "stroll" end, walk { to = { 3, 9, 4 }, speed = 2, '
                  'face = { 0, 0, 4 }, sets = "velocity" }, '
                  'function(actor) actor:go("idle", { fade = 0 }) end', settings)
    stage.step(60)
    assert stage.get()["params"]["velocity"] == near([1.2, 0, 1.6])
    heading = turn([0, 1, 0], math.degrees(math.atan2(3, 4)))
    assert degrees_between(stage.get()["rotation"], heading) < 0.01
    stage.step(140)
    hero = stage.get()
    assert (hero["position"], hero["sequences"]) == (near([3, 0, 4], 1e-3), {})
    assert degrees_between(hero["rotation"], turn([0, 1, 0], -90)) < 0.1
    assert hero["params"]["velocity"] == [0, 0, 0]


def test_a_walk_follows_a_live_place_and_stops_short(scene):
    stage = scene('walk { to = "goal", within = 0.5 }, say "there"')
    stage.step(30)
    stage.set(goal=[3, 0, 0])
    assert [name for _, name in stage.step(200)] == ["there"]
    assert 0.5 - 1.4 / 60 <= math.dist(stage.get()["position"], [3, 0, 0]) <= 0.5


def test_a_walk_goes_through_the_mover_and_gives_up_at_a_wall(serve, rig, tmp_path):
    write_level(tmp_path / "level.glb", FLOOR + box(1, 9, 0, 0.2) + box(3, 4, 0, 3))
    stage = Stage(serve(script(f"""{BASE} anim.mover "body" {{ velocity = "velocity" }},
      anim.sequence "scene" {{ walk {{ to = {{ 2, 0, 0 }} }}, say "up",
                               walk {{ to = {{ 9, 0, 1 }}, otherwise = say "blocked" }} }}""",
                               top=TOP, world='anim.level "ground" { model = "level.glb" },')))
    stage.call("actor.start", actor="hero", sequence="scene")
    stage.step(30)
    assert stage.get()["params"]["velocity"] == near([1.4, 0, 0])
    while "up" not in stage.names():
        assert stage.get()["position"][0] < 2.001
    assert stage.get()["position"] == near([2, 0.2, 0], 0.01)
    assert stage.names(600) == ["blocked"]
    assert stage.get()["position"][0] == near(2.7, 0.02)
    assert stage.get()["params"]["velocity"] == [0, 0, 0]


@pytest.mark.parametrize("change, to", [
    ({"time_scale": 100}, [0, 0, 5]), ({"position": [1e5, 0, 1e5]}, [100000.003, 0, 100001.003])])
def test_a_walk_arrives_in_long_ticks_and_far_out(scene, change, to):
    stage = scene('walk { to = "goal", otherwise = say "blocked" }, say "there"')
    stage.call("actor.set", actor="hero", params={"goal": to}, **change)
    assert stage.names(200) == ["there"]


def test_a_walk_waits_while_its_speed_is_0(scene):
    stage = scene('walk { to = "goal", speed = "count", otherwise = say "blocked" }, say "there"')
    stage.set(count=0)
    assert stage.step(130) == []
    stage.set(count=2)
    assert stage.names(130) == ["there"]


def test_a_model_that_faces_back_walks_forwards(serve, assets):
    stage = Stage(serve("""local anim = require "animd"
      anim.character "vrm" { model = "vrm/Godette_vrm_v4.vrm",
                               anim.sequence "scene" { anim.walk { to = { 2, 0, 0 } } } }""",
                        "--assets", assets))
    stage.call("actor.spawn", character="vrm", name="hero")
    stage.call("actor.start", actor="hero", sequence="scene")
    stage.step(30)
    assert degrees_between(stage.get()["rotation"], turn([0, 1, 0], -90)) < 0.01


def test_a_walk_is_not_blocked_by_a_place_that_changes_sides(scene):
    stage = scene('walk { to = "goal", otherwise = say "blocked" }')
    for turns in range(6):
        stage.set(goal=[0, 0, 9 * (-1) ** turns])
        assert stage.step(30) == []


@pytest.mark.parametrize("edited, wanted", [
    ('say "new", say "a", wait(0.5), wait(1), say "b", say "c"', [(90, "b"), (90, "c")]),
    ('say "a", wait(0.5), wait(2), say "b"', [(150, "b")]),
    ('say "a", wait(0.5), say "b"', [(61, "a"), (90, "b")]),
])
def test_an_edit_keeps_the_running_step_or_else_starts_again(scene, edited, wanted):
    stage = scene('say "a", wait(0.5), wait(1), say "b"')
    stage.step(60)
    stage.reload(text(edited))
    assert stage.step(100) == wanted


def test_a_walk_that_an_edit_removes_leaves_no_velocity(scene):
    stage = scene('walk { to = "goal", sets = "velocity" }')
    stage.step(10)
    stage.reload(script(BASE))
    assert stage.get()["params"]["velocity"] == [0, 0, 0]


def random_steps(dice, depth=0):
    def several():
        return ", ".join(random_steps(dice, depth + 1) for _ in range(dice.randint(1, 3)))
    leaves = [f"wait({dice.uniform(0, 0.2)})", f'say "s{dice.randrange(99)}"', 'anim.play "act"',
              'wait { event = "tap", timeout = 0.2, otherwise = wait(0.1) }',
              f"walk {{ to = {{ {dice.uniform(-0.3, 0.3)}, 0, 0 }}, sets = 'velocity' }}",
              "function(actor) actor.params.ready = actor:random() < 0.5 end"]
    if depth == 3 or (depth and dice.random() < 0.4):
        return dice.choice(leaves)
    kind = dice.choice(["{", "anim.parallel {", "anim.race {", "anim.loop { times = 2,",
                        "anim.branch { when = { ready = true }, otherwise = {%s}," % several()])
    return f"{kind} {several()} }}"


@pytest.mark.parametrize("seed", [1, 2, *(pytest.param(n, marks=pytest.mark.slow)
                                          for n in range(3, 30))])
def test_a_random_scene_goes_on_through_rollbacks_saves_and_reloads(scene, serve, tmp_path, seed):
    dice = random.Random(seed)
    steps = f"anim.loop {{ {', '.join(random_steps(dice) for _ in range(4))} }}"
    plain, troubled = scene(steps), scene(steps, "", "--state", tmp_path / "state")
    for _ in range(3):
        ticks = dice.randint(10, 50)
        assert plain.step(ticks) == troubled.step(ticks)
        troubled.call("world.set", tick=troubled.call("world.get")["tick"] - 9, gusts=0)
        assert troubled.daemon.stop() == 0
        troubled = Stage(serve(troubled.daemon.script, "--state", tmp_path / "state"))
        assert hash_of(troubled.client) == hash_of(plain.client)
    troubled.reload(text(steps))
    assert said(plain, 120) == said(troubled, 120)
    assert plain.get()["sequences"] == troubled.get()["sequences"]


def test_cancelling_ends_the_actors_timers_of_that_name(play):
    stage = play("""on_event = function(actor, event)
      if event.name == "set" then
        actor:after(0.1, "a") actor:after(0.2, "b") actor:after(0.3, "a") actor:after(0.4, "a")
      elseif event.name == "b" then actor:cancel "a" actor:cancel "none" end
    end""")
    stage.call("actor.send", actor="hero", name="set")
    assert stage.names(60) == ["set", "a", "b"]


@pytest.mark.parametrize("steps, wanted", [
    ("3", "a step is a function"),
    ("anim.wait()", "takes one of"),
    ("wait(-1)", "seconds must be"),
    ('anim.play "akt"', "did you mean 'act'"),
    ('anim.play "act" { layer = "bass" }', "did you mean 'base'"),
    ('wait { event = "a", otherwise = wait(1) }', "needs a `timeout`"),
    ("walk {}", "needs `to`"),
    ('walk { to = "goal", sets = "ready" }', "a vector or a float"),
    ('done = "count"', "a trigger or a boolean"),
    ("(function() local t = {} t[1] = t return t end)()", "nested 64 deep"),
])
def test_a_mistake_is_named(play, steps, wanted):
    stage = play("")
    stage.daemon.script.write_text(text(steps))
    assert wanted in str(stage.client.refusal("world.reload"))


def test_an_unknown_sequence_is_refused_even_for_a_later_tick(scene):
    refusal = scene("").client.refusal("actor.start", actor="hero", sequence="seen", tick=9)
    assert "no sequence 'seen'" in str(refusal)
