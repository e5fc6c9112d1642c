-- An `adjust` part, which offsets joints.
local add_adjustment = require "animd.rigging.adjust_stage"
local check = require "animd.common.check"
local joints = require "animd.rigging.joints"

local KEYS = {
  joint = check.text,
  joints = check.any,
  position = check.any,
  rotation = check.any,
  angle = check.any,
  axis = check.any,
  scale = check.any,
  space = check.one_of("model", "local", "joint"),
  weight = check.any,
}

---@param scope Scope
---@param character table
---@param place Declaration
---@return table description
return function(scope, character, place)
  local fields = check.fields(place, KEYS)
  local nodes = joints.of_part(scope, place, fields)
  if (fields.angle == nil) ~= (fields.axis == nil) then
    check.fail(place, fields.angle and "angle" or "axis", "`angle` and `axis` go together")
  elseif not (fields.position or fields.rotation or fields.angle or fields.scale) then
    check.fail(place, nil, "needs `position`, `rotation`, `angle` with `axis`, or `scale`")
  end
  add_adjustment(scope, character, place, nodes, fields, "position")
  return { kind = "adjust", name = place.name, joints = joints.names(scope, nodes) }
end
