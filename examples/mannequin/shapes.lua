-- The few surfaces that everything is modelled from.
local curve = require("mannequin.curve")
local vec = require("mannequin.vec")

local shapes = {}

---@param columns integer cells across
---@param rows integer cells up
---@param point_at fun(u: number, v: number): mannequin.Vec u and v run from 0 to 1
---@return mannequin.Grid
function shapes.sheet(columns, rows, point_at)
  local grid = {}
  for row = 0, rows do
    grid[row + 1] = {}
    for column = 0, columns do
      grid[row + 1][column + 1] = point_at(column / columns, row / rows)
    end
  end
  return grid
end

---@class mannequin.Tube
---@field [integer] number[] stations {x, y, z, width radius, depth radius}; radius 0 closes an end
---@field across mannequin.Vec the direction of the width
---@field axis mannequin.Vec? keeps all sections parallel; otherwise they follow the path
---@field sides integer?
---@field steps integer? sections from one station to the next

---@param tube mannequin.Tube
---@param position number
---@return mannequin.Vec
local function direction_at(tube, position)
  local behind = curve.spline(tube, math.max(1, position - 0.05))
  local ahead = curve.spline(tube, math.min(#tube, position + 0.05))
  return (vec.new(table.unpack(ahead)) - vec.new(table.unpack(behind))):unit()
end

---Sweeps an ellipse smoothly through a list of stations.
---@param tube mannequin.Tube
---@return mannequin.Grid
function shapes.tube(tube)
  local sides, steps, grid = tube.sides or 16, tube.steps or 2, {}
  for section = 0, (#tube - 1) * steps do
    local position = 1 + section / steps
    local x, y, z, width, depth = table.unpack(curve.spline(tube, position))
    local axis = tube.axis or direction_at(tube, position)
    local deep = axis:cross(tube.across):unit()
    local wide, ring = deep:cross(axis), {}
    for side = 0, sides do
      local angle = 2 * math.pi * (side % sides) / sides
      ring[side + 1] = vec.new(x, y, z)
        + wide * (width * math.cos(angle))
        + deep * (depth * math.sin(angle))
    end
    grid[section + 1] = ring
  end
  return grid
end

---@param centre mannequin.Vec
---@param radii mannequin.Vec
---@return mannequin.Grid
function shapes.ellipsoid(centre, radii)
  return shapes.sheet(12, 8, function(u, v)
    local around, ring = 2 * math.pi * u, math.sin(math.pi * v)
    return centre + vec.new(
      radii[1] * ring * math.sin(around),
      -radii[2] * math.cos(math.pi * v),
      radii[3] * ring * math.cos(around)
    )
  end)
end

return shapes
