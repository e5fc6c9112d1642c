-- Levels: the triangles of a model, at a place in the world or on an actor.
local check = require "animd.common.check"
local choose = require "animd.physics.choose"
local native = require "animd.common.native"

local MAX_POSITION = 1e9

local factor = check.where("", function(value)
  return check.number(value) and math.abs(value) >= 1e-6 and math.abs(value) <= 1e6
end)
local three_factors = check.tuple(3, factor, "a number or { x, y, z }, each 1e-6 to 1e6 in size")

local KEYS = {
  model = check.text,
  nodes = check.names,
  exclude = check.names,
  position = check.vector,
  rotation = check.rotation,
  scale = function(value)
    return three_factors(factor(value) and { value, value, value } or check.vector(value) or value)
  end,
  actor = check.name,
  tags = check.names,
  friction = check.range(0, 1e4),
}

--- Levels that differ only in their placement have one tree, which is made once.
---@param place Declaration
---@param fields table
---@param built table<string, table>
---@return table
local function build(place, fields, built)
  local model, names = native.open_level(fields.model, (fields.nodes or fields.exclude) ~= nil)
  if not model then
    check.fail(place, "model", "%s", names)
  end
  ---@cast model -nil
  ---@cast names string[]
  local key = native.to_json { model, fields.scale, fields.nodes or false, fields.exclude or false }
  if built[key] then
    return built[key]
  end
  local chosen, nodes = {}, {}
  for _, setting in ipairs { "nodes", "exclude" } do
    nodes[setting] = check.list(choose.indexes(place, "node", fields[setting] or {}, names))
    for _, node in ipairs(nodes[setting]) do
      chosen[node] = setting == "nodes"
    end
  end
  local tree, problem = native.build_level(model, fields.scale, not fields.nodes, chosen)
  if not tree then
    check.fail(place, "model", "%s: %s", fields.model, problem)
  elseif tree.triangles == 0 then
    local where = next(chosen) and " in the chosen nodes" or ""
    check.fail(place, "model", "%s has no triangles%s", fields.model, where)
  end
  ---@cast tree table
  tree.model, tree.nodes, tree.exclude = model, fields.nodes and nodes.nodes, nodes.exclude
  built[key] = tree
  return tree
end

---@param place Declaration
---@param built table<string, table>
---@return table
local function compile(place, built)
  local fields = check.fields(place, KEYS)
  check.required(place, fields, "model")
  fields.scale = fields.scale or { 1, 1, 1 }
  local position, turn = fields.position or { 0, 0, 0 }, fields.rotation or native.quat()
  if native.vec3(position):length() > MAX_POSITION then
    check.fail(place, "position", "position must be within 1e9 m of the origin")
  end
  local tree = build(place, fields, built)
  local level = {
    name = place.name,
    position = position,
    rotation = { turn.x, turn.y, turn.z, turn.w },
    scale = fields.scale,
    actor = fields.actor,
    tags = fields.tags or check.list {},
    nodes = tree.nodes,
    exclude = tree.exclude,
    triangles = tree.triangles,
    min = tree.min,
    max = tree.max,
  }
  level.description = native.to_json(level):sub(2, -2)
  level.model, level.tree, level.friction = tree.model, tree.tree, fields.friction
  return level
end

---@param places Declaration[]
---@return table[]
return function(places)
  local levels, built, first = {}, {}, {}
  for i, place in ipairs(places) do
    local level = compile(place, built)
    first[level.model] = first[level.model] or i
    level.first_with_model, level.is_first = first[level.model] - 1, first[level.model] == i
    levels[i] = level
  end
  return levels
end
