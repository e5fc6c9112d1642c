-- What the demo's extras do. A game would send these params and positions over the socket.
local anim = require "animd"

local routines = {}

-- Behind the hero, so that nobody runs between it and the viewer's camera.
local TRACK_CENTRE = anim.vec3(0, 0, -3.9)

--- Whether a moment that comes round every `period` seconds fell in this tick.
---@param actor animd.Actor
---@param dt number
---@param period number
---@param moment number
---@return boolean
local function comes_round(actor, dt, period, moment)
  return (actor.world.time - moment) % period < dt
end

---@param radius number
---@param angle number
---@return animd.Vec3 position, animd.Quat rotation
local function place_on_circle(radius, angle)
  local outward = anim.vec3(math.sin(angle), 0, math.cos(angle))
  return TRACK_CENTRE + outward * radius, anim.turn(math.deg(angle) + 90)
end

--- Moves at the speed that the legs are showing, so that the feet do not slide.
---@param actor animd.Actor
---@param dt number
local function circle(actor, dt)
  local vars = actor.vars
  vars.angle = (vars.angle + actor.params.speed * dt / vars.radius) % (2 * math.pi)
  actor.position, actor.rotation = place_on_circle(vars.radius, vars.angle)
end

---@type table<string, fun(actor: animd.Actor, dt: number)>
local by_name = {}

function by_name.run(actor, dt)
  actor.params.speed = actor.world.time % 16 < 11 and 4 or 1.4
  circle(actor, dt)
end

function by_name.stroll(actor, dt)
  actor.params.speed = 1.4
  actor.params.wave = comes_round(actor, dt, 9, 3)
  circle(actor, dt)
end

function by_name.spar(actor, dt)
  local beat = actor.world.time % 8
  actor.params.sideways = beat < 1.5 and 1 or beat >= 4 and beat < 5.5 and -1 or 0
  actor.params.attack = comes_round(actor, dt, 8, 2.2)
  if comes_round(actor, dt, 8, 6.2) then
    actor.params.jump = true
  end
  actor.position = actor.position + actor.rotation * anim.vec3(actor.params.sideways * dt, 0, 0)
end

---@param actor animd.Actor
---@param dt number
function routines.follow(actor, dt)
  local routine = by_name[actor.vars.routine]
  if routine then
    routine(actor, dt)
  end
end

---@param world animd.World
function routines.spawn_cast(world)
  for name, vars in pairs {
    runner = { routine = "run", radius = 2.8, angle = 1.4 },
    stroller = { routine = "stroll", radius = 1.7, angle = 4.9 },
  } do
    local position, rotation = place_on_circle(vars.radius, vars.angle)
    world:spawn("mannequin", { name = name, vars = vars, position = position, rotation = rotation })
  end
  local corner = { -2.6, 0, 0.1 }
  world:spawn("mannequin", { name = "fighter", position = corner, vars = { routine = "spar" } })
end

return routines
