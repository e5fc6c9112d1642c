"""Blend trees: their weights, and the poses that those give."""
import itertools
import math

import pytest

from gltf_builder import turn
from rigs import Z, degrees_between, near, playing

XY = "params = { x = 0, y = 0 },"


def x_at(stage, **params):
    stage.set(**params)
    stage.step()
    return stage.x()


def plane(points):
    entries = ", ".join(f'{{ {x}, {y}, clip "x{value}" }}' for x, y, value in points)
    return playing(f'anim.blend2d {{ by = {{ "x", "y" }}, {entries} }}', XY)


def test_blend1d_interpolates_between_neighbours_and_holds_beyond_the_ends(play):
    stage = play(playing('anim.blend1d { by = "x", { 4, clip "x8" }, { 0, clip "x1" },'
                         '{ 1, clip "x2" } }', XY))
    assert [x_at(stage, x=x) for x in (-5, 0, 0.25, 1, 2, 4, 9)] == near([1, 1, 1.25, 2, 4, 8, 8])


def test_nested_blend1d_is_bilinear(play):
    stage = play(playing("""anim.blend1d { by = "y",
      { 0, anim.blend1d { by = "x", { 0, clip "x1" }, { 1, clip "x2" } } },
      { 1, anim.blend1d { by = "x", { 0, clip "x4" }, { 1, clip "x16" } } } }""", XY))
    assert x_at(stage, x=0.25, y=0.75) == near(0.25 * 1.25 + 0.75 * 7)


def test_blend2d_is_barycentric_inside_and_uses_the_nearest_edge_outside(play):
    stage = play(plane([(0, 0, 1), (4, 0, 4), (0, 4, 16)]))
    for x, y, wanted in [(1, 2, 0.25 + 1 + 8), (2, 2, 10), (4, 0, 4), (1, -2, 1.75), (-3, -3, 1),
                         (5, 5, 10), (1e12, 0, 4)]:
        assert x_at(stage, x=x, y=y) == near(wanted)


def test_blend2d_splits_a_kite_along_its_short_diagonal(play):
    stage = play(plane([(-4, 0, 16), (4, 0, 16), (0, 1, 0), (0, -1, 2)]))
    assert x_at(stage, x=0, y=0) == near(1)


def test_blend2d_ignores_the_order_of_its_samples(play):
    square = [(0, 0, 0), (1, 0, 1), (1, 1, 16), (0, 1, 4)]
    results = []
    for points in itertools.islice(itertools.permutations(square), 0, None, 5):
        stage = play(plane(points))
        results.append([x_at(stage, x=x, y=y) for x, y in [(0.5, 0.5), (0.3, 0.6), (2, 0.5)]])
    assert results == [results[0]] * 5 and results[0][2] == near(8.5)


def test_blend2d_with_samples_on_one_line_or_just_one(play):
    stage = play(plane([(2, 2, 8), (0, 0, 0), (1, 1, 2)]))
    assert [x_at(stage, x=x, y=y) for x, y in [(0.5, 0.5), (3, 0), (-1, 0)]] == near([1, 5, 0])
    assert x_at(play(plane([(1, 1, 4)])), x=7) == near(4)


def test_blend_normalises_numbers_params_and_functions(play):
    stage = play(playing("""anim.blend { { 1, clip "x1" }, { "x", clip "x4" },
      { function(actor) return actor.params.y * 2 end, clip "x16" } }""", XY))
    assert x_at(stage, x=3, y=2) == near((1 + 12 + 64) / 8)
    assert x_at(stage, x=-3, y=0) == near(1)


def test_a_blend_without_any_weight_plays_its_first_entry(play):
    stage = play(playing('anim.blend { { "x", clip "x2" }, { "y", clip "x4" } }', XY))
    assert stage.x() == near(2)


def test_rotations_either_side_of_a_half_turn_meet_at_it(play):
    stage = play(playing('anim.blend { { 1, clip "roll178" }, { 1, clip "roll-178" } }'))
    assert degrees_between(stage.rotation(), turn(Z, 180)) < 0.01


def test_rotations_blend_as_a_normalised_sum(play):
    stage = play(playing('anim.blend { { 3, clip "roll0" }, { 1, clip "roll90" } }'))
    half = math.atan2(math.sqrt(0.5), 3 + math.sqrt(0.5))
    assert degrees_between(stage.rotation(), turn(Z, math.degrees(2 * half))) < 0.01


def test_negated_keys_give_the_same_poses(play):
    blend = 'anim.blend { { 2, clip "%s" }, { 1, clip "lean" } }'
    plain, negated = (play(playing(blend % name)) for name in ("spin", "spin_negated"))
    for _ in range(12):
        plain.step(5), negated.step(5)
        assert degrees_between(plain.rotation(), negated.rotation()) < 0.01


def test_select_starts_on_its_choice_and_fades_to_the_next(play):
    stage = play(playing("""anim.select { by = "n", fade = 0.1,
      { 0, clip "x0" }, { 1, clip "x2" }, { 2, clip "x8" } }""", "params = { n = anim.int(1) },"))
    assert stage.x() == near(2)
    stage.set(n=2)
    assert stage.track(7) == near([3, 4, 5, 6, 7, 8, 8])


def test_a_one_shot_in_a_select_starts_when_it_is_chosen(play):
    stage = play(playing("""anim.select { by = "x", fade = 0, { 0, clip "x0" },
      { 1, clip "second" { loop = false, events = { { "start", at = 0 } } } } }""", XY))
    for tick in (91, 211):
        stage.set(x=0)
        stage.step(90)
        stage.set(x=1)
        assert stage.step(30) == [(tick, "start")] and stage.position()[1] == near(0.5)


def test_random_picks_by_weight_on_each_entry_and_repeats_from_run_to_run(play):
    def picks():
        stage = play("""layer "base" { state "a" {
          play = anim.random { { 3, clip "x1" }, clip "x2", { 0, clip "x4" } },
          to "a" { restart = true, fade = 0 } } }""")
        return [round(x) for x in stage.track(400)]
    first = picks()
    assert set(first) == {1, 2} and 270 < first.count(1) < 330 and picks() == first


def test_random_keeps_its_pick_while_the_state_lasts(play):
    stage = play(playing('anim.random { clip "x1", clip "x2", clip "x4", clip "x8" }'))
    assert len(set(stage.track(150))) == 1


@pytest.mark.parametrize("key, wanted", [("time", [0.5, 2, 0]), ("phase", [1, 2, 0])])
def test_a_pose_is_held_where_a_param_says(play, key, wanted):
    stage = play(playing(f'anim.pose "double" {{ {key} = "x" }}', XY))
    for x, z in zip((0.5, 7, -1), wanted):
        stage.set(x=x)
        assert stage.track(3, axis=2) == near([z] * 3)


def test_an_additive_node_adds_its_weight_of_the_change_since_the_first_frame(play):
    stage = play(playing('anim.additive { base = clip "x2", add = clip "grow", weight = "x" }', XY))
    stage.set(x=0.5)
    stage.step(30)
    assert stage.position("arm") == near([2, 0.5, 0])


def test_a_branch_of_no_weight_is_not_played(play):
    stage = play(playing("""anim.blend1d { by = "x", { 0, clip "x1" },
      { 1, anim.blend { { function() error "was read" end, clip "x2" } } } }""", XY))
    assert stage.errors(3) == []
    assert [each["clip"] for each in stage.explain()["layers"]["base"]["playing"][0]["clips"]] == [
        "x1"]
    stage.set(x=0.5)
    assert "was read" in stage.errors()[0]


def test_morphs_and_curves_are_blended_with_the_pose(play):
    stage = play(playing("""anim.blend {
      { 1, clip "smile" { curves = { grip = { { 0, 0 }, { 1, 8 } } } } },
      { 3, clip "blink" { curves = { grip = 2, lift = 4 } } } }""", """
      on_tick = function(actor) actor.vars.grip = actor:curve "grip" end,"""))
    stage.step(30)
    assert stage.pose()["morphs"] == near({"smile": 0.25, "blink": 0.75})
    assert stage.pose()["curves"] == near({"grip": 1 + 1.5, "lift": 3})
    stage.step()
    assert stage.get()["vars"]["grip"] == near(2.5)
