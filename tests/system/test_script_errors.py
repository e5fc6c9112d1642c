"""Mistakes in a script, and what `animd check` says of them. Each is on the line marked `--!`."""
import pytest

from gltf_builder import run
from rigs import playing, script


@pytest.fixture
def check(animd, rig):
    def run_check(text):
        path = rig.parent / "world.lua"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return run(animd, "check", path)
    return run_check


def marked_line(text):
    return text[:text.index("--!")].count("\n") + 1


def assert_refused(check, text, wanted):
    result = check(text)
    assert (result.returncode, result.stdout) == (1, "")
    assert f"world.lua:{marked_line(text)}: " in result.stderr and wanted in result.stderr


def in_layer(line):
    return f"""params = {{ speed = 0, jump = anim.trigger {{}}, aim = anim.vec3() }},
      layer "base" {{
        state "idle" {{ play = clip "second" {{ speed = "speed", loop = true }} }},
        {line} --!
      }}"""


def in_state(line):
    return in_layer(f'state "walk" {{\n on_enter = print,\n {line} --!\n }}')


def in_play(node):
    return in_state(f"play = {node},")


def in_clip(line):
    return in_state(f'play = clip "second" {{\n root_motion = true,\n {line} --!\n }}')


def in_to(line):
    return in_state(f'to "idle" {{\n restart = true,\n {line} --!\n }}')


@pytest.mark.parametrize("body, wanted", [
    ("root_moton = 'off' --!", "did you mean 'root_motion'"),
    ("root_motion = 'on' --!", '"off", "report" or "apply"'),
    ("root_joint = 'rot' --!", "did you mean 'root'"),
    ("scale = 0 --!", "positive"),
    ("model = 'gone.glb', --!", "no file 'gone.glb'"),
    ("params = {\n a = 1,\n b = 'x', --!\n }", "param 'b' must be"),
    ("params = {\n a = anim.float { smoth = 1 } --!\n }", "did you mean 'smooth'"),
    ("params = {\n a = anim.float { default = 3, max = 1 } --!\n }", "default <= max"),
    ("params = {\n a = anim.int(1.5) --!\n }", "whole number"),
    ("params = { speed = 1 },\n speed = 2 --!", "no key 'speed'"),
    ("vars = { f = print } --!", "not a function"),
    ("state 'a' --!", "not state 'a'"),
    ("layer 'a' {} --!", "at least one state"),
    ("anim.layr 'a' {} --!", "did you mean 'layer'"),
    (in_layer('state "idle",'), "the name is taken"),
    (in_layer('state "a/b",'), "'/'"),
    (in_layer('mask = { "spin" },'), "did you mean 'spine'"),
    (in_layer("mask = { spine = 2 },"), "from 0 to 1"),
    (in_layer('weight = "sped",'), "did you mean 'speed'"),
    (in_layer('weight = "aim",'), "is a vector"),
    (in_layer("loop = false,"), "no key 'loop'"),
    (in_layer('to "idel",'), "did you mean 'idle'"),
    (in_state("on_entr = print,"), "did you mean 'on_enter'"),
    (in_state("OnEnter = print,"), "has both"),
    (in_state("on_leave = 3,"), "must be a function"),
    (in_state("speed = {},"), "a finite number, a param's name or a function"),
    (in_state('play = clip "x0", state "child"'), "child states"),
    (in_play('"second"'), 'write clip "second"'),
    (in_play('clip "secnd"'), "did you mean 'second'"),
    (in_play("clip(99)"), "no such clip"),
    (in_play('anim.blend1d { { 0, clip "x0" } }'), "needs `by`"),
    (in_play('anim.blend1d { by = "speed" }'), "at least one"),
    (in_play('anim.blend1d { by = "speed", { 1, clip "x0" }, { 1, clip "x1" } }'), "two entries"),
    (in_play('anim.blend2d { by = { 0, 0 }, { 1, clip "x0" } }'), "{ x, y, node }"),
    (in_play('anim.blend { { -1, clip "x0" } }'), "negative"),
    (in_play('anim.additive { base = clip "x0" }'), "needs `add`"),
    (in_clip("lop = false"), "did you mean 'loop'"),
    (in_clip("events = { { 'e', at = 1.5 } }"), "within the clip's 1 s"),
    (in_clip("events = { { 'e', att = 0.5 } }"), "did you mean 'at'"),
    (in_clip("events = { { 'e', from = 0.5 } }"), "from = A, to = B"),
    (in_clip("events = { 'e', at = 0.5 }"), "write { \"name\", at = T }"),
    (in_clip("events = { { at = 0.5 } }"), "write { \"name\", at = T }"),
    (in_clip("markers = { 0.5 }"), "write { \"name\", at = T }"),
    (in_clip("reference = 'x0'"), "additive"),
    (in_to("fdae = 1"), "did you mean 'fade'"),
    (in_to("fade = -1"), "0 or more"),
    (in_to("on = 'jmp'"), "did you mean 'jump'"),
    (in_to("on = 'speed'"), "not a trigger"),
    (in_to("when = { sped = 1 }"), "did you mean 'speed'"),
    (in_to("when = { speed = true }"), "finite number"),
    (in_to("when = { speed = anim.between(2, 1) }"), "high must be"),
    (in_to("window = { 0.5, 2 }"), "two phases"),
    (in_to("curve = 'ease'"), '"inertial"'),
], ids=lambda value: value.split("--!")[0].splitlines()[-1].strip())
def test_a_mistake_in_a_character(check, body, wanted):
    text = script(body)
    if body.startswith("model"):
        text = text.replace('model = "rig.glb",', "")
    assert_refused(check, text, wanted)


@pytest.mark.parametrize("top, wanted", [
    ("local x = = 1 --!", "unexpected symbol"),
    ("local x = \u201cidle\u201d --!", "curly quote"),
    ("count = 0 --!", "cannot assign the global 'count'"),
    ("function helper() end --!", "cannot assign the global 'helper'"),
    ("error('stop', 0) --!", "stop"),
    ("require 'absent' --!", "no file 'absent.lua'"),
    ("require 'animd.common.native' --!", "no module"),
    ("anim.character 'a' { anim.hitbox 'b' { joint = 'c', radius = 1 } } --!", "has no `model`"),
    ("anim.character 'a' { anim.layer 'b' { state 'c' { play = anim.clip 'd' } } } --!",
     "has no `model`"),
    ("state { } --!", "needs a name"),
    ("setmetatable({}, { __gc = print }) --!", "__gc"),
])
def test_a_mistake_at_the_top(check, top, wanted):
    assert_refused(check, script("", top), wanted)


def test_a_mistake_in_the_world(check):
    assert_refused(check, script("", world="tickrate = 30 --!"), "did you mean 'tick_rate'")
    assert_refused(check, script("").replace('("rig", { name = "hero" }) end,', '"rog" end --!'),
                   "did you mean 'rig'")


@pytest.mark.parametrize("module, wanted", [
    ('local anim = require "animd"\nreturn { anim.state "a" {\n sped = 1 } }', "'speed'"),
    ("\n\nreturn {{", "unexpected symbol"),
    ("\n\nrequire(...)", "requires itself"),
])
def test_a_mistake_in_a_module_names_that_file_in_full(check, tmp_path, module, wanted):
    name = "a_module_with_a_name_so_long_that_lua_would_cut_its_path_short"
    (tmp_path / f"{name}.lua").write_text(module)
    result = check(script(f'layer "base" {{ require "{name}" }}'))
    assert f"{tmp_path / name}.lua:3: " in result.stderr and wanted in result.stderr


@pytest.mark.parametrize("start, ending", [("\ufeff", "\r\n"), ("", "\r"), ("#!animd\n", "\n")])
def test_lines_are_counted_however_the_file_was_saved(check, start, ending):
    text = start + script(in_clip("lop = false"))
    assert f"world.lua:{marked_line(text)}: " in check(text.replace("\n", ending)).stderr


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf_16_is_named_as_the_cause(check, encoding):
    assert "save it as UTF-8" in check(script("").encode(encoding)).stderr


def test_serve_exits_with_1_on_a_mistake(animd, rig):
    path = rig.parent / "world.lua"
    path.write_text(script(playing('clip "secnd"')))
    result = run(animd, "serve", path, "--listen", "tcp://127.0.0.1:0")
    assert result.returncode == 1 and f"{path}:7: " in result.stderr


@pytest.mark.parametrize("body, wanted", [
    ('layer "base" { state "a",\n state "lost" { to "a" } --!\n }', "'lost': nothing reaches it"),
    ('layer "base" { state "a" { state "b",\n state "c" --!\n } }', "'c': nothing reaches it"),
    ("params = {\n idle = 0 --!\n }", "nothing reads param 'idle'"),
])
def test_check_warns_of_what_is_never_used(check, body, wanted):
    result = check(script(body))
    [warning] = result.stderr.splitlines()
    assert result.returncode == 0 and wanted in warning
    assert f"world.lua:{marked_line(script(body))}: " in warning


def test_check_warns_of_an_empty_script(check):
    assert "declares no character" in check("").stderr


def test_check_is_quiet_about_what_functions_use(check):
    result = check(script("""params = { mood = 0 }, layer "base" { state "a", state "sulk" },
      on_tick = function(actor) react(actor) end""", """local function react(actor)
        if actor.params.mood < 0 then actor:go "sulk" end
      end"""))
    assert (result.returncode, result.stderr) == (0, "") and "ok" in result.stdout
