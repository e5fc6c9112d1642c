"""Simple read-only functions are run without Lua. Lua itself says what they must give."""
import random

import pytest

from ik_rigs import mannequin
from test_observability import LISTEN, scrape

PARAMS = "params = { a = 0, b = 0, n = anim.int {}, on = false, v = anim.vec3() },"
TOP = """local vec3, LIMITS = anim.vec3, { low = -0.5, name = "x" }
local UP, THREE = vec3(0, 1, 0), 3
local function both(x, y) return y, x end
local function halved(x, times)
  while times > 0 do x, times = x / 2, times - 1 end
  return x
end
local function tail(...) return math.max(...) end
local function either(x, y) return x or y end
local function clamp(x) return math.min(math.max(x, LIMITS.low), 1) end"""
# No formula reads vars.
IN_LUA = "local _ = actor.vars;"

NUMBERS = ["p.a", "p.b", "p.n", "p.v.x", "p.v[LIMITS.name]", "actor.position.z", "THREE", "2", "0",
           "-0.0", "0.25", "1000", "1e300", "LIMITS.low", "math.pi", "p.v:length()",
           "(actor.position - p.v + UP):length()", "math.maxinteger"]
OPERATIONS = ["(N + N)", "(N - N)", "(N * N)", "(N / N)", "(N ^ N)", "(- N)", "(N % N)", "(N // N)",
              "math.sin(N)", "math.exp(N)", "math.sqrt(N)", "math.abs(N)", "math.floor(N)",
              "math.min(N, N)", "math.max(both(N, N))", "tail(N, N)", "clamp(N)", "halved(N, 2.0)",
              "vec3(N, N, 1):length()", "(B and N or N)", "either(B and N, N)", "(both(N))"]
TESTS = ["(N < N)", "(N <= N)", "(N > N)", "(N >= N)", "(N == N)", "(N ~= N)", "(not B)",
         "(B and B)", "(B or B)", "(B == B)"]


def expression(draw, kind, depth, numbers=NUMBERS):
    if not depth:
        return draw.choice(numbers if kind == "N" else ["p.on", "true", "LIMITS.missing"])
    form = draw.choice(OPERATIONS if kind == "N" else TESTS)
    return "".join(expression(draw, part, draw.randrange(depth), numbers) if part in "NB" else part
                   for part in form)


def random_parts(draw):
    """Each function starts with a place for IN_LUA."""
    def function(result, arguments="actor"):
        return f"function({arguments}) @ local p = actor.params; return {result} end"

    parts = [PARAMS]
    for index in range(30):
        weight, when = (function(expression(draw, kind, 3)) for kind in "NB")
        parts.append(f"""anim.layer "l{index}" {{ weight = {weight},
          anim.to "s" {{ when = {when}, restart = true, fade = 0 }}, anim.state "s" {{}} }},""")
    height, slope = (expression(draw, "N", 2, ["at.x", "at.z", "p.a", "0.1"]) for _ in range(2))
    ground = function(f"{height}, p.on and vec3({slope}, 1, 0) or nil", "actor, at")
    return "\n".join([*parts, f'anim.feet "f" {{ ground = {ground} }},'])


@pytest.mark.parametrize("seed", range(6))
def test_random_functions_give_the_bits_and_errors_that_lua_gives(serve, examples, tmp_path, seed):
    draw = random.Random(seed)
    script, path = mannequin(random_parts(draw), TOP), tmp_path / "formulas.lua"
    clients = []
    for start in "", IN_LUA:
        path.write_text(script.replace("@", start))
        clients.append(serve(path, "--assets", examples).connect())
    for _ in range(25):
        a, b, x, z = (draw.choice([0, 2, 0.25, draw.uniform(-3, 3)]) for _ in range(4))
        params = {"a": a, "b": b, "n": draw.randint(-2, 3), "on": draw.random() < 0.5,
                  "v": [x, a, 1]}
        quick, plain = (client.batch(
            ("actor.set", {"actor": "a", "params": params, "position": [x, 0, z]}),
            ("world.step", {}), ("world.get", {})) for client in clients)
        assert quick[1] == plain[1] and quick[2]["hash"] == plain[2]["hash"]


@pytest.mark.parametrize("start, allocates", [("", False), (IN_LUA, True)])
def test_a_formula_allocates_nothing(serve, examples, start, allocates):
    daemon = serve(mannequin(f"""{PARAMS}
      anim.layer "l" {{ anim.state "s" {{}},
        weight = function(actor) {start} return clamp(actor.params.v:length()) end }},
      anim.feet "f" {{ ground = function(_, at) return math.sin(at.x), vec3(0, 1, 0) end }}""",
                             TOP), "--assets", examples, listen=LISTEN)
    client, sizes = daemon.connect(), set()
    for _ in range(3):
        client.step(2)
        sizes.add(scrape(daemon)["animd_lua_memory_bytes", "main"])
    assert (len(sizes) > 1) == allocates


@pytest.mark.parametrize("change", ["open = true", "gate.open = true", "math.abs = math.exp"])
def test_what_a_callback_changes_is_no_constant(serve, examples, change):
    client = serve(mannequin(f"""
      on_tick = function(actor) if actor.world.tick == 3 then {change} end end,
      anim.layer "l" {{ anim.state "shut" {{ anim.to "open" {{
        when = function() return open or gate.open or math.abs(0) > 0 end }} }},
        anim.state "open" {{}} }}""", "local open, gate = false, {}"),
                   "--assets", examples).connect()
    for state in "shut", "shut", "open":
        client.step()
        assert client.call("actor.get", actor="a")["layers"]["l"]["state"] == state
