"""Clip time: looping, speed, and long runs."""
import pytest

from rigs import near, playing


@pytest.mark.parametrize("rate", [24, 60, 144])
def test_a_clip_is_at_ticks_over_tick_rate(play, rate):
    stage = play(playing('clip "double"'), world=f"tick_rate = {rate}")
    assert stage.layer() == {"state": "only", "time": 0, "phase": 0, "weight": 1}
    stage.step(17)
    assert (stage.position()[2], stage.layer()["time"]) == near((17 / rate, 17 / rate))
    assert stage.layer()["phase"] == near(17 / rate / 2)


@pytest.mark.parametrize("settings, ticks, time", [
    ("", 75, 0.25),
    ("", 60, 0),
    ("loop = false", 60, 1),
    ("loop = false", 500, 1),
    ("speed = 2.5", 30, 0.25),
    ("speed = 0", 30, 0),
    ("speed = -1", 15, 0.75),
    ("speed = -1, loop = false", 15, 0.75),
    ("speed = -1, loop = false", 90, 0),
])
def test_where_a_clip_gets_to(play, settings, ticks, time):
    stage = play(playing(f'clip "second" {{ {settings} }}'))
    stage.step(ticks)
    assert (stage.position()[1], stage.layer()["phase"]) == near((time, time))


def test_the_speeds_of_a_clip_its_state_and_their_parents_multiply(play):
    stage = play("""params = { rate = 3 }, layer "base" { state "outer" { speed = 0.5,
      state "inner" { speed = "rate", play = clip "double" { speed = function() return 2 end } } } }
    """)
    stage.step(20)
    assert stage.position()[2] == near(1)
    stage.set(rate=-1)
    stage.step(30)
    assert (stage.position()[2], stage.layer()["time"]) == near((0.5, 0.5))


def test_a_clip_can_be_named_by_its_number(play):
    assert play(playing("clip(3)")).x() == near(2)


def test_a_loop_of_no_length_is_a_constant_pose_with_one_event(play):
    stage = play(playing('clip "still" { events = { { "ping", at = 0 } } }'))
    assert stage.step(200) == [(1, "ping")]
    assert stage.track(3) == near([3, 3, 3])


@pytest.mark.parametrize("rate", [5, pytest.param(60, marks=pytest.mark.slow)])
def test_a_clip_is_on_time_after_24_hours(play, rate):
    stage = play(playing('clip "double" { speed = 0.77 }'), world=f"tick_rate = {rate}")
    stage.step(24 * 3600 * rate + rate)
    assert stage.position()[2] == near(86401 * 0.77 % 2)
