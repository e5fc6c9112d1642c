-- A character's sockets, and the parts that work on its pose between the layers and physics.
local check = require "animd.compiler.check"
local shaping = require "animd.rigging.shaping"

local COMPILERS = {
  socket = require "animd.rigging.sockets",
  shape = shaping.shape,
  adjust = shaping.adjust,
  feet = require "animd.rigging.feet",
  ik = require "animd.rigging.ik",
}

--- Sockets come first, so that all else can name them; then the stages, in the order they apply.
---@param scope Scope
---@param character table
---@param parts table<string, Declaration[]>
---@return table[] descriptions
return function(scope, character, parts)
  local descriptions = {}
  character.scope, character.sockets, scope.foreign_joints = scope, {}, {}
  for _, kind in ipairs { "socket", "shape", "adjust", "feet", "ik" } do
    check.unique_names(parts[kind])
    for _, place in ipairs(parts[kind]) do
      table.insert(descriptions, COMPILERS[kind](scope, character, place))
    end
  end
  return descriptions
end
