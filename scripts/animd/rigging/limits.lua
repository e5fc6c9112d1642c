-- The joint limits of a CCD or FABRIK chain, as angles from the rest pose.
local check = require "animd.common.check"
local joints = require "animd.rigging.joints"
local native = require "animd.common.native"

local degrees = check.range(0, 180, "from 0 to 180 degrees")
local signed = check.range(-180, 180, "from -180 to 180 degrees")
local CONE_KEYS = { cone = degrees, twist = degrees }
local HINGE_KEYS = { hinge = check.vector, min = signed, max = signed }

--- From a direction in model space to one in a node's own, at rest.
---@param scope Scope
---@param node integer
---@param way animd.Vec3
---@return animd.Vec3
local function in_space_of(scope, node, way)
  return (scope.rig:rest(node, scope.scale).rotation:inverse() * way):normalized()
end

---@param scope Scope
---@param place Declaration
---@param node integer
---@param written table
---@return table
local function hinge(scope, place, node, written)
  local fields = check.fields(place, HINGE_KEYS, false, written)
  local axis = in_space_of(scope, node, native.vec3(check.required(place, fields, "hinge")))
  local min, max = fields.min or -180, fields.max or 180
  if axis:length() == 0 then
    check.fail(place, "hinge", "the hinge's axis is zero")
  elseif min > max then
    check.fail(place, "min", "a hinge needs min <= max")
  end
  return { kind = "hinge", axis = axis, min = min, max = max }
end

---@param scope Scope
---@param place Declaration
---@param nodes integer[]
---@param index integer
---@param written table
---@return table
local function cone(scope, place, nodes, index, written)
  local fields = check.fields(place, CONE_KEYS, false, written)
  local bone = native.vec3()
  for below = index + 1, #nodes do
    local offset = joints.at_rest(scope, nodes[below]) - joints.at_rest(scope, nodes[index])
    bone = bone:length() > 1e-6 and bone or offset
  end
  local axis = in_space_of(scope, nodes[index], bone:length() > 0 and bone or native.vec3(0, 1, 0))
  local twist = fields.twist or 180
  return { kind = "cone", axis = axis, swing = fields.cone or 180, min = -twist, max = twist }
end

---@param scope Scope
---@param place Declaration
---@param nodes integer[]
---@param index integer
---@param written any
---@return table
local function compile_limit(scope, place, nodes, index, written)
  if not written then
    return { kind = "none" }
  elseif not check.table(written) then
    written = { cone = check.that(place, "a limit", written, degrees) }
  end
  if written.hinge or written.min or written.max then
    return hinge(scope, place, nodes[index], written)
  end
  return cone(scope, place, nodes, index, written)
end

--- One for each node, from `limit` for all and `limits` by name; or nil if there are none.
---@param scope Scope
---@param place Declaration
---@param nodes integer[]
---@param fields table
---@return table[]?
return function(scope, place, nodes, fields)
  if not fields.limit and not fields.limits then
    return nil
  end
  local turning, written, limits = joints.names(scope, nodes), {}, {}
  table.remove(turning)
  for name, limit in pairs(fields.limits or {}) do
    local index = joints.index(turning, name)
    if not index then
      check.unknown(place, "turning joint", name, turning)
    end
    written[index or 0] = limit
  end
  for index, node in ipairs(nodes) do
    local limit = written[index] == nil and index < #nodes and fields.limit or written[index]
    limits[index] = compile_limit(scope, place, nodes, index, limit)
    limits[index].node = node
  end
  return limits
end
