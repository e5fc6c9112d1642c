-- The cape, with its collar and clasp.
local curve = require("mannequin.curve")
local shapes = require("mannequin.shapes")
local skeleton = require("mannequin.skeleton")
local skin = require("mannequin.skin")
local vec = require("mannequin.vec")

local cape = {}

local CELLS_ACROSS, CELLS_DOWN = 32, 21
local FOLDS, FOLD_DEPTH = 4, 0.014
local chest_skin = skin.rigid("upperChest")

---@param u number
---@param v number
---@return number column
---@return number row
local function lattice_place(u, v)
  return curve.mix(1, skeleton.CAPE_COLUMNS, u), curve.mix(skeleton.CAPE_ROWS, -1, v)
end

---Folds stand away from the body between the columns, where no collider could hold them out.
---@param u number
---@param v number
---@return mannequin.Vec
local function cloth_point(u, v)
  local column, row = lattice_place(u, v)
  local fold = (1 - curve.cycle(u * FOLDS, 0)) * FOLD_DEPTH * curve.ease(-0.5, 5, row)
  return skeleton.cape_point(column, row) - vec.Z * fold
end

---@param column integer
---@param row number
---@return mannequin.Weights
local function chain_weights(column, row)
  local upper = math.floor(row - 0.5)
  local from = upper > 0 and skeleton.cape_joint(column, upper) or "upperChest"
  local to = upper >= 0 and skeleton.cape_joint(column, upper + 1) or "upperChest"
  return skin.mix({ [from] = 1 }, { [to] = 1 }, row - 0.5 - upper)
end

---@param _ mannequin.Vec
---@param grid_row integer
---@param grid_column integer
---@return mannequin.Weights
local function cloth_skin(_, grid_row, grid_column)
  local column, row = lattice_place((grid_column - 1) / CELLS_ACROSS, (grid_row - 1) / CELLS_DOWN)
  local left = math.min(math.floor(column), skeleton.CAPE_COLUMNS - 1)
  return skin.mix(chain_weights(left, row), chain_weights(left + 1, row), column - left)
end

---A roll of cloth round the neck, which dips to the clasp.
---@param u number
---@param v number
---@return mannequin.Vec
local function collar_point(u, v)
  local around, roll = 2 * math.pi * u, 2 * math.pi * v
  local front = ((1 + math.cos(around)) / 2) ^ 2
  local radius = 0.072 + 0.023 * math.cos(roll) - 0.017 * math.sin(roll)
  return vec.new(
    1.12 * radius * math.sin(around),
    1.448 - 0.036 * front + 0.032 * math.sin(roll),
    radius * math.cos(around) - 0.004 + 0.004 * front
  )
end

---@param figure mannequin.Mesh
function cape.add_to(figure)
  figure:add("cape", shapes.sheet(CELLS_ACROSS, CELLS_DOWN, cloth_point), cloth_skin)
  figure:add("cape", shapes.sheet(28, 12, collar_point), chest_skin)
  local clasp = shapes.ellipsoid(vec.new(0, 1.398, 0.098), vec.new(0.02, 0.02, 0.011))
  figure:add("gold", clasp, chest_skin)
end

return cape
