-- A look-at: how the rotation is shared along its joints, and what its eyes do.
local check = require "animd.common.check"
local joints = require "animd.rigging.joints"

--- How a VRM's eyes move. Angles are in degrees.
---@class ModelGaze
---@field by_expressions boolean
---@field origin animd.Vec3 In the head's space.
---@field inner table
---@field outer table
---@field down table
---@field up table

local DEFAULT_EYE_LIMIT = 30

--- For each joint, the part of the whole rotation that has been made by then.
---@param scope Scope
---@param place Declaration
---@param nodes integer[]
---@param shares? table
---@return number[]
local function cumulative_shares(scope, place, nodes, shares)
  local names, turned, total = joints.names(scope, nodes), {}, 0
  for name, share in pairs(shares or {}) do
    if not joints.index(names, name) then
      check.unknown(place, "turning joint", name, names)
    end
    check.that(place, name, share, check.range(0, 1e6, "0 or more"))
  end
  for i, node in ipairs(nodes) do
    local own = scope.rig.model.nodes[node].is_socket and #nodes > 1 and 0 or 1
    total = total + (shares and (shares[names[i]] or 0) or own)
    turned[i] = total
  end
  for i = 1, #nodes do
    turned[i] = total > 0 and turned[i] / total or 0
  end
  return turned
end

---@param nodes integer[]
---@param limit? number
---@return table[]
local function plain_eyes(nodes, limit)
  local range = { input = limit or DEFAULT_EYE_LIMIT, output = limit or DEFAULT_EYE_LIMIT }
  local eyes = {}
  for i, node in ipairs(nodes) do
    eyes[i] = { node = node, ranges = { range, range, range, range } }
  end
  return eyes
end

---@param scope Scope
---@param gaze ModelGaze
---@return table[]
local function expression_eyes(scope, gaze)
  local curves = {}
  for i, name in ipairs { "lookLeft", "lookRight", "lookUp", "lookDown" } do
    curves[i] = scope.rig:curve(name)
  end
  local ranges = { gaze.outer, gaze.outer, gaze.up, gaze.down }
  return { { origin = gaze.origin, curves = curves, ranges = ranges } }
end

--- The avatar's eyes, which move as a VRM says unless they are given a limit.
---@param scope Scope
---@param limit? number
---@return table[]
local function own_eyes(scope, limit)
  local bones, gaze, eyes = scope.rig:avatar().bones, scope.rig.model.gaze, {}
  if gaze and gaze.by_expressions then
    return expression_eyes(scope, gaze)
  end
  for _, side in ipairs { "left_eye", "right_eye" } do
    local eye = plain_eyes({ bones[side] }, limit)[1]
    if eye and gaze and not limit then
      local left, right = gaze.outer, gaze.inner
      if side == "right_eye" then
        left, right = right, left
      end
      eye.origin, eye.ranges = gaze.origin, { left, right, gaze.up, gaze.down }
    end
    eyes[#eyes + 1] = eye
  end
  return eyes
end

--- A VRM's eyes move too, by default, when it is the head that looks.
---@param scope Scope
---@param place Declaration
---@param tip integer
---@param fields table
---@return table[] eyes, integer head
local function find_eyes(scope, place, tip, fields)
  local nodes, head = scope.rig.model.nodes, scope.rig:avatar().bones.head
  tip = nodes[tip].is_socket and nodes[tip].parent or tip
  if fields.eyes == true or fields.eyes == nil and scope.rig.model.gaze and tip == head then
    local eyes = own_eyes(scope, fields.eye_limit)
    if fields.eyes and #eyes == 0 then
      check.fail(place, "eyes", "the avatar has no eyes; list their joints")
    end
    return eyes, head or tip
  end
  local listed = fields.eyes and joints.list(scope, place, "eyes", fields.eyes) or {}
  return plain_eyes(listed, fields.eye_limit), tip
end

--- Fills in a stage that has its nodes, and adds the inputs that follow the target.
---@param inputs Inputs
---@param stage table
---@param fields table
return function(inputs, stage, fields)
  local scope, place = inputs.scope, inputs.place
  stage.kind = "look_at"
  stage.turned = cumulative_shares(scope, place, stage.nodes, fields.shares)
  stage.eyes, stage.head = find_eyes(scope, place, stage.nodes[#stage.nodes], fields)
  scope.rig:keep_node(stage.head)
  for _, eye in ipairs(stage.eyes) do
    scope.rig:keep_node(eye.node or stage.head)
  end
  inputs:number({ key = "max_yaw", default = 180, least = 0, most = 180 }, fields.max_yaw)
  inputs:number({ key = "max_pitch", default = 90, least = 0, most = 90 }, fields.max_pitch)
end
