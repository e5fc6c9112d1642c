-- A thousand mannequins on circular lanes. Serve it with `build/animd serve examples/crowd.lua`,
-- and open http://127.0.0.1:7421/?crowd to draw them from a baked texture.
local anim = require "animd"

local clip, state = anim.clip, anim.state

local COUNT, SPACING, INNER_RADIUS = 1000, 1.4, 4

--- Metres a second, lane after lane.
local PACES = { 1.4, 0, 4, 1.4, 2.5 }

---@param actor animd.Actor
---@param dt number
local function go_round(actor, dt)
  local vars = actor.vars
  local angle = (vars.angle + actor.params.speed * dt / vars.radius) % (2 * math.pi)
  vars.angle = angle
  actor.position = anim.vec3(math.sin(angle), 0, math.cos(angle)) * vars.radius
  actor.rotation = anim.turn(math.deg(angle) + 90)
end

anim.character "walker" {
  model = "mannequin.glb",
  params = { speed = anim.float { min = 0, max = 4, smooth = 0.25 } },
  vars = { angle = 0, radius = INNER_RADIUS },
  on_tick = go_round,

  anim.layer "base" {
    state "wait" {
      play = clip "idle",
      -- Each sets off at a moment of its own, so that they are out of step.
      on_stay = function(actor)
        if actor:random() < 0.05 then
          actor:go("move")
        end
      end,
    },
    state "move" {
      play = anim.blend1d {
        by = "speed",
        { 0, clip "idle" { sync = false } },
        { 1.4, clip "walk" },
        { 4, clip "run" },
      },
    },
  },
}

anim.world {
  on_start = function(world)
    local left, lane = COUNT, 0
    while left > 0 do
      local radius = INNER_RADIUS + lane * SPACING
      local places = math.min(left, math.floor(2 * math.pi * radius / SPACING))
      for place = 1, places do
        world:spawn("walker", {
          params = { speed = PACES[lane % #PACES + 1] },
          vars = { angle = 2 * math.pi * place / places, radius = radius },
        })
      end
      left, lane = left - places, lane + 1
    end
  end,
}
