-- The crowd's Knight with 12 hitboxes.
local anim = require "animd"
local declare_knight = require "knight"

---@param name string
---@param joint string
---@param to string
---@return animd.Part
local function limb(name, joint, to)
  return anim.hitbox(name) { joint = joint, to = to, radius = 0.1, tags = "limb" }
end

local hitboxes = {
  anim.hitbox "head" { joint = "head", offset = { 0, 0.45, 0 }, radius = 0.5 },
  anim.hitbox "chest" { joint = "chest", offset = { 0, 0.05, 0 }, size = { 0.6, 0.45, 0.5 } },
  anim.hitbox "belly" { joint = "hips", to = "spine", radius = 0.3 },
  anim.hitbox "fist" { joint = "hand.r", radius = 0.12 },
}
for _, side in ipairs { ".l", ".r" } do
  table.insert(hitboxes, {
    limb("arm" .. side, "upperarm" .. side, "lowerarm" .. side),
    limb("forearm" .. side, "lowerarm" .. side, "hand" .. side),
    limb("thigh" .. side, "upperleg" .. side, "lowerleg" .. side),
    limb("shin" .. side, "lowerleg" .. side, "foot" .. side),
  })
end

declare_knight(nil, hitboxes)
