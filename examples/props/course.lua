-- An obstacle course: stairs, ramps, walls of two heights and a ledge. Each piece is a node.
local Document = require("props.document")

local FLOOR, STONE = { 0.16, 0.18, 0.2 }, { 0.42, 0.4, 0.36 }
local SLOPE, WALL = { 0.2, 0.34, 0.42 }, { 0.55, 0.26, 0.12 }
local STEPS, STEP_RISE, STEP_DEPTH = 8, 0.15, 0.3

---@param document props.Document
---@param x number[] its span
---@param z number[]
---@param heights number[] at each end of z
---@param color number[]
---@param bottom? number
---@return integer mesh
local function block(document, x, z, heights, color, bottom)
  local points = {}
  for corner = 0, 7 do
    local far = (corner >> 2) + 1
    local y = corner & 2 == 0 and (bottom or 0) or heights[far]
    points[corner + 1] = { x[(corner & 1) + 1], y, z[far] }
  end
  return document:mesh(points, Document.BOX_FACES, color)
end

return function()
  local document = Document.new()
  local root = document:node({ name = "course" })
  local function piece(name, ...)
    document:node({ name = name, mesh = block(document, ...) }, root)
  end
  local lane, side, top = { -1.5, 1.5 }, { 5, 8 }, STEPS * STEP_RISE
  piece("floor", { -12, 12 }, { -12, 12 }, { 0, 0 }, FLOOR, -0.5)
  local stairs = document:node({ name = "stairs" }, root)
  for step = 1, STEPS do
    local z, y = -8 + step * STEP_DEPTH, step * STEP_RISE
    local mesh = block(document, lane, { z - STEP_DEPTH, z }, { y, y }, STONE)
    document:node({ name = "step" .. step, mesh = mesh }, stairs)
  end
  piece("landing", lane, { -5.6, -3.6 }, { top, top }, STONE)
  piece("ramp", lane, { -3.6, 0 }, { top, 0 }, SLOPE)
  piece("low_wall", lane, { 3, 3.3 }, { 0.6, 0.6 }, WALL)
  piece("high_wall", lane, { 7, 7.3 }, { 1.1, 1.1 }, WALL)
  piece("steep_ramp", side, { -8, -6.6 }, { 0, 2 }, SLOPE)
  piece("ledge", side, { -6.6, -3.6 }, { 2, 2 }, STONE)
  piece("wall", { -8, -4 }, { 0, 0.2 }, { 2.5, 2.5 }, WALL)
  piece("pillar", { 6, 7 }, { 6, 7 }, { 2.5, 2.5 }, STONE)
  return document:pack()
end
