"""State machines: which transition is taken, and which callbacks run, in what order."""
import pytest

from rigs import TRACED, Stage, near

PARAMS = "params = { n = 0, flag = false, fire = anim.trigger {}, aim = anim.vec3() },"
NESTED = """layer "base" {
  traced "ground" { traced "idle" {}, traced "move" { traced "walk" {}, traced "run" {} } },
  traced "air" { resume = true, traced "rise" {}, traced "fall" {} } }"""


def test_a_spawn_enters_the_first_states_and_a_despawn_leaves_them(play):
    stage = play(NESTED, TRACED)
    assert stage.state() == "ground/idle"
    assert stage.step() == [(1, "+ground"), (1, "+idle")]
    stage.call("actor.despawn", actor="hero")
    assert stage.step() == [(2, "-idle"), (2, "-ground")]


def test_leaves_run_inside_out_then_enters_outside_in_and_shared_ancestors_do_neither(play):
    stage = play(NESTED, TRACED)
    stage.step()
    for target, options, wanted in [
        ("ground/move/run", {}, "-idle +move +run"),
        ("walk", {}, "-run +walk"),
        ("move", {}, ""),
        ("move", {"restart": True}, "-walk -move +move +walk"),
        ("air", {}, "-walk -move -ground +air +rise"),
    ]:
        stage.go(target, **options)
        assert stage.names() == wanted.split()


def test_only_a_state_with_resume_returns_to_its_last_child(play):
    stage = play(NESTED, TRACED)
    for target, wanted in [("run", "ground/move/run"), ("fall", "air/fall"),
                           ("ground", "ground/idle"), ("air", "air/fall")]:
        stage.go(target)
        stage.step()
        assert stage.state() == wanted


def test_candidates_are_go_then_the_layer_then_outermost_states_in_written_order(play):
    stage = play(PARAMS + """layer "base" {
      state "outer" {
        state "inner" { to "by_inner" { when = { n = anim.above(0) } } },
        to "by_first" { when = { n = anim.above(2) } },
        to "by_second" { when = { n = anim.above(1) } } },
      state "by_inner", state "by_second", state "by_first", state "by_layer", state "by_go",
      to "by_layer" { when = { n = anim.above(3) } } }""")
    for n in range(1, 6):
        stage.call("actor.spawn", character="rig", name=str(n), params={"n": n})
    stage.go("by_go", actor="5")
    stage.step()
    assert [stage.layer(actor=str(n))["state"] for n in range(1, 6)] == [
        "by_inner", "by_second", "by_first", "by_layer", "by_go"]


def test_a_layer_takes_one_transition_a_tick(play):
    stage = play('layer "base" { state "a" { to "b" }, state "b" { to "c" }, state "c" }')
    assert stage.ticks_until("c") == 2


def test_a_candidate_for_an_active_state_blocks_nothing_and_consumes_nothing(play):
    stage = play(PARAMS + """layer "base" {
      to "a" { on = "fire" }, state "a" { to "b" { on = "fire" } }, state "b" }""")
    stage.set(fire=True)
    assert stage.ticks_until("b") == 1


def test_targets_resolve_among_siblings_then_outward_and_by_path(play):
    stage = play("""layer "base" {
      state "one" { state "a" { to "b" }, state "b" { to "two/c" } },
      state "two" { state "a", state "c" { to "b" } },
      state "b" }""")
    assert [stage.ticks_until(path) for path in ("one/b", "two/c", "b")] == [1, 1, 1]


@pytest.mark.parametrize("when, fails, holds", [
    ("{ n = 2 }", {"n": 1}, {"n": 2}),
    ("{ n = 0.1 }", {"n": 0.11}, {"n": 0.1}),
    ("{ n = anim.above(2) }", {"n": 2}, {"n": 2.01}),
    ("{ n = anim.below(-1) }", {"n": -1}, {"n": -1.01}),
    ("{ n = anim.between(1, 2) }", {"n": 2.01}, {"n": 2}),
    ("{ n = 1, flag = true }", {"n": 1}, {"flag": True}),
    ('{ ["aim.y"] = anim.above(0) }', {"aim": [1, 0, 1]}, {"aim": [0, 1, 0]}),
    ("function(actor) return actor.params.n % 2 == 1 end", {"n": 4}, {"n": 5}),
])
def test_conditions(play, when, fails, holds):
    stage = play(PARAMS + 'layer "base" { state "a" { to "b" { when = %s } }, state "b" }' % when)
    stage.set(**fails)
    assert stage.ticks_until("b", limit=2) is None
    stage.set(**holds)
    assert stage.ticks_until("b") == 1


def test_callbacks_are_told_of_the_state_under_either_spelling(play):
    stage = play("""layer "base" {
      state "a" { play = clip "double", OnLeave = tell "leave" },
      state "up" {
        state "b" { play = clip "second", OnEnter = tell "enter", OnStay = tell "stay" } }
    }""", """local function tell(name)
      return function(actor, info, dt) info.dt = dt; actor:emit(name, info) end
    end""")
    stage.step(30)
    stage.go("up")
    way = {"layer": "base", "from": "a", "to": "up/b"}
    assert [(event["name"], event["data"]) for event in stage.client.step(2)] == [
        ("leave", {**way, "state": "a", "time": near(0.5), "phase": near(0.25)}),
        ("enter", {**way, "state": "up/b", "time": 0, "phase": 0}),
        *[("stay", {**way, "state": "up/b", "time": near(time), "phase": near(time),
                    "dt": near(1 / 60)}) for time in (0, 1 / 60)]]


def test_each_step_of_a_tick_finishes_for_all_actors_before_the_next(play):
    stage = play("""on_tick = say "tick", on_event = say "event",
      layer "base" {
        state "a" { to "b", on_leave = say "leave" },
        state "b" { on_enter = say "enter", on_stay = say "outer",
          state "c" { on_stay = say "inner", play = clip "x0" { events = { { "e", at = 0 } } } } } }
    """, """local function say(word)
      return function(actor) table.insert(actor.world.vars.log, word .. ":" .. actor.name) end
    end""", 'vars = { log = {} }, on_tick = function(w) table.insert(w.vars.log, "world") end')
    stage.call("actor.spawn", character="rig", name="b")
    stage.step()
    assert stage.call("world.get")["vars"]["log"] == """world tick:hero tick:b
        leave:hero enter:hero leave:b enter:b outer:hero inner:hero outer:b inner:b
        event:hero event:b""".split()


@pytest.mark.parametrize("caller, ticks", [("on_tick", 1), ("on_enter", 2), ("on_stay", 2)])
def test_go_from_lua_acts_in_the_next_choice_of_transitions(play, caller, ticks):
    hook = f'{caller} = function(actor) actor:go "wave" end,'
    outer, inner = (hook, "") if caller == "on_tick" else ("", hook)
    stage = play(f"""{outer} layer "base" {{ state "a" {{ to "b" }}, state "b" {{ {inner} }} }},
      layer "arms" {{ state "free", state "wave" }}""")
    assert stage.ticks_until("wave", layer="arms") == ticks


def test_go_refuses_what_it_cannot_find(play):
    stage = play('layer "base" { state "a" { state "same" }, state "bb" { state "same" } }')
    for arguments, wanted in [({"state": "bbb"}, "did you mean 'bb'"),
                              ({"state": "same"}, "could be 'a/same' or 'bb/same'"),
                              ({"state": "bb", "layer": "bass"}, "did you mean 'base'"),
                              ({"state": "bb", "fade": -1}, "fade")]:
        assert wanted in stage.client.refusal("actor.go", actor="hero", **arguments).message
    assert stage.ticks_until("bb/same", limit=1) is None


def test_the_knight_goes_from_idle_to_run_to_attack(serve, assets):
    stage = Stage(serve("""local anim = require "animd"
      local clip, state, to = anim.clip, anim.state, anim.to""" + TRACED + """
      anim.character "knight" { model = "characters/Knight.glb",
        params = { speed = 0, attack = anim.trigger {} },
        anim.layer "base" {
          traced "move" {
            traced "idle" { play = clip "Idle", to "run" { when = { speed = anim.above(1) } } },
            traced "run" { play = clip "Running_A" },
            to "attack" { on = "attack" } },
          traced "attack" { play = clip "1H_Melee_Attack_Chop" { loop = false },
            to "move" { at_end = true } } } }""", "--assets", assets))
    stage.call("actor.spawn", character="knight", name="hero")
    stage.call("subscribe", format="json")
    poses = []
    for params, wanted in [({}, "+move +idle"), ({"speed": 4}, "-idle +run"),
                           ({"attack": True, "speed": 0}, "-run -move +attack")]:
        stage.set(**params)
        assert stage.names(20) == wanted.split()
        poses.append(stage.pose()["joints"])
        assert stage.client.take("frame")[-1]["actors"]["hero"]["joints"] == poses[-1]
    assert poses[0] != poses[1] != poses[2]
    assert stage.names(100) == ["-attack", "+move", "+idle"]


def test_a_bare_model_is_served_as_one_actor_with_a_state_for_each_clip(serve, rig):
    stage = Stage(serve(rig))
    stage.go("x4", actor="rig", fade=0)
    stage.step()
    assert stage.pose(actor="rig")["joints"]["hips"]["position"] == near([4, 0, 0])
