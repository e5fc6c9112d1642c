-- A ponytail, a cape, a skirt, a flag and a rope. Serve it with
-- `build/animd serve examples/physics.lua --watch`, and turn on Physics in the viewer.
local anim = require "animd"
local behaviours = require "animd.behaviours"
local swinging_parts = require "demo.swinging_parts"

--- Walks or runs round a circle at the param `speed`, or stands if that is 0.
---@param actor animd.Actor
---@param dt number
local function go_round(actor, dt)
  local distance = actor.params.speed * dt
  actor.rotation = actor.rotation * anim.turn(math.deg(distance / 2.2))
  actor.position = actor.position + actor.rotation * anim.vec3(0, 0, distance)
end

---@param name string
---@param parts animd.Part[]
local function mannequin(name, parts)
  anim.character(name) {
    model = "mannequin.glb",
    params = { speed = anim.float { min = 0, max = 4, smooth = 0.3 } },
    on_tick = go_round,
    anim.layer "base" {
      anim.state "move" {
        play = behaviours.locomotion {
          { 0, anim.clip "idle" { sync = false } },
          { 1.4, "walk" },
          { 4, "run" },
        },
      },
    },
    behaviours.slot "arms" { mask = "spine", actions = { wave = "wave", attack = "attack" } },
    swinging_parts,
    parts,
  }
end

mannequin("dancer", {
  -- Cloth does not collide with cloth, so this holds the cape off the skirt.
  anim.collider "seatOfSkirt" { joint = "hips", offset = { 0, -0.25, 0 }, radius = 0.3 },
  anim.cloth "skirt" {
    joint = "hips",
    grid = {
      columns = 20,
      rows = 7,
      shape = function(u, v)
        local radius, angle = 0.17 + 0.2 * v ^ 0.7, 2 * math.pi * u
        return { radius * math.sin(angle), 0.07 - 0.48 * v, 0.82 * radius * math.cos(angle) }
      end,
    },
    ring = true,
    stiffness = 0.7,
    damping = 3,
    inertia = 0.5,
    radius = 0.01,
    colliders = { "seat", "*Thigh", "*Shin" },
    settle = 1,
  },
})

mannequin("herald", {
  -- A rope with no weight of physics stays as it is drawn, which makes do as a pole.
  anim.cloth "pole" {
    joint = "upperChest",
    grid = { columns = 1, rows = 2, origin = { 0, 1.2, -0.2 }, down = { 0, -1.15, 0.08 } },
    weight = 0,
  },
  anim.cloth "flag" {
    joint = "upperChest",
    grid = {
      columns = 16,
      rows = 10,
      origin = { 0, 1.17, -0.2 },
      across = { -0.9, 0, 0 },
      down = { 0, -0.55, 0.04 },
    },
    pinned = "left",
    damping = 1.5,
    wind = 1.8,
    settle = 1,
  },
  anim.cloth "rope" {
    joint = "rightHand",
    grid = { columns = 1, rows = 24, origin = { -0.08, 0, 0 }, down = { -0.6, 0, 1.4 } },
    pin = { joint = "leftHand", offset = { 0.08, 0, 0 } },
    bending = 0,
    wind = 0.1,
    colliders = { "floor", "*Thigh", "*Shin" },
    settle = 2,
  },
})

anim.world {
  wind = { -5, 0, 1 },
  gusts = 0.6,
  anim.collider "floor" { normal = { 0, 1, 0 }, friction = 0.6 },
  on_start = function(world)
    world:spawn("herald", { name = "herald" })
    world:spawn("dancer", { name = "dancer", position = { -2.2, 0, 0 }, params = { speed = 3 } })
  end,
}
