-- Keeps every kind of state outside vars, and uses it all on each tick.
local anim = require "animd"
local count, kept, shared, words = 0, { 1, 2 }, { n = 0 }, ("a b"):gmatch "%a"

anim.character "c" { model = "mannequin.glb", params = { p = 0 }, vars = { own = { 1 } } }

local function use(value)
  if type(value) == "function" then
    return value()
  end
  return type(value) == "userdata" and value.p or value.vars or #value
end

anim.world {
  on_start = function(world)
    local actor, gone, step = world:spawn "c", world:spawn "c", 1.5
    local dropped = actor.vars.own
    world.vars.shared, actor.vars.own = shared, { 2 }
    kept = setmetatable({
      actor, gone, actor.params, gone.params, world, actor.vars.own, dropped, anim.turn(9), "text",
      pairs(kept), pairs(dropped), ("x y"):gmatch "%a", words, math.sin, [{}] = true,
      add = function() count = count + step end,
      double = function() step = step * 2 end,
    }, { __index = kept })
    rawset(rawset(math, "kept", kept), "pi", nil)
    world:despawn(gone)
  end,
  on_tick = function(world)
    for key, value in pairs(kept) do
      pcall(use, value)
      pcall(function() world.vars[key] = value end)
      pcall(function() world.vars[key] = nil end)
    end
  end,
}
