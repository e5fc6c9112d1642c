"""A world that is quick to load, for tests of the server and its clients.

Its one actor, "hero", has the joint "arm" under "root", which stands 1 m up. Over the first second
of a 2 s loop the arm slides from x = 1 to x = 3.
"""
from gltf_builder import small_character

SCRIPT = """
local anim = require "animd"

anim.character "figure" {
  model = "figure.glb",
  params = { speed = 0, armed = false, count = anim.int(0), aim = anim.vec3(0, 0, 1),
             wave = anim.trigger {} },
  on_tick = function(actor)
    for _ = 1, actor.params.count do
      actor:emit("noise", actor.vars.noise)
    end
    if actor.vars.broken then error("out of order") end
  end,
  anim.layer "base" {
    anim.state "reach" { play = anim.clip "reach", anim.to "rest" { on = "wave", fade = 0 } },
    anim.state "rest" { anim.to "reach" { when = { speed = anim.above(1), armed = true } } },
  },
}

anim.world {
  tick_rate = 60,
  on_start = function(world) world:spawn("figure", { name = "hero" }) end,
}
"""

# More ticks than any test waits for.
ENDLESS = 100_000_000


def write_small_world(folder):
    small_character().save(folder / "figure.glb")
    path = folder / "small.lua"
    path.write_text(SCRIPT)
    return path


def begin_endless_step(client, world="main"):
    """Returns, without its reply, once the step is under way."""
    client.call("subscribe", world=world, format="json", rate=60 / 1000, actors=["nobody"])
    client.take("frame")
    client.send(client.request("world.step", world=world, ticks=ENDLESS))
    assert client.wait_for("frame")["tick"] > 0
