-- Three-component vectors, treated as immutable.
local vec = {}

---@class mannequin.Vec
---@field [integer] number x, y, z
---@operator add(mannequin.Vec): mannequin.Vec
---@operator sub(mannequin.Vec): mannequin.Vec
---@operator mul(number): mannequin.Vec
local Vec = {}
Vec.__index = Vec

---@param x number
---@param y number
---@param z number
---@return mannequin.Vec
function vec.new(x, y, z)
  return setmetatable({ x, y, z }, Vec)
end

---@param other mannequin.Vec
---@return mannequin.Vec
function Vec:__add(other)
  return vec.new(self[1] + other[1], self[2] + other[2], self[3] + other[3])
end

---@param other mannequin.Vec
---@return mannequin.Vec
function Vec:__sub(other)
  return vec.new(self[1] - other[1], self[2] - other[2], self[3] - other[3])
end

---@param factor number
---@return mannequin.Vec
function Vec:__mul(factor)
  return vec.new(self[1] * factor, self[2] * factor, self[3] * factor)
end

---@param other mannequin.Vec
---@return number
function Vec:dot(other)
  return self[1] * other[1] + self[2] * other[2] + self[3] * other[3]
end

---@param other mannequin.Vec
---@return mannequin.Vec
function Vec:cross(other)
  return vec.new(
    self[2] * other[3] - self[3] * other[2],
    self[3] * other[1] - self[1] * other[3],
    self[1] * other[2] - self[2] * other[1]
  )
end

---@return number
function Vec:length()
  return math.sqrt(self:dot(self))
end

---@return mannequin.Vec
function Vec:unit()
  return self * (1 / self:length())
end

---@return mannequin.Vec reflection on the other side of the body
function Vec:mirrored()
  return vec.new(-self[1], self[2], self[3])
end

vec.ZERO = vec.new(0, 0, 0)
vec.X = vec.new(1, 0, 0)
vec.Y = vec.new(0, 1, 0)
vec.Z = vec.new(0, 0, 1)

return vec
