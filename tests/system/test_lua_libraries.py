"""What ordinary Lua code and its libraries expect to work, and still the same on every run."""
import random
import shutil

import pytest

from gltf_builder import run
from rigs import script
from test_lua import evaluating, result

NAN_SPELLINGS = """local texts = {}
  for _, nan in ipairs { 0 / 0, -(0 / 0) } do
    for _, text in ipairs { tostring(nan), nan .. "", table.concat { nan }, ("%s"):format(nan),
        ("%f"):format(nan), ("%g"):format(nan), ("%a"):format(nan), ("x"):gsub("x", nan),
        string.rep(nan, 1), select(2, pcall(error, nan)) .. "",
        tostring(anim.vec3(nan, 0, 0)):match "%((.-)," } do
      texts[text] = true
    end
    texts[("%q"):format(nan)] = true
    texts[("%016x"):format(("i8"):unpack(("d"):pack(nan)))] = true
  end
  return texts"""


@pytest.mark.parametrize("code, wanted", [
    (NAN_SPELLINGS, {"nan": True, "(0/0)": True, "7ff8000000000000": True}),
    ('return ("-%s"):format "nan" .. -math.huge', "-nan-inf"),
    ("local made, set, order = {}, {}, {}; "
     "for i = 1, 50 do made[i] = i % 2 == 0 and {} or function() end end; "
     "for i = 50, 1, -1 do set[made[i]] = i end; set.a, set[actor] = -1, 0; "
     "for _, i in pairs(set) do order[#order + 1] = i end; "
     "for _, i in next, set do order[#order + 1] = i end; return order", [*range(-1, 51)] * 2),
    ("local order = {}; for _, i in pairs { [math.abs] = 1, [math.ceil] = 2, [math.floor] = 3 } do "
     "order[#order + 1] = i end; return order", [1, 2, 3]),
    ("local t, seen = { 1, 2, 3 }, {}; for a in next, t do for b in next, t do "
     "seen[#seen + 1] = a .. b; t[2] = nil end end; return seen", ["11", "13", "31", "33"]),
    ("local t = { a = 1, c = 1 }; next(t, 'a'); t.b = 1; return (next(t, next(t)))", "b"),
    ("return math.random(math.maxinteger, math.maxinteger) == math.maxinteger", True)],
    ids=lambda value: str(value)[:20])
def test_what_code_gives(play, code, wanted):
    assert result(play(evaluating(code))) == wanted


def test_a_function_added_to_string_is_a_method(play):
    top = """function string.trim(text) return text:match "^%s*(.-)%s*$" end
      function string.gsub() error "the compiler must not call this" end"""
    assert result(play(evaluating('return ("  a b "):trim()'), top)) == "a b"


@pytest.mark.parametrize("weaken", [
    'setmetatable(cache, { __mode = "kv" })',
    'local meta = {}; setmetatable(cache, meta); meta.__mode = "v"',
    'cache.__mode = "k"; setmetatable(cache, cache)'])
def test_a_weak_table_keeps_its_entries(play, weaken):
    code = f"""local cache, count = {{}}, 0; {weaken}
      for i = 1, 100 do cache[{{}}] = {{}} end
      for i = 1, 2000 do local _ = ("x"):rep(1e4) .. i end
      for _, value in pairs(cache) do count = count + (type(value) == "table" and 1 or 0) end
      return {{ count, #getmetatable(cache).__mode > 0 }}"""
    assert result(play(evaluating(code))) == [100, True]


@pytest.mark.parametrize("arguments, low, high", [
    ("0", -2**63, 2**63 - 1), ("math.maxinteger", 1, 2**63 - 1),
    ("math.mininteger, 1 << 62", -2**63, 2**62), ("math.maxinteger - 3, math.maxinteger",
                                                  2**63 - 4, 2**63 - 1)])
@pytest.mark.parametrize("draw", ["math.random", "actor:random"])
def test_random_integers_fill_any_range(play, draw, arguments, low, high):
    """Each quarter of the range, and each value of the last two bits, gets 1,000 of 4,000 draws,
    give or take 27."""
    code = f"local all = {{}}; for i = 1, 4000 do all[i] = {draw}({arguments}) .. '' end return all"
    drawn = [int(text) for text in result(play(evaluating(code)))]
    for classes in [4 * (n - low) // (high - low + 1) for n in drawn], [n % 4 for n in drawn]:
        assert all(abs(classes.count(each) - 1000) < 110 for each in range(4))


def test_a_library_may_use_globals_while_it_loads(play, tmp_path):
    (tmp_path / "classes.lua").write_text("""
        if no_commons ~= false and not commons then commons = { made = {} } end
        function commons.new() table.insert(commons.made, 1) return #commons.made end
        function commons.leak() leaked = true end
        return { missing = never_defined }""")
    stage = play(evaluating("return { commons.new(), (pcall(commons.leak)) }"), 'require "classes"')
    assert result(stage) == [1, False]


@pytest.mark.parametrize("text, message", [
    ('local anim = require "animd"\nspeed = 1', "cannot assign the global 'speed'"),
    ('local anim = require "animd"\nreturn { on = jump }', "no local or global 'jump'"),
    ('\nreturn anim.clip "walk"', "begin the file with")])
def test_a_module_of_declarations_may_not(animd, tmp_path, text, message):
    (tmp_path / "moves.lua").write_text(text)
    (tmp_path / "w.lua").write_text('require "moves"')
    errors = run(animd, "check", tmp_path / "w.lua").stderr
    assert "moves.lua:2: " in errors and message in errors


# Tables in vars are made, shuffled and dropped. Each tick goes through a set of them all.
SHUFFLER = """vars = { own = { { id = "a" }, { id = "b" } } },
  params = { go = anim.trigger {} },
  layer "base" { state "idle" { to "busy" { on = "go", when = function() return false end } },
                 state "busy" {} },"""
SHUFFLING = """vars = { pool = {}, orders = "" },
  on_tick = function(world)
    local pool, set = world.vars.pool, { [CONSTANT] = "constant", [{}] = "new" }
    table.insert(pool, math.random(#pool + 1), { id = world.tick })
    if #pool > 8 then set[table.remove(pool, math.random(#pool))] = "dropped" end
    for _, item in ipairs(pool) do set[item] = item.id end
    for _, name in ipairs(world.tick > 12 and { "x", "y", "z" } or {}) do
      local vars = world:actor(name).vars
      set[vars], set[vars.own[1]], set[vars.own[2]] = name, name .. "1", name .. "2"
    end
    local order = {}
    for _, id in pairs(set) do order[#order + 1] = id end
    world.vars.orders = world.vars.orders .. table.concat(order, " ") .. "\\n"
  end"""


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_tables_outlasts_restores_rollbacks_and_resumes(serve, rig, tmp_path, seed):
    def start(*flags):
        client = serve(path, *flags).connect()
        if not client.call("world.get")["tick"]:
            client.batch(*[("actor.spawn", {"character": "rig", "name": name}) for name in "xyz"])
        return client

    path, draw = tmp_path / "w.lua", random.Random(seed)
    path.write_text(script(SHUFFLER, "local CONSTANT = {}", world=SHUFFLING))
    plain = start()
    plain.step(40)
    wanted = plain.call("world.get")["vars"]["orders"]
    assert wanted.splitlines()[-1].startswith("constant x x1 x2 y y1 y2 z z1 z2 ")

    client = start("--state", tmp_path / "state")
    while (tick := client.call("world.get")["tick"]) < 30:
        client.call("actor.explain", actor=draw.choice("xyz"))
        snapshot = client.call("world.snapshot")["snapshot"]
        client.step(draw.randint(1, 14))
        client.call("world.restore", snapshot=snapshot)
        client.step(draw.randint(1, 5))
        client.call("actor.set", actor="x", params={"go": True}, tick=tick + 1)
    client.call("world.save")
    resumed = start("--state", shutil.copytree(tmp_path / "state", tmp_path / "copy"))
    for each in client, resumed:
        each.step(40 - tick)
        assert each.call("world.get")["vars"]["orders"] == wanted


def test_next_takes_no_longer_than_sorting(animd, tmp_path):
    """A search of the table on each call would take 10^10 steps, and so be stopped."""
    (tmp_path / "w.lua").write_text("""require("animd").world {}
        local set, count = {}, 0
        for i = 1, 100000 do set[{}] = i end
        for _, i in next, set do count = count + 1; assert(i == count) end""")
    run(animd, "check", tmp_path / "w.lua", "--limit", "callback-time=30s", check=True)


def test_a_library_for_lua_5_1_runs_and_is_checked_without_a_warning(animd, tmp_path):
    (tmp_path / "old.lua").write_text("""local pow, atan2, log10 = math.pow, math.atan2, math.log10
        if class_commons ~= false and not common then common = {} end
        return { pow(2, 10), atan2(-1, 0) / math.pi, log10(1000), (unpack { 7, 8 }) }""")
    (tmp_path / "w.lua").write_text("""require("animd").world {}
        local got = table.concat(require "old", " ")
        assert(got == "1024.0 -0.5 3.0 7", got)""")
    assert run(animd, "check", tmp_path / "w.lua", check=True).stderr == ""
