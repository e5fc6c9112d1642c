-- A rider in step with a mount. Serve it with `build/animd serve examples/rider.lua --watch`, turn
-- on IK in the viewer, and change the horse's `speed`.
local anim = require "animd"

local TROT_SPEED, RING_RADIUS, HIP_HEIGHT = 2.4, 3, 0.88

anim.character "horse" {
  model = "horse.glb",
  params = { speed = anim.float { default = TROT_SPEED, min = 0, max = 4, smooth = 0.5 } },
  on_tick = function(actor, dt)
    local distance = actor.params.speed * dt
    actor.rotation = actor.rotation * anim.turn(math.deg(distance / RING_RADIUS))
    actor.position = actor.position + actor.rotation * anim.vec3(0, 0, distance)
  end,
  anim.layer "base" {
    anim.state "trot" {
      play = anim.clip "trot",
      speed = function(actor) return actor.params.speed / TROT_SPEED end,
    },
  },
  anim.socket "saddle" { joint = "body", offset = { 0, 0.29, 0 } },
  anim.socket "leftStirrup" { joint = "body", offset = { 0.28, -0.22, 0.12 } },
  anim.socket "rightStirrup" { joint = "body", offset = { -0.28, -0.22, 0.12 } },
  anim.socket "leftRein" { joint = "neck", offset = { 0.12, 0.24, -0.38 } },
  anim.socket "rightRein" { joint = "neck", offset = { -0.12, 0.24, -0.38 } },
}

--- A foot in its stirrup, with the knee out round the horse, and a hand on its rein.
---@param side "left"|"right"
---@param outward number
---@return animd.Part[]
local function holding_on(side, outward)
  return {
    anim.ik(side .. "Leg") {
      solver = "two_bone", part = side .. "_leg", rotation = true,
      target = { socket = side .. "Stirrup", parent = true },
      pole = { outward, 0.9, 1 }, space = "model",
    },
    anim.ik(side .. "Arm") {
      solver = "two_bone", part = side .. "_arm", softness = 0.02,
      target = { socket = side .. "Rein", parent = true },
    },
  }
end

anim.character "rider" {
  model = "mannequin.glb",
  -- The walk lends its bounce and sway. It lasts 1 s and the trot 0.7 s, but they keep in step.
  anim.layer "base" { anim.state "ride" { play = anim.clip "walk" } },
  anim.adjust "lean" {
    joints = { "spine", "chest" }, axis = { 1, 0, 0 },
    angle = function(actor)
      local mount = actor:parent()
      return mount and 5 * mount.params.speed or 0
    end,
  },
  holding_on("left", 1),
  holding_on("right", -1),
  anim.ik "gaze" { solver = "look_at", part = "head", target = { 0, 1.5, 0 }, max_yaw = 40 },
  (require "demo.swinging_parts"),
}

anim.world {
  on_start = function(world)
    local horse = world:spawn("horse", { name = "horse", position = { -RING_RADIUS, 0, 0 } })
    local rider = world:spawn("rider", { name = "rider" })
    rider:attach(horse, { socket = "saddle", offset = { 0, -HIP_HEIGHT, 0 } })
    rider:follow(horse)
  end,
}
