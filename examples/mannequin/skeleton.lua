-- The joints in their T-pose: metres, Y up, facing +Z, left at +X. No joint is rotated at rest.
local curve = require("mannequin.curve")
local vec = require("mannequin.vec")

---@class mannequin.Joint
---@field name string
---@field index integer from 0, as glTF counts
---@field parent mannequin.Joint?
---@field position mannequin.Vec in model space

local skeleton = {
  joints = {}, ---@type mannequin.Joint[] parents first
  named = {}, ---@type table<string, mannequin.Joint>
  CAPE_COLUMNS = 5,
  CAPE_ROWS = 6,
}

local TRUNK = {
  { "hips", "root", 0, 0.98, 0 },
  { "spine", "hips", 0, 1.07, 0 },
  { "chest", "spine", 0, 1.18, 0 },
  { "upperChest", "chest", 0, 1.29, 0 },
  { "neck", "upperChest", 0, 1.43, -0.01 },
  { "head", "neck", 0, 1.51, -0.005 },
}

-- Knees and elbows are slightly bent, which tells an IK solver which way they fold.
local LEFT_LIMBS = {
  { "Shoulder", "upperChest", 0.04, 1.375, -0.01 },
  { "UpperArm", "Shoulder", 0.165, 1.375, -0.01 },
  { "LowerArm", "UpperArm", 0.435, 1.375, -0.015 },
  { "Hand", "LowerArm", 0.675, 1.375, -0.01 },
  { "UpperLeg", "hips", 0.085, 0.93, 0 },
  { "LowerLeg", "UpperLeg", 0.085, 0.51, 0.012 },
  { "Foot", "LowerLeg", 0.085, 0.09, -0.01 },
  { "Toes", "Foot", 0.085, 0.025, 0.115 },
}

skeleton.PONYTAIL = {
  { 0, 1.712, -0.135 },
  { 0, 1.705, -0.215 },
  { 0, 1.625, -0.258 },
  { 0, 1.535, -0.262 },
  { 0, 1.445, -0.255 },
  { 0, 1.355, -0.262 },
}

-- Each row is an arc: height, half width, z at the middle, z at the edges. The first two rows are
-- the yoke, which lies on the shoulders and has no joints.
local CAPE_ARCS = {
  { 1.450, 0.070, -0.070, 0.005 },
  { 1.426, 0.126, -0.102, -0.046 },
  { 1.360, 0.168, -0.130, -0.096 },
  { 1.225, 0.205, -0.165, -0.122 },
  { 1.080, 0.232, -0.192, -0.140 },
  { 0.935, 0.258, -0.215, -0.155 },
  { 0.790, 0.284, -0.236, -0.167 },
  { 0.645, 0.310, -0.255, -0.178 },
}

---A point on the hanging cape, shared by its joints and its cloth.
---@param column number 1 (the character's left) to CAPE_COLUMNS
---@param row number -1 (the collar) to CAPE_ROWS
---@return mannequin.Vec
function skeleton.cape_point(column, row)
  local y, half_width, middle_z, edge_z = table.unpack(curve.spline(CAPE_ARCS, row + 2))
  local across = 1 - 2 * (column - 1) / (skeleton.CAPE_COLUMNS - 1)
  return vec.new(across * half_width, y, curve.mix(middle_z, edge_z, across * across))
end

---@param column integer
---@param row integer
---@return string
function skeleton.cape_joint(column, row)
  return ("cape%d_%d"):format(column, row)
end

---@param name string
---@return mannequin.Vec offset from the joint's parent
function skeleton.offset(name)
  local joint = skeleton.named[name]
  return joint.position - (joint.parent and joint.parent.position or vec.ZERO)
end

---@param name string
---@param parent string?
---@param position mannequin.Vec
local function add(name, parent, position)
  local joint = {
    name = name,
    index = #skeleton.joints,
    parent = skeleton.named[parent],
    position = position,
  }
  table.insert(skeleton.joints, joint)
  skeleton.named[name] = joint
end

add("root", nil, vec.ZERO)
for _, row in ipairs(TRUNK) do
  add(row[1], row[2], vec.new(row[3], row[4], row[5]))
end
for _, side in ipairs({ "left", "right" }) do
  for _, row in ipairs(LEFT_LIMBS) do
    local parent = skeleton.named[row[2]] and row[2] or side .. row[2]
    local position = vec.new(row[3], row[4], row[5])
    add(side .. row[1], parent, side == "left" and position or position:mirrored())
  end
end
for link, row in ipairs(skeleton.PONYTAIL) do
  add("ponytail" .. link, link > 1 and "ponytail" .. link - 1 or "head", vec.new(table.unpack(row)))
end
for column = 1, skeleton.CAPE_COLUMNS do
  for row = 1, skeleton.CAPE_ROWS do
    local parent = row > 1 and skeleton.cape_joint(column, row - 1) or "upperChest"
    add(skeleton.cape_joint(column, row), parent, skeleton.cape_point(column, row))
  end
end

return skeleton
