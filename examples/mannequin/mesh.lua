-- Collects grids of points into one smooth-shaded, skinned primitive per material.
local skin = require("mannequin.skin")
local vec = require("mannequin.vec")

local mesh = {}

---Rows of equal length. Seen from the front, columns run to the right and rows upwards. Points
---that coincide share a normal, which hides seams and poles.
---@alias mannequin.Grid mannequin.Vec[][]

---@class mannequin.Primitive
---@field material string
---@field positions mannequin.Vec[]
---@field normals mannequin.Vec[]
---@field weights mannequin.Weights[]
---@field indices integer[] from 0
---@field targets mannequin.Vec[][] displacements for each morph

---@class mannequin.Mesh
---@field name string
---@field primitives mannequin.Primitive[]
---@field morphs string[]
local Mesh = {}
Mesh.__index = Mesh

---@param name string
---@return mannequin.Mesh
function mesh.new(name)
  return setmetatable({ name = name, primitives = {}, morphs = {} }, Mesh)
end

---@param material string
---@return mannequin.Primitive
function Mesh:primitive(material)
  for _, primitive in ipairs(self.primitives) do
    if primitive.material == material then
      return primitive
    end
  end
  local primitive = {
    material = material, positions = {}, normals = {}, weights = {}, indices = {}, targets = {},
  }
  table.insert(self.primitives, primitive)
  return primitive
end

---@param point mannequin.Vec
---@return string key the same for points that coincide
local function place_of(point)
  local x, y, z = table.unpack(point * 1e6)
  return ("%d %d %d"):format(math.floor(x + 0.47), math.floor(y + 0.47), math.floor(z + 0.47))
end

---@param grid mannequin.Grid
---@return mannequin.Vec[] points
---@return string[] places
local function flatten(grid)
  local points, places = {}, {}
  for _, row in ipairs(grid) do
    for _, point in ipairs(row) do
      points[#points + 1] = point
      places[#places + 1] = place_of(point)
    end
  end
  return points, places
end

---@param places string[]
---@param width integer
---@return integer[][] triangles without those that collapse at a pole
local function triangulate(places, width)
  local triangles = {}
  for corner = 1, #places - width do
    if corner % width ~= 0 then
      local above = corner + width
      for _, half in ipairs({ { corner, corner + 1, above + 1 }, { corner, above + 1, above } }) do
        local a, b, c = places[half[1]], places[half[2]], places[half[3]]
        if a ~= b and b ~= c and c ~= a then
          triangles[#triangles + 1] = half
        end
      end
    end
  end
  return triangles
end

---@param points mannequin.Vec[]
---@param places string[]
---@param triangles integer[][]
---@return table<string, mannequin.Vec> normals by place, weighted by area
local function sum_normals(points, places, triangles)
  local sums = {}
  for _, triangle in ipairs(triangles) do
    local a, b, c = points[triangle[1]], points[triangle[2]], points[triangle[3]]
    local normal = (b - a):cross(c - a)
    for _, corner in ipairs(triangle) do
      sums[places[corner]] = (sums[places[corner]] or vec.ZERO) + normal
    end
  end
  return sums
end

---@param material string
---@param grid mannequin.Grid
---@param skinner fun(point: mannequin.Vec, row: integer, column: integer): mannequin.Weights
---@param normal_at (fun(point: mannequin.Vec): mannequin.Vec)? replaces the computed normals
function Mesh:add(material, grid, skinner, normal_at)
  local primitive, width = self:primitive(material), #grid[1]
  local points, places = flatten(grid)
  local triangles = triangulate(places, width)
  local normals = sum_normals(points, places, triangles)
  local base = #primitive.positions
  for i, point in ipairs(points) do
    primitive.positions[base + i] = point
    primitive.normals[base + i] = normal_at and normal_at(point) or normals[places[i]]:unit()
    primitive.weights[base + i] = skinner(point, (i - 1) // width + 1, (i - 1) % width + 1)
  end
  for _, triangle in ipairs(triangles) do
    for _, corner in ipairs(triangle) do
      table.insert(primitive.indices, base + corner - 1)
    end
  end
end

---@param grid mannequin.Grid
---@return mannequin.Grid reflection with its rows reversed, so that it still faces outwards
function mesh.mirrored(grid)
  local reflection = {}
  for r, row in ipairs(grid) do
    reflection[r] = {}
    for c = 1, #row do
      reflection[r][c] = row[#row + 1 - c]:mirrored()
    end
  end
  return reflection
end

---Adds a part on the left of the body and its twin on the right.
---@param material string
---@param grid mannequin.Grid
---@param skinner mannequin.Skinner
function Mesh:add_pair(material, grid, skinner)
  self:add(material, grid, skinner)
  self:add(material, mesh.mirrored(grid), function(point)
    return skin.mirrored(skinner(point:mirrored()))
  end)
end

return mesh
