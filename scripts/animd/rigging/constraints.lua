-- The model's own node constraints, as stages.
local joints = require "animd.rigging.joints"
local stages = require "animd.rigging.stages"

local constraints = {}

--- They follow IK, and come before physics so that a spring below a constrained joint feels it.
---@param scope Scope
---@param character table
---@return table? description
function constraints.add(scope, character)
  local stage, targets = { kind = "constraints", name = "constraints", indexes = {} }, {}
  for i, constraint in ipairs(scope.constraints) do
    stage.indexes[i], targets[i] = i - 1, constraint.target
  end
  if targets[1] then
    stages.add(character, stage, {})
    return { kind = stage.kind, name = stage.name, joints = joints.names(scope, targets) }
  end
end

--- Those that read a joint which physics moves are applied again, unless it moves their own.
---@param scope Scope
---@param character table
function constraints.add_after_physics(scope, character)
  ---@type table<integer, any>
  local moved = setmetatable({}, { __index = scope.swung })
  local indexes = {}
  local function is_carried(node)
    repeat
      node = scope.rig.model.nodes[node].parent
    until not node or moved[node]
    return node ~= nil
  end
  for i, constraint in ipairs(scope.constraints) do
    local target, source = constraint.target, constraint.source
    local is_stale = moved[source]
      or constraint.aims and (is_carried(source) or is_carried(target))
    if is_stale and not scope.swung[target] then
      moved[target] = true
      table.insert(indexes, i - 1)
    end
  end
  if indexes[1] then
    local stage = { kind = "constraints", name = "constraints", indexes = indexes }
    stage.after_physics = true
    stages.add(character, stage, {})
  end
end

return constraints
