"""Params: their kinds, limits and smoothing, and the life of a trigger."""
import math

import pytest

from rigs import near

KINDS = """params = { f = 1.5, b = true, i = anim.int(3), v = anim.vec3(1, 2, 3), w = { 4, 5, 6 },
  t = anim.trigger {}, held = anim.float { default = 1, min = -1, max = 2 } },"""


def gate(buffer=0, condition='on = "fire", when = { open = true }'):
    return f"""params = {{ open = false, fire = anim.trigger {{ buffer = {buffer} }} }},
      layer "base" {{ state "a" {{ to "b" {{ {condition} }} }},
        state "b" {{ to "c" {{ on = "fire" }} }}, state "c" }},"""


def test_defaults_and_clamping(play):
    stage = play(KINDS)
    assert stage.get()["params"] == {"f": 1.5, "b": True, "i": 3, "v": [1, 2, 3], "w": [4, 5, 6],
                                     "t": False, "held": 1}
    for given, kept in [(9, 2), (-9, -1)]:
        stage.set(held=given)
        assert stage.get()["params"]["held"] == kept


def test_a_wrong_value_is_refused_and_changes_nothing(play):
    stage = play(KINDS)
    before = stage.call("world.get")["hash"]
    for name, value in [("f", True), ("f", "1"), ("f", 1e300), ("i", 1.5), ("b", 1), ("t", 1),
                        ("v", [1, 2]), ("v", 1), ("hold", 1)]:
        error = stage.client.refusal("actor.set", actor="hero", params={"held": 0, name: value})
        assert f"'{name}'" in error.message
    assert stage.call("world.get")["hash"] == before


@pytest.mark.parametrize("rate", [30, 120])
def test_smoothing_is_exponential_at_any_tick_rate_and_arrives(play, rate):
    stage = play("params = { s = anim.float { smooth = 0.5 } }", world=f"tick_rate = {rate}")
    stage.set(s=2)
    stage.step(rate // 2)
    assert stage.get()["params"]["s"] == near(2 * (1 - math.exp(-1)), 1e-9)
    stage.step(rate * 10)
    assert stage.get()["params"]["s"] == 2


def test_a_smoothed_param_given_at_spawn_starts_there(play):
    stage = play("params = { s = anim.float { smooth = 0.5 } }")
    stage.call("actor.spawn", character="rig", name="fast", params={"s": 4})
    assert stage.get("fast")["params"]["s"] == 4


@pytest.mark.parametrize("buffer, wait, state", [
    (0, 0, "b"), (0, 1, "a"), (0.25, 15, "b"), (0.25, 16, "a"), (0.1, 6, "b"), (0.1, 7, "a")])
def test_a_trigger_lives_for_one_choice_and_then_its_buffer(play, buffer, wait, state):
    stage = play(gate(buffer))
    stage.set(fire=True)
    stage.step(wait)
    stage.set(open=True)
    stage.step(3)
    assert stage.state() == state


@pytest.mark.parametrize("again, wait, state", [(True, 15, "b"), (True, 16, "a"), (False, 0, "a")])
def test_firing_again_restarts_the_buffer_and_false_clears_it(play, again, wait, state):
    stage = play(gate(0.25))
    stage.set(fire=True)
    stage.step(10)
    stage.set(fire=again)
    stage.step(wait)
    stage.set(open=True)
    stage.step()
    assert stage.state() == state


@pytest.mark.parametrize("condition", ['on = "fire"', "when = { fire = true }"])
def test_every_layer_sees_a_trigger_before_it_is_consumed(play, condition):
    stage = play(gate(1, condition) + f"""
      layer "arms" {{ state "free" {{ to "up" {{ {condition} }} }}, state "up" }}""")
    stage.set(fire=True)
    stage.step(3)
    assert (stage.state(), stage.state("arms")) == ("b", "up")
    assert stage.get()["params"]["fire"] is False


def test_a_trigger_fired_by_on_enter_waits_for_the_next_tick(play):
    stage = play("""params = { fire = anim.trigger {} }, layer "base" {
      state "a" { to "b" { on = "fire" } },
      state "b" { on_enter = function(actor) actor.params.fire = true end, to "c" { on = "fire" } },
      state "c" }""")
    stage.set(fire=True)
    assert stage.ticks_until("c") == 2
