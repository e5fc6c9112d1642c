"""Events: when they fire, how often, and whom they reach."""
import math

import pytest

from rigs import playing

HIT = '{ "hit", from = 0.25, to = 0.5 }'


def marked(events, settings="", name="second"):
    return f'clip "{name}" {{ events = {{ {events} }}, {settings} }}'


def cancellable(node):
    return f"""params = {{ w = 1, pace = 1 }}, layer "base" {{ weight = "w",
      state "a" {{ play = {node}, speed = "pace" }}, state "b" {{ play = clip "x0" }} }}"""


@pytest.mark.parametrize("at, settings, ticks", [
    (0.5, "", [30, 90]),
    (0.501, "", [31, 91]),
    (0.1, "", [6, 66, 126]),
    (0, "", [1, 60, 120]),
    (1, "", [60, 120]),
    (0, "loop = false", [1]),
    (1, "loop = false", [60]),
    (0, "speed = 0", [1]),
    (0.25, "speed = -1", [45, 105]),
    (0, "speed = -1", [1, 60, 120]),
    (0.25, "speed = -1, loop = false", [45]),
])
def test_an_event_fires_once_for_each_crossing(play, at, settings, ticks):
    stage = play(playing(marked(f'{{ "e", at = {at} }}', settings)))
    assert [tick for tick, _ in stage.step(130)] == ticks


def test_a_finished_one_shot_fires_its_end_event_once(play):
    stage = play(playing(marked('{ "done", at = 0.1 }', "loop = false", "tenth")))
    assert stage.step(106) == [(6, "done")]


def test_every_loop_that_one_tick_crosses_fires_with_an_id_of_its_own(play):
    stage = play(playing(marked('{ "e", at = 0.02 }', "speed = 0.35 * 60", "tenth")))
    assert stage.client.step() == [
        {"id": f"1:hero:e:{n}", "tick": 1, "actor": "hero", "name": "e", "data": None}
        for n in range(4)]


def test_turning_back_crosses_an_event_again(play):
    stage = play(cancellable(marked('{ "e", at = 0.25 }')))
    assert stage.step(20) == [(15, "e")]
    stage.set(pace=-1)
    assert stage.step(10) == [(25, "e")]


def gaits(first, second):
    return playing(f'anim.blend1d {{ by = "n", {{ 0, {first} }}, {{ 1, {second} }} }}',
                   "params = { n = 0 },")


def test_each_step_fires_once_while_a_blend_sweeps(play):
    stage = play(gaits(marked('{ "step", at = 0.1 }, { "step", at = 0.6 }'),
                       marked('{ "step", at = 0.15 }, { "step", at = 0.4 }', name="half")))
    cycles, steps = 0, 0
    for tick in range(600):
        mix = 0.5 + 0.5 * math.sin(tick * 0.37)
        stage.set(n=mix)
        steps += len(stage.step())
        cycles += 1 / 60 / (1 - mix / 2)
        if 0.32 < cycles % 1 < 0.58 or cycles % 1 > 0.82:
            assert steps == math.ceil(2 * (cycles - 0.2))


@pytest.mark.parametrize("before, wanted", [
    ('{ "e", at = 0.75 }', [(31, "e")]), ('{ "e", at = 0.1 }', [(6, "e")]), ("", [(31, "e")])])
def test_an_occurrence_fires_once_the_heaviest_clip_is_at_or_past_it(play, before, wanted):
    stage = play(gaits(marked(before), marked('{ "e", at = 0.25 }', name="x0")))
    events = stage.step(30)
    stage.set(n=0.6)
    assert events + stage.step(29) == wanted


@pytest.mark.parametrize("events, settings, wanted", [
    (HIT, "", [(15, "hit"), (30, "hit.end"), (75, "hit")]),
    (HIT, "speed = -1", [(30, "hit"), (45, "hit.end")]),
    ('{ "hit", from = 0.501, to = 0.502 }', "", [(31, "hit"), (31, "hit.end")]),
    ('{ "hit", from = 0, to = 1 }', "loop = false", [(1, "hit"), (60, "hit.end")]),
    ('{ "hit", from = 0.9, to = 0.1 }', "", [(1, "hit"), (6, "hit.end"), (54, "hit"),
                                             (66, "hit.end")]),
])
def test_a_range_opens_and_ends(play, events, settings, wanted):
    assert play(playing(marked(events, settings))).step(80) == wanted


@pytest.mark.parametrize("method, arguments", [
    ("actor.go", {"state": "b"}), ("actor.set", {"params": {"w": 0}}), ("actor.despawn", {})])
def test_a_range_that_is_cut_short_still_ends(play, method, arguments):
    stage = play(cancellable(marked(HIT)))
    assert stage.step(20) == [(15, "hit")]
    stage.call(method, actor="hero", **arguments)
    assert stage.step(100) == [(21, "hit.end")]


def test_entering_inside_a_range_opens_it_and_skips_earlier_events(play):
    stage = play(cancellable(marked(HIT + ', { "early", at = 0.1 }')))
    stage.go("a", time=0.4)
    assert stage.step(10) == [(1, "hit"), (6, "hit.end")]


def test_a_state_that_fades_out_is_silent(play):
    stage = play(cancellable(marked('{ "e", at = 0.25 }')))
    stage.go("b", fade=1)
    assert stage.step(60) == []


def test_a_layer_of_no_weight_is_silent_and_does_not_catch_up(play):
    stage = play(cancellable(marked('{ "e", at = 0.25 }')))
    stage.set(w=0)
    events = stage.step(30)
    stage.set(w=0.01)
    assert events + stage.step(60) == [(75, "e")]


def test_on_event_subscribers_and_step_get_the_same_event(play):
    stage = play(playing(marked('{ "e", at = 0.05 }'),
                         "on_event = function(actor, event) actor.vars.seen = event end,"))
    stage.call("subscribe", format="json")
    [event] = stage.client.step(5)
    [sent] = stage.client.take("event")
    assert event["id"] == "3:hero:e:0" and event.items() <= sent.items()
    assert {"data": None, **stage.get()["vars"]["seen"]} == event


def test_what_is_sent_or_emitted_by_on_event_belongs_to_the_next_tick(play):
    stage = play("""on_event = function(actor, event)
      if event.name == "ping" then actor:emit("pong", event.data) end
    end""")
    data = {"list": [1, 2.5, "é"], "empty": [], "flag": False}
    stage.call("actor.send", actor="hero", name="ping", data=data)
    assert [(each["tick"], each["name"], each["data"]) for each in stage.client.step(3)] == [
        (1, "ping", data), (2, "pong", data)]


def test_timers_fire_when_due_and_die_with_their_actor(play):
    stage = play("""layer "base" { state "a" { on_enter = function(actor)
      actor:after(0.5, "late"); actor:after(0.1, "soon"); actor:after(0.101, "next")
    end } }""")
    assert stage.step(10) == [(6, "soon"), (7, "next")]
    stage.call("actor.despawn", actor="hero")
    assert stage.step(30) == []


@pytest.mark.parametrize("states", [False, True])
def test_state_changes_go_only_to_those_who_ask(play, states):
    stage = play('layer "base" { state "a" { to "b" }, state "b" }')
    stage.call("subscribe", format="json", states=states)
    assert stage.step() == []
    assert [(each["name"], each["data"]) for each in stage.client.take("event")] == states * [
        ("state.change", {"layer": "base", "from": "a", "to": "b"})]


@pytest.mark.parametrize("weight, ticks", [(0.04, []), (0.05, [30]), (0.3, [30])])
def test_a_clock_with_next_to_no_weight_is_silent(play, weight, ticks):
    walk = marked('{ "step", at = 0.5 }')
    stage = play(playing(f"""anim.blend {{ {{ {1 - weight}, clip "x0" {{ sync = false }} }},
                                           {{ {weight}, {walk} }} }}"""))
    assert [event["tick"] for event in stage.client.step(60)] == ticks
