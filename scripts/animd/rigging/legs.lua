-- The legs of a `feet` or `stride` part, and the pelvis above them.
local add_two_bone = require "animd.rigging.two_bone"
local check = require "animd.common.check"
local joints = require "animd.rigging.joints"

local legs = {}

legs.KEYS = {
  part = joints.part_name,
  root = check.text,
  tip = check.text,
  middle = check.any,
  twist = check.any,
  toe = check.text,
}

--- The avatar's toes, if this is one of its feet; otherwise the ankle has to do.
---@param scope Scope
---@param ankle integer
---@return integer
local function toe_of(scope, ankle)
  local bones = scope.rig:avatar().bones
  local toe = ankle == bones.left_foot and bones.left_toes
    or ankle == bones.right_foot and bones.right_toes
    or ankle
  scope.rig:keep_node(toe)
  return toe
end

---@param scope Scope
---@param place Declaration
---@param written any A part's name, or a table.
---@param keys table<string, Checker> `legs.KEYS`, and any others.
---@return table leg, table fields
function legs.compile(scope, place, written, keys)
  local body = joints.part_name(written) and { part = written } or written
  local fields = check.fields(place, keys, false, body)
  local nodes, middle = joints.line(scope, place, fields)
  local leg = { solver = "two_bone", nodes = nodes, forward = scope.rig:avatar().forward }
  add_two_bone(scope, place, leg, fields, middle)
  leg.toe = fields.toe and scope.rig:joint(place, fields.toe) or toe_of(scope, nodes[#nodes])
  if joints.at_rest(scope, nodes[1]) == joints.at_rest(scope, nodes[#nodes]) then
    check.fail(place, nil, "a leg has no length at rest")
  end
  return leg, fields
end

---@param scope Scope
---@param place Declaration
---@param chains table[]
---@param written? string
---@param or_else string What else the part takes, for an error.
---@return integer
function legs.pelvis(scope, place, chains, written, or_else)
  local above = {}
  for i, leg in ipairs(chains) do
    above[i] = scope.rig.model.nodes[leg.nodes[1]].parent or leg.nodes[1]
  end
  local common = joints.common_ancestor(scope, above)
  local pelvis = written and scope.rig:joint(place, written) or common
  if not common or not joints.path(scope, pelvis, common) then
    check.fail(place, "pelvis", "its pelvis must be a joint above all the legs%s", or_else)
  end
  return pelvis --[[@as integer]]
end

return legs
