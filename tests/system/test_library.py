"""libanimd-sim gives what the daemon does. tests/unit/sim has its conduct as a guest."""
import ctypes
import json
import locale
import math
import re
import subprocess

import pytest

from manual import ROOT
from sim_library import (BOOL, FLOAT, INT, QUERIES, SPACES, TRIGGER, VEC3, Actor, Change, Clock, Go,
                         Hit, Motion, Param, Query, Refused, Rig, Sim, State, fill, param, text)

# Python cannot load a library that was built with a sanitizer.
pytestmark = pytest.mark.once

SCRIPT = """local anim = require "animd"
anim.character "walker" {
  model = "mannequin.glb",
  root_motion = "apply",
  params = { speed = anim.float { smooth = 0.2 }, mood = anim.int {}, wet = false,
             goal = anim.vec3(1, 2, 3), jump = anim.trigger {} },
  on_tick = function(actor, dt) actor.vars.text = ("%.2f "):format(dt) .. dt .. tonumber "0.5" end,
  anim.layer "base" {
    anim.state "move" {
      play = anim.blend1d { by = "speed", { 0, anim.clip "idle" },
                            { 1.4, anim.clip "walk" { events = { { "step", at = 0.1 } } } } },
      anim.to "jump" { on = "jump" },
    },
    anim.state "jump" { play = anim.clip "jump" },
  },
  anim.sequence "greet" { anim.wait(0.1), function(actor) actor:emit("hello") end },
  anim.hitbox "head" { joint = "head", radius = 0.2, tags = { "weak" } },
  anim.chain "ponytail" { root = "ponytail1" },
}
anim.world { rollback = 0.5, history = 0.5, vars = { score = 1 } }
"""


@pytest.fixture
def new_sim(animd):
    library, made = ctypes.CDLL(str(animd.parent / "libanimd-sim.so")), []

    def new(script=None, **options):
        made.append(Sim(library, **options))
        if script:
            made[-1].files["a.lua"] = script
            made[-1].load("a.lua")
        return made[-1]

    yield new
    for sim in made:
        sim.close()


@pytest.fixture
def script(examples, tmp_path):
    (tmp_path / "mannequin.glb").write_bytes((examples / "mannequin.glb").read_bytes())
    (tmp_path / "a.lua").write_text(SCRIPT)
    return tmp_path / "a.lua"


@pytest.fixture
def sim(new_sim, script):
    sim = new_sim()
    sim.load(str(script))
    sim.spawn("walker", "ann", None)
    return sim


@pytest.fixture
def client(serve, script):
    client = serve(script).connect()
    client.call("actor.spawn", character="walker", name="ann")
    return client


def step_both(sim, client, ticks):
    assert sim.events_of_step(ticks, states=True) == client.step(ticks, states=True)
    assert sim.world_hash() == client.call("world.get")["hash"]


def floats(numbers):
    return list((ctypes.c_float * len(numbers))(*numbers))


@pytest.mark.parametrize("name", ["demo", "terrain"])
def test_an_example_has_the_daemons_hash_and_events(new_sim, serve, examples, name):
    sim, client = new_sim(), serve(examples / f"{name}.lua").connect()
    sim.load(str(examples / f"{name}.lua"))
    step_both(sim, client, 90)


def test_each_typed_input_is_its_method(sim, client):
    params = [param("speed", FLOAT, 1.3), param("mood", INT, 2), param("wet", BOOL, 1),
              param("goal", VEC3, 4, 5, 6)]
    for call, method, arguments in [
        (("spawn", "walker", "bob", fill(Change, position=[1, 0, 2], vars='{"hp": 3}')),
         "actor.spawn", dict(character="walker", name="bob", position=[1, 0, 2], vars={"hp": 3})),
        (("set", "ann", fill(Change, params=params, param_count=4, rotation=[0, 1, 0, 1],
                             move=[1, 0, 0], time_scale=0.5, teleport=1)),
         "actor.set", dict(actor="ann", rotation=[0, 1, 0, 1], move=[1, 0, 0], time_scale=0.5,
                           teleport=True,
                           params=dict(speed=1.3, mood=2, wet=True, goal=[4, 5, 6]))),
        (("follow", "bob", "ann", "base", None, 0.1),
         "actor.follow", dict(actor="bob", leader="ann", layer="base", fade=0.1)),
        (("set", "ann", fill(Change, params=[param("jump", TRIGGER, 1)], param_count=1)),
         "actor.set", dict(actor="ann", params={"jump": True})),
        (("send", "ann", "hi", '{"é\\u00e9": [1, 2.5, true]}'),
         "actor.send", dict(actor="ann", name="hi", data={"éé": [1, 2.5, True]})),
        (("go", "ann", "move", fill(Go, curve="inertial", fade=0.3, time=0.2)),
         "actor.go", dict(actor="ann", state="move", curve="inertial", fade=0.3, time=0.2)),
        (("attach", "bob", "ann", "head", [0, 1, 0], [1, 0, 0, 1], 0), "actor.attach",
         dict(actor="bob", to="ann", socket="head", offset=[0, 1, 0], rotation=[1, 0, 0, 1])),
        (("detach", "bob"), "actor.detach", dict(actor="bob")),
        (("impulse", "bob", "ponytail", [1, 0, 0], [0, 0, 0], 9.0), "actor.impulse",
         dict(actor="bob", part="ponytail", velocity=[1, 0, 0], position=[0, 0, 0], radius=9)),
        (("reset_physics", "ann", None), "actor.reset_physics", dict(actor="ann")),
        (("start", "bob", "greet"), "actor.start", dict(actor="bob", sequence="greet")),
        (("stop", "bob", "greet"), "actor.stop", dict(actor="bob", sequence="greet")),
        (("set_world", [0, -5, 0], [1, 0, 0], 0.5, 2.0),
         "world.set", dict(gravity=[0, -5, 0], wind=[1, 0, 0], gusts=0.5, time_scale=2)),
        (("despawn", "bob"), "actor.despawn", dict(actor="bob")),
    ]:
        getattr(sim, call[0])(*call[1:])
        client.call(method, **arguments)
        step_both(sim, client, 4)


def test_early_and_late_inputs_and_snapshots_are_as_in_the_daemon(sim, client):
    def give(method, **arguments):
        sim.input(method, json.dumps(arguments))
        client.call(method, **arguments)

    give("actor.set", actor="ann", params={"speed": 1.4}, tick=2, world="main")
    step_both(sim, client, 25)
    give("actor.go", actor="ann", state="jump", tick=1)
    give("actor.send", actor="ann", name="late", tick=9)
    step_both(sim, client, 1)
    before, number = sim.world_hash(), sim.one("snapshot", ctypes.c_int32).value
    sim.despawn("ann")
    sim.step(5)
    sim.restore(number)
    assert sim.world_hash() == before
    step_both(sim, client, 5)
    sim.release(number)
    with pytest.raises(Refused, match="snapshot 1 has been released"):
        sim.restore(number)


def test_what_is_read_is_what_the_daemon_gives(sim, client):
    change = dict(actor="ann", params={"speed": 1.2}, position=[1, 2, 3], vars={"a": [1, "b"]})
    sim.input("actor.set", json.dumps(change))
    client.call("actor.set", **change)
    step_both(sim, client, 20)
    got = client.call("actor.get", actor="ann")
    described = client.call("character.describe", character="walker")
    clock = sim.one("clock", Clock)
    [actor], [rig] = sim.many("actors", Actor), sim.many("rigs", Rig)
    assert (clock.tick, clock.time, clock.tick_rate) == (20, 20 / 60, 60)
    assert (actor.name, actor.id, actor.rig[0].character) == (b"ann", got["id"], b"walker")
    assert bytes(sim.one("actor", Actor, "ann")) == bytes(actor)
    assert [*actor.position, *actor.rotation] == floats(got["position"] + got["rotation"])
    assert list(actor.root_motion) == [*got["root_motion"]["position"], got["root_motion"]["yaw"]]
    assert sim.one("param", Param, "ann", "speed").value[0] == got["params"]["speed"]
    assert list(sim.one("param", Param, "ann", "goal").value) == [1, 2, 3]
    assert (sim.vars_of("ann"), sim.vars_of(None)) == (got["vars"], {"score": 1})
    state = sim.one("state", State, "ann", None)
    assert got["layers"][text(state.layer)].items() >= dict(
        state=text(state.state), time=state.time, phase=state.phase, weight=state.weight).items()

    names = [text(name) for name in rig.joint_names[:rig.joint_count]]
    assert [(name, names[parent] if parent >= 0 else None) for name, parent in zip(
        names, rig.parents)] == [(joint["name"], joint["parent"]) for joint in described["joints"]]
    assert [text(each.name) for each in rig.params[:rig.param_count]] == [
        each["name"] for each in described["params"]]
    for space, name in enumerate(SPACES):
        pose = client.call("actor.pose", actor="ann", space=name)
        joints = (ctypes.c_float * (20 * rig.joint_count))()
        scalars = (ctypes.c_float * (2 * rig.morph_count))()
        sim.poses(["ann", "ann"], 2, space, joints, 2 * rig.joint_count, scalars, len(scalars))
        assert list(joints) == 2 * floats([
            number for joint in names for part in ("position", "rotation", "scale")
            for number in pose["joints"][joint][part]])
        assert list(scalars) == 2 * floats([pose["morphs"][key] for key in described["morphs"]])


def test_queries_meet_what_the_daemons_do(sim, client):
    step_both(sim, client, 10)
    ray = dict(origin=[0, 1.6, 5], direction=[0, 0, -1])
    for kind, arguments in enumerate([dict(ray, time=0.1), dict(ray, radius=0.3, distance=9.0),
                                      dict(origin=[0, 1.6, 0.3], size=[1, 1, 1])]):
        [hit] = sim.many("query", Hit, fill(Query, kind=kind, tags=["weak"], tag_count=1,
                                            **arguments))
        assert (hit.actor, hit.hitbox, hit.tags[:hit.tag_count]) == (b"ann", b"head", [b"weak"])
        numbers = floats([hit.distance, *hit.position, *hit.normal])
        assert not sim.many("query", Hit, fill(Query, kind=kind, ignore=["ann"], ignore_count=1,
                                               **arguments))
        if "size" in arguments:
            arguments["position"] = arguments.pop("origin")
        [wanted] = client.call(f"world.{QUERIES[kind]}", **arguments)["hits"]
        assert numbers == floats([wanted["distance"], *wanted["position"], *wanted["normal"]])


def test_a_mover_falls_and_lands(new_sim, examples):
    sim = new_sim(f"""local anim = require "animd"
        anim.character "c" {{ anim.mover "body" {{}} }}
        anim.world {{ anim.level "ground" {{ model = "{examples}/course.glb" }} }}""")
    sim.spawn("c", "a", fill(Change, position=[10, 1, 10], time_scale=2.0))
    sim.step(6)
    motion = sim.one("motion", Motion, "a")
    assert (motion.time_scale, motion.grounded) == (2, 0)
    assert list(motion.velocity) == pytest.approx([0, -9.81 * 0.2, 0], abs=1e-5)
    sim.step(30)
    motion = sim.one("motion", Motion, "a")
    assert (motion.grounded, list(motion.ground_normal)) == (1, [0, 1, 0])
    sim.set("a", fill(Change, launch=[0, 3, 0]))
    sim.step(1)
    assert sim.one("motion", Motion, "a").velocity[1] == pytest.approx(3 - 9.81 / 30, abs=1e-5)


def test_loading_again_is_the_daemons_reload(sim, client, script):
    step_both(sim, client, 10)
    script.write_text(SCRIPT + "oops(")
    with pytest.raises(Refused, match=r"a\.lua:\d+:"):
        sim.load(str(script))
    script.write_text(SCRIPT.replace("wet = false", "wet = false, dry = true"))
    sim.load(str(script))
    client.call("world.reload")
    step_both(sim, client, 10)
    assert sim.one("actor", Actor, "ann").rig[0].param_count == 6


def test_mistakes_are_named_and_change_nothing(sim):
    before, out = sim.world_hash(), (ctypes.c_double * 64)()
    for message, name, *arguments in [
        ("did you mean 'ann'", "despawn", "anne"),
        ("'actor' is missing", "despawn", None),
        ("'name' is not UTF-8", "send", "ann", b"\xff", None),
        ("'data': line 1, column 2", "send", "ann", "hi", "{"),
        ("'vars' must be an object", "set", "ann", fill(Change, vars="1", move=[1, 0, 0])),
        ("'move' must be finite", "set", "ann", fill(Change, move=[math.nan, 0, 0])),
        ("'params' is missing", "set", "ann", fill(Change, param_count=1)),
        ("needs a number", "set", "ann", fill(Change, params=[param("speed", 9)], param_count=1)),
        ("'velocity' is missing", "impulse", "ann", None, None, None, None),
        ("did you mean 'actor.set'", "input", "actor.sett", "{}"),
        ("did you mean 'move'", "input", "actor.set", '{"actor": "ann", "mov": 1}'),
        (r"must be \[x, y, z\]", "input", "actor.set", '{"actor": "ann", "move": [1, 2]}'),
        ("whole number", "input", "actor.set", '{"actor": "ann", "tick": 0.5}'),
        ("'actor' is missing", "input", "actor.set", None),
        ("must be an object", "input", "actor.set", "[1]"),
        ("cannot be negative", "step", -1),
        ("no snapshot 7", "restore", 7),
        ("'hash' is missing", "hash", None),
        ("did you mean 'speed'", "param", "ann", "sped", out),
        ("no layer 'top'", "state", "ann", "top", out),
        (r"room for \d+ joints", "poses", ["ann"], 1, 0, out, 3, None, 0),
        ("'space'", "poses", ["ann"], 1, 3, None, 0, None, 0),
        ("'direction' is missing", "query", fill(Query, origin=[0, 0, 0]), out, out),
        ("needs `radius`", "query", fill(Query, kind=2, origin=[0, 0, 0]), out, out),
    ]:
        with pytest.raises(Refused, match=message):
            getattr(sim, name)(*arguments)
        assert sim.world_hash() == before


def test_a_handle_can_load_after_a_load_has_failed(new_sim):
    sim = new_sim(files={"a.lua": 'require "part"', "a.fbx": "Kaydara FBX", "b.lua": EMPTY})
    for message, path in [("no file 'part.lua'", "a.lua"), ("no such file", "c.lua"),
                          ("animd-import fbx", "a.fbx")]:
        with pytest.raises(Refused, match=message):
            sim.load(path)
    with pytest.raises(Refused, match="call animd_sim_load first"):
        sim.step(1)
    sim.files["part.lua"] = EMPTY + 'print("here")'
    sim.load("a.lua")
    assert sim.logs == [(1, "here")]


EMPTY = 'local anim = require "animd"\nanim.character "c" {}\n'


def test_limits_and_kernels_can_be_chosen(new_sim):
    sim = new_sim(EMPTY, limits="actors=1  snapshots=2", kernels="scalar")
    sim.spawn("c", None, None)
    with pytest.raises(Refused, match="at most 1 actors"):
        sim.spawn("c", None, None)
    with pytest.raises(Refused, match="did you mean 'actors'"):
        new_sim(EMPTY, limits="actor=1")
    with pytest.raises(Refused, match="no kernel set 'mmx'"):
        new_sim(EMPTY, kernels="mmx")


@pytest.mark.parametrize("loop", [
    "while true do end",
    "while true do pcall(function() while true do end end) end",
    "xpcall(function() while true do end end, function() while true do end end)",
    "('a'):rep(3e4):find('(.*)(.*)(.*)b')",
    "table.move({}, 1, 1e15, 2)",
    "table.concat(setmetatable({}, { __index = function() return '' end }), '', 1, 1e15)",
])
def test_an_endless_loop_is_stopped(new_sim, loop):
    stopped = r"a\.lua:3: stopped: .* 1000000 instructions"
    with pytest.raises(Refused, match=stopped):
        new_sim(EMPTY + f"do {loop} end", max_instructions=1000000)
    sim = new_sim(EMPTY + f"""anim.world {{ on_tick = function() {loop} end }}
        anim.character "d" {{ on_tick = function(a) a.vars.tick = a.world.tick end }}""",
                  max_instructions=1000000)
    sim.spawn("d", "d", None)
    [error] = [event for event in sim.events_of_step(3) if event["name"] == "script.error"]
    assert re.search(stopped + ".*switched off", error["data"]["message"])
    assert sim.vars_of("d") == {"tick": 3}


@pytest.mark.parametrize("most, is_stopped", [(90_000, True), (110_000, False), (-1, False)])
def test_the_count_of_instructions_is_for_each_callback(new_sim, most, is_stopped):
    """An empty numeric loop takes one instruction a round."""
    sim = new_sim(EMPTY + "anim.world { on_tick = function() for _ = 1, 1e5 do end end }",
                  max_instructions=most)
    assert bool(sim.events_of_step(5)) == is_stopped


def test_the_hosts_locale_changes_nothing_and_is_kept(new_sim, client, script, tmp_path,
                                                      monkeypatch):
    (tmp_path / "source").write_text('LC_NUMERIC\ndecimal_point "<U002C>"\nthousands_sep ""\n'
                                     "grouping -1\nEND LC_NUMERIC\n")
    (tmp_path / "map").write_text("<code_set_name> ASCII\n<escape_char> /\nCHARMAP\n"
                                  "<U0000>..<U007F> /x00\nEND CHARMAP\n")
    subprocess.run(["localedef", "-c", "--quiet", "-i", "source", "-f", "./map", "./comma"],
                   cwd=tmp_path, capture_output=True)
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    locale.setlocale(locale.LC_NUMERIC, "comma")
    try:
        sim = new_sim()
        sim.load(str(script))
        sim.spawn("walker", "ann", None)
        step_both(sim, client, 3)
        assert sim.vars_of("ann")["text"].startswith("0.02 0.0166")
        assert locale.localeconv()["decimal_point"] == ","
    finally:
        locale.setlocale(locale.LC_NUMERIC, "C")


def test_it_exports_its_header_alone_and_imports_no_service(animd):
    def symbols(flag):
        listed = subprocess.check_output(["nm", "-D", flag, animd.parent / "libanimd-sim.so"])
        return set(re.findall(r" (\w+)(?:@.*)?$", listed.decode(), re.M))

    header = (ROOT / "include/animd/sim.h").read_text()
    assert symbols("--defined-only") == set(re.findall(r"\b(animd_sim_\w+)\(", header))
    forbidden = re.compile(r"sig\w+|raise|kill|pthread_.*|timer_.*|alarm|fork|posix_spawn|exit|"
                           r"setlocale|localeconv|getenv|iconv|uv_.*|EVP_.*|qsort|strn?dup|"
                           r"aligned_alloc|posix_memalign|calloc|__assert_fail|"
                           r"cJSON_(?!Is|Get(Array|Object|String)).*")
    assert not list(filter(forbidden.fullmatch, symbols("--undefined-only")))
