-- The demo world. Serve it with `build/animd serve examples/demo.lua --watch`, open the viewer, and
-- edit this file: every save shows at once.
local anim = require "animd"
local behaviours = require "animd.behaviours"
local hitboxes = require "demo.hitboxes"
local routines = require "demo.routines"
local swinging_parts = require "demo.swinging_parts"
require "demo.long_hair"

local clip, state, to = anim.clip, anim.state, anim.to

--- A walking or running clip, with an event and a sync marker on each footfall.
---@param name string
---@param length number
---@return animd.Node
local function gait(name, length)
  return clip(name) {
    events = { { "step", at = 0 }, { "step", at = length / 2 } },
    markers = { left = 0, right = length / 2 },
  }
end

anim.character "mannequin" {
  model = "mannequin.glb",
  params = {
    -- Metres a second, ahead and to its left.
    speed = anim.float { min = -1, max = 4, smooth = 0.25 },
    sideways = anim.float { min = -1, max = 1, smooth = 0.25 },
    jump = anim.trigger { buffer = 0.3 },
  },
  on_tick = routines.follow,

  anim.layer "base" {
    state "move" {
      play = anim.blend2d {
        by = { "sideways", "speed" },
        { 0, 0, clip "idle" { sync = false } },
        { 0, 1.4, gait("walk", 1) },
        { 0, 4, gait("run", 0.733) },
        { 0, -1, gait("walk_back", 1) },
        { 1, 0, gait("strafe_left", 0.667) },
        { -1, 0, gait("strafe_right", 0.667) },
      },
      to "jump" { on = "jump", fade = 0.15 },
    },
    state "jump" {
      play = clip "jump" { loop = false, events = { { "airborne", from = 0.433, to = 0.967 } } },
      to "move" { at_end = 0.3, fade = 0.3, curve = "inertial" },
    },
  },

  behaviours.slot "arms" {
    mask = { "spine" },
    fade_in = 0.15,
    fade_out = 0.25,
    actions = {
      wave = "wave",
      attack = clip "attack" { loop = false, events = { { "hit", from = 0.4, to = 0.5 } } },
    },
  },

  hitboxes,
  swinging_parts,
}

anim.world {
  wind = { 1.2, 0, -0.9 },
  gusts = 0.7,
  on_start = function(world)
    -- The hero has no routine: it is yours to drive, from the viewer or with `animd call`.
    world:spawn("mannequin", { name = "hero", params = { wave = true } })
    world:spawn("swimmer", { name = "swimmer", position = { 0.9, 0, 0.3 } })
    routines.spawn_cast(world)
  end,
}
