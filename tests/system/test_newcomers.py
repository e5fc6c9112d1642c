"""Newcomers' mistakes, made in a sound script. Each message must give the line and the cure."""
import re

import numpy as np
import pytest

from gltf_builder import Builder, run
from humanoids import Humanoid
from rigs import Stage

SOUND = """local anim = require "animd"
local clip, state, to = anim.clip, anim.state, anim.to

anim.character "hero" {
  model = "rig.glb",
  params = {
    speed = anim.float { min = 0, max = 4 },
    grounded = true,
    aim = anim.vec3(0, 1, 1),
    jump = anim.trigger {},
  },
  vars = { steps = 0 },
  on_tick = function(actor, dt)
    actor.vars.steps = actor.vars.steps + dt -- it's a comment, with { and "
  end,
  anim.layer "base" {
    state "move" {
      play = anim.blend1d {
        by = "speed",
        { 0, clip "still" },
        { 1, clip "walk" { events = { { "step", at = 0 }, { 'a, \\'{', at = 0.5 } } } },
        { 4, clip "run" },
      },
      to "jump" { on = "jump", fade = 0.15 },
      to "turn" { when = { grounded = false, speed = anim.above(1) } },
    },
    state "turn" { play = clip "turn", to "move" },
    state "jump" {
      play = clip "corner" { loop = false },
      on_enter = function(actor) actor:emit("grunt") end,
      to "move" { at_end = 0.3 },
    },
  },
  anim.hitbox "fist" { joint = "arm", offset = { 0, 0.1, -0.1 }, radius = 0.1 },
  anim.chain "tail" { root = "leg", tip = 0.2, colliders = { "fist" } },
  anim.ik "gaze" { solver = "look_at", root = "spine", tip = "arm", target = "aim" },
}

anim.world {
  tick_rate = 60,
  on_start = function(world)
    world:spawn("hero", { name = "hero" })
  end,
}
"""
TICK = "actor.vars.steps = actor.vars.steps + dt"
EMIT = 'actor:emit("grunt")'
SPAWN = 'world:spawn("hero", { name = "hero" })'
CHAIN = 'anim.chain "tail" { root = "leg", tip = 0.2, colliders = { "fist" } }'
OFFSET = "{ 0, 0.1, -0.1 }"
TURN = 'play = clip "turn"'


def line_of(text):
    return SOUND[:SOUND.index(text)].count("\n") + 1


def mistaken(right, wrong):
    assert right in SOUND
    return SOUND.replace(right, wrong, 1)


def cases(*rows):
    return pytest.mark.parametrize("right, wrong, advice", rows, ids=[row[1] for row in rows])


@pytest.fixture
def check(animd, rig):
    def run_check(text):
        (rig.parent / "world.lua").write_text(text)
        return run(animd, "check", rig.parent / "world.lua")
    return run_check


def test_the_sound_script_gets_no_complaint(check):
    result = check(SOUND)
    assert (result.returncode, result.stderr) == (0, "")


def test_each_forgotten_comma_is_put_back_on_its_line(check):
    body = SOUND.index("anim.character")
    commas = [found.start() for found in re.finditer(r",(?!\s*[}-]| with| \\)", SOUND)
              if found.start() > body]
    assert len(commas) == 42
    for at in commas:
        line, result = SOUND[:at].count("\n") + 1, check(SOUND[:at] + SOUND[at + 1:])
        assert re.search(rf"a comma is missing after .* on line {line}\n", result.stderr), at


@pytest.mark.parametrize("right, wrong, advice, line", [
    ('      to "move" { at_end = 0.3 },\n    },', "", "the '{' on line %d seems to lack its '}'",
     'state "jump"'),
    ('{ 4, clip "run" },', '{ 4, clip "run",', "the '{' on line %d seems", '{ 4, clip "run" }'),
    ("},\n}\n\nanim.world", "},\n\nanim.world", "the '{' on line %d seems", "anim.character"),
    ('clip "run" },', 'clip "run" } },', "one '}' too many, on line %d or", '      },\n      to "'),
    (EMIT + " end", EMIT, "the 'function' on line %d seems to lack its 'end'", EMIT),
    (TICK, "if dt then else if dt then end", "the 'if' on line %d seems", TICK),
    (SPAWN, SPAWN[:-1], "the '(' on line %d seems to lack its ')'", SPAWN),
])
def test_a_bracket_too_few_or_too_many_is_found_by_the_indentation(check, right, wrong, advice,
                                                                   line):
    assert advice % line_of(line) in check(mistaken(right, wrong)).stderr


@cases(
    # Other languages.
    (TICK, "actor.vars.steps += 1", "x = x + 1"),
    (TICK, "if dt != 1 then end", "write ~="),
    (TICK, "if dt > 1 && dt < 2 then end", "write `and`"),
    (TICK, "if !dt then end", "write `not`"),
    (TICK, "if dt = 1 then end", "write == to compare"),
    ("grounded = true,", "grounded = true, // on the floor", "a comment starts with --"),
    ("grounded = true", "grounded = True", "write true"),
    ("loop = false", "loop = False", "write false"),
    ("loop = false", "loop: false", "key = value"),
    ("loop = false", '"loop": false', "no quotes on the key"),
    (OFFSET, "[0, 0.1, 0]", "a list is written in { }"),
    (OFFSET, "(0, 0.1, 0)", "a vector is written in { }"),
    ("radius = 0.1", "radius = 0.1f", "no unit or suffix"),
    (f"function(actor) {EMIT} end", f"(actor) => {EMIT}", "function(actor) ... end"),
    (f"{EMIT} end", "{ print(1) }", "has no braces"),
    ('clip "run"', 'clip "run', "closing quote"),
    ('clip "run"', "clip \u201crun\u201d", "curly quote"),
    ("rig.glb", "models\\hero.glb", "write / between folders"),
    # Commas that Lua reads as something else.
    ('{ 0, clip "still" }', '{ 0, clip "still" "run" }', "is a comma missing?"),
    (TURN, TURN + ' { loop = false } { to "move" }', "is a comma missing?"),
    (TURN, TURN + ' { { to "move" } }', "is a comma or a } missing"),
    ("anim.vec3(0, 1, 1)", "anim.vec3(0, 1, 1) { 2 }", "is a comma missing?"),
    (OFFSET, "{ 0, 0.5 -0.25 }", "{ x, y, z }, not { 0, 0.25 }"),
    ('"corner" {', '"corner", {', "a comma too many"),
    # The module, and how its words are called.
    ('require "animd"', 'require "anim"', "did you mean 'animd'"),
    ('require "animd"', 'require "animd.behaviors"', "did you mean 'animd.behaviours'"),
    ('require "animd"', 'require "moves.lua"', "leave out the .lua"),
    ('require "animd"', 'require("animd.behaviours").locomote', "did you mean 'locomotion'"),
    ('local anim = require "animd"', "local clips = anim.clip", 'local anim = require "animd"'),
    ("anim.blend1d", "blend1d", "write anim.blend1d"),
    ("anim.layer", "anim:layer", "write anim.layer, with a dot"),
    ("anim.world", "anim:world", "write anim.world, with a dot"),
    ("anim.vec3", "anim:vec3", "with a dot"),
    ("anim.world", 'anim.world "main"', "takes no name"),
    ('anim.character "hero"', "anim.character hero", "put the name in quotes"),
    ('"corner" { loop = false }', '("corner", { loop = false })', 'as in clip "corner" { ... }'),
    ('on = "jump"', "on = jump", "put it in quotes"),
    (TURN, "play = walk", "put it in quotes"),
    (f"function(actor) {EMIT} end", EMIT, "argument of a callback"),
    # Other engines.
    ("fade = 0.15", "duration = 0.15", "did you mean 'fade'"),
    ("fade = 0.15", "hasExitTime = true", "did you mean 'at_end'"),
    ('on = "jump"', 'trigger = "jump"', "did you mean 'on'"),
    ("on_tick =", "Update =", "did you mean 'on_tick'"),
    ("on_enter =", "OnStateExit =", "did you mean 'on_leave'"),
    (TURN, 'motion = "turn"', "did you mean 'play'"),
    (TURN, TURN + ", loop = false", "a setting of the clip"),
    (TURN, TURN + ", transitions = {}", "no key in front"),
    (TURN, 'clip "turn"', "write play = before it"),
    ("anim.blend1d", "anim.BlendTree", "did you mean 'blend1d'"),
    ("grounded = true", "grounded = anim.bool(true)", "a plain true or false"),
    (OFFSET, "Vector3(0, 0, 0)", "anim.vec3"),
    ("radius = 0.1", "radius = 0.1, rotation = { 0, 90, 0 }", "anim.turn(45), not { 0, 90, 0 }"),
    (SPAWN, SPAWN + ':SetFloat("speed", 1)', "actor.params.speed = 1"),
    (SPAWN, SPAWN + ':Play("run")', "actor:go"),
    (SPAWN, SPAWN + ".speed = 1", "write actor.params.speed"),
    (SPAWN, SPAWN + ":after(1, print)", "handle that event in on_event"),
    (SPAWN, SPAWN + ':go("jump", { restart = "no" })', "restart must be true or false"),
    (SPAWN, "print(anim.vec3().magnitude)", ":length()"),
    (SPAWN, "print(anim.vec3().length())", "needs a colon"),
    (SPAWN, "print(anim.vec3() * anim.vec3())", ":dot and :cross"),
    (SPAWN, "print(os.time())", "world.time"),
    (SPAWN, "print(math.atan2(1, 2))", "math.atan(y, x)"),
    (SPAWN, "for actor in world:actors() do end", "ipairs"),
    # Names and values.
    ("rig.glb", "Rig.glb", "did you mean 'rig.glb'"),
    ("rig.glb", "rig", "did you mean 'rig.glb'"),
    ("rig.glb", "knight.fbx", "--assets adds a folder"),
    ("rig.glb", "models\\\\rig.glb", "write / between folders"),
    ('to "move" }', 'to "Any" }', "There are: jump, move, turn"),
    ('on = "jump"', 'on = "hit"', "There are: aim, grounded, jump, speed"),
    ('on = "jump"', 'on = "grounded"', "declare it as anim.trigger {}"),
    ('on = "jump"', 'when = "speed > 1"', "speed = anim.above(2)"),
    ('on = "jump"', 'when = { "grounded" }', "{ grounded = true"),
    ("anim.above(1)", '">1"', "anim.above(x)"),
    ("radius = 0.1", 'radius = "0.1"', "without quotes"),
    (OFFSET, "anim.vec3(0, 1)", "takes 3 numbers"),
    ('{ 4, clip "run" }', 'clip "run"', "{ number, node }"),
    ('{ 4, clip "run" }', '{ clip "run", 4 }', "must be a finite number"),
    ('{ 4, clip "run" }', '{ 4, "run" }', 'write clip "run"'),
    ('{ "fist" }', '{ "arm" }', 'add anim.collider "arm"'),
    ('target = "aim"', 'target = "leg"', 'target = { joint = "leg" }'),
    (CHAIN, 'anim.cloth "c" { mesh = "leg" }', "'leg' is a node without a mesh"),
    (CHAIN, 'anim.socket "s" {}, anim.cloth "c" { mesh = "s" }', "'s' is a socket without a mesh"),
    (CHAIN, 'anim.weapon "w" { radius = 1, during = "step" }', "from = A, to = B"),
    (CHAIN, 'state "idle"', "put it in an anim.layer"),
)
def test_an_error_says_where_and_what_to_do(check, right, wrong, advice):
    result = check(mistaken(right, wrong))
    assert result.returncode == 1
    message = result.stderr.splitlines()[-1]
    assert f"world.lua:{line_of(right)}: " in message and advice in message


@cases(
    ("function(actor) actor", "function() actor", "argument of a callback"),
    (EMIT, 'actor.emit("grunt")', "write actor:emit, with a colon"),
    (EMIT, "actor:emit(grunt)", "put it in quotes"),
    (EMIT, "actor.params.sped = 1", "did you mean 'speed'"),
    (EMIT, 'actor:go "mvoe"', "did you mean 'move'"),
    (TICK, "steps = 1", "cannot assign the global 'steps'"),
    (TICK, "self.vars.steps = 1", "first argument is its actor"),
    (TICK, "actor.vars.steps = Time.deltaTime", "on_tick is given dt"),
    ("fade = 0.15", "fade = 0.15, fade = 0.3", "this `fade` replaces the one on line"),
    ("fade = 0.15", "fade = 150", "times are seconds"),
    ("anim.world", 'anim.layer "arms" { state "free" } anim.world', "it is in no character"),
    (CHAIN, 'anim.hair "h" { strands = { { { 0, 170, 0 }, { 0, 150, 0 } } } }', "scale = 0.01"),
)
def test_check_warns_of_what_loads_but_cannot_be_meant(check, right, wrong, advice):
    result = check(mistaken(right, wrong))
    [warning] = result.stderr.splitlines()
    assert result.returncode == 0
    assert f"world.lua:{line_of(right)}: " in warning and advice in warning


def test_a_weapon_is_against_a_tag_that_some_hitbox_has(check):
    parts = """anim.layer "b" { state "c" { play = clip "walk" {
          events = { { "hit", from = 0, to = 1 } } } } },
        anim.hitbox "h" { radius = 1, tags = "vital" },
        anim.weapon "w" { radius = 1, during = "hit", against = "%s" }"""
    assert check(mistaken(CHAIN, parts % "vital")).returncode == 0
    wanted = f":{line_of(CHAIN) + 3}: weapon 'w': no hitbox with the tag 'vitl'; did you mean"
    assert wanted in check(mistaken(CHAIN, parts % "vitl")).stderr


def test_check_is_quiet_about_what_only_looks_like_a_slip(check):
    result = check(mistaken(EMIT, """local unpack, a, b = unpack or table.unpack, 1, 2
        a, b = b, a a, b = b, a
        actor.emit(actor, "actor.params.x") actor:go("mo" .. "ve") -- actor.params.y
        print(unpack { a = b }, { a = b }, _G.DEBUG, [[ { x = 1, x = 2 } ]])"""))
    assert (result.returncode, result.stderr) == (0, "")


def test_a_table_of_ones_own_may_be_called_world_or_actor(check):
    result = check(SOUND + """local world, actor = { make = print }, {}
        function actor.new(name) return world.make(name) end""")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("code", [
    "local level = level or 1", "local level = HARD and 2 or 1",
    "local level = 1 if HARD then level = 2 end", "local level = not HARD and 1",
    "local level = HARD == nil and 1", 'local level = type(love) == "nil" and 1'])
def test_a_script_may_ask_for_a_global_that_is_not_there(serve, rig, code):
    log = serve(f'{SOUND}{code}\nprint("level " .. level)').log
    assert "level 1" in log and "warning" not in log


def test_asking_for_one_global_does_not_excuse_another(check):
    result = check(mistaken("loop = false", "speed = rate or 1, loop = False"))
    assert result.returncode == 1 and "write false" in result.stderr


@pytest.mark.parametrize("text, problem", [("x = = 1", "unexpected symbol"),
                                           ('error("too old")', "too old")])
def test_a_script_can_do_without_a_module_that_fails(check, rig, text, problem):
    (rig.parent / "extra.lua").write_text(text)
    result = check(SOUND + f"""for _ = 1, 2 do
          local loaded, problem = pcall(require, "extra")
          assert(not loaded and problem:find("{problem}"), problem)
        end""")
    assert (result.returncode, result.stderr) == (0, "")


def test_a_scene_with_a_distant_camera_is_not_taken_for_centimetres(check, tmp_path):
    gltf = Builder()
    gltf.node("door")
    gltf.node("camera", translation=[0, 0, 50])
    gltf.save(tmp_path / "scene.glb")
    result = check('require("animd").character "a" { model = "scene.glb" }')
    assert (result.returncode, result.stderr) == (0, "")


def test_the_line_of_a_global_is_right_far_into_a_long_function(check):
    result = check(mistaken(TICK, "print(1)\n" * 200 + "\n" * 300 + "print(lost)"))
    assert f"world.lua:{line_of(TICK) + 500}: there is no local or global 'lost'" in result.stderr


@pytest.mark.parametrize("axes, settings, advice", [
    (np.eye(3), "", None),
    (100 * np.eye(3), "", "give the character scale = 0.01"),
    (0.01 * np.eye(3), "", "give the character scale = 100"),
    (100 * np.eye(3), "scale = 0.01", None),
    (100 * np.eye(3), "scale = 1", None),
    (np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]), "", "export it with +Y up"),
    (np.array([[100, 0, 0], [0, 0, -100], [0, 100, 0]]), "scale = 0.01", "export it with +Y up"),
    (np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]), "scale = 1", None),
])
def test_serve_warns_of_other_units_and_of_z_up(serve, tmp_path, axes, settings, advice):
    body = Humanoid()
    body.bones = {bone: (parent, axes @ at, name)
                  for bone, (parent, at, name) in body.bones.items()}
    body.save(tmp_path / "body.glb")
    log = serve(f'require("animd").character "a" {{ model = "body.glb", {settings} }}').log
    assert advice in log if advice else "warning" not in log


def test_a_part_of_the_avatar_is_not_taken_for_a_misspelt_joint(check, tmp_path):
    Humanoid().save(tmp_path / "rig.glb")
    result = check("""local anim = require "animd"
        anim.character "a" { model = "rig.glb",
                             anim.layer "b" { mask = "left_arm", anim.state "c" } }""")
    assert 'write anim.part "left_arm"' in result.stderr


@cases(
    (TICK, "actor.vars.step = actor.vars.step + 1", "a var needs a first value"),
    (TICK, "self.vars.steps = 1", "the function's arguments"),
    (TICK, 'actor.emit("x")', "with a colon"),
)
def test_a_mistake_that_shows_only_in_a_tick(serve, rig, right, wrong, advice):
    [message] = Stage(serve(mistaken(right, wrong))).errors()
    assert f".lua:{line_of(right)}: " in message and advice in message


def test_mistakes_under_watch_are_logged_and_the_world_runs_on(serve, rig):
    daemon = serve(SOUND, "--watch")
    stage = Stage(daemon)
    for right, wrong, advice in [("fade = 0.15 },", "fade = 0.15 }", "a comma is missing"),
                                 ('on = "jump"', "on = jump", "put it in quotes"),
                                 ("rig.glb", "rig2.glb", "did you mean 'rig.glb'")]:
        daemon.script.write_text(mistaken(right, wrong))
        daemon.wait_for_log(advice)
        stage.step()
        assert stage.state() == "move"
    (rig.parent / "rig2.glb").write_bytes(rig.read_bytes())
    daemon.wait_for_log("reloaded")
