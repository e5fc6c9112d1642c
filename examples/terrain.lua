-- Walking over uneven ground. Serve it with `build/animd serve examples/terrain.lua --watch`, and
-- compare the walker's `feet` at 1 and at 0. Its `legs` are live too.
local anim = require "animd"
local behaviours = require "animd.behaviours"
local height_at = require "props.ground"

local RING_RADIUS = 2.6

---@param actor animd.Actor
---@param dt number
local function go_round(actor, dt)
  local distance = actor.params.speed * dt
  actor.rotation = actor.rotation * anim.turn(math.deg(distance / RING_RADIUS))
  local at = actor.position + actor.rotation * anim.vec3(0, 0, distance)
  actor.position = anim.vec3(at.x, height_at(at.x, at.z), at.z)
end

anim.character "walker" {
  model = "mannequin.glb",
  params = {
    speed = anim.float { default = 1.4, min = 0, max = 2, smooth = 0.3 },
    feet = anim.float { default = 1, min = 0, max = 1, smooth = 0.1 },
    legs = anim.float { default = 1, min = 0.8, max = 1.3, smooth = 0.3 },
  },
  on_tick = go_round,
  anim.layer "base" {
    anim.state "move" {
      play = behaviours.locomotion { { 0, anim.clip "idle" { sync = false } }, { 1.4, "walk" } },
    },
  },
  anim.shape "legs" {
    joints = { "leftUpperLeg", "leftLowerLeg", "rightUpperLeg", "rightLowerLeg" },
    length = "legs", grounded = true,
  },
  anim.feet "feet" {
    weight = "feet", lock = true,
    ground = function(_, at) return height_at(at.x, at.z) end,
  },
  (require "demo.swinging_parts"),
}

anim.character "hills" { model = "hills.glb" }

anim.world {
  on_start = function(world)
    local start = { -RING_RADIUS, height_at(-RING_RADIUS, 0), 0 }
    world:spawn("walker", { name = "walker", position = start })
    world:spawn("hills", { name = "hills" })
  end,
}
