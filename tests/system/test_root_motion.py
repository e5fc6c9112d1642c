"""Root motion: taken out of the pose, added up, and applied."""
import math

import pytest

from gltf_builder import turn
from rigs import Stage, Y, degrees_between, near, playing

APPLY = 'root_motion = "apply",'


@pytest.mark.parametrize("mode, root, moved", [
    ("off", 0.5, 0), ("report", 0, 0), ("apply", 0, 10.5)])
def test_ten_and_a_half_loops_of_a_metre(play, mode, root, moved):
    stage = play(playing('clip "walk"', f'root_motion = "{mode}",'))
    stage.step(630)
    assert stage.position("root") == near([0, 0.25, root])
    assert stage.get()["position"] == near([0, 0, moved])
    total = None if mode == "off" else {"position": near([0, 0, 10.5]), "yaw": 0}
    assert stage.get().get("root_motion") == total


@pytest.mark.parametrize("node, settings, z", [
    ('clip "walk" { loop = false }', "", 1),
    ('clip "walk" { speed = -1 }', "", -1.5),
    ('clip "walk" { speed = 150 }', "", 225),
    ('clip "walk" { root_motion = false }', "", 0),
    ('clip "walk"', "scale = 2,", 3),
    ('clip "double"', 'root_joint = "hips",', 1.5),
    ('anim.blend { { 1, clip "walk" }, { 1, clip "run" } }', "", 2 * 1.5),
    ('anim.additive { base = clip "walk", add = clip "run" }', "", 1.5),
])
def test_the_distance_in_a_second_and_a_half(play, node, settings, z):
    stage = play(playing(node, APPLY + settings))
    stage.step(90)
    assert stage.get()["position"] == near([0, 0, z])


def test_applied_travel_keeps_its_speed_far_from_the_origin(play):
    stage = play(playing('clip "walk"', APPLY))
    stage.call("actor.set", actor="hero", position=[0, 0, 10000])
    stage.step(600)
    assert stage.get()["position"] == near([0, 0, 10010], 1e-3)


def test_travel_follows_the_way_that_the_actor_faces(play):
    stage = play(playing('clip "walk"', APPLY))
    stage.call("actor.set", actor="hero", rotation=turn(Y, 90), position=[0, 2, 0])
    stage.step(60)
    assert stage.get()["position"] == near([1, 2, 0])


def test_yaw_turns_the_actor_and_loops_compose(play):
    stage = play(playing('clip "corner"', APPLY))
    for loops, position in enumerate([[0, 0, 1], [1, 0, 1], [1, 0, 0], [0, 0, 0]], 1):
        stage.step(60)
        actor = stage.get()
        assert actor["position"] == near(position)
        assert actor["root_motion"] == {"position": near(position), "yaw": near(90 * loops, 1e-3)}
        assert degrees_between(actor["rotation"], turn(Y, 90 * loops)) < 0.01


def test_applied_motion_shows_the_same_world_pose_as_the_clip_itself(play):
    applied, plain = (play(playing('clip "corner"', mode)) for mode in (APPLY, ""))
    applied.step(40), plain.step(40)
    assert applied.position("root", "world") == near(plain.position("root", "world"))
    assert degrees_between(*(each.rotation("root", "world") for each in (applied, plain))) < 0.01


def test_without_root_yaw_the_turn_stays_in_the_pose(play):
    stage = play(playing('clip "corner"', APPLY + "root_yaw = false,"))
    stage.step(90)
    assert stage.get()["position"] + stage.get()["rotation"] == near([0, 0, 1.5, 0, 0, 0, 1])
    assert degrees_between(stage.rotation("root"), turn(Y, 45)) < 0.01


def test_a_turn_that_fades_into_a_walk_does_not_drift_sideways(play):
    stage = play(APPLY + """layer "base" {
      state "turn" { play = clip "turn" }, state "walk" { play = clip "walk" } }""")
    stage.step(40)
    stage.go("walk", fade=0.5)
    for _ in range(45):
        before = stage.get()
        stage.step()
        x, _, z = (b - a for a, b in zip(before["position"], stage.get()["position"]))
        heading = math.radians(before["root_motion"]["yaw"])
        assert x * math.cos(heading) - z * math.sin(heading) == near(0, 1e-6)
    assert math.hypot(x, z) == near(1 / 60, 1e-6)


@pytest.mark.parametrize("freeze, z", [("false", 5.5 / 60), ("true", 0)])
def test_a_source_travels_by_its_weight_unless_frozen(play, freeze, z):
    stage = play(APPLY + f"""layer "base" {{
      state "a" {{ play = clip "walk", to "b" {{ freeze = {freeze} }} }},
      state "b" {{ play = clip "x0" }} }}""")
    stage.step(20)
    assert stage.get()["position"] == near([0, 0, z])


@pytest.mark.parametrize("settings, z", [
    ('mask = { "root" }', 1), ('mode = "additive"', 1), ("weight = 0.25", 0.75 + 0.25 * 4)])
def test_only_whole_override_layers_add_travel(play, settings, z):
    stage = play(playing('clip "walk"', APPLY)
                 + f'layer "over" {{ {settings}, state "b" {{ play = clip "run" }} }}')
    stage.step(60)
    assert stage.get()["position"] == near([0, 0, z])


def test_frames_carry_the_total_so_that_skipped_ones_lose_nothing(play):
    stage = play(playing('clip "walk"', 'root_motion = "report",'))
    stage.call("subscribe", format="json", rate=2)
    stage.step(90)
    assert [frame["actors"]["hero"]["root_motion"]["position"][2]
            for frame in stage.client.take("frame")] == near([0, 0.5, 1, 1.5])


def test_a_real_roll_covers_4_99_metres(serve, assets):
    stage = Stage(serve("""local anim = require "animd"
      anim.character "roller" {
        model = "characters/AnimationLibrary_Godot_Standard.gltf", root_motion = "apply",
        anim.layer "base" { anim.state "roll" { play = anim.clip "Roll_RM" { loop = false } } } }
    """, "--assets", assets))
    stage.call("actor.spawn", character="roller", name="hero")
    stage.step(180)
    assert stage.get()["position"] == near([0, 0, 4.99], 0.005)


@pytest.mark.parametrize("mode", ["report", "apply"])
def test_the_totals_do_not_depend_on_how_the_actor_is_placed(play, mode):
    stage = play(playing('clip "walk"', f'root_motion = "{mode}",'))
    stage.call("actor.set", actor="hero", position=[5, 0, 0], rotation=turn(Y, 90))
    stage.step(30)
    assert stage.get()["root_motion"] == {"position": near([0, 0, 0.5]), "yaw": 0}
    assert stage.get()["position"] == near([5.5 if mode == "apply" else 5, 0, 0])


@pytest.mark.parametrize("mode, wanted", [("report", {"z": near(1), "yaw": near(90)}), ("off", {})])
def test_lua_reads_the_totals(play, mode, wanted):
    stage = play(playing('clip "corner" { loop = false }', f"""root_motion = "{mode}",
        on_tick = function(actor)
          local total = actor.root_motion
          actor.vars.z, actor.vars.yaw = total and total.position.z, total and total.yaw
        end,"""))
    stage.step(61)
    assert stage.get()["vars"] == wanted


def test_a_move_is_in_world_space_and_comes_after_a_position(play):
    stage = play(playing('clip "x0"'))
    stage.call("actor.set", actor="hero", rotation=turn(Y, 90), move=[1, 2, 3])
    assert stage.get()["position"] == [1, 2, 3]
    stage.call("actor.set", actor="hero", position=[10, 0, 0], move=[1, 0, 0])
    assert stage.get()["position"] == [11, 0, 0]


def test_moves_too_small_for_a_float_add_up_far_from_the_origin(play):
    stage = play(playing('clip "x0"', "on_tick = function(actor) actor:move { 1e-4, 0, 0 } end,"))
    stage.call("actor.set", actor="hero", position=[10000, 0, 10000])
    stage.client.batch(*[("actor.set", {"actor": "hero", "move": [0, 0, 2e-4]})] * 500)
    stage.step(500)
    assert stage.get()["position"] == near([10000.05, 0, 10000.1], 1e-3)


def test_moves_keep_the_travel_that_a_late_input_brings(play):
    stage = play(APPLY + """layer "base" {
        state "still" { play = clip "x0" },
        state "roll" { play = clip "run" { loop = false } } },""")
    for tick in range(50):
        if tick == 15:
            stage.go("roll", fade=0, tick=5)
        stage.call("actor.set", actor="hero", move=[0.01, 0, 0])
        stage.step()
    assert stage.get()["position"] == near([0.5, 0, 2])


def test_a_move_takes_riders_along_and_one_that_cannot_be_made_changes_nothing(play):
    stage = play(playing('clip "x0"', "params = { speed = 0 },"))
    stage.call("actor.spawn", character="rig", name="rider")
    stage.call("actor.attach", actor="rider", to="hero", offset=[0, 1, 0])
    stage.call("actor.set", actor="hero", move=[6e8, 0, 0])
    assert stage.get("rider")["position"] == [6e8, 1, 0]
    before = stage.call("world.get")["hash"]
    for actor, move, why in [("rider", [1, 0, 0], "attached"), ("hero", [0, 2e9, 0], "1e9 m long"),
                             ("hero", [6e8, 0, 0], "would end more than 1e9 m")]:
        assert why in stage.client.refusal("actor.set", actor=actor, move=move,
                                           params={"speed": 1}).message
    assert stage.call("world.get")["hash"] == before
