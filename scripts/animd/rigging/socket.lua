-- Sockets: joints that the model does not have. They are added to its nodes, so that whatever can
-- name a joint can name them.
local add_adjustment = require "animd.rigging.adjust_stage"
local check = require "animd.common.check"
local native = require "animd.common.native"

local KEYS = { joint = check.text, offset = check.any, rotation = check.any }

--- From metres along a node's axes to that node's own units.
---@param scope Scope
---@param node? integer
---@param offset animd.Vector
---@return animd.Vec3
local function in_units_of(scope, node, offset)
  local scale, metres = scope.rig:rest(node, scope.scale).scale, native.vec3(offset)
  local function along(axis)
    return scale[axis] > 0 and metres[axis] / scale[axis] or 0
  end
  return native.vec3(along "x", along "y", along "z")
end

--- What is constant becomes its rest pose, and what is live an adjustment.
---@param scope Scope
---@param character table
---@param place Declaration
---@param fields table
local function add_socket(scope, character, place, fields)
  local parent = fields.joint and scope.rig:joint(place, fields.joint)
  local offset = check.vector(fields.offset or { 0, 0, 0 })
  local rotation = check.rotation(fields.rotation or native.quat())
  local socket = {
    name = place.name,
    parent = parent,
    position = in_units_of(scope, parent, offset or { 0, 0, 0 }),
    rotation = rotation or native.quat(),
    scale = native.vec3(1, 1, 1),
    is_socket = true,
  }
  local node, q = scope.rig:add_node(place, socket), socket.rotation
  local turn = { q.x, q.y, q.z, q.w }
  local compiled = { name = place.name, parent = parent, position = socket.position, turn = turn }
  table.insert(character.sockets, compiled)
  if not offset or not rotation then
    add_adjustment(scope, character, place, { node }, {
      space = "local",
      position = not offset and fields.offset or nil,
      rotation = not rotation and fields.rotation or nil,
    }, "offset")
  end
end

---@param scope Scope
---@param character table
---@param place Declaration
---@return table description
return function(scope, character, place)
  local fields = check.fields(place, KEYS)
  if fields.joint == place.name and not fields.offset and not fields.rotation then
    scope.rig:joint(place, fields.joint)
  else
    add_socket(scope, character, place, fields)
  end
  return { kind = "socket", name = place.name, joint = fields.joint }
end
