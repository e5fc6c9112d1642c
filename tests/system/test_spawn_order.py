"""What one actor does to another comes out the same whichever was spawned first."""
import itertools

import pytest

from rigs import TRACED, near

NAMES = ("a", "b", "c")


@pytest.fixture
def in_each_order(play):
    """Checks that `outcome(stage)` is the same in each order of spawning, and returns it."""
    def run(body, outcome):
        stage, seen = play(body, TRACED), []
        start = stage.call("world.snapshot")["snapshot"]
        for order in itertools.permutations(NAMES):
            stage.call("world.restore", snapshot=start)
            for name in order:
                stage.call("actor.spawn", character="rig", name=name)
            seen.append(outcome(stage))
        assert all(each == seen[0] for each in seen), seen
        return seen[0]
    return run


def graph(grab, held=""):
    return f"""params = {{ grab = anim.trigger {{}}, hurt = anim.trigger {{}}, down = false,
                          bored = false }},
      layer "base" {{
        traced "idle" {{ play = clip "x0", to "grab" {{ on = "grab" }},
                        to "held" {{ on = "hurt" }}, to "held" {{ when = {{ down = true }} }},
                        to "pace" {{ when = {{ bored = true }} }} }},
        traced "pace" {{ play = clip "x1", to "held" {{ on = "hurt" }} }},
        state "held" {{ play = clip "second", on_enter = function(actor) {held} end }},
        state "grab" {{ play = clip "second",
          on_enter = function(actor) local b = actor.world:actor("b") {grab} end }} }}"""


def after_grabbing(stage):
    stage.set("a", grab=True)
    stage.step(6)
    return [(layer["state"], round(60 * layer["time"]))
            for layer in (stage.layer(actor=name) for name in NAMES)]


@pytest.mark.parametrize("grab", ['b:go "held"', "b.params.hurt = true", "b.params.down = true"])
def test_a_victim_starts_in_the_tick_of_the_grab(in_each_order, grab):
    assert in_each_order(graph(grab), after_grabbing) == [("grab", 6), ("held", 6), ("idle", 6)]


def test_a_go_is_passed_on_within_the_tick(in_each_order):
    body = graph('b:go "held"', 'actor.world:actor("c"):go "held"')
    assert in_each_order(body, after_grabbing) == [("grab", 6), ("held", 6), ("held", 6)]


@pytest.mark.parametrize("grab, ticks", [('b:go "held"', 6), ("b.params.hurt = true", 5)])
def test_a_victim_takes_its_own_transition_first_and_loses_nothing(in_each_order, grab, ticks):
    def outcome(stage):
        stage.set("b", bored=True)
        stage.set("a", grab=True)
        names = [event["name"] for event in stage.client.step(6) if event["actor"] == "b"]
        return names, round(60 * stage.layer(actor="b")["time"])
    assert in_each_order(graph(grab), outcome) == (["+idle", "-idle", "+pace", "-pace"], ticks)


def test_a_trigger_that_is_used_at_once_is_not_offered_again(in_each_order):
    def outcome(stage):
        stage.set("a", grab=True)
        stage.step()
        return stage.get("b")["params"]["hurt"]
    assert in_each_order(graph("b.params.hurt = true"), outcome) is False


def test_actors_that_send_each_other_back_and_forth_let_the_tick_end(in_each_order):
    again = 'actor.world:actor(actor.name == "b" and "c" or "b"):go("held", { restart = true })'
    states = in_each_order(graph('b:go "held"', again), after_grabbing)
    assert states == [("grab", 6), ("held", 1), ("held", 1)]


def test_a_value_sees_smoothed_params_and_not_yet_root_motion(in_each_order):
    body = """root_motion = "apply", params = { n = anim.float { smooth = 0.1 } },
      layer "base" { state "run" { play = clip "run" } },
      anim.adjust "copy" { joint = "hips", space = "local", position = function(actor)
        local b = actor.world:actor("b")
        return b and { b.params.n, 0, b.position.z } or { 0, 0, 0 } end }"""

    def outcome(stage):
        stage.set("b", n=1)
        stage.step(6)
        return [stage.pose(actor=name)["joints"]["hips"]["position"] for name in NAMES]
    # One time constant of smoothing, and five ticks at 4 m/s.
    assert in_each_order(body, outcome) == [near([0.6321, 0, 4 * 5 / 60])] * 3
