"""Scripts that run away, hoard or reach for files."""
import json
import random
import re
import subprocess

import pytest

from gltf_builder import run
from harness import RpcError

QUICK = ("--limit", "callback-time=30ms")

RUNAWAYS = {
    "loop": "while true do end",
    "swallowed": "while true do pcall(function() while true do end end) end",
    "swallowed last": "return pcall(function() while true do end end)",
    "tail calls": "local function f() return f() end f()",
    "handler": "xpcall(error, function() while true do end end)",
    "handler of the stop":
        "xpcall(function() while true do end end, function() while true do end end)",
    "closing": "local x <close> = setmetatable({}, { __close = function() while true do end end })"
               " while true do end",
    "find": '("a"):rep(2e5):find("(.*)b")',
    "match": '("a"):rep(60):match(("a*"):rep(30) .. "b")',
    "gmatch": 'for _ in ("a"):rep(2e5):gmatch(".-b") do end',
    "gsub": '("("):rep(1e6):gsub("%b()", "")',
    "move": "table.move({}, 1, 1e15, 2)",
    "insert": "table.insert(setmetatable({}, { __len = function() return 1e15 end }), 1, 0)",
    "remove": "table.remove(setmetatable({}, { __len = function() return 1e15 end }), 1)",
    "concat": 'table.concat(setmetatable({}, { __index = rawlen }), "", 1, 1e15)',
    "sort": "table.sort(setmetatable({}, { __len = function() return 1e15 end }))",
    "long calls": 'while true do local _ = ("a"):rep(1e7):upper() end',
}


def world(body, top=""):
    return f"""local anim = require "animd"
do {top} end
anim.character "c" {{ model = "rig.glb", vars = {{ ticks = 0 }},
  on_tick = function(actor) actor.vars.ticks = actor.vars.ticks + 1 end }}
anim.world {{ vars = {{ entered = 0 }},
  on_start = function(world) world:spawn("c", {{ name = "a" }}) end,
  on_tick = function(world) world.vars.entered = world.vars.entered + 1;
    {body}
  end }}"""


def errors(events):
    return [event["data"]["message"] for event in events if event["name"] == "script.error"]


def check(animd, path, text, *flags):
    path.write_text(text)
    return subprocess.run([animd, "check", path, *flags], capture_output=True, text=True,
                          timeout=60)


@pytest.mark.spins
@pytest.mark.parametrize("way", RUNAWAYS)
def test_a_runaway_is_stopped_reported_once_and_switched_off(serve, rig, way):
    daemon = serve(world(RUNAWAYS[way]), *QUICK)
    client = daemon.connect()
    [message] = errors(client.step(5))
    assert ":8: stopped" in message and "30 ms" in message
    assert ":7 is switched off until the next reload" in message
    assert client.call("world.get")["vars"] == {"entered": 1}
    assert client.call("actor.get", actor="a")["vars"] == {"ticks": 5}
    assert daemon.log.count("switched off") == 1


@pytest.mark.spins
def test_a_reload_switches_a_callback_on_again(serve, rig):
    client = serve(world("while world.tick == 1 do end")).connect()
    assert "200 ms" in errors(client.step(3))[0]
    client.call("world.reload")
    assert not errors(client.step(3))
    assert client.call("world.get")["vars"] == {"entered": 4}


@pytest.mark.spins
@pytest.mark.parametrize("way", RUNAWAYS)
def test_a_runaway_while_loading_fails_the_load(animd, rig, tmp_path, way):
    result = check(animd, tmp_path / "w.lua", world("", top=RUNAWAYS[way]), *QUICK)
    assert result.returncode == 1 and "w.lua:2: stopped" in result.stderr


@pytest.mark.spins
def test_a_runaway_that_the_compiler_calls_meets_the_time_to_load(animd, rig, tmp_path):
    text = """local anim = require "animd"
      local endless = setmetatable({}, { __pairs = function() while true do end end })
      anim.character "c" { model = "rig.glb", params = endless }"""
    result = check(animd, tmp_path / "w.lua", text, "--limit", "load-time=200ms")
    assert result.returncode == 1 and "stopped" in result.stderr


@pytest.mark.spins
def test_a_runaway_edit_leaves_the_old_version_and_other_worlds_running(serve, rig, tmp_path):
    daemon = serve(world(""), *QUICK)
    client = daemon.connect()
    (tmp_path / "other.lua").write_text(world(""))
    client.call("world.create", world="other", script="other.lua")
    daemon.script.write_text(world("", top="while true do end"))
    assert "stopped" in client.refusal("world.reload").message
    assert not errors(client.step(2)) and not errors(client.step(2, world="other"))


def test_spawning_a_crowd_at_the_start_is_not_taken_for_a_runaway(serve, rig):
    text = world("").replace('world:spawn("c", { name = "a" })',
                             'for _ = 1, 60000 do world:spawn("c") end')
    assert serve(text, *QUICK).connect().call("world.stats")["actor_count"] == 60000


def test_work_that_takes_no_time_is_not_refused(serve, rig):
    body = """world.vars.size = #(""):rep(1e12)
      world.vars.at = ("a"):rep(1e6):find(("a"):rep(5e5) .. "b", 1, true) or 0"""
    client = serve(world(body)).connect()
    assert not errors(client.step())
    assert client.call("world.get")["vars"] == {"entered": 1, "size": 0, "at": 0}


@pytest.mark.parametrize("hoard", ['local t = {} for i = 1, 1e9 do t[i] = ("x"):rep(1e4) .. i end',
                                   'local s = "x" while true do s = s .. s end',
                                   'local _ = ("x"):rep(1e9)'])
def test_a_hoarder_is_stopped_at_the_cap(serve, animd, rig, tmp_path, hoard):
    flags = ("--limit", "lua-memory=8MiB")
    client = serve(world(hoard), *flags).connect()
    [message] = errors(client.step(3))
    assert "8 MiB of memory" in message and "switched off" in message
    assert client.call("actor.get", actor="a")["vars"] == {"ticks": 3}
    result = check(animd, tmp_path / "w.lua", world("", top=hoard), *flags)
    assert result.returncode == 1 and "w.lua" in result.stderr and "8 MiB" in result.stderr


@pytest.mark.spins
def test_the_function_that_makes_a_tick_too_long_is_stopped_and_replayed(serve, animd, rig,
                                                                         tmp_path):
    """No one call is too long, and how far each got shows in a local that another reads."""
    text = world("world.vars.seen = spins").replace("do  end", "local spins = 0").replace(
        "actor.vars.ticks = actor.vars.ticks + 1", "for _ = 1, 1e5 do spins = spins + 1 end")
    text = text.replace(
        'world:spawn("c", { name = "a" })', 'for _ = 1, 5000 do world:spawn("c") end')
    daemon = serve(text, "--limit", "tick-time=50ms", "--record", tmp_path / "r")
    client = daemon.connect()
    [message] = errors(client.step(3))
    assert "50 ms in all (--limit tick-time)" in message and ":4 is switched off" in message
    got = client.call("world.get")["vars"]
    assert got["entered"] == 3 and 0 < got["seen"] < 5000 * 1e5
    assert "stopped" in client.refusal("world.set", gusts=1, tick=0).message
    assert daemon.stop() == 0
    assert "agrees" in run(animd, "replay", tmp_path / "r", check=True).stdout


@pytest.mark.spins
def test_a_replay_has_what_a_runaway_left_outside_vars(serve, animd, rig, tmp_path):
    text = world("while world.tick == 2 do spins = spins + 1 end").replace(
        "do  end", "local spins = 0").replace("actor.vars.ticks + 1", "spins")
    daemon = serve(text, *QUICK, "--record", tmp_path / "r")
    client = daemon.connect()
    assert len(errors(client.step(4))) == 1
    assert client.call("actor.get", actor="a")["vars"]["ticks"] > 0
    assert daemon.stop() == 0
    assert "agrees" in run(animd, "replay", tmp_path / "r", check=True).stdout


def test_longer_callbacks_get_longer_ticks_unless_those_are_limited_too(animd):
    def tick_time(*limits):
        listed = run(animd, "limits", *(word for each in limits for word in ("--limit", each)))
        return re.search(r"tick-time=(\w+)", listed.stdout)[1]

    assert tick_time() == tick_time("callback-time=10ms") == "1s"
    assert tick_time("callback-time=3s") == "15s"
    assert tick_time("tick-time=2s", "callback-time=3s") == "2s"


@pytest.mark.parametrize("value", [[[]] * 1500, {f"k{i}": {"a": i} for i in range(1025)},
                                   list(range(16385)), "x" * 500000],
                         ids=["lists", "maps", "numbers", "text"])
def test_clients_cannot_use_up_the_memory_that_callbacks_need(serve, rig, value):
    text = world("").replace("actor.vars.ticks + 1 end", "#{ ('x'):rep(1e5) } end, "
                             "on_event = function() end")
    client = serve(text, "--limit", "lua-memory=6MiB").connect()
    with pytest.raises(RpcError, match="too little memory.*lua-memory"):
        for i in range(100):
            client.call("actor.set", actor="a", vars={f"v{i}": value})
    assert i > 2 and f"v{i}" not in client.call("actor.get", actor="a")["vars"]
    assert "lua-memory" in client.refusal("actor.send", actor="a", name="e", data=value).message
    assert "lua-memory" in client.refusal("actor.spawn", character="c", vars={"v": value}).message
    with pytest.raises(RpcError, match="lua-memory"):
        client.batch(*[("actor.spawn", {"character": "c"})] * 1200)
    client.call("actor.set", actor="a", vars={"v0": value, "v1": None})
    assert not errors(client.step(3))


def test_garbage_does_not_get_a_callback_stopped_as_it_builds_a_string(serve, rig):
    text = world("for n = 1, 100 do local _ = ('x'):rep(n * 7919 % 2e5 // 1) end").replace(
        "do  end", "local kept = {} for i = 1, 50 do kept[i] = ('x'):rep(1e5) end").replace(
        "actor.vars.ticks + 1", "#kept")
    assert not errors(serve(text, "--limit", "lua-memory=6400KiB").connect().step(5))


@pytest.mark.parametrize("ahead", [-1, 1], ids=["late", "early"])
def test_a_replay_has_just_the_inputs_that_there_was_memory_for(serve, animd, rig, tmp_path, ahead):
    text = world("").replace("actor.vars.ticks + 1 end", "#{ ('x'):rep(1e5) } end")
    daemon = serve(text, "--limit", "lua-memory=6MiB", "--record", tmp_path / "r")
    client, value = daemon.connect(), "x" * 300000
    client.step(1)
    with pytest.raises(RpcError, match="too little memory"):
        for i in range(100):
            client.call("actor.set", actor="a", vars={f"v{i}": value}, tick=1 + ahead)
    assert not [event for event in client.step(3) if "message" in (event["data"] or {})]
    assert set(client.call("actor.get", actor="a")["vars"]) == {"ticks",
                                                                *(f"v{n}" for n in range(i))}
    assert "lua-memory" in client.refusal("world.what_if", ticks=1, inputs=[
        {"method": "actor.set", "params": {"actor": "a", "vars": {"v": value * 2}}}]).message
    assert daemon.stop() == 0
    assert "agrees" in run(animd, "replay", tmp_path / "r", check=True).stdout


def test_vars_that_a_restore_fills_again_keep_to_their_limit(serve, rig):
    client = serve(world(""), "--limit", "vars=10KiB").connect()
    client.call("actor.set", actor="a", vars={"big": "x" * 9000})
    snapshot = client.call("world.snapshot")["snapshot"]
    for change in {"big": None}, {"small": "x" * 2000}:
        client.call("actor.set", actor="a", vars=change)
    client.call("world.restore", snapshot=snapshot)
    assert "--limit vars" in client.refusal("actor.set", actor="a",
                                            vars={"more": "x" * 5000}).message


def test_nothing_that_reaches_outside_is_there(animd, tmp_path):
    text = """for _, name in ipairs { "io", "os", "debug", "package", "load", "loadfile", "dofile",
                                      "coroutine", "collectgarbage" } do
        assert(_G[name] == nil, name)
        assert(not pcall(require, name), name)
      end
      assert(string.dump == nil and ("").dump == nil)
      assert(not pcall(require, "animd.common.native"))
      assert(not pcall(setmetatable, {}, { __gc = print }))"""
    assert check(animd, tmp_path / "w.lua", text).returncode == 0
    (tmp_path / "compiled.lua").write_bytes(
        subprocess.run(["lua5.4", "-e", "io.write(string.dump(function() end))"],
                       capture_output=True, check=True).stdout)
    assert "binary chunk" in check(animd, tmp_path / "w.lua", 'require "compiled"').stderr


@pytest.fixture
def fenced(rig, tmp_path):
    """A script's folder, with a model and a module outside it."""
    home = tmp_path / "home"
    (home / "sub").mkdir(parents=True)
    (tmp_path / "home-twin").mkdir()
    (tmp_path / "home-twin/rig.glb").write_bytes(rig.read_bytes())
    (tmp_path / "secret.lua").write_text("return 1")
    (home / "link.glb").symlink_to(rig)
    (home / "linked.lua").symlink_to(tmp_path / "secret.lua")
    (home / "up").symlink_to(tmp_path)
    (home / "own.glb").write_bytes(rig.read_bytes())
    (home / "sub/inner.glb").symlink_to(home / "own.glb")
    return home


def with_model(name):
    return f'require "animd".character "c" {{ model = "{name}" }}'


@pytest.mark.parametrize("text", [
    with_model("../rig.glb"), with_model("link.glb"), with_model("up/rig.glb"),
    with_model("../home-twin/rig.glb"), with_model("OUTSIDE/rig.glb"), 'require "linked"',
    'require "up.secret"'])
def test_files_outside_need_their_folder_named(animd, fenced, text):
    text = text.replace("OUTSIDE", str(fenced.parent))
    result = check(animd, fenced / "w.lua", text)
    assert result.returncode == 1 and "leads outside" in result.stderr
    assert check(animd, fenced / "w.lua", text, "--assets", fenced.parent).returncode == 0


def test_a_refusal_does_not_tell_whether_the_file_exists(animd, fenced):
    there, absent = (check(animd, fenced / "w.lua", with_model(f"../{name}.glb")).stderr
                     for name in ("rig", "gir"))
    assert there == absent.replace("gir", "rig")


def test_links_that_stay_inside_are_followed(animd, fenced):
    assert check(animd, fenced / "w.lua", with_model("sub/../sub/inner.glb")).returncode == 0
    assert subprocess.run([animd, "check", fenced / "link.glb"]).returncode == 0


def test_a_model_cannot_name_a_buffer_outside(animd, fenced):
    glb = (fenced / "own.glb").read_bytes()
    size = int.from_bytes(glb[12:16], "little")
    document = json.loads(glb[20:20 + size])
    document["buffers"][0]["uri"] = "../data.bin"
    (fenced.parent / "data.bin").write_bytes(glb[28 + size:])
    (fenced / "m.gltf").write_text(json.dumps(document))
    assert "leads outside" in check(animd, fenced / "w.lua", with_model("m.gltf")).stderr


LIBRARY_PROBE = """
local function show(...)
  local values = table.pack(...)
  if not values[1] then return print("error") end
  for i = 1, values.n do values[i] = tostring(values[i]) end
  print("=" .. table.concat(values, "|"))
end
local function all(text, pattern, start)
  local found = {}
  for a, b in text:gmatch(pattern, start) do found[#found + 1] = a .. "," .. tostring(b) end
  return table.concat(found, ";")
end
local function on_list(name, ...)
  local list, seen = { 1, 2, 3, 4, 5 }, {}
  local result = table[name](list, ...)
  for i = -2, 12 do seen[#seen + 1] = tostring(list[i]) end
  return table.concat(seen, ","), result == list or result
end
for _, case in ipairs { CASES } do
  local text, pattern, a, b, c = table.unpack(case)
  show(pcall(string.find, text, pattern, a))
  show(pcall(string.find, text, pattern, a, true))
  show(pcall(string.match, text, pattern))
  show(pcall(all, text, pattern, a))
  show(pcall(string.gsub, text, pattern, "<%1%%%0>"))
  show(pcall(string.gsub, text, pattern, { a = "X", b = false }, b))
  show(pcall(string.gsub, text, pattern, function(_, second) return second end))
  show(pcall(string.rep, text, a, pattern))
  show(pcall(on_list, "insert", a, "new"))
  show(pcall(on_list, "remove", a))
  show(pcall(on_list, "move", a, b, c))
  show(xpcall(string.rep, function() return "handled" end, text, b % 2 == 0 and b or {}))
end
"""


def test_the_stoppable_library_agrees_with_luas_own(animd, tmp_path):
    draw = random.Random(10)
    pieces = [*"aab.()*+-?^$%[]1 ", "%a", "%d", "%S", "%w", "%p", "%(", "[ab]", "[^a]", "[a-c1]",
              "[]a]", "[%d-]", "%b()", "%baa", "%f[%w]", "%f[^a]", "(a*)", "(.-)", "()", "%1",
              "(%a)", ".*", "a?", "b+"]
    cases = ",".join('{"%s","%s",%d,%d,%d}' % (
        "".join(draw.choices("aaabb1( )-]A", k=draw.randrange(9))),
        "".join(draw.choices(pieces, k=draw.randrange(5))),
        *(draw.randint(-3, 7) for _ in range(3))) for _ in range(1500))
    path = tmp_path / "probe.lua"
    ours = check(animd, path, LIBRARY_PROBE.replace("CASES", cases), "--limit", "callback-time=30s")
    theirs = subprocess.run(["lua5.4", path], capture_output=True, text=True, check=True)
    expected = theirs.stdout.splitlines()
    assert len(expected) == 18000
    assert ours.stderr.splitlines()[:len(expected)] == expected
