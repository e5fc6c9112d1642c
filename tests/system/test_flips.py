"""Fades, blends and layers whose rotations get 180 degrees apart."""
import itertools
import math

import numpy as np
import pytest

from gltf_builder import turn
from gltf_reference import degrees_between, multiply, unit
from rigs import X, Y, Stage, build_rig, playing, script, swing

HELD = (0, 60, 100, -100, 120, -120, 170, -170, 90, -90, 180)
AXIS = [1, 3, 0.5]


def spin(joint, turns, lean=0):
    """For 1 s. With a lean it never passes through the rest pose."""
    times = np.linspace(0, 1, 25)
    keys = [multiply(unit(turn(AXIS if lean else Y, 360 * turns * t)), unit(turn(X, lean)))
            for t in times]
    return [(joint, "rotation", times, keys)]


CLIPS = {**{f"at{angle}": swing("spine", Y, angle, angle) for angle in HELD},
         "spin": spin("spine", 1), "whirl": spin("spine", -2, lean=25), "pivot": spin("hips", 1),
         "twirl": spin("spine", 1, lean=-20)}
SPEEDS = {"spin": 6, "whirl": 12}


@pytest.fixture
def stage_of(serve, tmp_path):
    build_rig(CLIPS).save(tmp_path / "rig.glb")
    return lambda body, *flags: Stage(serve(script(body), *flags))


def rotations(stage, befores, joint="spine", space="local"):
    """The joint's rotation now, and a tick after each list of calls."""
    ask = ("actor.pose", {"actor": "hero", "space": space, "joints": [joint]})
    calls = [ask, *(call for before in befores for call in (*before, ("world.step", {}), ask))]
    return [each["joints"][joint]["rotation"] for each in stage.client.batch(*calls)
            if "joints" in each]


def steps(seen):
    return [degrees_between(a, b) for a, b in zip(seen, seen[1:])]


def go(state, **options):
    return "actor.go", {"actor": "hero", "state": state, **options}


def setting(**params):
    return "actor.set", {"actor": "hero", "params": params}


def states(*clips):
    return ", ".join(f'state "{name}" {{ play = clip "{name}" }}' for name in clips)


def fade_speed(seconds):
    """Degrees in a tick: a normalised blend over half a turn peaks at 4 / pi of its mean speed."""
    return 4 / math.pi * 180 / (60 * seconds)


@pytest.mark.parametrize("name", SPEEDS)
@pytest.mark.parametrize("seconds", [0.2, 1.5])
@pytest.mark.parametrize("inward", [False, True])
def test_a_fade_from_or_to_a_spin_never_jumps_and_ends_on_time(stage_of, name, seconds, inward):
    stage, ticks = stage_of(f'layer "base" {{ {states(name, "at0")} }}'), round(60 * seconds)
    for start in range(0, 60, 2):
        source, target = ("at0", name) if inward else (name, "at0")
        stage.client.batch(go(source, fade=0, time=start / 60), ("world.step", {}))
        seen = rotations(stage, [[go(target, fade=seconds, time=start / 60)]] + [[]] * (ticks - 1))
        assert max(steps(seen)) < 2 * SPEEDS[name] + 1.5 * fade_speed(seconds), start
        stage.client.batch(go(target, fade=0, time=(start + ticks - 1) / 60), ("world.step", {}))
        assert degrees_between(seen[-1], stage.rotation()) < 0.01, start


def test_a_fade_that_flips_goes_back_the_way_it_came(stage_of):
    """From 150 degrees the spin passes 180 halfway through the fade, which then has 90 to undo."""
    stage = stage_of(f'layer "base" {{ {states("spin", "at0")} }}')
    stage.step(25)
    seen = rotations(stage, [[go("at0")]] + [[]] * 11)
    yaws = [math.degrees(2 * math.atan2(q[1], q[3])) % 360 for q in seen]
    assert yaws == sorted(yaws, reverse=True) and yaws[-1] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_interruptions_never_jump(stage_of, seed):
    """Often enough that more states play than a layer has room for."""
    names, dice = ["spin", "whirl", "twirl", "at0", "at170", "at-120"], np.random.default_rng(seed)
    stage = stage_of(f'layer "base" {{ {states(*names)} }}')
    befores = [[go(str(dice.choice(names)), fade=0.5, time=dice.random(),
                   curve="inertial" if dice.random() < 0.15 else "linear")]
               if dice.random() < 0.25 else [] for _ in range(1500)]
    assert max(steps(rotations(stage, befores))) < 2 * 12 + 2 * fade_speed(0.5)


def test_a_select_fades_out_of_a_spin(stage_of):
    stage = stage_of(playing('anim.select { by = "n", { 0, clip "spin" }, { 1, clip "at0" } }',
                             "params = { n = 0 },"))
    befores = [[setting(n=tick // 17 % 2)] for tick in range(17 * 40)]
    assert max(steps(rotations(stage, befores))) < 2 * 6 + 1.5 * fade_speed(0.2)


def blend_of(angles):
    entries = ", ".join(f'{{ "w{HELD.index(angle)}", clip "at{angle}" }}' for angle in angles)
    params = ", ".join(f"w{HELD.index(angle)} = 1" for angle in angles)
    return playing(f"anim.blend {{ {entries} }}", f"params = {{ {params} }},")


def weighed(angles, weights):
    return setting(**{f"w{HELD.index(angle)}": weight for angle, weight in zip(angles, weights)})


@pytest.mark.parametrize("angles", [(100, -100, 0), (120, -120, 0)])
def test_a_blend_is_the_same_in_any_order_and_continuous_in_its_weights(stage_of, angles):
    """Around and across the triangle of weights. By symmetry 0 is the central entry, so the pose
    is the weighted sum of the quaternions as they are written."""
    corners = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 0, 0], [0.5, 0.5, 0], [0, 0, 1]])
    path = [a + (b - a) * t for a, b in zip(corners, corners[1:]) for t in np.linspace(0, 1, 11)]
    wanted = np.array(path) @ [turn(Y, angle) for angle in angles]
    for order in itertools.permutations(angles):
        stage = stage_of(blend_of(order))
        at_spawn, *seen = rotations(stage, [[weighed(angles, weights)] for weights in path])
        assert degrees_between(at_spawn, turn(Y, 0)) < 0.01
        assert max(map(degrees_between, seen, wanted)) < 0.01


def test_entries_go_the_short_way_round_where_all_can(stage_of):
    assert degrees_between(stage_of(blend_of((170, -170))).rotation(), turn(Y, 180)) < 0.01
    assert degrees_between(stage_of(blend_of((120, -120, 180))).rotation(), turn(Y, 180)) < 0.01


def test_where_they_cannot_it_is_not_the_closest_pair_that_goes_the_long_way(stage_of):
    angles = (0, 60, 170, -170, -90)
    _, seen = rotations(stage_of(blend_of(angles)), [[weighed(angles, [0, 0, 1, 1, 0])]])
    assert degrees_between(seen, turn(Y, 180)) < 0.01


AROUND = (180, -90, 0, 90, 180)
LINE = ", ".join(f'{{ {x}, clip "at{angle}" }}' for x, angle in enumerate(AROUND))
GRID = ", ".join(f'{{ {x}, {y}, clip "at{angle}" }}' for x, angle in enumerate(AROUND)
                 for y in (0, 1))


@pytest.mark.parametrize("node", [
    f'anim.blend1d {{ by = "x", {LINE} }}', f'anim.blend2d {{ by = {{ "x", 0.4 }}, {GRID} }}',
    f'anim.blend1d {{ by = 0.4, {{ 0, anim.blend1d {{ by = "x", {LINE} }} }}, '
    f'{{ 1, anim.blend1d {{ by = "x", {LINE} }} }} }}'])
def test_a_blend_space_can_span_a_whole_turn(stage_of, node):
    stage, places = stage_of(playing(node, "params = { x = 0 },")), np.arange(0, 4.5, 0.5)
    seen = rotations(stage, [[setting(x=x)] for x in places])[1:]
    assert max(degrees_between(q, turn(Y, 90 * x - 180)) for q, x in zip(seen, places)) < 0.01


STILL = 'layer "base" { state "s" { play = clip "at0" } },'
PARTLY = {
    "blend": playing('anim.blend { { 1, clip "spin" }, { 1, clip "at60" } }'),
    "added node": playing('anim.additive { base = clip "at60", add = clip "spin", weight = 0.5 }'),
    "weight": STILL + 'layer "top" { weight = 0.5, state "s" { play = clip "spin" } },',
    "mask": STILL + 'layer "top" { mask = { spine = 0.4 }, state "s" { play = clip "spin" } },',
    "additive": STILL + """layer "top" { mode = "additive", weight = 0.5,
                                         state "s" { play = clip "spin" } },""",
    "model space": playing('clip "pivot"') + """layer "top" { space = "model",
        mask = { spine = 0.5, arm = 1 }, state "s" { play = clip "at60" } },"""}


@pytest.mark.parametrize("body", PARTLY)
def test_a_spin_that_is_taken_in_part_never_jumps(stage_of, body):
    """A jump is taken out at 6 degrees a tick, on top of the spin's 6."""
    stage = stage_of(PARTLY[body])
    for joint in "spine", "arm":
        assert max(steps(rotations(stage, [[]] * 150, joint))) < 6 + 6 + 0.1


def test_a_slot_fades_over_a_spin_below_it(stage_of):
    stage = stage_of(playing('clip "spin"')
                     + f'layer "top" {{ state "none" {{}}, {states("at0")} }}')
    befores = [[] if tick % 17 else [go("none" if tick % 2 else "at0")] for tick in range(17 * 40)]
    assert max(steps(rotations(stage, befores))) < 2 * 6 + 1.5 * fade_speed(0.2)


def test_an_inertial_fade_takes_no_velocity_from_a_flip(stage_of):
    stage = stage_of("""layer "base" { state "at0" { play = clip "at0" }, state "half" {
      play = anim.blend { { 1, clip "spin" }, { 1, clip "at0" } } } }""")
    for start in range(27, 33):
        befores = [[go("half", curve="inertial", fade=1, time=start / 60)], [], [],
                   [go("at0", curve="inertial", fade=1)]] + [[]] * 60
        assert max(steps(rotations(stage, befores))) < 8, start


def test_a_cut_leaves_nothing_of_a_flip(stage_of):
    stage = stage_of(f'layer "base" {{ {states("spin", "at0", "at60")} }}')
    stage.step(25)
    *_, last = rotations(stage, [[go("at0")]] + [[]] * 6 + [[go("at60", fade=0)]])
    assert degrees_between(last, turn(Y, 60)) < 0.01


@pytest.mark.parametrize("body", ["blend", "model space"])
def test_a_flip_survives_history_a_restore_a_save_and_a_reload(stage_of, serve, tmp_path, body):
    flags = "--state", tmp_path / "state"
    stage = stage_of(PARTLY[body], *flags)
    stage.step(45)
    saved = stage.call("world.snapshot")
    seen = rotations(stage, [[]] * 8)
    stage.call("world.restore", snapshot=saved["snapshot"])
    assert rotations(stage, [[]] * 4) == seen[:5]
    assert stage.daemon.stop() == 0
    stage = Stage(serve(stage.daemon.script, *flags))
    past = stage.call("actor.pose", actor="hero", space="local", time=45 / 60)
    assert past["joints"]["spine"]["rotation"] == seen[0]
    assert rotations(stage, [[]] * 4) == seen[4:]
    stage.reload(stage.daemon.script.read_text() + "\n-- edited")
    assert degrees_between(stage.rotation(), seen[-1]) < 0.01
