"""State that callbacks keep outside vars: in locals, tables, metatables and closures."""
import random
import shutil
import subprocess

import pytest

from gltf_builder import run
from rigs import script
from save_format import read_fields
from test_observability import LISTEN, scrape

# Each is Lua for the top of a script, and the body of a function that gives 1, 2, 3 and so on.
COUNTERS = {
    "local": ("local n = 0", "n = n + 1 return n"),
    "field": ("local t = { n = 0 }", "t.n = t.n + 1 return t.n"),
    "deep field": ("local t = { { a = { 0 } } }", "local a = t[1].a a[1] = a[1] + 1 return a[1]"),
    "module": ('local tally = require "tally"', "return tally.add()"),
    "module of a callback": ('require "box"', 'local b = require "box" b.n = b.n + 1 return b.n'),
    "library's global": ('require "box"', "boxes[#boxes + 1] = 1 return #boxes"),
    "library table": ("", "math.n = (math.n or 0) + 1 return math.n"),
    "string method": ("", 'local n = (("").n or 0) + 1 string.n = n return n'),
    "animd module": ("anim.n = 0", "anim.n = anim.n + 1 return anim.n"),
    "metatable": ("local t = setmetatable({}, { n = 0 })",
                  "local m = getmetatable(t) m.n = m.n + 1 return m.n"),
    "setmetatable": ("local t = {}", "setmetatable(t, { __index = { n = (t.n or 0) + 1 } }) "
                                     "return t.n"),
    "rawset": ("local t = { 0 }", "return rawset(t, 1, t[1] + 1)[1]"),
    "insert": ("local t = {}", "table.insert(t, 1, 0) return #t"),
    "remove": ("local t = {} for i = 1, 99 do t[i] = i end", "return table.remove(t, 1)"),
    "move": ("local t = { 0 }", "return table.move({ t[1] + 1 }, 1, 1, 1, t)[1]"),
    "sort": ("local t = {} for i = 1, 99 do t[i] = i - 1 end",
             "local n = t[1] + 1 table.sort(t, function(a, b) return (a - n) % 99 < (b - n) % 99"
             " end) return t[1]"),
    "deletion": ("local t = {} for i = 1, 99 do t[i] = i end",
                 "local n = next(t) t[n] = nil return n"),
    "__newindex": ("local t = { n = 0 } local via = setmetatable({}, { __newindex = t })",
                   "via.n = t.n + 1 return t.n"),
    "new __newindex": ("local t = { n = 0 }", "local m = {} local via = setmetatable({}, m) "
                                              "m.__newindex = t via.n = t.n + 1 return t.n"),
    "reused register": ("local t = { n = 0 }",
                        "local u = {} for _ = 1, 2 do u.n = t.n + 1 u = t end return t.n"),
    "captured local": ("local t = { n = 0 }",
                       "local u = {} pcall(function() u = t end) u.n = t.n + 1 return t.n"),
    "object": ("local C = {} C.__index = C function C:add() self.n = self.n + 1 return self.n end "
               "local o", "o = o or setmetatable({ n = 0 }, C) return o:add()"),
    "closures": ("local add, get", "if not add then local n = 0 add = function() n = n + 1 end "
                                   "get = function() return n end end add() return get()"),
    "closure over a local": ("local n, add = 0",
                             "add = add or function() n = n + 1 end add() return n"),
    "chain": ("local head", "for _ = 1, head and 1 or 20001 do head = { head } end "
                            "local n, at = 0, head while at do n, at = n + 1, at[1] end "
                            "return n - 20000"),
    "key": ("local t, key = {}", "key = key or {} t[key] = (t[key] or 0) + 1 return t[key]"),
    "holes": ("local n, t = 0", "t = t or { 1, nil, nil, nil, 5 } n = n + #t // 5 return n"),
    "vector": ("local v = anim.vec3()", "v = v + { 1, 0, 0 } return v.x"),
    "vector as a key": ("local UP = anim.vec3(0, 1, 0) local t = { [UP] = { 0 } }",
                        "t[UP] = { t[UP][1] + 1 } return t[UP][1]"),
    "kind of number": ("local n, t = 0, { 1 }", 'n = n + (math.type(t[1]) == "float" and 1 or 0) '
                                                "t[1] = 1.0 return n + 1"),
    "gmatch": ('local at = ("x"):rep(99):gmatch "()x"', "return at()"),
    "new gmatch": ("local at", 'at = at or ("x"):rep(99):gmatch "()x" return at()'),
    "pairs of vars": ("local each", "if not each then "
                                    "actor.vars.list = { ('x'):rep(99):byte(1, -1) }"
                                    " each = pairs(actor.vars.list) end "
                                    "local n, x = each() actor.vars.list[n + 1] = n "
                                    "return n == 1 and 1 or x + 1"),
    "built-in functions": ("local n, kept = 0",
                           "kept = kept or { actor.state, actor.world.actors, (ipairs {}), "
                           "actor.position.length, ('').rep, anim.clip 'x' } "
                           "n = n + #kept[2](actor.world) // #actor.world:actors() return n"),
    "by actor": ("local seen = {}", "seen[actor] = (seen[actor] or 0) + 1 return seen[actor]"),
    "handles": ("local n, me, params, world = 0",
                "me, params, world = me or actor, params or actor.params, world or actor.world "
                "if me == actor and params == actor.params and world == actor.world then "
                "n = n + 1 end return n"),
    "despawned actor": ("local gone", "if not gone then gone = actor.world:spawn('extra', "
                                      "{ name = 'x', vars = { n = 0 } }) end "
                                      "if gone.alive and gone.vars.n == 3 then "
                                      "actor.world:despawn(gone) end "
                                      "gone.vars.n = gone.vars.n + #gone.name return gone.vars.n"),
    "table of vars": ("local held", "if not held then actor.vars.held = { n = 0 } "
                                    "held = actor.vars.held end "
                                    "held.n = held.n + 1 return actor.vars.held.n"),
    "table that vars dropped": ("local held", "if not held then actor.vars.t = { n = 0 } "
                                              "held, actor.vars.t = actor.vars.t, nil end "
                                              "held.n = held.n + (getmetatable(held) and 1 or 0) "
                                              "return held.n"),
    "table put in vars": ("local t = { n = 0 }", "actor.vars.put = actor.vars.put or t "
                                                 "actor.vars.put.n = t.n + 1 return t.n"),
}


def counting(names, start):
    """Each counter runs on every tick after `start`, so that there is a time before any write."""
    counters = "\n".join(f'do {COUNTERS[name][0]}\ncounters["{name}"] = function(actor) '
                         f"{COUNTERS[name][1]} end end" for name in names)
    return f"""local anim = require "animd"
      local counters = {{}}
      {counters}
      anim.character "extra" {{ model = "rig.glb" }}
      anim.character "c" {{ model = "rig.glb", params = {{ p = 0 }}, vars = {{ counts = {{}} }},
        on_tick = function(actor)
          for name, count in pairs(actor.world.tick > {start} and counters or {{}}) do
            actor.vars.counts[name] = count(actor)
          end
        end }}
      anim.world {{ on_start = function(world) world:spawn("c", {{ name = "a" }}) end }}"""


def step(client, ticks=1):
    assert not [event["data"] for event in client.step(ticks) if event["name"] == "script.error"]


@pytest.fixture
def modules(rig, tmp_path):
    (tmp_path / "tally.lua").write_text(
        "local total = 0\nreturn { add = function() total = total + 1 return total end }")
    (tmp_path / "box.lua").write_text("boxes = {}\nreturn { n = 0 }")


def test_counters_outlast_rollbacks_restores_what_ifs_saves_and_replays(serve, modules, animd,
                                                                        tmp_path):
    def check(client):
        step(client)
        wanted = client.call("world.get")["tick"] - 2
        assert client.call("actor.get", actor="a")["vars"]["counts"] == dict.fromkeys(COUNTERS,
                                                                                      wanted)

    daemon = serve(counting(COUNTERS, 2), "--state", tmp_path / "state", "--record", tmp_path / "r")
    client = daemon.connect()
    snapshots = []
    for ticks in 1, 3, 8:
        step(client, ticks)
        snapshots.append(client.call("world.snapshot")["snapshot"])
    for tick in 1, 10:
        client.call("actor.set", actor="a", params={"p": tick}, tick=tick)
        check(client)
    client.call("world.what_if", ticks=5)
    check(client)
    for snapshot in snapshots:
        client.call("world.restore", snapshot=snapshot)
        step(client, 2)
        check(client)
    assert daemon.stop() == 0
    assert "agrees" in run(animd, "replay", tmp_path / "r", check=True).stdout
    resumed = serve(daemon.script, "--state", tmp_path / "state")
    check(resumed.connect())
    assert "error" not in daemon.log + resumed.log


def test_each_kind_of_write_is_noticed_when_it_is_the_only_one(serve, modules):
    daemon = serve(counting([], 0))
    client = daemon.connect()
    for name in "local", "closure over a local", "gmatch", "__newindex", "table put in vars":
        daemon.script.write_text(counting([name], 0))
        client.call("world.create", world="w", script=daemon.script.name, paused=True)
        client.step(6, world="w")
        client.call("actor.set", world="w", actor="a", params={"p": 1}, tick=1)
        assert client.call("actor.get", world="w", actor="a")["vars"]["counts"] == {name: 6}
        client.call("world.destroy", world="w")


@pytest.mark.parametrize("code", [
    "local v = actor.vars; if actor.alive then v = t.vars end; v.n = v.n + 1",
    "local a = actor; for _ = 1, 2 do a.vars.n = t.vars.n + 1; a = t end",
    "local a = actor; pcall(function() a = t end); a.vars.n = a.vars.n + 1",
    "actor.vars.n = t.vars.n + 1; if actor ~= t then tick(t) end"])
def test_a_table_that_looks_like_an_actor_is_not_taken_for_one(play, code):
    stage = play("params = { p = 0 }, on_tick = tick,", f"""local t = {{ vars = {{ n = 0 }} }}
        local function tick(actor) actor.vars.seen = t.vars.n; {code} end""")
    stage.step(6)
    stage.call("actor.set", actor="hero", params={"p": 1}, tick=1)
    assert stage.get()["vars"]["seen"] == 5


def test_a_late_input_may_be_the_first_to_cause_a_write(play):
    stage = play("""params = { p = 0 }, on_tick = function(actor)
          if actor.params.p > 0 then total = total + 1 end
          actor.vars.seen = total
        end,""", "local total = 0")
    stage.call("actor.spawn", character="rig", name="other")
    stage.step(9)
    for tick in 5, 2:
        stage.call("actor.set", actor="hero", params={"p": 1}, tick=tick)
        assert stage.get("other")["vars"]["seen"] == 9 - tick


def test_what_is_only_read_or_lasts_one_call_is_not_saved(serve, rig, tmp_path):
    top = """local LIMITS, gain = { top = { 2 } }, 1
      local function configure(value) gain = value end
      local function fill(list) list[1] = LIMITS.top[1] * gain; return configure and list end
      configure(3)"""
    body = """on_tick = function(actor)
        local list, sum = setmetatable(fill {}, LIMITS), 0
        table.insert(list, 1)
        table.sort(list, function(a, b) sum = sum + 1; return a < b end)
        actor.vars.list = { list[2], sum }
      end,"""
    daemon = serve(script(body, top), "--state", tmp_path / "state")
    step(daemon.connect(), 2)
    assert daemon.stop() == 0
    _, saved = dict(read_fields((tmp_path / "state/main.save").read_bytes()))["vars"]
    assert saved[0] == 2, "it starts with the world's own vars, and not with a string"


def test_closures_take_no_more_memory_once_they_are_restored(serve, rig):
    client = serve(script("""on_tick = function(actor)
          for i = #kept + 1, 2000 do kept[i] = function() return i, "%s" end end
          actor.vars.last = #{ ("x"):rep(1e5) } + kept[2000]()
        end,""" % ("y" * 5000), "local kept = {}"), "--limit", "lua-memory=6MiB").connect()
    step(client)
    client.call("world.what_if", ticks=1)
    step(client)
    assert client.call("actor.get", actor="hero")["vars"]["last"] == 2001


@pytest.mark.parametrize("name", ["local", "field", "insert", "rawset", "new gmatch", "closures"])
def test_explaining_an_actor_leaves_no_trace(play, name):
    top, count = COUNTERS[name]
    stage = play("""layer "base" {
          state "a" { to "b" { when = function() return select(2, pcall(count)) == 0 end } },
          state "b" },
        on_tick = function(actor) actor.vars.count = count() end,""",
                 f"{top} local function count() {count} end")
    for tick in range(3):
        stage.call("actor.explain", actor="hero")
        stage.step()
        assert stage.get()["vars"]["count"] == 2 * tick + 1


def test_explaining_an_actor_does_not_restore_the_others(serve, rig):
    daemon = serve(script("""vars = { list = {} }, on_tick = function() ticks = ticks + 1 end,
        layer "base" { state "a" { to "b" { when = function() return ticks < 0 end } },
                       state "b" }""", "local ticks = 0"), listen=LISTEN)
    client = daemon.connect()
    client.batch(*[("actor.spawn", {"character": "rig"})] * 100)
    step(client)
    before = scrape(daemon)["animd_lua_memory_bytes", "main"]
    assert "returns false" in str(client.call("actor.explain", actor="hero"))
    assert abs(scrape(daemon)["animd_lua_memory_bytes", "main"] - before) < 2000


def test_an_edit_starts_the_state_afresh_and_a_new_model_does_not(serve, modules, rig):
    def count():
        step(client)
        return client.call("actor.get", actor="a")["vars"]["counts"]["closures"]

    daemon = serve(counting(["closures"], 0))
    client = daemon.connect()
    step(client, 4)
    rig.write_bytes(rig.read_bytes().replace(b'"hips"', b'"hipz"'))
    client.call("world.reload")
    assert count() == 5
    daemon.script.write_text(daemon.script.read_text() + " ")
    client.call("world.reload")
    assert count() == 1


# Rewires a graph of tables and closures at random, and describes all of it after each step.
SHUFFLER = """local seed, pool = SEED, { {}, { {} }, setmetatable({}, {}), math }
local function draw(n)
  seed = (seed * 1103515245 + 12345) % 2147483648
  return seed // 256 % n + 1
end
local function cell(value)
  return function() return value end, function(new) value = new end
end
local getters, setters = {}, {}
getters[1], setters[1] = cell(0)
local function any()
  local values = { draw(9), draw(9) + 0.0, "s" .. draw(9), false, {}, pool[draw(#pool)] }
  return values[draw(7)]
end
local moves = {
  function(t) t[draw(2) == 1 and "a" or "b"] = any() end,
  function(t) t.a = any() end,
  function(t) rawset(t, "b", any()) end,
  function(t) setmetatable(t, draw(3) > 1 and pool[draw(#pool)] or nil) end,
  function(t) table.insert(t, draw(#t + 1), any() or 0) end,
  function(t) table.remove(t, #t > 0 and draw(#t) or nil) end,
  function(t) table.move(t, 2, #t, 1) end,
  function() pool[draw(math.min(#pool + 1, 8))] = { any() } end,
  function(t) pool[draw(#pool)] = type(t.a) == "table" and t.a or t end,
  function() local i = draw(#getters + 1); getters[i], setters[i] = cell(any()) end,
  function() setters[draw(#setters)](any()) end,
  function(t) t.b = getters[draw(#getters)] end,
}
local function describe(value, seen)
  if type(value) ~= "table" and type(value) ~= "function" then return tostring(value) end
  if seen[value] then return "#" .. seen[value] end
  seen.count = seen.count + 1
  seen[value] = seen.count
  if type(value) == "function" then return "(" .. describe(value(), seen) .. ")" end
  local parts = { describe(value.a, seen), describe(value.b, seen),
                  describe(getmetatable(value), seen) }
  for _, item in ipairs(value) do parts[#parts + 1] = describe(item, seen) end
  return "{" .. table.concat(parts, ",") .. "}"
end
local function advance(push)
  seed = seed + push
  for _ = 1, 12 do moves[draw(#moves)](pool[draw(#pool)]) end
  return describe({ a = pool, b = getters }, { count = 0 })
end
"""


@pytest.mark.parametrize("seed", range(2))
def test_random_state_is_always_what_stock_lua_gives_in_one_run(serve, rig, tmp_path, seed):
    def check():
        tick = client.call("world.get")["tick"]
        ahead = "".join(f"last = advance({pushes.get(each, 0)}) " for each in range(tick))
        wanted = subprocess.run(["lua5.4", "-"], input=f"{shuffler}{ahead}io.write(last)",
                                capture_output=True, text=True, check=True).stdout
        assert client.call("actor.get", actor="a")["vars"]["all"] == wanted
        return tick

    draw, shuffler, pushes = random.Random(seed), SHUFFLER.replace("SEED", str(seed)), {}
    daemon = serve(shuffler + """local anim = require "animd"
      anim.character "c" { model = "rig.glb", params = { push = anim.int(0) },
        on_tick = function(a) a.vars.all, a.params.push = advance(a.params.push), 0 end }
      anim.world { on_start = function(world) world:spawn("c", { name = "a" }) end }""",
                   "--state", tmp_path / "state0")
    client = daemon.connect()
    for life in 1, 2, 3:
        for _ in range(4):
            start = client.call("world.get")["tick"]
            snapshot = client.call("world.snapshot")["snapshot"]
            step(client, draw.randint(1, 9))
            client.call("world.restore", snapshot=snapshot)
            step(client, draw.randint(1, 12))
            client.call("world.what_if", ticks=draw.randint(1, 5))
            late = draw.randrange(start, check())
            pushes[late] = draw.randint(1, 99)
            client.call("actor.set", actor="a", params={"push": pushes[late]}, tick=late)
            check()
        client.call("world.save")
        folder = shutil.copytree(tmp_path / f"state{life - 1}", tmp_path / f"state{life}")
        client = serve(daemon.script, "--state", folder).connect()


def random_block(draw, depth):
    """Statements that write to tables and upvalues, within every kind of jump."""
    def inner():
        return random_block(draw, depth - 1)

    def place():
        return draw.choice(["up", "t.x", "t[1]", "t[n % 3]", "u.x", "u[1]", "shared.x"])

    def value():
        return f"(({place()} or 0) + n) % 97"

    simple = [lambda: f"{place()} = {value()}", lambda: f"{place()}, {place()} = {value()}, n",
              lambda: "u = " + draw.choice(["{}", "t", "shared", "n % 7 > 0 and u or {}"]),
              lambda: f"n = n * 3 % 1009 + {value()}" + "\n" * draw.choice([0, 1, 200]),
              lambda: f"if n % 5 == 0 then {draw.choice(['u', 't.y', 'up'])}.y.z = 1 end"]
    nested = [lambda: f"if n % 2 == 0 then {inner()} else {inner()} end",
              lambda: f"for _ = 1, n % 3 do {inner()} end",
              lambda: f"for _ in ipairs {{ 1, 2 }} do {inner()} if n % 2 == 1 then break end end",
              lambda: f"do local k = 0 repeat {inner()} k = k + 1 until k > n % 2 end",
              lambda: f"do local u = {{}} pcall(function() {inner()} end) {inner()} end",
              lambda: f"if n % 3 > 0 then goto past{depth} end do {inner()} end ::past{depth}::"]
    return "\n".join(f"do {draw.choice(simple + nested * (depth > 0))()} end"
                     for _ in range(draw.randint(1, 5)))


def test_code_with_barriers_gives_the_results_and_errors_of_stock_lua(animd, tmp_path):
    draw = random.Random(1)
    cases = "".join(f"print(pcall(function(t, n) local u = {{}} {random_block(draw, 3)}\n"
                    f"return n, up, t.x, t[1], u.x end, {{}}, {n}))\n" for n in range(80))
    (tmp_path / "w.lua").write_text("local up, shared = 0, {}\n" + cases)
    theirs = subprocess.run(["lua5.4", "w.lua"], cwd=tmp_path, capture_output=True, text=True,
                            check=True).stdout.replace("\t", " ").splitlines()
    ours = run(animd, "check", tmp_path / "w.lua", "--limit", "callback-time=30s").stderr
    assert 5 < sum(line.startswith("false") for line in theirs) < 60
    assert [line.split("w.lua")[-1] for line in ours.splitlines()[:80]] == [
        line.split("w.lua")[-1] for line in theirs]
