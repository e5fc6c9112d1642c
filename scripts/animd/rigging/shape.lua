-- A `shape` part, which changes the lengths and sizes of bones.
local Inputs = require "animd.rigging.inputs"
local check = require "animd.common.check"
local joints = require "animd.rigging.joints"
local stages = require "animd.rigging.stages"

local KEYS = {
  joint = check.text,
  joints = check.any,
  length = check.any,
  scale = check.any,
  inherit = check.boolean,
  grounded = check.any,
}

---@param key string
---@return Setting
local function factor(key)
  return { key = key, default = 1, least = 0, most = 100 }
end

--- The joints that the body stands on, and the one that lifts it.
---@param scope Scope
---@param place Declaration
---@param grounded any
---@return integer[]? soles, integer? lifted
local function find_soles(scope, place, grounded)
  if not grounded then
    return nil, nil
  end
  local soles = grounded == true
      and { scope.rig:part(place, "left_leg").tip, scope.rig:part(place, "right_leg").tip }
    or joints.list(scope, place, "grounded", grounded)
  local above = joints.common_ancestor(scope, soles)
  if not above then
    check.fail(place, "grounded", "the joints of `grounded` have no common ancestor to lift")
  end
  local top = scope.rig.model.root_joint
  ---@cast above -nil
  local is_above = top and joints.path(scope, top, above)
  return soles, is_above and top or joints.path(scope, nil, above)[1]
end

---@param scope Scope
---@param character table
---@param place Declaration
---@return table description
return function(scope, character, place)
  local fields, inputs = check.fields(place, KEYS), Inputs.new(scope, place)
  local stage = { kind = "shape", name = place.name, inherit = fields.inherit ~= false }
  stage.nodes = joints.of_part(scope, place, fields)
  stage.soles, stage.lifted = find_soles(scope, place, fields.grounded)
  if fields.length == nil and fields.scale == nil then
    check.fail(place, nil, "needs `length` or `scale`")
  end
  inputs:number(factor "length", fields.length)
  if not inputs:factors(factor "scale", fields.scale) and not stage.inherit then
    check.fail(place, "inherit", "a scale by axes would shear the joints below; give one number")
  end
  stages.add(character, stage, inputs.list)
  table.insert(scope.shapes, setmetatable({ inputs = inputs.list }, { __index = stage }))
  return { kind = "shape", name = place.name, joints = joints.names(scope, stage.nodes) }
end
