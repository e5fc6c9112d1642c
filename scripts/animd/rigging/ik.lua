-- An `ik` part, of any solver.
local Inputs = require "animd.rigging.inputs"
local add_look_at = require "animd.rigging.look_at"
local add_two_bone = require "animd.rigging.two_bone"
local check = require "animd.common.check"
local compile_limits = require "animd.rigging.limits"
local joints = require "animd.rigging.joints"
local live = require "animd.common.live_values"
local native = require "animd.common.native"
local stages = require "animd.rigging.stages"
local targets = require "animd.rigging.targets"

local DEFAULT_ITERATIONS = 8

local KEYS = {
  solver = check.one_of("two_bone", "ccd", "fabrik", "look_at"),
  part = joints.part_name,
  root = check.text,
  tip = check.text,
  target = check.any,
  space = check.one_of("world", "model"),
  weight = check.any,
  rotation = check.any,
  pole = check.any,
  softness = check.any,
  middle = check.any,
  twist = check.any,
  limit = check.any,
  limits = check.table,
  iterations = check.count(1, 100),
  forward = check.where("a direction { x, y, z }", function(value)
    return check.vector(value) and native.vec3(value):length() > 0
  end),
  shares = check.table,
  max_yaw = check.any,
  max_pitch = check.any,
  eyes = check.any,
  eye_limit = check.range(0, 90, "from 0 to 90 degrees"),
}

--- The keys that only some solvers take.
local SOLVERS_OF_KEY = {
  rotation = "two_bone, ccd or fabrik",
  pole = "two_bone, ccd or fabrik",
  softness = "two_bone",
  middle = "two_bone",
  twist = "two_bone",
  limit = "ccd or fabrik",
  limits = "ccd or fabrik",
  iterations = "ccd or fabrik",
  forward = "look_at",
  shares = "look_at",
  max_yaw = "look_at",
  max_pitch = "look_at",
  eyes = "look_at",
  eye_limit = "look_at",
}

---@param place Declaration
---@return table
local function checked_fields(place)
  local fields = check.fields(place, KEYS)
  local solver = check.required(place, fields, "solver")
  for key in pairs(fields) do
    if not (SOLVERS_OF_KEY[key] or solver):find(solver, 1, true) then
      check.fail(place, key, "`%s` is for %s, not %s", key, SOLVERS_OF_KEY[key], solver)
    end
  end
  check.required(place, fields, "target")
  return fields
end

---@param inputs Inputs
---@param fields table
---@return string rule
local function add_rotation(inputs, fields)
  local written = fields.rotation
  if written == true and not live.is_anchor(fields.target) then
    check.fail(inputs.place, "rotation", "rotation = true needs a target that is a socket")
  end
  local is_rule = not written or written == true or written == "animated"
  inputs:rotation("rotation", not is_rule and written or nil)
  return not written and "follows" or written == "animated" and "animated" or "given"
end

--- Fills in a stage that has its nodes, and adds the inputs that follow the target.
---@param inputs Inputs
---@param stage table
---@param fields table
---@param middle? integer
local function add_chain(inputs, stage, fields, middle)
  local scope, place, nodes = inputs.scope, inputs.place, stage.nodes
  stage.kind, stage.solver = "ik", fields.solver
  stage.ends_in_socket = scope.rig.model.nodes[nodes[#nodes]].is_socket
  inputs:number({ key = "softness", default = 0, least = 0, most = 1 }, fields.softness)
  stage.tip_rule = add_rotation(inputs, fields)
  stage.pole = fields.pole ~= nil and targets.add(inputs, "pole", fields.pole, fields.space) or nil
  local bones = #nodes - (stage.ends_in_socket and fields.rotation and 2 or 1)
  if bones < (fields.solver == "two_bone" and 2 or 1) then
    check.fail(place, "tip", "its root and its tip are too few bones apart for %s", fields.solver)
  elseif fields.solver == "two_bone" then
    add_two_bone(scope, place, stage, fields, middle)
  else
    stage.limits = compile_limits(scope, place, nodes, fields)
    stage.iterations = fields.iterations or DEFAULT_ITERATIONS
  end
end

---@param scope Scope
---@param character table
---@param place Declaration
---@return table description
return function(scope, character, place)
  local fields, inputs = checked_fields(place), Inputs.new(scope, place)
  local nodes, middle = joints.line(scope, place, fields)
  local stage = { name = place.name, nodes = nodes }
  stage.forward = native.vec3(fields.forward or scope.rig:avatar().forward):normalized()
  inputs:number({ key = "weight", default = 1, least = 0, most = 1 }, fields.weight)
  stage.target = targets.add(inputs, "target", fields.target, fields.space)
  if fields.solver == "look_at" then
    add_look_at(inputs, stage, fields)
  else
    add_chain(inputs, stage, fields, middle)
  end
  stages.add(character, stage, inputs.list)
  local names = joints.names(scope, nodes)
  return { kind = "ik", name = place.name, solver = fields.solver, joints = names }
end
