-- A little of everything that allocates, rounds, sorts, or turns numbers into text.
local anim = require "animd"

anim.character "walker" {
  model = "../../../examples/mannequin.glb",
  params = { speed = anim.float { smooth = 0.2 } },
  vars = { log = {} },
  on_tick = function(actor, dt)
    local tick = actor.world.tick
    local tiny = 2 ^ -1060 / 3 -- a denormal
    actor.vars.log[tick % 5 + 1] = ("%.3f %s"):format(dt / 7, tick / 3) .. tiny .. tonumber "0.1"
    if tick % 7 == 0 then
      print(tick)
      actor:after(0.05, "later", { tick = tick })
    end
  end,
  anim.layer "base" {
    anim.state "move" {
      play = anim.blend1d { by = "speed", { 0, anim.clip "idle" }, { 1.4, anim.clip "walk" } },
    },
  },
  anim.hitbox "head" { joint = "head", radius = 0.15 },
  anim.chain "ponytail" { root = "ponytail1" },
}

anim.world { history = 0.2, rollback = 0.2 }
