"""The ready-made behaviours."""
import pytest

from rigs import near, playing

TOP = 'local behaviours = require "animd.behaviours"'
BELOW = playing('clip "x1"')


@pytest.mark.parametrize("run, settings, speed, pace", [
    ('"second"', "", 4, 1),
    ('"second"', "", 6, 1.5),
    ('"second"', "overspeed = false", 6, 1),
    ('clip "second" { markers = { left = 0 } }', "", 6, 1.5),
    ('clip "second" { speed = 0.5 }', "", 6, 0.5),
])
def test_locomotion_plays_the_last_gait_faster_beyond_its_speed(play, run, settings, speed, pace):
    node = f'behaviours.locomotion {{ {{ 0, "x0" }}, {{ 2, "x8" }}, {{ 4, {run} }}, {settings} }}'
    stage = play(playing(node, "params = { speed = 1 },"), TOP)
    assert stage.x() == near(4)
    stage.set(speed=speed)
    stage.step(30)
    assert stage.position() == near([0, pace / 2, 0])


def test_a_slot_plays_each_action_once_on_its_trigger(play):
    stage = play(BELOW + """behaviours.slot "arms" { mask = { "arm" },
      actions = { wave = "x4", punch = "x8" } }""", TOP)
    for action, x in [("wave", 4), ("punch", 8)]:
        stage.set(**{action: True})
        stage.step(6)
        assert (stage.x("arm"), stage.x("hips")) == near((x, 1))
    assert stage.ticks_until("free", layer="arms") == 43
    stage.step(12)
    assert stage.x("arm") == near(1)


def test_an_action_given_as_a_clip_with_settings_does_not_loop_either(play):
    stage = play(BELOW + """behaviours.slot "arms" { fade_out = 0,
      actions = { wave = clip "second" { events = { { "start", at = 0 } } } } }""", TOP)
    stage.set(wave=True)
    assert stage.step(90) == [(1, "start")]


def test_a_combo_goes_on_only_while_it_is_fired_in_time(play):
    stage = play(BELOW + 'behaviours.combo "sword" { on = "attack", "x2", "x4", "x8" }', TOP)
    stage.set(attack=True)
    stage.step(20)
    stage.set(attack=True)
    assert stage.ticks_until("step2", layer="sword") == 11
    stage.set(attack=True)
    assert stage.ticks_until("free", layer="sword") == 48
