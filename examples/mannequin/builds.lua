-- Other bodies, made by stretching the mannequin's joints and vertices alike. They have no clips of
-- their own, and borrow the mannequin's.
local skeleton = require("mannequin.skeleton")
local vec = require("mannequin.vec")

---Factors on the mannequin's sizes.
---@class mannequin.Build
---@field legs number
---@field torso number
---@field head number
---@field arms number
---@field width number
---@field depth number

local builds = {}

---@type table<string, mannequin.Build>
builds.NAMED = {
  stout = { legs = 0.55, torso = 0.95, head = 1.45, arms = 0.8, width = 1.55, depth = 1.5 },
  lanky = { legs = 1.4, torso = 1.15, head = 0.95, arms = 1.4, width = 0.85, depth = 0.9 },
}

local ANKLE, HIP, NECK, SHOULDER = 0.09, 0.93, 1.47, 0.2

---@param value number
---@param low number
---@param high number
---@return number length of the part of low..high that is below `value`
local function within(value, low, high)
  return math.min(math.max(value, low), high) - low
end

---@param build mannequin.Build
---@param point mannequin.Vec
---@return mannequin.Vec
local function stretch(build, point)
  local x, y, z = table.unpack(point)
  local height = math.min(y, ANKLE) + within(y, ANKLE, HIP) * build.legs
    + within(y, HIP, NECK) * build.torso + within(y, NECK, math.huge) * build.head
  local reach = within(math.abs(x), 0, SHOULDER) * build.width
    + within(math.abs(x), SHOULDER, math.huge) * build.arms
  return vec.new(x < 0 and -reach or reach, height, z * build.depth)
end

---Each component of a normal shrinks as its axis grows.
---@param build mannequin.Build
---@param point mannequin.Vec
---@param normal mannequin.Vec
---@return mannequin.Vec
local function stretch_normal(build, point, normal)
  local growth = stretch(build, point + vec.new(1e-4, 1e-4, 1e-4)) - stretch(build, point)
  local turned = vec.new(normal[1] / growth[1], normal[2] / growth[2], normal[3] / growth[3])
  return turned * (1 / math.sqrt(turned:dot(turned)))
end

---@param build mannequin.Build
---@param primitive mannequin.Primitive
local function stretch_primitive(build, primitive)
  for i, point in ipairs(primitive.positions) do
    primitive.positions[i] = stretch(build, point)
    primitive.normals[i] = stretch_normal(build, point, primitive.normals[i])
    for _, target in ipairs(primitive.targets) do
      target[i] = stretch(build, point + target[i]) - primitive.positions[i]
    end
  end
end

---Changes the skeleton too, so the meshes must be finished.
---@param build mannequin.Build
---@param meshes mannequin.Mesh[]
function builds.apply(build, meshes)
  for _, mesh in ipairs(meshes) do
    for _, primitive in ipairs(mesh.primitives) do
      stretch_primitive(build, primitive)
    end
  end
  for _, joint in ipairs(skeleton.joints) do
    joint.position = stretch(build, joint.position)
  end
end

return builds
