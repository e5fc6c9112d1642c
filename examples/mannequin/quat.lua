-- Unit quaternions. Angles are in degrees, because poses are written as literals.
local vec = require("mannequin.vec")

local quat = {}

---@class mannequin.Quat
---@field [integer] number x, y, z, w
---@operator mul(mannequin.Quat): mannequin.Quat
local Quat = {}
Quat.__index = Quat

---@param axis mannequin.Vec the vector part
---@param w number
---@return mannequin.Quat
local function from_parts(axis, w)
  return setmetatable({ axis[1], axis[2], axis[3], w }, Quat)
end

---@return mannequin.Vec
function Quat:vector_part()
  return vec.new(self[1], self[2], self[3])
end

---@param other mannequin.Quat applied first
---@return mannequin.Quat
function Quat:__mul(other)
  local a, b = self:vector_part(), other:vector_part()
  return from_parts(b * self[4] + a * other[4] + a:cross(b), self[4] * other[4] - a:dot(b))
end

---@return mannequin.Quat
function Quat:inverse()
  return from_parts(self:vector_part() * -1, self[4])
end

---@return mannequin.Quat rotation the same movement on the other side of the body
function Quat:mirrored()
  return from_parts(vec.new(self[1], -self[2], -self[3]), self[4])
end

---@param point mannequin.Vec
---@return mannequin.Vec
function Quat:rotate(point)
  local axis = self:vector_part()
  return point + axis:cross(axis:cross(point) + point * self[4]) * 2
end

---@param axis mannequin.Vec unit length
---@param degrees number
---@return mannequin.Quat
function quat.about(axis, degrees)
  local half = math.rad(degrees) / 2
  return from_parts(axis * math.sin(half), math.cos(half))
end

---@param pitch number positive bows forward
---@param yaw number positive turns to the character's left
---@param roll number positive leans to the character's right
---@return mannequin.Quat
function quat.euler(pitch, yaw, roll)
  return quat.about(vec.Y, yaw) * quat.about(vec.X, pitch) * quat.about(vec.Z, roll)
end

---The shortest rotation between two unit vectors that are not opposite.
---@param from mannequin.Vec
---@param to mannequin.Vec
---@return mannequin.Quat
function quat.between(from, to)
  local halfway = (from + to):unit()
  return from_parts(from:cross(halfway), from:dot(halfway))
end

quat.IDENTITY = from_parts(vec.ZERO, 1)

return quat
