-- A model of the ground in ground.lua, chequered so that its shape shows.
local Document = require("props.document")
local height_at = require("props.ground")

local HALF_WIDTH, CELLS = 4, 32
local GRASS = { { 0.07, 0.14, 0.04 }, { 0.11, 0.2, 0.06 } }

---Steps fall on the cells' borders, so each has a line of points just to either side.
---@param line integer
---@return number
local function place_of(line)
  return HALF_WIDTH * (2 * (line // 2) / CELLS - 1) + (line % 2 == 0 and -0.002 or 0.002)
end

return function()
  local points, quads, lines = {}, { {}, {} }, 2 * (CELLS + 1)
  for row = 0, lines - 1 do
    for column = 0, lines - 1 do
      local x, z, index = place_of(column), place_of(row), #points
      table.insert(points, { x, height_at(x, z), z })
      if row > 0 and column > 0 then
        local shade = ((row - 1) // 4 + (column - 1) // 4) % 2 + 1
        table.insert(quads[shade], { index - lines - 1, index - 1, index, index - lines })
      end
    end
  end
  local document = Document.new()
  local root = document:node({ name = "hills" })
  for shade, color in ipairs(GRASS) do
    document:node({ mesh = document:mesh(points, quads[shade], color) }, root)
  end
  return document:pack()
end
