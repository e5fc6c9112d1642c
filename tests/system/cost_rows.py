"""The jobs of test_costs.py: for each method and Lua call, one or more that grow with `n`.

A job is either `n` calls in a world of `n` actors, or one call on something of that size. A row's
name starts with what it covers. Its two functions take the Scene; only the second is counted.
"""
from dataclasses import dataclass
from typing import Callable

from wire_writer import bulk

SCRIPT = """
local anim = require "animd"
local state, to, clip = anim.state, anim.to, anim.clip "reach"
local jobs = { @JOBS }

local function figure(name, parts)
  anim.character(name) {
    model = "figure.glb", root_motion = "report",
    params = { speed = 0, hit = anim.trigger {} },
    on_event = function() end,
    anim.hitbox "core" { joint = "root", radius = 0.2 },
    anim.sequence "scene" { anim.wait "x", anim.walk { to = { 0, 0, 9 } } },
    anim.layer "base" {
      state "one" { play = clip, to "two" { on = "hit" } },
      state "two" { play = clip { events = { { "step", from = 0.01, to = 0.5 } } } },
    },
    parts,
  }
end
figure("plain", {})
figure("solid", anim.mover "body" { solid = true, velocity = { 1, 0, 0 } })
figure("tailed", anim.chain "tail" { root = "root", tip = 0.1 })
figure("cloaked", anim.cloth "cloak" { grid = { columns = 12, rows = 12 } })
figure("armed", anim.weapon "fist" { joint = "arm", radius = 0.1, during = "step" })

anim.character "driver" {
  model = "figure.glb",
  on_event = function(me, event)
    local world = me.world
    local actors = world:actors()
    table.remove(actors, 1)
    jobs[event.name](world, me, actors, event.data)
  end,
}
anim.world { share = true,
             on_start = function(world) world:spawn("driver", { name = "driver" }) end }
"""

# A character with `n` joints and parts, and one with `n` params and states.
LARGE_SCRIPT = """
local anim = require "animd"
local n = @N
local parts, params, states, entries = {}, {}, { anim.to "s1" { on = "back" } }, { by = "p1" }
params.back = anim.trigger {}
for i = 1, n do
  params["p" .. i] = 0
  entries[i] = { i, anim.clip "reach" }
  states[i + 1] = anim.state("s" .. i) {
    play = anim.clip "reach", anim.to("s" .. i % n + 1) { when = { ["p" .. i] = anim.above(5) } } }
  parts[#parts + 1] = anim.hitbox("h" .. i) { joint = "j" .. i, radius = 0.1 }
  parts[#parts + 1] = anim.socket("k" .. i) { joint = "j" .. i }
end
states[n + 2] = anim.state "blend" { play = anim.blend1d(entries) }
anim.character "large" {
  model = "large.glb", parts,
  anim.layer "base" { anim.state "only" { play = anim.clip "reach" } },
  anim.morph "puff" { mesh = "face", from = "sculpt.glb", weight = 0.5 },
  anim.cloth "flag" { grid = { columns = n, rows = 2 } },
}
anim.character "busy" { model = "figure.glb", params = params, anim.layer "base" (states) }
local levels = { anim.level "whole" { model = "large.glb" } }
for i = 1, n do
  levels[i + 1] = anim.level("l" .. i) { model = "large.glb", position = { i, 0, 0 } }
end
anim.world { levels, on_start = function(world)
  for _, name in ipairs { "large", "busy" } do world:spawn(name, { name = name }) end
end }
"""

EMPTY_SCRIPT = 'require "animd".character "c" { model = "figure.glb" }'


@dataclass
class Row:
    name: str
    job: Callable
    prepare: Callable = lambda scene: scene.spawn()
    lua: str = ""
    share: int = 1  # Its `n` is this many times less, since each item is costly.


def nothing(scene):
    pass


def then(*steps):
    return lambda scene: [step(scene) for step in steps]


def spawn(character="plain", **more):
    return lambda scene: scene.spawn(character, **more)


def step(ticks=1):
    return lambda scene: scene.call("world.step", ticks=ticks)


def once(method, **params):
    return lambda scene: scene.call(method, **scene.fill(params))


def each(method, order=list, **params):
    """A batch with a call for each actor. A param may be a function of its index."""
    return lambda scene: scene.batch([
        (method, {key: value(i) if callable(value) else value for key, value in params.items()})
        for i in order(range(scene.n))])


def name(i):
    return f"a{i}"


def names(scene):
    return [name(i) for i in range(scene.n)]


def scattered(indexes):
    return sorted(indexes, key=lambda i: i * 0.618034 % 1)


def on_each(method, order=list, **params):
    return each(method, order, actor=name, **params)


def import_each(scene):
    on_each("actor.import", state=scene.call("actor.export", actor="a0")["state"])(scene)


def get_script(scene):
    each("prediction.file", hash=scene.call("prediction.script")["files"][0]["hash"])(scene)


def lua(title, body, prepare=spawn()):
    """The body has `world`, `me`, `actors` and `n`. The tick that runs it is counted too."""
    return Row(title, run_lua(title), prepare, body)


def run_lua(title):
    return then(lambda scene: scene.call("actor.send", actor="driver", name=title, data=scene.n),
                step())


def lua_each(title, body, prepare=spawn()):
    return lua(title, f"for i, a in ipairs(actors) do {body} end", prepare)


def lua_table(title, body):
    return lua(title, f"local t = {{}} for i = 1, n do t[i] = i * 7919 % n end {body}", nothing)


def lua_text(title, body):
    return lua(title, f'local s = ("word "):rep(10 * n) {body}', nothing)


def large(method, **params):
    """In the world of LARGE_SCRIPT."""
    return Row(f"{method} of a large character",
               once(method, world=lambda scene: scene.large, **params),
               lambda scene: scene.create_large(), share=2)


def send_bulk(order=list, **header):
    def send(scene):
        entries = [{"id": scene.ids[i], "move": [0.1, 0, 0], "speed": 1}
                   for i in order(range(scene.n))]
        scene.client.send_binary(bulk({"speed": "f32"}, entries, **header))
        assert "result" in scene.client.reply()
    return send


def worlds(method, **params):
    return each(method, world=lambda i: f"w{i}", **params)


def ray(i):
    return [2 * i, 1, -5]


def subscribe(**params):
    return lambda scene: scene.subscriptions.append(
        scene.call("subscribe", **scene.fill(params))["subscription"])


def subscribe_each(scene):
    scene.subscriptions += [reply["subscription"] for reply in each(
        "subscribe", near=lambda i: {"position": [2 * i, 0, 0], "radius": 3})(scene)]


def on_subscriptions(method, **params):
    return lambda scene: each(method, subscription=scene.subscriptions.__getitem__, **params)(scene)


def snapshot(scene):
    scene.snapshots.append(scene.call("world.snapshot")["snapshot"])


def snapshot_each(scene):
    scene.snapshots += [reply["snapshot"] for reply in each("world.snapshot")(scene)]


def on_snapshots(method):
    return lambda scene: scene.batch([(method, {"snapshot": each}) for each in scene.snapshots])


def release(scene):
    on_snapshots("world.release")(scene)
    scene.snapshots.clear()


def wait(method, **params):
    return each(method, tick=lambda i: 1000 + i, **params)


CREATE = worlds("world.create", script="empty.lua", paused=True)
RIDE = on_each("actor.attach", to="driver")
TIMERS = then(spawn(), run_lua("Actor.after"))
LATE = once("actor.set", actor="driver", move=[1, 0, 0], tick=0)
LATE_FOR_ALL = once("world.set", gusts=0.5, tick=0)
VIEWS = each("view.set", view=name, near=lambda i: {"actor": name(i), "radius": 3})
BIG_VARS = {"vars": lambda scene: {f"k{i}": [i] for i in range(scene.n)}}
BIG_DATA = {"data": lambda scene: {f"k{i}": [i] for i in range(scene.n)}}
AT = {"origin": [0, 1, -5], "direction": [0, 0, 1]}
ALONG = {"origin": [-5, 1, 0], "direction": [1, 0, 0], "distance": 1e5}

METHOD_ROWS = [
    Row("hello", each("hello"), share=20),
    Row("world.create", CREATE, nothing, share=50),
    Row("world.destroy", worlds("world.destroy"), CREATE, share=50),
    Row("world.list", then(*[once("world.list")] * 20), CREATE, share=50),
    Row("world.get", once("world.get")),
    Row("world.stats", each("world.stats")),
    Row("world.pause", each("world.pause")),
    Row("world.resume", lambda scene: scene.batch([("world.resume", {}), ("world.pause", {})]
                                                  * scene.n)),
    Row("world.reload with followers", lambda scene: scene.reload(),
        then(spawn(), on_each("actor.follow", leader=lambda i: name(i | 1) if ~i & 1 else None))),
    Row("world.reload of a large character", lambda scene: scene.reload(large=True),
        lambda scene: scene.create_large(), share=2),
    Row("world.step", step(), then(spawn(), step())),
    Row("world.step of many ticks", lambda scene: scene.call("world.step", ticks=scene.n), nothing),
    Row("world.step with a report", once("world.step", ticks=0, report=True)),
    Row("world.step with a report of names", once("world.step", ticks=0, actors=names)),
    Row("world.step with an event from each", step(2),
        then(spawn(), on_each("actor.set", params={"hit": True}))),
    Row("world.step with weapons", step(3),
        then(spawn("armed"), on_each("actor.set", params={"hit": True}))),
    Row("world.step with riders", step(), then(spawn(), RIDE)),
    Row("world.step past waiting inputs",
        lambda scene: scene.call("world.step", ticks=scene.n // 2),
        wait("actor.detach", actor="driver")),
    Row("world.snapshot", snapshot, TIMERS),
    Row("world.snapshot many times", snapshot_each, nothing, share=5),
    Row("world.restore of actors that have gone", on_snapshots("world.restore"),
        then(TIMERS, snapshot, on_each("actor.despawn"))),
    Row("world.restore to before their spawns", on_snapshots("world.restore"),
        then(snapshot, TIMERS)),
    Row("world.release", release, snapshot_each, share=5),
    Row("world.save", once("world.save"), then(TIMERS, wait("actor.detach", actor="driver"))),
    Row("world.what_if", once("world.what_if", inputs=lambda scene: [
        {"method": "actor.send", "params": {"actor": each, "name": "x"}}
        for each in names(scene)])),
    Row("world.set", each("world.set", wind=[1, 0, 0])),
    Row("actor.spawn", spawn(), nothing),
    Row("actor.spawn without names, near the limit of particles",
        each("actor.spawn", character="tailed"), nothing),
    Row("actor.spawn early", wait("actor.spawn", character="plain", name=name), nothing),
    Row("actor.spawn late", each("actor.spawn", character="plain", name=name, tick=0), step(2)),
    Row("actor.spawn after others were undone", each("actor.spawn", character="plain"),
        then(snapshot, spawn(), on_snapshots("world.restore"))),
    Row("actor.despawn", on_each("actor.despawn"), TIMERS),
    Row("actor.despawn backwards", on_each("actor.despawn", reversed), then(spawn(), step())),
    Row("actor.despawn in any order", on_each("actor.despawn", scattered), then(spawn(), step())),
    Row("actor.despawn of riders", on_each("actor.despawn"), then(spawn(), RIDE)),
    Row("actor.set", on_each("actor.set", params={"speed": 1}, vars={"x": 1}, move=[1, 0, 0])),
    Row("actor.set of many vars", once("actor.set", actor="driver", **BIG_VARS), nothing),
    Row("actor.set of one var after another",
        each("actor.set", actor="driver", vars=lambda i: {f"k{i}": i}), nothing),
    Row("actor.set early, after waiting spawns", wait("actor.set", actor=name),
        wait("actor.spawn", character="plain", name=name)),
    Row("actor.set late", on_each("actor.set", move=[1, 0, 0], tick=1), then(spawn(), step(3))),
    Row("actor.set late, at several ticks, oldest first",
        lambda scene: on_each("actor.set", move=[1, 0, 0], tick=lambda i: 3 * i // scene.n)(scene),
        then(spawn(), step(4))),
    Row("actor.set late, over many events", LATE, then(run_lua("Actor.emit by one"), step())),
    Row("world.set late, over many events", LATE_FOR_ALL,
        then(run_lua("Actor.emit by one"), step())),
    Row("world.set late, over many spawns", LATE_FOR_ALL, then(step(), spawn(), step())),
    Row("world.set late, over timers and despawns", LATE_FOR_ALL,
        then(TIMERS, on_each("actor.despawn"), step())),
    Row("actor.set late, among many timers", LATE, then(TIMERS, step(2))),
    Row("actor.send", on_each("actor.send", name="x")),
    Row("actor.send of much data",
        then(once("actor.send", actor="a0", name="x", **BIG_DATA), step())),
    Row("actor.go", on_each("actor.go", state="two")),
    Row("actor.start", then(on_each("actor.start", sequence="scene"), step(2))),
    Row("actor.stop", on_each("actor.stop", sequence="scene"),
        then(spawn(), on_each("actor.start", sequence="scene"))),
    Row("actor.pair", then(on_each("actor.pair", partner=lambda i: name(i ^ 1), state="two",
                                   partner_state="two"), step(2))),
    Row("actor.follow", on_each("actor.follow", leader="leader"),
        then(spawn(), once("actor.spawn", character="plain", name="leader"))),
    Row("actor.attach", RIDE),
    Row("actor.detach", on_each("actor.detach"), then(spawn(), RIDE)),
    Row("actor.impulse", on_each("actor.impulse", velocity=[1, 0, 0]), spawn("tailed")),
    Row("actor.reset_physics", on_each("actor.reset_physics"), spawn("tailed")),
    Row("actor.export", on_each("actor.export")),
    Row("actor.import", import_each),
    Row("prediction.check", each("prediction.check", actors=lambda i: [name(i)])),
    Row("prediction.script", each("prediction.script")),
    Row("prediction.file", get_script),
    Row("actor.get", on_each("actor.get")),
    Row("actor.pose", on_each("actor.pose")),
    Row("actor.pose in the past", on_each("actor.pose", time=0.02), then(spawn(), step(3))),
    Row("actor.pose of those that have gone", on_each("actor.pose", time=0.02),
        then(spawn(), step(3), on_each("actor.despawn"))),
    Row("actor.explain", on_each("actor.explain")),
    Row("actor.points", on_each("actor.points", part="tail"), spawn("tailed")),
    Row("actor.palette", on_each("actor.palette")),
    Row("actor.vertices", on_each("actor.vertices")),
    Row("world.raycast", each("world.raycast", origin=ray, direction=[0, 0, 1])),
    Row("world.raycast in the past",
        each("world.raycast", origin=ray, direction=[0, 0, 1], time=0.02),
        then(spawn(), step(3))),
    large("world.levels"),
    large("world.raycast", origin=[-1, 0.5, 0.5], direction=[1, 0, 0]),
    Row("world.raycast through all", once("world.raycast", **ALONG)),
    Row("world.raycast that ignores all", once("world.raycast", **ALONG, ignore=names)),
    Row("world.sweep", each("world.sweep", origin=ray, direction=[0, 0, 1], radius=0.5)),
    Row("world.overlap", each("world.overlap", position=lambda i: [2 * i, 1, 0], radius=1)),
    Row("world.overlap of all", once("world.overlap", position=[0, 0, 0], radius=1e5)),
    Row("world.history", once("world.history", time=0.02), then(spawn(), step(3))),
    Row("world.history of names", once("world.history", time=0.02, actors=names),
        then(spawn(), step(3))),
    *(Row(f"subscribe as {format}", then(subscribe(format=format), step(2)))
      for format in ("packed", "raw", "json")),
    Row("subscribe to names", then(subscribe(actors=names), step(2))),
    Row("subscribe near each", then(subscribe_each, step(2)), share=5),
    Row("subscribe, and all despawn", then(on_each("actor.despawn"), step()),
        then(spawn(), subscribe(), step())),
    Row("subscription.update", on_subscriptions(
        "subscription.update", near=lambda i: {"position": [2 * i + 2, 0, 0], "radius": 3}),
        then(spawn(), subscribe_each), share=5),
    Row("unsubscribe", on_subscriptions("unsubscribe"), then(spawn(), subscribe_each), share=5),
    Row("subscription.update that adds many",
        once("subscription.update", subscription=lambda scene: scene.subscriptions[0], add=names),
        then(spawn(), subscribe(actors=["driver"]))),
    Row("acknowledge", lambda scene: each("acknowledge", subscription=scene.subscriptions[0],
                                          sequence=0)(scene), then(spawn(), subscribe())),
    Row("view.set", then(VIEWS, step(2)), share=2),
    Row("view.set of many names",
        then(once("view.set", view="v", actors=names, hidden=names), step())),
    Row("view.remove", each("view.remove", view=name), then(spawn(), VIEWS), share=2),
    Row("bulk", send_bulk()),
    Row("bulk in any order", send_bulk(scattered)),
    Row("bulk late", send_bulk(tick=1), then(spawn(), step(3))),
    Row("bulk for actors that have gone", send_bulk(), then(spawn(), on_each("actor.despawn"))),
    *(large(f"character.{what}", character="large")
      for what in ("describe", "skins", "bake", "meshes", "compiled")),
    large("character.sculpt", character="large", morph="puff"),
    *(large(f"actor.{what}", actor="large") for what in ("palette", "vertices")),
    *(large(f"actor.{what}", actor="busy") for what in ("get", "explain", "export")),
    large("actor.pose", actor="large", joints=lambda scene: [f"j{i + 1}" for i in range(scene.n)]),
    large("actor.set", actor="busy", params=lambda scene: {f"p{i + 1}": 1 for i in range(scene.n)}),
    large("actor.points", actor="large", part="flag"),
    large("world.step"),
    large("world.overlap", position=[3, 4, 5], radius=1e5),
    large("subscribe"),
]

LUA_ROWS = [
    lua_each("Actor.name Actor.character Actor.alive Actor.world Actor.root_motion",
             "local _ = { a.name, a.character, a.alive, a.world, a.root_motion }"),
    lua_each("Actor.velocity Actor.grounded Actor.ground_normal",
             "local _ = { a.velocity, a.grounded, a.ground_normal }", spawn("solid")),
    lua_each("Actor.time_scale", "a.time_scale = a.time_scale / 2"),
    lua("World.time_scale", "world.time_scale = world.time_scale / 2"),
    lua_each("Actor.params", "a.params.speed = a.params.speed + 1"),
    lua_each("Actor.vars", "a.vars.x = { i }"),
    lua("Actor.vars that grow", "me.vars.t = {} for i = 1, n do table.insert(me.vars.t, { i }) end",
        nothing),
    lua("Actor.vars that shrink",
        "for i = 1, n do me.vars[i] = { i } end for k in pairs(me.vars) do me.vars[k] = nil end",
        nothing),
    lua("Actor.vars that share a table",
        "world.vars.t = {} for i, a in ipairs(actors) do a.vars.t = world.vars.t end"),
    lua_each("Actor.position Actor.rotation", "a.position, a.rotation = a.position, a.rotation"),
    lua_each("Actor.move", "a:move { 1, 0, 0 }"),
    lua_each("Actor.teleport", "a:teleport { i, 0, 9 }"),
    lua_each("Actor.emit", 'a:emit("x", i)'),
    lua("Actor.emit by one", 'for i = 1, n do me:emit("idle", i) end', nothing),
    lua_each("Actor.after", 'a:after(100, "x")'),
    lua_each("Actor.cancel", 'a:after(100, "x") a:cancel "x"'),
    lua_each("Actor.start Actor.running Actor.stop",
             'a:start "scene" assert(a:running "scene") a:stop "scene"'),
    lua_each("Actor.pair Actor.partner",
             'a:pair(actors[i % n + 1], { state = "two", partner_state = "two" }) a:partner()'),
    lua_each("Actor.has_tag", 'a:has_tag "x"'),
    lua_each("Actor.after with much data", 'a:after(i / 1000, "x", ("x"):rep(300))'),
    lua_each("Actor.go", 'a:go "two"'),
    lua_each("Actor.state", "a:state()"),
    lua_each("Actor.follow", "a:follow(i > 1 and actors[1] or nil)"),
    lua_each("Actor.attach", "a:attach(me)"),
    lua_each("Actor.detach Actor.parent", "a:parent() a:detach()", then(spawn(), RIDE)),
    lua_each("Actor.joint", 'a:joint "arm"'),
    lua_each("Actor.curve", 'a:curve "smile"'),
    lua_each("Actor.remaining_travel", "a:remaining_travel()"),
    lua_each("Actor.random", "a:random()"),
    lua_each("Actor.launch", "a:launch { 0, 1, 0 }", spawn("solid")),
    lua_each("Actor.hit_stop", "a:hit_stop(0.1)"),
    lua_each("Actor.impulse", "a:impulse { 1, 0, 0 }", spawn("tailed")),
    lua_each("Actor.reset_physics", "a:reset_physics()", spawn("tailed")),
    lua_each("World.tick World.time World.tick_rate",
             "local _ = world.tick + world.time + world.tick_rate"),
    lua_each("World.gravity World.wind World.gusts",
             "world.gravity, world.wind, world.gusts = world.gravity, world.wind, world.gusts"),
    lua_each("World.vars", "world.vars[a.name] = { i }"),
    lua("World.spawn", 'for i = 1, n do world:spawn("plain", { vars = { i } }) end', nothing),
    lua_each("World.despawn", "world:despawn(a)", TIMERS),
    lua_each("World.despawn of every other", "if i % 2 == 0 then world:despawn(a) end"),
    lua_each("World.actor", 'world:actor(a.name) world:actor("nobody")'),
    lua("World.actors", "world:actors()"),
    lua_each("World.raycast",
             "world:raycast { origin = { 2 * i, 1, -5 }, direction = { 0, 0, 1 } }"),
    lua_each("World.sweep",
             "world:sweep { origin = { 2 * i, 1, -5 }, direction = { 0, 0, 1 }, radius = 0.5 }"),
    lua_each("World.overlap", "world:overlap { position = a.position, radius = 1.5 }"),
    lua("World.overlap that ignores all",
        "world:overlap { position = { 0, 0, 0 }, radius = 1e5, ignore = actors }"),
    lua_each("Vec3.x Vec3.y Vec3.z Vec3.length Vec3.normalized Vec3.dot Vec3.cross",
             "local v = anim.vec3(i, 1, 0) "
             "v = v:normalized():cross(v) * v:dot(v) * (v:length() + v.x + v.y + v.z)"),
    lua_each("Quat.x Quat.y Quat.z Quat.w Quat.inverse",
             "local q = anim.turn(i) q = q:inverse() * anim.quat(q.x, q.y, q.z, q.w)"),
    lua_table("pairs", "for _ in pairs(t) do end"),
    lua_table("next", "for _ in next, t do end"),
    lua_table("table.sort", "table.sort(t)"),
    lua_table("table.insert table.remove",
              "for i = 1, n do table.insert(t, i) end for _ = 1, n do table.remove(t) end"),
    lua_table("table.move", "table.move(t, 1, n, 2)"),
    lua_table("tostring string.format", 'for i = 1, n do tostring(t) string.format("%s", i) end'),
    lua_table("math.random", "for i = 1, n do math.random(i) end"),
    lua_text("string.find string.rep", 'local at = 0 while at do at = s:find("%s", at + 1) end'),
    lua_text("string.match", 's:match "^(.*)x?$"'),
    lua_text("string.gmatch", 'for _ in s:gmatch "%a+" do end'),
    lua_text("string.gsub", 's:gsub("%a+", "%0%0")'),
]

ROWS = METHOD_ROWS + LUA_ROWS
