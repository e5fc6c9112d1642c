-- A character's sockets, and the parts that work on its pose between the layers and physics.
local check = require "animd.common.check"
local constraints = require "animd.rigging.constraints"
local shaping = require "animd.rigging.shaping"

--- Sockets come first, so that all else can name them; then the stages, in the order they apply.
local KINDS = {
  { "socket", require "animd.rigging.sockets" },
  { "shape", shaping.shape },
  { "adjust", shaping.adjust },
  { "feet", require "animd.rigging.feet" },
  { "ik", require "animd.rigging.ik" },
}

---@param scope Scope
---@param character table
---@param parts table<string, Declaration[]>
---@return table[] descriptions
return function(scope, character, parts)
  local descriptions = {}
  character.scope, character.sockets, scope.foreign_joints = scope, {}, {}
  for _, row in ipairs(KINDS) do
    local kind, compile = row[1], row[2]
    check.unique_names(parts[kind])
    for _, place in ipairs(parts[kind]) do
      table.insert(descriptions, compile(scope, character, place))
    end
  end
  descriptions[#descriptions + 1] = constraints.add(scope, character)
  return descriptions
end
