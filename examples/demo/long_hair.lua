-- A head of strand hair in the wind. Its param `in_water` is the switch that puts it under water.
local anim = require "animd"
local collider, vec3 = anim.collider, anim.vec3

local GUIDES, POINTS = 900, 14
local SKULL, SKULL_SIZE = vec3(0, 1.615, 0.004), vec3(0.124, 0.144, 0.131)
local GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))

--- `point`, moved out to `lift` metres above the skull if it is nearer than that.
---@param point animd.Vec3
---@param lift number
---@return animd.Vec3
local function above_skull(point, lift)
  local out = point - SKULL
  local size = SKULL_SIZE + vec3(lift, lift, lift)
  local part = vec3(out.x / size.x, out.y / size.y, out.z / size.z):length()
  return part < 1 and SKULL + out / part or point
end

--- Combs one strand away from a side parting, round the face and down.
---@param up animd.Vec3 From the skull's centre to the root.
---@param random number From 0 to 1.
---@return animd.Vec3[]
local function comb(up, random)
  local at = above_skull(SKULL + up * 0.01, -0.002)
  local side = up.x > -0.22 and 1 or -1
  local length = at.y - 1.36 + 0.09 * math.max(up.y, 0) + 0.07 * random
  local heading = (up * 0.7 + vec3(side * math.max(up.z + 0.5, 0), 0, -0.3)):normalized()
  local strand = { at }
  for point = 2, POINTS do
    local along = point / POINTS
    local wave = math.sin(42 * at.y + 2 * up.x) * along * 0.3
    local behind = at.y < 1.58 and at.z > -0.1 and -0.4 or at.z > 0.03 and -0.3 or 0
    local pull = vec3(side * wave, -0.35 - along, behind + 0.5 * wave)
    local layer = 0.004 + 0.02 * math.min(3 * along, 1) * (0.5 + 0.4 * up.y + 0.3 * random)
    local ahead = above_skull(at + (heading + pull):normalized() * length / (POINTS - 1), layer)
    heading, at = (ahead - at):normalized(), ahead
    strand[point] = at
  end
  return strand
end

--- Roots on a spiral over the scalp, which ends higher at the brow than at the nape.
--- Each strand is a function, since combing them all in one could pass for a runaway.
---@return (fun(): animd.Vec3[])[]
local function hairstyle()
  local strands, count = {}, 2 * GUIDES
  for i = 1, count do
    local height = 1 - 2 * (i - 0.5) / count
    local ring, angle = math.sqrt(1 - height ^ 2), i * GOLDEN_ANGLE
    local up = vec3(ring * math.sin(angle), height, ring * math.cos(angle))
    if up.y > 0.08 + 0.66 * up.z then
      table.insert(strands, function()
        return comb(up, i * 0.754878 % 1)
      end)
    end
  end
  return strands
end

--- A setting with one value in the air and another in the water.
---@param dry number
---@param wet number
---@return fun(actor: animd.Actor): number
local function by_medium(dry, wet)
  return function(actor)
    return actor.params.in_water and wet or dry
  end
end

anim.character "swimmer" {
  model = "mannequin_cropped.glb",
  params = { in_water = false, speed = anim.float { min = 0, max = 4, smooth = 0.25 } },

  anim.layer "base" {
    anim.state "move" {
      play = anim.blend1d {
        by = "speed",
        { 0, anim.clip "idle" { sync = false } },
        { 1.4, anim.clip "walk" },
        { 4, anim.clip "run" },
      },
      speed = by_medium(1, 0.5),
    },
  },

  collider "skull" { joint = "head", offset = { 0, 0.1, 0.01 }, radius = 0.14 },
  collider "jaw" { joint = "head", offset = { 0, 0.03, 0.04 }, radius = 0.09 },
  collider "shoulders" {
    joint = "upperChest",
    offset = { -0.16, 0.06, 0 },
    to_offset = { 0.16, 0.06, 0 },
    radius = 0.085,
  },
  collider "back" { joint = "upperChest", to = "hips", radius = 0.13 },

  anim.hair "hair" {
    strands = hairstyle,
    joint = "head",
    colliders = { "*" },
    radius = 0.003,
    stiffness = by_medium(1.8, 0.7),
    falloff = 0.7,
    damping = by_medium(3, 14),
    gravity = by_medium(1, -0.05),
    wind = by_medium(1, 0),
    flow = function(actor)
      local time = actor.world.time
      local swell = vec3(math.sin(1.3 * time), 0.5 + 0.5 * math.sin(0.9 * time), -0.5)
      return swell * (actor.params.in_water and 0.18 or 0)
    end,
    cosmetic = true,
    settle = 0.5,
    color = { 0.55, 0.33, 0.21 },
    followers = 11,
  },
}
