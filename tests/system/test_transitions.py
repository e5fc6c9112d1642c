"""Fades, their timing, and their interruption."""
import pytest

from rigs import near


def pair(settings, a='clip "x0"', b='clip "x8"'):
    """From a to b, on the trigger `fire`."""
    return f"""params = {{ fire = anim.trigger {{}}, n = 0 }}, layer "base" {{
      state "a" {{ play = {a}, to "b" {{ on = "fire", {settings} }} }},
      state "b" {{ play = {b} }} }}"""


def timed(settings, node='clip "second"'):
    return f"""params = {{ ready = true }}, layer "base" {{ state "a" {{ play = {node},
      to "b" {{ when = {{ ready = true }}, {settings} }} }}, state "b" }}"""


def states(**nodes):
    return 'layer "base" { %s }' % ", ".join(
        f'state "{name}" {{ play = {node} }}' for name, node in nodes.items())


def fired(stage, after=0):
    stage.step(after)
    stage.set(fire=True)
    return stage


@pytest.mark.parametrize("settings, ticks", [("", 12), ("fade = 0.1", 6), ("fade = 0", 1)])
def test_a_linear_fade_counts_the_tick_that_takes_it(play, settings, ticks):
    stage = fired(play(pair(settings)))
    assert stage.track(1) == near([8 / ticks]) and stage.state() == "b"
    assert stage.track(13) == near([min(8 * k / ticks, 8) for k in range(2, 15)])


@pytest.mark.parametrize("fade", ['"n"', "function(actor) return actor.params.n end"])
def test_a_live_fade_is_read_when_the_transition_is_taken(play, fade):
    stage = play(pair(f"fade = {fade}"))
    stage.set(n=0.1, fire=True)
    stage.step(1)
    stage.set(n=5)
    assert stage.track(2) == near([8 * 2 / 6, 8 * 3 / 6])


def test_a_bezier_fade_is_read_at_its_x(play):
    # At t = 0.5 the curve is at x = 3/8 * 1 + 1/8 = 0.5 and y = 3/8 * 0.2 + 1/8 = 0.2.
    stage = fired(play(pair("curve = { 0.9, 0, 0.1, 0.2 }, fade = 1")))
    assert stage.track(60)[29::30] == near([8 * 0.2, 8])
    # With y = x it is the straight line, though x(t) is not.
    stage = fired(play(pair("curve = { 0.9, 0.9, 1, 1 }")))
    assert stage.track(12) == near([8 * k / 12 for k in range(1, 13)])


@pytest.mark.parametrize("settings, source_time", [("", 0.6), ("freeze = true", 0.5)])
def test_the_source_plays_on_unless_frozen(play, settings, source_time):
    stage = fired(play(pair(settings, 'clip "second"', 'clip "double"')), after=30)
    stage.step(6)
    assert stage.position() == near([0, source_time / 2, 0.1 / 2])


@pytest.mark.parametrize("settings, x", [("", 4), ("freeze = true", 0)])
def test_a_frozen_source_ignores_its_params(play, settings, x):
    blend = 'anim.blend1d { by = "n", { 0, clip "x0" }, { 1, clip "x8" } }'
    stage = fired(play(pair(settings, blend, 'clip "x0"')))
    stage.set(n=1)
    assert stage.track(6)[-1] == near(x)


def test_an_inertial_fade_keeps_position_and_velocity_and_arrives(play):
    body = pair('curve = "inertial", fade = 1', 'clip "second"', 'clip "x0"')
    stage = fired(play(body), after=30)
    ys = [0.5] + stage.track(61, axis=1)
    speeds = [1] + [(b - a) * 60 for a, b in zip(ys, ys[1:])]
    assert speeds[1] == near(1, 0.02)
    assert max(abs(b - a) for a, b in zip(speeds, speeds[1:])) < 0.15
    assert ys[-2:] == near([0, 0], 1e-6)


@pytest.mark.parametrize("settings, time", [("time = 1.5", 1.5), ("sync = true", 0.5)])
def test_the_target_can_start_at_an_offset_or_at_the_phase_of_the_source(play, settings, time):
    stage = fired(play(pair(settings + ", fade = 0", 'clip "second"', 'clip "double"')), after=15)
    assert stage.track(1, axis=2) == near([time + 1 / 60])


def test_go_can_seek_even_in_the_active_state(play):
    stage = play(states(a='clip "double"'))
    stage.go("a", time=1.25, fade=0)
    assert stage.track(1, axis=2) == near([1.25 + 1 / 60])


ONCE = 'clip "second" { loop = false }'


@pytest.mark.parametrize("settings, node, ticks", [
    ("at_end = true", ONCE, 61),
    ("at_end = true", 'clip "second"', 61),
    ("at_end = true", 'clip "tenth" { loop = false }', 7),
    ("at_end = true", 'clip "second" { loop = false, speed = -2 }', 31),
    ("at_end = true", "nil", 1),
    ("at_end = true", 'clip "still"', 1),
    ("at_end = 0.15", ONCE, 52),
    ("at_end = 0.15", 'clip "second" { loop = false, speed = 2 }', 22),
    ("at_end = true", 'anim.blend { sync = false, { 1, clip "half" }, { 2, clip "double" } }', 121),
    ("window = { 0.5, 0.6 }", ONCE, 31),
    ("window = { 0, 0.1 }", ONCE, 1),
    ("window = { 0.501, 0.502 }", ONCE, 32),
    ("window = { 0.25, 0.5 }", 'clip "second" { speed = -1 }', 32),
    ("window = { 0.5, 1 }", 'clip "still" { loop = false }', 1),
])
def test_when_an_end_or_a_window_is_reached(play, settings, node, ticks):
    assert play(timed(settings, node)).ticks_until("b") == ticks


@pytest.mark.parametrize("settings, node, wait, ticks", [
    ("at_end = true", ONCE, 100, 1),
    ("at_end = true", 'clip "second"', 61, 60),
    ("window = { 0.25, 0.5 }", 'clip "second"', 30, 1),
    ("window = { 0.25, 0.5 }", 'clip "second"', 31, 45),
    ("window = { 0.9, 0.1 }", 'clip "second"', 63, 1),
    ("window = { 0.9, 0.1 }", 'clip "second"', 70, 45),
    ("window = { 0.5, 1 }", ONCE, 100, 1),
    ("window = { 0.5, 0.9 }", ONCE, 100, None),
])
def test_what_still_holds_after_a_wait(play, settings, node, wait, ticks):
    stage = play(timed(settings, node))
    stage.set(ready=False)
    stage.step(wait)
    stage.set(ready=True)
    assert stage.ticks_until("b", limit=70) == ticks


def test_a_parent_transition_reads_the_phase_of_the_innermost_state(play):
    stage = play("""layer "base" { state "up" { to "b" { window = { 0.75, 1 } },
      state "a" { play = clip "half" } }, state "b" }""")
    assert stage.ticks_until("b") == 24


def there_and_back(stage):
    """Half a second in a, half a fade towards b, and half a fade back."""
    stage.step(30)
    for target in "ba":
        stage.go(target)
        stage.step(6)
    return stage.position()


def test_a_loop_that_is_returned_to_keeps_its_clock_and_weight(play):
    stage = play(states(a='clip "second"', b='clip "x8"'))
    assert there_and_back(stage) == near([8 * 0.25, 0.7 * 0.75, 0])


@pytest.mark.parametrize("node, position", [
    ('clip "second"', [2, 0.6 * 0.75, 0]),
    ('anim.blend1d { by = "n", { 0, clip "second" }, { 1, clip "x16" } }', [2 + 8, 0.5 * 0.25, 0]),
])
def test_a_frozen_loop_that_is_returned_to_thaws_without_a_jump(play, node, position):
    stage = fired(play(pair("freeze = true", node)), after=30)
    stage.set(n=1)
    stage.step(6)
    stage.go("a")
    stage.step(6)
    assert stage.position() == near(position) and stage.layer()["phase"] == near(0.6)


def test_a_one_shot_that_is_returned_to_starts_again(play):
    stage = play(states(a=ONCE, b='clip "x8"'))
    assert there_and_back(stage) == near([8 * 0.25, 0.7 * 0.25 + 0.1 * 0.5, 0])


@pytest.mark.parametrize("restart, y", [(False, 0.2), (True, 0.2 * 0.25 + 0.1 * 0.5)])
def test_going_to_the_target_again_does_nothing_unless_it_restarts(play, restart, y):
    stage = play(states(a='clip "x0"', b='clip "second"'))
    for _ in range(2):
        stage.go("b", restart=restart)
        stage.step(6)
    assert stage.position()[1] == near(y)


def test_an_interrupted_mixture_plays_on_with_its_ratio_held(play):
    stage = play(states(a='clip "second"', b='clip "double"', c='clip "x8"'))
    stage.go("b")
    stage.step(3)
    stage.go("c")
    stage.step(6)
    assert stage.position() == near([4, 0.15 * 0.75 / 2, 0.15 * 0.25 / 2])


def test_beyond_four_sources_the_oldest_merge_without_a_jump(play):
    values = dict(zip("abcdef", (16, 0, 8, 1, 4, 2)))
    stage = play(states(**{name: f'clip "x{x}"' for name, x in values.items()}))
    x = 16
    for name in "bcdef":
        stage.go(name, fade=0.5)
        wanted = [x + (values[name] - x) * k / 30 for k in range(1, 7)]
        assert stage.track(6) == near(wanted)
        x = wanted[-1]
    assert len(stage.explain()["layers"]["base"]["playing"]) == 4
    assert stage.track(24)[-1] == near(2)


@pytest.mark.parametrize("way, ticks", [("state", 12), ("layer", 1), ("go", 1)])
def test_an_uninterruptible_fade_yields_only_to_the_layer_and_to_go(play, way, ticks):
    stage = play("""params = { state = false, layer = false }, layer "base" {
      state "a" { to "b" { interruptible = false } },
      state "b" { to "c" { when = { state = true } } },
      state "c", to "c" { when = { layer = true } } }""")
    stage.step()
    stage.go("c") if way == "go" else stage.set(**{way: True})
    assert stage.ticks_until("c") == ticks
