-- What swings on a fighter: a cape, a ponytail, and a crest of strand hair. None of it can be hit,
-- so it is cosmetic. A lunge is far quicker than life, so `inertia` hides some of it from them.
local anim = require "animd"
local collider, vec3 = anim.collider, anim.vec3

--- Strands that fan out from the middle of the scalp, and curve back.
---@return animd.Vec3[][]
local function crest()
  local strands, back = {}, vec3(0, 0, -1)
  for i = 0, 59 do
    local out = anim.turn(50 - 1.5 * i, { 1, 0, 0 }) * vec3(0.07 * (i % 3 - 1), 1, 0)
    local root = vec3(0, 1.615, 0) + out * 0.13
    strands[i + 1] = { root, root + out * 0.1 + back * 0.02, root + out * 0.17 + back * 0.1 }
  end
  return strands
end

return {
  collider "floor" { normal = { 0, 1, 0 } },
  collider "skull" { joint = "head", offset = { 0, 0.1, 0 }, radius = 0.125 },
  collider "back" { joint = "upperChest", to = "hips", radius = 0.125 },
  collider "left thigh" { joint = "leftUpperLeg", to = "leftLowerLeg", radius = 0.11 },
  collider "right thigh" { joint = "rightUpperLeg", to = "rightLowerLeg", radius = 0.11 },

  anim.cloth "cape" {
    root = "cape*_1",
    stiffness = { root = 2, tip = 0.6 },
    damping = 1.5,
    lift = 0.25,
    inertia = 0.4,
    radius = 0.025,
    colliders = { "floor", "back", "*thigh" },
    cosmetic = true,
  },
  anim.chain "ponytail" {
    root = "ponytail1",
    stiffness = { root = 3, tip = 1.8 },
    inertia = 0.5,
    radius = 0.04,
    colliders = { "floor", "skull", "back" },
    cosmetic = true,
  },
  anim.hair "crest" {
    strands = crest,
    points = 5,
    joint = "head",
    inertia = 0.5,
    width = 0.008,
    followers = 4,
    cosmetic = true,
  },
}
