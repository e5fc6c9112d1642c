-- A character's sockets, and the parts that work on its pose between the layers and physics.
local check = require "animd.common.check"
local constraints = require "animd.rigging.constraints"
local leg_length = require "animd.rigging.leg_length"
local native = require "animd.common.native"

--- Sockets come first, so that all else can name them; then the stages, in the order they apply.
--- Each is compiled by the module of its name in this folder.
local KINDS = { "socket", table.unpack(native.stage_parts) }

---@param scope Scope
---@param character table
---@param parts table<string, Declaration[]>
---@return table[] descriptions
return function(scope, character, parts)
  local descriptions = {}
  character.scope, character.sockets, scope.foreign_joints = scope, {}, {}
  for _, kind in ipairs(KINDS) do
    check.unique_names(parts[kind])
    for _, place in ipairs(parts[kind]) do
      local compile = require("animd.rigging." .. kind)
      table.insert(descriptions, compile(scope, character, place))
    end
  end
  character.leg_bones = leg_length(scope, #parts.stride > 0)
  local lag = character.mover and character.mover.lag_cell >= 0 and 1 or 0
  character.shaping_stage_count = #parts.shape + #parts.adjust + lag
  descriptions[#descriptions + 1] = constraints.add(scope, character)
  return descriptions
end
