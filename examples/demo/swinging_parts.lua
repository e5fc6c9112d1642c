-- The mannequin's ponytail and cape, and the spheres that keep them out of its body.
local anim = require "animd"

local parts, body = {}, {}

---@param joint string
---@param offset number[]
---@param radius number
local function add_sphere(joint, offset, radius)
  local name = joint .. #body + 1
  table.insert(body, name)
  table.insert(parts, anim.collider(name) { joint = joint, offset = offset, radius = radius })
end

add_sphere("upperChest", { 0, 0.02, 0 }, 0.115)
add_sphere("chest", { 0, 0, 0 }, 0.13)
add_sphere("hips", { 0, -0.03, 0 }, 0.155)
for side, x in pairs { left = 1, right = -1 } do
  add_sphere("upperChest", { 0.1 * x, 0.02, 0 }, 0.09)
  add_sphere("hips", { 0.09 * x, -0.06, 0 }, 0.125)
  add_sphere(side .. "UpperLeg", { 0, -0.16, 0 }, 0.115)
  add_sphere(side .. "UpperLeg", { 0, -0.31, 0 }, 0.1)
  add_sphere(side .. "LowerLeg", { 0, -0.2, 0 }, 0.09)
  add_sphere(side .. "Foot", { 0, 0, 0 }, 0.1)
end

for column = 1, 5 do
  table.insert(parts, anim.chain("cape" .. column) {
    root = ("cape%d_1"):format(column),
    stiffness = { root = 3, tip = 0.8 },
    damping = 3,
    radius = 0.03,
    colliders = body,
    settle = 1,
  })
end

table.insert(parts, anim.collider "head" { joint = "head", offset = { 0, 0.1, 0 }, radius = 0.125 })
table.insert(parts, anim.chain "ponytail" {
  root = "ponytail1",
  stiffness = { root = 6, tip = 2 },
  damping = 5,
  gravity = 0.6,
  radius = 0.04,
  colliders = { "head", body[1] },
  settle = 1,
})

return parts
