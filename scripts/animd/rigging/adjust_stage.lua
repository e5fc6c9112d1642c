-- Adds a stage that offsets joints, for an `adjust` part or for a socket that moves.
local Inputs = require "animd.rigging.inputs"
local stages = require "animd.rigging.stages"

---@param scope Scope
---@param character table
---@param place Declaration
---@param nodes integer[]
---@param fields table
---@param position_key string What the script calls the position.
return function(scope, character, place, nodes, fields, position_key)
  local inputs = Inputs.new(scope, place)
  inputs:number({ key = "weight", default = 1 }, fields.weight)
  inputs:vector({ key = position_key }, fields.position)
  inputs:rotation("rotation", fields.rotation)
  inputs:vector({ key = "axis" }, fields.axis)
  inputs:number({ key = "angle", default = 0 }, fields.angle)
  inputs:factors({ key = "scale", default = 1, least = 0, most = 100 }, fields.scale)
  local stage = { kind = "adjust", name = place.name, nodes = nodes, share = 1 / #nodes }
  stage.space = fields.space or "model"
  stages.add(character, stage, inputs.list)
end
