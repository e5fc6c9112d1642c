-- What rays and weapons can hit on the mannequin. Press H in the viewer to see them.
local anim = require "animd"
local hitbox = anim.hitbox

local parts = {
  hitbox "head" { joint = "head", offset = { 0, 0.1, 0.01 }, radius = 0.13, tags = "vital" },
  hitbox "chest" { joint = "chest", offset = { 0, 0.08, 0 }, size = { 0.32, 0.34, 0.22 },
                   tags = "vital" },
  hitbox "belly" { joint = "hips", radius = 0.15 },
  anim.weapon "fist" { joint = "rightHand", radius = 0.08, during = "hit" },
}

for _, side in ipairs { "left", "right" } do
  table.insert(parts, {
    hitbox(side .. " arm") { joint = side .. "UpperArm", to = side .. "LowerArm", radius = 0.055 },
    hitbox(side .. " forearm") { joint = side .. "LowerArm", to = side .. "Hand", radius = 0.05 },
    hitbox(side .. " thigh") { joint = side .. "UpperLeg", to = side .. "LowerLeg", radius = 0.08 },
    -- A jump clears a low sweep.
    hitbox(side .. " shin") { joint = side .. "LowerLeg", to = side .. "Foot", radius = 0.06,
                              except_during = "airborne" },
  })
end

return parts
