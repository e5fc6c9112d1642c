-- The mannequin's ponytail and cape, and the shapes that keep them out of its body.
local anim = require "animd"
local collider = anim.collider

---@param side string
---@return animd.Part[]
local function leg(side)
  return {
    collider(side .. "Thigh") { joint = side .. "UpperLeg", to = side .. "LowerLeg", radius = 0.1 },
    collider(side .. "Shin") { joint = side .. "LowerLeg", to = side .. "Foot", radius = 0.075 },
  }
end

return {
  collider "skull" { joint = "head", offset = { 0, 0.1, 0 }, radius = 0.125 },
  collider "shoulders" {
    joint = "upperChest",
    offset = { -0.1, 0.02, 0 },
    to_offset = { 0.1, 0.02, 0 },
    radius = 0.1,
  },
  collider "back" { joint = "upperChest", to = "hips", radius = 0.125 },
  collider "seat" {
    joint = "hips",
    offset = { -0.07, -0.05, 0 },
    to_offset = { 0.07, -0.05, 0 },
    radius = 0.14,
  },
  leg "left",
  leg "right",

  anim.chain "ponytail" {
    root = "ponytail1",
    stiffness = { root = 2.5, tip = 1.5 },
    damping = 3,
    gravity = 0.5,
    radius = 0.04,
    colliders = { "skull", "shoulders", "back" },
    settle = 1,
  },

  anim.cloth "cape" {
    root = "cape*_1",
    stiffness = { root = 0.6, tip = 0.2 },
    damping = 1,
    lift = 0.6,
    radius = 0.025,
    colliders = { "shoulders", "back", "seat*", "*Thigh", "*Shin" },
    settle = 1,
  },
}
