"""Layers: weights, masks, additive poses and model-space blending."""
import math

import pytest

from gltf_builder import turn
from rigs import JOINTS, Stage, X, Z, degrees_between, near


def layered(base, over, settings):
    return f"""params = {{ w = 1 }},
      layer "base" {{ state "a" {{ play = clip "{base}" }} }},
      layer "over" {{ {settings}, state "b" {{ play = {over} }} }},"""


def xs(stage):
    return [stage.x(joint) for joint in JOINTS[1:]]


def product(a, b):
    (x, y, z, w), (i, j, k, r) = a, b
    return [w * i + x * r + y * k - z * j, w * j - x * k + y * r + z * i,
            w * k + x * j - y * i + z * r, w * r - x * i - y * j - z * k]


def test_a_character_without_layers_holds_the_rest_pose(play):
    stage = play("")
    stage.step(3)
    assert xs(stage) == [0] * 4 and stage.get()["layers"] == {}


def test_a_layer_weight_is_live_and_stays_within_0_and_1(play):
    stage = play(layered("x4", 'clip "x8"', 'weight = "w"'))
    for given, weight in [(0.25, 0.25), (0, 0), (3, 1), (-1, 0)]:
        stage.set(w=given)
        stage.step()
        assert (stage.x(), stage.layer("over")["weight"]) == near((4 + 4 * weight, weight))


@pytest.mark.parametrize("mask, wanted", [
    ('{ "spine" }', [4, 6, 6, 4]),
    ('{ "arm", "leg" }', [4, 4, 6, 6]),
    ("{ spine = 0.5, arm = 1 }", [4, 5, 6, 4]),
    ('{ "hips", spine = 0 }', [6, 4, 4, 6]),
])
def test_a_mask_weighs_joints_and_their_descendants(play, mask, wanted):
    assert xs(play(layered("x4", 'clip "x8"', f"weight = 0.5, mask = {mask}"))) == near(wanted)


def test_a_state_without_play_shows_the_layers_below_even_while_it_fades(play):
    stage = play("""layer "base" { state "a" { play = clip "second" } },
      layer "over" { state "free", state "b" { play = clip "x8" } }""")
    stage.step(12)
    assert stage.position() == near([0, 0.2, 0])
    stage.go("b", fade=0.2)
    stage.step(3)
    assert stage.position() == near([2, 0.75 * 0.25, 0])


def test_a_layer_of_no_weight_keeps_time(play):
    stage = play(layered("x0", 'clip "second"', 'weight = "w"'))
    stage.set(w=0)
    stage.step(29)
    stage.set(w=1)
    assert stage.track(1, axis=1) == near([0.5])


def test_an_additive_rotation_is_a_slerp_applied_after_the_base(play):
    stage = play(layered("pitch90", 'clip "twist" { loop = false }',
                         'mode = "additive", weight = 0.25'))
    assert degrees_between(stage.rotation(), turn(X, 90)) < 0.01
    stage.step(60)
    assert degrees_between(stage.rotation(), product(turn(X, 90), turn(Z, 30))) < 0.01


def test_additive_translations_add_and_scales_multiply(play):
    stage = play(layered("big", 'clip "grow" { loop = false }', 'mode = "additive", weight = "w"'))
    stage.step(60)
    arm = stage.pose()["joints"]["arm"]
    assert arm["position"] + arm["scale"] == near([0, 2, 0, 6, 6, 6])
    stage.set(w=0.5)
    stage.step()
    arm = stage.pose()["joints"]["arm"]
    assert arm["position"] + arm["scale"] == near([0, 1, 0, 4.5, 4.5, 4.5])


@pytest.mark.parametrize("reference, wanted", [
    ('reference = "rest"', [9, 0, 0]),
    ('reference = clip "x2"', [7, 0, 0]),
    ('reference = "second", reference_time = 0.5', [9, -0.5, 0]),
])
def test_an_additive_reference_can_be_given(play, reference, wanted):
    stage = play(layered("x1", f'clip "x8" {{ {reference} }}', 'mode = "additive"'))
    assert stage.position() == near(wanted)


@pytest.mark.parametrize("space, roll", [("local", 130), ("model", 90)])
def test_a_model_space_layer_keeps_its_aim_whatever_the_hips_do(play, space, roll):
    stage = play(layered("lean", 'clip "roll90"', f'mask = {{ "spine" }}, space = "{space}"'))
    assert degrees_between(stage.rotation("arm", "model"), turn(Z, roll)) < 0.01


def test_a_model_space_additive_layer_turns_about_the_model_axes(play):
    stage = play(layered("lean", 'clip "pitch90" { reference = "rest" }',
                         'mode = "additive", space = "model"'))
    assert degrees_between(stage.rotation("arm", "model"), product(turn(X, 90), turn(Z, 40))) < 0.01


def test_a_masked_layer_takes_only_the_morphs_and_curves_that_its_clips_animate(play):
    body = 'mask = { "arm" }, weight = 0.25'
    stage = play(layered("smile", 'clip "x8" { curves = { grip = 4 } }', body))
    assert (stage.pose()["morphs"]["smile"], stage.pose()["curves"]["grip"]) == near((1, 1))
    stage = play(layered("smile", 'clip "blink"', body))
    assert stage.pose()["morphs"] == near({"smile": 0.75, "blink": 0.25})


def test_an_additive_layer_adds_morphs(play):
    stage = play(layered("smile", 'clip "blink" { reference = "rest" }',
                         'mode = "additive", weight = 0.5'))
    assert stage.pose()["morphs"] == near({"smile": 1, "blink": 0.5})


def test_an_inertial_fade_stays_within_its_layer_and_mask(play):
    stage = play("""layer "base" { state "a" { play = clip "x1" } },
      layer "over" { mask = { "arm" }, state "free", state "b" { play = clip "x8" } }""")
    stage.go("b", curve="inertial", fade=0.5)
    stage.step(15)
    hips, spine, arm, leg = xs(stage)
    assert [hips, spine, leg] == near([1, 1, 1]) and 2 < arm < 7
    stage.step(15)
    assert xs(stage) == near([1, 1, 8, 1])


def test_scale_and_placement_take_local_poses_to_model_and_world_space(play):
    stage = play('scale = 2, layer "base" { state "a" { play = clip "x1" } }')
    stage.call("actor.set", actor="hero", position=[0, 5, 0],
               rotation=[0, math.sqrt(0.5), 0, math.sqrt(0.5)])
    assert stage.position("arm", "model") == near([6, 0, 0])
    assert stage.position("arm", "world") == near([0, 5, -6])


@pytest.mark.parametrize("space", ["local", "model"])
def test_a_mask_on_a_whole_character_takes_its_joints_and_no_others(serve, examples, space):
    stage = Stage(serve("""local anim = require "animd"
      local function layer(name, mask)
        return anim.layer(name) { mask = mask, space = "%s",
          anim.state "only" { play = anim.clip(name) } }
      end
      for name, layers in pairs { run = { layer "run" }, attack = { layer "attack" },
          hero = { layer "run", layer("attack", { "rightShoulder" }) } } do
        anim.character(name) { model = "mannequin.glb", layers }
      end""" % space, "--assets", examples))
    for name in ("run", "attack", "hero"):
        stage.call("actor.spawn", character=name, name=name)
    stage.step(25)
    hero, run, attack = (stage.pose(actor=name)["joints"] for name in ("hero", "run", "attack"))
    masked = {"rightShoulder", "rightUpperArm", "rightLowerArm", "rightHand"}
    for joint in hero.keys() - masked:
        assert degrees_between(hero[joint]["rotation"], run[joint]["rotation"]) < 0.01
    for joint in masked:
        got, wanted = (stage.call("actor.pose", actor=name, space=space, joints=[joint])["joints"]
                       for name in ("hero", "attack"))
        assert degrees_between(got[joint]["rotation"], wanted[joint]["rotation"]) < 0.01
    assert degrees_between(*(pose["rightUpperArm"]["rotation"] for pose in (run, attack))) > 10
