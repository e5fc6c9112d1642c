"""What scripts can do while they run: actors, the world, vars, modules, and determinism."""
import math

import pytest

from gltf_builder import turn
from rigs import TRACED, Stage, Y, near, playing, script

WITHOUT_FMA = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2"}


def evaluating(code):
    return f"""params = {{ n = 1, v = anim.vec3() }}, on_tick = function(actor)
      local world = actor.world
      actor.vars.result = (function() {code} end)()
    end,"""


def result(stage):
    stage.step()
    return stage.get()["vars"]["result"]


@pytest.mark.parametrize("code, wanted", [
    ("local keys = {}; for k in pairs { b = 1, a = 1, [2] = 1, [-1.5] = 1, [true] = 1, ab = 1 } do "
     "keys[#keys + 1] = k end; return keys", [True, -1.5, 2, "a", "ab", "b"]),
    ("local t, keys = { z = 1, m = 1, a = 1, 7 }, {}; for k in next, t do "
     "keys[#keys + 1] = k; t[k] = nil end; return keys", [1, "a", "m", "z"]),
    ("local t, keys = { a = 1, b = 1, c = 1 }, {}; for k in pairs(t) do "
     "keys[#keys + 1] = k; t.b = nil end; return keys", ["a", "c"]),
    ("local t = {}; for i = 1, 300 do t[i] = i end; "
     "table.sort(t, function(a, b) return a % 3 < b % 3 end); return t",
     sorted(range(1, 301), key=lambda n: n % 3)),
    ("return { tostring {}, tostring(print), ('%s'):format {}, tostring(actor), tostring(0 / 0) }",
     ["table", "function", "table", "actor", "nan"]),
    ("return { type(os), type(io), type(debug), type(load), type(collectgarbage) }", ["nil"] * 5),
    ("return { 2 ^ 10, 9 ^ 0.5, (-2) ^ 3, math.log(8, 2), math.log(1000, 10) }",
     [1024, 3, -8, 3, 3]),
    ("return (anim.vec3(1, 2, 3) + { 1, 1, 1 }) * 2 - anim.vec3(0, 0, 8)", [4, 6, 0]),
    ("return anim.vec3(1, 0, 0):cross { 0, 2, 0 }:normalized()", [0, 0, 1]),
    ("return anim.turn(30) * anim.turn(60) * anim.vec3(0, 0, 1)", near([1, 0, 0], 1e-9)),
    ("actor.params.v = { 1, 2, 3 }; return actor.params.v.y", 2),
    ("return { actor.name, actor.character, world.tick, world.time * 60 }", ["hero", "rig", 1, 1]),
    ("actor.vars.t = { 3, 1 }; table.insert(actor.vars.t, 2); table.sort(actor.vars.t); "
     "return table.concat(actor.vars.t, ',') .. #actor.vars.t", "1,2,33"),
    ("return { 0 / 0, 'a\\255' }", [None, "a\ufffd"]),
])
def test_what_code_gives(play, code, wanted):
    assert result(play(evaluating(code))) == wanted


def test_maths_gives_the_same_bits_with_and_without_fma(serve, rig):
    text = script(evaluating("""local sums = {}
      for i, f in ipairs { math.sin, math.cos, math.tan, math.exp, math.log, math.atan,
          function(x) return math.asin(x / 30) + math.acos(x / 31) end,
          function(x) return x ^ 1.37 end } do
        local bits = 0
        for n = 1, 20000 do bits = bits * 31 + string.unpack("i8", string.pack("d", f(n / 701))) end
        sums[i] = { tostring(bits), f(0.7) }
      end
      return sums"""))
    plain, masked = (result(Stage(serve(text, env=env))) for env in (None, WITHOUT_FMA))
    assert plain == masked
    wanted = [f(0.7) for f in (math.sin, math.cos, math.tan, math.exp, math.log, math.atan)]
    wanted += [math.asin(0.7 / 30) + math.acos(0.7 / 31), 0.7 ** 1.37]
    assert [value for _, value in plain] == near(wanted, 1e-12)


def test_random_numbers_repeat_from_run_to_run_and_differ_by_seed_and_actor(play):
    def draws(world=""):
        stage = play(evaluating("return { math.random(), actor:random(), actor:random(5, 9) }"),
                     world=world)
        stage.call("actor.spawn", character="rig", name="other")
        return result(stage), stage.get("other")["vars"]["result"]
    hero, other = draws()
    assert draws() == (hero, other) and hero[2] in range(5, 10)
    seeded, _ = draws("seed = 2")
    assert len({*hero[:2], *other[:2], *seeded[:2]}) == 6


@pytest.mark.parametrize("place", ["speed = %s", 'to "b" { when = %s }'])
def test_functions_that_give_values_and_conditions_only_read(play, place):
    actions = ["actor.vars.x = 1", "actor.vars.deep.x = 1", "table.insert(actor.vars.deep, 1)",
               "actor.world.vars.x = 1", "actor.params.n = 0", "actor.position = { 1, 0, 0 }",
               "actor:teleport { 1, 0, 0 }", 'actor:emit "e"', 'actor:go "b"', "actor:random()",
               "math.random()", 'actor:after(0, "e")', 'actor.world:spawn "rig"',
               "actor.world:despawn(actor)", "actor:follow()"]
    top = "local actions = { %s }" % ", ".join(f"function(actor) {code} end" for code in actions)
    function = "function(actor) actions[actor.params.n](actor) return 1 end"
    stage = play(f"""params = {{ n = anim.int(1) }}, vars = {{ deep = {{}} }},
      layer "base" {{ state "a" {{ {place % function} }}, state "b" }}""", top)
    for n in range(1, len(actions) + 1):
        stage.set(n=n)
        assert "may only read" in stage.errors()[-1]
    actor, world = stage.get(), stage.call("world.get")
    assert (actor["vars"], actor["position"], stage.state()) == ({"deep": {}}, [0, 0, 0], "a")
    assert (world["vars"], world["actors"]) == ({}, ["hero"])


@pytest.mark.parametrize("code, wanted", [
    ("actor.vars.f = print", "not a function"),
    ("actor.vars.t = { { actor } }", "not an actor; keep its name"),
    ("local t = {}; t.t = t; actor.vars.t = t", "cycle"),
    ("actor.vars.a = {}; actor.vars.a.b = { actor.vars }", "cycle"),
    ("actor.vars.t = setmetatable({}, {})", "metatable"),
    ("actor.vars[{}] = 1", "key"),
    ("rawset(actor.vars, 'f', print)", "rawset"),
    ("actor.vars = {}", "cannot set actor.vars"),
    ("count = 1", "cannot assign the global 'count'"),
    ("_G.count = 1", "cannot assign the global 'count'"),
    ("actor.params.nn = 1", "did you mean 'n'"),
    ("actor.params.n = 0 / 0", "finite"),
    ("actor.position = { 1, 2 }", "must be a vector"),
    ("actor.position.x = 1", "a vector cannot be changed"),
    ("return actor.postion", "did you mean 'position'"),
    ("actor.emit('e')", "with a colon"),
    ("actor:joint 'hip'", "did you mean 'hips'"),
    ("world:spawn('rig', { nmae = 'x' })", "did you mean 'name'"),
    ("world:spawn('rig', { name = 'hero' })", "already"),
    ("for _ in pairs { [world] = 1, a = 1 } do end", "order would differ"),
    ("return actor.momentum", "no field 'momentum'. There are: name, "),
    ("coroutine.wrap(print)", "coroutines are left out on purpose"),
    *[(f"world:raycast {{ origin = {{ 0, 0, 0 }}, direction = {{ 0, 0, 1 }}, time = {nan} }}",
       "time nan is") for nan in ("0 / 0", "-(0 / 0)")],
    ("math.random(2, 1)", "from 2 to 1, is empty"),
    ("return ('%p'):format {}", "address"),
    ("table.sort { 1, 'a' }", "attempt to compare"),
    ("error {}", "table value"),
    ("local function f() return 1 + f() end; f()", "stack overflow"),
    ("anim.character 'late' {}", "top of a script"),
])
def test_a_mistake_in_a_callback_is_reported_with_its_line(play, code, wanted):
    stage = play(evaluating(code))
    [message] = stage.errors()
    assert message.startswith(f"{stage.daemon.script}:8: ") and wanted in message


def test_a_failing_callback_is_logged_once_and_the_world_keeps_ticking(play):
    stage = play(playing('clip "second"', """
      on_tick = function(actor) actor:emit "e"; error "tick broke" end,
      on_event = function() error "event broke" end,"""))
    stage.call("subscribe", format="json")
    assert [message.split(": ")[-1] for message in stage.errors(30)] == [
        "tick broke", "event broke"] * 30
    assert [event["name"] for event in stage.client.take("event")].count("script.error") == 60
    assert stage.position()[1] == near(0.5) and stage.daemon.log.count("tick broke") == 1


@pytest.mark.parametrize("bad", ["nil", "0 / 0", "'2'"])
def test_a_value_function_that_fails_keeps_its_last_result(play, bad):
    speed = f"function(actor) return actor.world.tick < 2 and 2 or {bad} end"
    stage = play(playing(f'clip "second" {{ speed = {speed} }}'))
    assert "must return a finite number" in stage.errors(15)[0]
    assert stage.position()[1] == near(0.5)


def test_each_actor_has_vars_of_its_own_which_the_protocol_can_set(play):
    stage = play("""vars = { bag = { n = 0 }, old = 1 },
      on_tick = function(actor) actor.vars.bag.n = actor.vars.bag.n + 1 end""")
    stage.step(2)
    stage.call("actor.spawn", character="rig", name="other")
    stage.call("actor.set", actor="hero", vars={"old": None, "new": [1, "a"]})
    stage.step()
    assert stage.get()["vars"] == {"bag": {"n": 3}, "new": [1, "a"]}
    assert stage.get("other")["vars"] == {"bag": {"n": 1}, "old": 1}


def test_the_hash_covers_vars(play):
    stage = play("vars = { n = 0 }")
    hashes = []
    for n in (0, 1, 0):
        stage.call("actor.set", actor="hero", vars={"n": n})
        hashes.append(stage.call("world.get")["hash"])
    assert hashes[0] == hashes[2] != hashes[1]


def test_spawns_and_despawns_from_lua_happen_at_the_end_of_the_tick(play):
    stage = play('layer "base" { traced "a" { play = clip "second" } }', TRACED, """
      on_tick = function(world)
        if world.tick ~= 2 then return end
        world:spawn("rig", { name = "new", position = { 1, 2, 3 }, vars = { n = 1 } })
        world:despawn "hero"
        world.vars.seen = { #world:actors(), world:actors()[1].name, world:actor "nobody" }
      end""")
    stage.step(2)
    world, new = stage.call("world.get"), stage.get("new")
    assert (world["actors"], world["vars"]) == (["new"], {"seen": [1, "hero"]})
    assert (new["position"], new["vars"], new["layers"]["base"]["time"]) == ([1, 2, 3], {"n": 1}, 0)
    assert [event["id"] for event in stage.client.step()] == ["3:hero:-a:0", "3:new:+a:0"]


def test_a_joint_is_where_the_last_tick_left_it(play):
    stage = play(playing('clip "double"', evaluating("return actor:joint('spine').position")))
    stage.call("actor.set", actor="hero", position=[0, 7, 0], rotation=turn(Y, 90))
    stage.step(30)
    assert result(stage) == near([1, 7, 0])


def test_modules_load_once_from_beside_the_script_and_from_asset_folders(serve, rig, tmp_path):
    (tmp_path / "library/moves").mkdir(parents=True)
    (tmp_path / "library/moves/init.lua").write_text("return { n = 4 }")
    (tmp_path / "library/moves/fast.lua").write_text('return { all = require "moves" }')
    (tmp_path / "near.lua").write_text("return 3")
    top = 'local all, fast, near = require "moves", require "moves.fast", require "near"'
    text = script(evaluating("return { all == fast.all, all.n, near }"), top)
    assert result(Stage(serve(text, "--assets", tmp_path / "library"))) == [True, 4, 3]


def test_lua_reads_the_tick_rate_and_a_layers_weight(play):
    stage = play("""layer "base" { weight = 0.25, state "a" },
        on_tick = function(actor)
          actor.vars.seen = { actor.world.tick_rate, actor:state("base").weight }
        end,""", world="tick_rate = 20")
    stage.step()
    assert stage.get()["vars"]["seen"] == [20, 0.25]
