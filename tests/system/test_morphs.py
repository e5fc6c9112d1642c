"""Morph weights from values, curves and joints; expressions; visemes."""
import random

import pytest

from gltf_builder import Builder, inspect, run
from gltf_reference import Reference
from rigs import CLIPS, Stage, build_rig, near, playing, script

PARAMS = "params = { a = 0, b = 0, c = 0 },"


def weights(stage, **params):
    """Smile and blink, a tick after setting the params."""
    stage.set(**params)
    stage.step()
    return [stage.pose()["morphs"][name] for name in ("smile", "blink")]


@pytest.mark.parametrize("settings, wanted", [
    ("weight = 0.25", 0.25),
    ('weight = "a"', 0.5),
    ("weight = function(actor) return -actor.params.a end", -0.5),
    ('weight = "a", mode = "additive"', 1.5),
    ('weight = "a", mode = "additive", max = 1.25', 1.25),
    ("max = 0.75", 0.75),
    ('weight = "a", min = 0.6', 0.6),
    ('curve = "effort"', 0.8),
    ('curve = "effort", weight = "a"', 0.4),
])
def test_a_weight_meets_the_clips(play, settings, wanted):
    clip = 'clip "smile" { curves = { effort = 0.8 } }'
    stage = play(playing(clip, f'{PARAMS} anim.morph "smile" {{ {settings} }},'))
    assert weights(stage, a=0.5) == near([wanted, 0])


def test_a_weight_holds_from_the_spawn_and_over_a_reload(play):
    body = 'params = { a = 0.5 }, anim.morph "%s" { weight = function(a) return a.params.a end },'
    stage = play(body % "smile")
    assert stage.pose()["morphs"] == {"smile": 0.5, "blink": 0}
    weights(stage, a=0.25)
    stage.reload(script(body % "blink"))
    assert stage.pose()["morphs"] == {"smile": 0, "blink": 0.25}


@pytest.mark.parametrize("settings, of_angle", [
    ("angle = { 60, 120 }", lambda angle: (angle - 60) / 60),
    ("angle = { 120, 60 }", lambda angle: (120 - angle) / 60),
    ("angle = { 0, -90 }, axis = { 0, 0, -2 }", lambda angle: angle / 90),
    ("angle = { 0, 90 }, axis = { 0, 0, -1 }", lambda angle: 0),
    ("angle = { -10, 30 }, axis = { 1, 0, 0 }", lambda angle: 0.25),
])
def test_a_muscle_follows_its_joint_on_the_same_tick(play, settings, of_angle):
    stage = play(playing('clip "twist"', f'anim.morph "smile" {{ joint = "spine", {settings} }},'))
    for tick in range(0, 60, 7):
        wanted = min(max(of_angle(30 + 2 * tick), 0), 1)
        assert stage.pose()["morphs"]["smile"] == near(wanted, 1e-3)
        alone = stage.call("actor.pose", actor="hero", joints=[])
        assert alone["morphs"] == stage.pose()["morphs"]
        stage.step(7)


def test_a_muscle_is_measured_from_rest_in_its_own_frame_whatever_is_asked_for(serve, tmp_path):
    gltf, half = Builder(), 0.5 ** 0.5
    for joint in range(20):
        gltf.node(f"j{joint}", rotation=[0, half, 0, half], children=[joint + 1])
    gltf.node("face", mesh=gltf.mesh(1))
    gltf.channel(19, "rotation", [0], [[0.5, 0.5, -0.5, 0.5]])  # rest, then 90 about its own x
    gltf.save(tmp_path / "rig.glb")
    stage = Stage(serve(script(playing("clip(1)", """
        anim.morph "morph0" { joint = "j19", axis = { 1, 0, 0 }, angle = { 0, 120 } },"""))))
    assert stage.call("actor.pose", actor="hero", joints=["j0"])["morphs"] == {"morph0": near(0.75)}


def test_a_muscle_follows_physics(play):
    stage = play("""
        anim.chain "tail" { root = "arm", tip = { 1, 0, 0 }, stiffness = 0, damping = 9 },
        anim.morph "smile" { joint = "arm", angle = { 0, 180 } },""")
    stage.step(600)
    assert stage.pose()["morphs"]["smile"] == near(0.5, 0.01)  # it hangs straight down


def test_a_muscle_follows_ik(serve, tmp_path):
    gltf = Builder()
    gltf.node("upper", children=[1])
    gltf.node("lower", translation=[1, 0, 0], children=[2])
    gltf.node("hand", translation=[1, 0, 0], mesh=gltf.mesh(1))
    gltf.save(tmp_path / "rig.glb")
    stage = Stage(serve(script("""params = { aim = anim.vec3(2, 0, 0) },
        anim.ik "reach" { solver = "two_bone", root = "upper", tip = "hand", target = "aim",
                          pole = { 1, 5, 0 } },
        anim.morph "morph0" { joint = "lower", angle = { 0, 160 } },""")))
    stage.set(aim=[1, 0, 0])  # an equilateral triangle, so the elbow bends by 120 degrees
    stage.step()
    assert stage.pose()["morphs"]["morph0"] == near(0.75)


def test_a_name_means_every_mesh_that_has_it(serve, tmp_path):
    gltf = Builder()
    for name in ("face", "teeth", "beard"):
        gltf.node(name, mesh=gltf.mesh(2, extras={"targetNames": ["open", "wide"]}))
    gltf.save(tmp_path / "rig.glb")
    stage = Stage(serve(script("""anim.morph "open" { weight = 1 },
                                  anim.morph "wide" { weight = 2, mesh = "teeth" },""")))
    assert list(stage.pose()["morphs"].values()) == [1, 0, 1, 2, 1, 0]


def test_expressions_add_up_and_show_as_curves(play):
    stage = play(PARAMS + """
        anim.expression "glad" { morphs = { smile = 0.8, blink = 0.2 }, weight = "a" },
        anim.expression "wink" { morphs = { "blink" }, weight = "b", binary = true },""")
    assert weights(stage, a=0.5, b=0.5) == near([0.4, 0.1])
    assert weights(stage, a=7, b=0.51) == near([0.8, 1.2])
    assert stage.pose()["curves"] == near({"glad": 1, "wink": 0.51})
    assert weights(stage, a=-1, b=0) == [0, 0]
    assert stage.call("character.describe", character="rig")["expressions"] == ["glad", "wink"]


def test_a_clips_curve_weighs_the_expression_of_its_name(play):
    stage = play(playing('clip "x0" { curves = { glad = { { 0, 0 }, { 1, 1 } } } }',
                         'anim.expression "glad" { morphs = { smile = 0.5 }, weight = 0.25 },'))
    stage.step(30)
    assert stage.pose()["morphs"]["smile"] == near(0.375)


@pytest.mark.parametrize("how, binary, blink", [
    ("none", "false", 0.8), ("block", "false", 0), ("blend", "false", 0.6),
    ("none", "true", 1), ("blend", "true", 0)])
def test_an_expression_overrides_blinking(play, how, binary, blink):
    stage = play(PARAMS + f"""
        anim.expression "blink" {{ weight = "b", binary = {binary} }},
        anim.expression "smile" {{ weight = "a", overrides = {{ blink = "{how}" }} }},""")
    assert weights(stage, a=0.25, b=0.8) == near([0.25, blink])
    assert weights(stage, a=0) == near([0, 1 if binary == "true" else 0.8])


VISEMES = 'params = { a = 0, b = 1 }, anim.visemes { by = "a", weight = "b", fade = 4 / 60, %s },'


def test_visemes_fade_to_the_one_picked(play):
    stage = play(VISEMES % '"smile", "blink"')
    assert weights(stage, a=1) == near([0.25, 0])
    assert weights(stage) == near([0.5, 0])
    assert weights(stage, a=2) == near([0.375, 0.25])
    stage.step(2)
    assert weights(stage) == [0, 1]
    assert weights(stage, b=0.5) == [0, 0.5]
    assert weights(stage, a=99) == near([0, 0.375])


def test_visemes_never_jump_or_pass_one_in_all(play):
    stage, chance, before = play(VISEMES % '"smile", "blink"'), random.Random(7), [0, 0]
    for _ in range(100):
        now = weights(stage, a=chance.randrange(-1, 4))
        assert min(now) >= 0 and sum(now) <= 1 + 1e-6 and now == near(before, 0.25 + 1e-6)
        before = now


def test_a_fade_between_visemes_is_hashed_and_goes_on_over_a_reload(play):
    text = VISEMES % '"smile", "blink"'
    stages = [play(text), play(text)]
    for stage, first in zip(stages, (1, 2)):
        weights(stage, a=first)
        weights(stage, a=1)
    assert stages[0].call("world.get")["hash"] != stages[1].call("world.get")["hash"]
    stages[0].reload(script(text + 'anim.morph "blink" { max = 1 },'))
    assert weights(stages[0]) == near([0.75, 0])


def test_history_has_the_weights_of_its_time(play):
    stage = play(VISEMES % '"smile"' + 'anim.morph "blink" { weight = "b" },')
    weights(stage, a=1)
    weights(stage, a=0, b=0.5)
    past = stage.call("actor.pose", actor="hero", time=1 / 60)
    assert past["morphs"] == near({"smile": 0.25, "blink": 1})


def test_frames_carry_the_weights(play):
    stage = play(PARAMS + 'anim.expression "glad" { morphs = { "smile" }, weight = "a" },')
    stage.call("subscribe", format="json", joints=["hips"])
    weights(stage, a=0.5)
    hero = stage.client.take("frame")[-1]["actors"]["hero"]
    assert (hero["morphs"], hero["curves"]) == ({"smile": 0.5, "blink": 0}, {"glad": 0.5})


def test_a_vrm_brings_its_expressions(serve, animd, assets):
    path = assets / "vrm/Godette_vrm_v4.vrm"
    document = Reference(path).json
    groups = document["extensions"]["VRM"]["blendShapeMaster"]["blendShapeGroups"]
    stage = Stage(serve(path))
    actor, = stage.call("world.get")["actors"]
    for old_name, name in {"joy": "happy", "a": "aa", "blink_l": "blinkLeft"}.items():
        binds = next(group["binds"] for group in groups if group["presetName"] == old_name)
        wanted = {}
        for bind in binds:
            extras = document["meshes"][bind["mesh"]]["primitives"][0]["extras"]
            wanted[extras["targetNames"][bind["index"]]] = bind["weight"] / 100
        assert wanted and inspect(animd, path)["expressions"][name] == near(wanted)
        stage.set(actor, **{name: 1})
        stage.step()
        assert {morph: weight for morph, weight in stage.pose(actor=actor)["morphs"].items()
                if weight} == near(wanted)
        stage.set(actor, **{name: 0})


@pytest.mark.parametrize("how, keys, weight_at", [
    ("LINEAR", [0, 1], lambda t: t),
    ("STEP", [0.25, 0.75], lambda t: 0.25 if t < 1 else 0.75),
    ("CUBICSPLINE", [0, 0, 0, 0, 1, 0], lambda t: 3 * t**2 - 2 * t**3),
])
def test_a_vrm_animation_moves_expressions(play, tmp_path, how, keys, weight_at):
    gltf = build_rig({"act": CLIPS["double"]})
    node = gltf.node("mood")
    gltf.channel(node, "translation", [0.5, 1.5], [[x, 9, 9] for x in keys], how)
    gltf.json["extensions"] = {"VRMC_vrm_animation": {
        "specVersion": "1.0", "expressions": {"preset": {"happy": {"node": node}}}}}
    gltf.save(tmp_path / "act.vrma")
    stage = play(playing('clip "act" { from = "act.vrma", trim = { 0.75 } }',
                         'anim.expression "happy" { morphs = { "smile" } },'))
    for tick in range(0, 70, 7):
        assert stage.pose()["morphs"]["smile"] == near(weight_at(min(0.25 + tick / 60, 1)), 1 / 255)
        stage.step(7)


def test_a_snapshot_holds_a_fade_between_visemes(play):
    stage = play(VISEMES % '"smile", "blink"')
    weights(stage, a=1)
    snapshot = stage.call("world.snapshot")["snapshot"]
    weights(stage, a=2)
    stage.call("world.restore", snapshot=snapshot)
    assert weights(stage) == near([0.5, 0])


@pytest.mark.parametrize("part, message", [
    ('anim.morph "smil" { weight = 1 }', "no morph 'smil'; did you mean 'smile'?"),
    ('anim.morph "smile" {}', "needs `weight`, `curve` or `joint`"),
    ('anim.morph "smile" { weight = "nobody" }', "no param 'nobody'"),
    ('anim.morph "smile" { curve = "effort" }', "no curve 'effort'"),
    ('anim.morph "smile" { joint = "arm" }', "needs `angle`"),
    ('anim.morph "smile" { angle = { 0, 9 } }', "needs `joint`"),
    ('anim.morph "smile" { joint = "arm", angle = { 9, 9 } }', "must differ"),
    ('anim.morph "smile" { joint = "arm", angle = { 0, -9 } }', "only about an `axis`"),
    ('anim.morph "smile" { joint = "arm", angle = { 0, 9 }, axis = { 0, 0, 0 } }', "direction"),
    ('anim.morph "smile" { min = 1, max = 0 }', "min <= max"),
    ('anim.morph "smile" { weight = 1 }, anim.morph "smile" { weight = 0 }', "would undo"),
    ('anim.morph "smile" { weight = 1, mesh = "fase" }', "did you mean 'face'?"),
    ('anim.morph "smile" { mesh = "face", sculpt = "arm" }', "has a morph of that name"),
    ('anim.morph "fat" { sculpt = "arm" }', "needs `mesh`"),
    ('anim.morph "fat" { mesh = "face", sculpt = "arm" }', "its sculpt is a node without a mesh"),
    ('anim.morph "fat" { mesh = "face", sculpt = "face" }', "the mesh itself"),
    ('anim.morph "fat" { mesh = "face", from = "none.glb" }', "no file 'none.glb'"),
    ('anim.expression "smil" {}', "no expression or morph 'smil'; did you mean 'smile'?"),
    ('anim.expression "glad" { morphs = { smile = "a" } }', "smile must be a number"),
    ('anim.expression "smile" { overrides = { blinks = "block" } }', "did you mean 'blink'?"),
    ('anim.visemes { "smile" }', "needs `by`"),
    ("anim.visemes { by = 1 }", "no expression or morph 'aa'"),
    ('anim.visemes { by = 1, "smile" }, anim.visemes { by = 1, "blink" }', "one set"),
])
def test_a_mistake_is_named_with_its_line(animd, rig, part, message):
    path = rig.with_name("world.lua")
    path.write_text(script(part))
    result = run(animd, "check", path)
    assert result.returncode == 1 and "world.lua:6: " in result.stderr and message in result.stderr
