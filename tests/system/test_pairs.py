"""Paired moves."""
import math
import random

import pytest

from busy_world import hash_of
from gltf_builder import turn
from mover_tools import FLOOR, write_level
from rigs import Stage, Y, degrees_between, near, script

BODY = """
  root_motion = "apply", params = { pace = 1, grab = anim.trigger {} },
  on_event = function(actor, event) if event.name == "stop" then actor:hit_stop(0.1) end end,
  layer "base" {
    state "idle" { to "reach" { on = "grab" } },
    state "reach" { on_enter = function(actor)
      actor:pair("foe", { state = "stab", partner_state = "fall" })
    end },
    state "stab" { play = clip "second" { loop = false }, speed = "pace",
                   to "idle" { at_end = 0.1 } },
    state "fall" { play = clip "double" { loop = false, events = { { "ouch", at = 1 } } },
                   to "idle" { at_end = 0.1 } },
    state "push" { play = clip "walk" { loop = false } },
    state "lead" { play = clip "half" },
    state "dance" { play = clip "double" },
  },"""
BOTH = "hero", "foe"


@pytest.fixture
def duel(serve, rig):
    def start(*flags, at=(3, 0, 0), facing=40):
        stage = Stage(serve(script(BODY), *flags))
        stage.call("actor.spawn", character="rig", name="foe", position=at,
                   rotation=turn(Y, facing))
        return stage
    return start


def pair(stage, state="stab", partner_state="fall", **options):
    stage.call("actor.pair", **{"actor": "hero", "partner": "foe", "state": state,
                                "partner_state": partner_state, **options})


def assert_at(stage, actor, position, degrees):
    state = stage.get(actor)
    assert state["position"] == near(position)
    assert degrees_between(state["rotation"], turn(Y, degrees)) < 0.01


@pytest.mark.parametrize("options, hero, foe", [
    ({}, ([1, 0, 0], 90), ([2, 0, 0], -90)),
    ({"anchor": "self", "offset": [0.5, 0, 2], "turn": 0}, ([0, 0, 0], 0), ([0.5, 0, 2], 0)),
    ({"anchor": "partner", "turn": -50}, ([2, 0, 0], 90), ([3, 0, 0], 40)),
])
def test_both_ease_into_their_places(duel, options, hero, foe):
    stage = duel()
    pair(stage, ease=0.5, **options)
    stage.step(15)
    assert stage.get()["position"] == near([part / 2 for part in hero[0]])
    stage.step(15)
    assert_at(stage, "hero", *hero)
    assert_at(stage, "foe", *foe)


def test_root_motion_goes_as_if_they_had_started_in_place(duel):
    stage = duel()
    pair(stage, "push", "push", turn=0, fade=0, ease=0.5)
    stage.step(60)
    assert_at(stage, "hero", [2, 0, 0], 90)
    assert_at(stage, "foe", [3, 0, 0], 90)


def test_movers_come_closer_than_their_capsules_and_ignore_their_velocities(serve, rig, tmp_path):
    write_level(tmp_path / "level.glb", FLOOR)
    stage = Stage(serve(script(BODY + 'anim.mover "body" { velocity = { 0, 0, 2 } },',
                               world='anim.level "ground" { model = "level.glb" },')))
    stage.call("actor.spawn", character="rig", name="foe", position=[2, 0, 0])
    pair(stage, offset=[0, 0, 0.2])
    stage.step(30)
    assert [stage.get(actor)["position"] for actor in BOTH] == [near([0.9, 0, 0], 0.01),
                                                                near([1.1, 0, 0], 0.01)]


@pytest.mark.parametrize("states", [("stab", "fall"), ("lead", "dance")])
@pytest.mark.parametrize("actor, partner", [BOTH, BOTH[::-1]])
def test_they_keep_one_clock_whatever_the_leaders_pace(duel, states, actor, partner):
    stage, dice = duel(), random.Random(1)
    pair(stage, *states, actor=actor, partner=partner)
    for _ in range(12):
        stage.step(4)
        stage.call("actor.set", actor=actor, params={"pace": dice.uniform(0, 1.5)},
                   time_scale=dice.choice([0, 1, 1, 1.5]))
        leader, follower = stage.layer(actor=actor), stage.layer(actor=partner)
        assert (leader["state"], follower["state"]) == states
        assert follower["phase"] == near(leader["phase"], 1e-9)
    assert stage.get(actor)["partner"] == partner


@pytest.mark.parametrize("stopped", BOTH)
def test_a_hit_stop_of_either_stops_both(duel, stopped):
    stage, twin = duel(), duel()
    for each in stage, twin:
        pair(each)
        each.step(5)
    stage.call("actor.send", actor=stopped, name="stop")
    stage.step(1 + 6 + 2)
    twin.step(1 + 2)
    for actor in BOTH:
        assert stage.get(actor)["position"] == twin.get(actor)["position"]
        assert stage.layer(actor=actor) == twin.layer(actor=actor)


def changes(stage, ticks):
    return [(event["tick"], event["actor"], (event["data"] or {}).get("to", event["name"]))
            for event in stage.client.step(ticks, states=True)]


def test_from_on_enter_they_start_and_end_on_one_tick(duel):
    stage = duel()
    stage.set(grab=True)
    assert changes(stage, 70) == [(1, "hero", "reach"), (1, "hero", "stab"), (1, "foe", "fall"),
                                  (30, "foe", "ouch"), (55, "hero", "idle"), (55, "foe", "idle")]
    assert "partner" not in stage.get() and "leader" not in stage.layer(actor="foe")


def test_both_wait_while_one_is_stopped(duel):
    stage = duel()
    stage.call("actor.set", actor="foe", time_scale=0)
    pair(stage)
    assert changes(stage, 5) == []
    stage.call("actor.set", actor="foe", time_scale=1)
    assert changes(stage, 1) == [(6, "hero", "stab"), (6, "foe", "fall")]


@pytest.mark.parametrize("method, params", [
    ("actor.despawn", {}), ("actor.go", {"state": "stab", "restart": True}),
    ("actor.pair", {"partner": "third", "state": "stab", "partner_state": "fall"})])
def test_the_partner_plays_on_at_its_own_pace_once_the_pair_ends(duel, method, params):
    stage = duel()
    stage.call("actor.spawn", character="rig", name="third")
    pair(stage)
    stage.step(15)
    stage.call(method, actor="hero", **params)
    stage.step(30)
    assert "partner" not in stage.get("foe")
    assert (stage.layer(actor="foe")["phase"], stage.layer(actor="foe")["time"]) == near((0.5, 1))


def test_a_pair_outlasts_a_save_a_late_input_an_import_and_a_reload(duel, serve, tmp_path):
    plain, troubled = duel(), duel("--state", tmp_path / "state")
    pair(plain, ease=0.5)
    troubled.step(5)
    pair(troubled, ease=0.5, tick=0)
    assert troubled.daemon.stop() == 0
    troubled = Stage(serve(troubled.daemon.script, "--state", tmp_path / "state"))
    for actor in BOTH:
        troubled.call("actor.import", actor=actor,
                      state=troubled.call("actor.export", actor=actor)["state"])
    plain.step(10)
    troubled.step(5)
    assert hash_of(troubled.client) == hash_of(plain.client)
    troubled.reload(script(BODY))
    assert changes(troubled, 60) == changes(plain, 60)
    assert math.dist(troubled.get()["position"], troubled.get("foe")["position"]) == near(1)


@pytest.mark.parametrize("options, wanted", [
    ({"partner": "hero"}, "its own partner"), ({"partner_state": "fal"}, "did you mean 'fall'"),
    ({"offset": [1e9, 0, 0]}, "offset must be")])
def test_a_mistake_changes_nothing(duel, options, wanted):
    stage = duel()
    before = hash_of(stage.client)
    assert wanted in str(stage.client.refusal("actor.pair", **{
        "actor": "hero", "partner": "foe", "state": "stab", "partner_state": "fall", **options}))
    assert hash_of(stage.client) == before
