-- The joints that a part of the rigging names: lists of them, and lines from a root to a tip.
local check = require "animd.common.check"
local declare = require "animd.common.declare"

local joints = {}

--- The nodes of a joint's name, of `anim.part "name"`, or of a list of those. None comes twice.
---@param scope Scope
---@param place Declaration
---@param key string
---@param written any
---@return integer[]
function joints.list(scope, place, key, written)
  local entries = check.table(written) and check.entries(place, written)
  local nodes, seen = {}, {}
  for _, entry in ipairs(entries or { written }) do
    local found = declare.is(entry, "part") and scope.rig:part(entry, entry.name).nodes
      or { scope.rig:joint(place, check.that(place, key, entry, check.text)) }
    for _, node in ipairs(found) do
      nodes[#nodes + 1], seen[node] = not seen[node] and node or nil, true
    end
  end
  if #nodes == 0 then
    check.fail(place, key, "%s is empty", key)
  end
  return nodes
end

--- What a part gives as `joint` or as `joints`.
---@param scope Scope
---@param place Declaration
---@param fields table
---@return integer[]
function joints.of_part(scope, place, fields)
  if (fields.joint == nil) == (fields.joints == nil) then
    check.fail(place, "joints", "needs either `joint` or `joints`")
  end
  local key = fields.joint and "joint" or "joints"
  return joints.list(scope, place, key, fields[key])
end

---@param scope Scope
---@param node integer
---@return string
function joints.name(scope, node)
  return scope.rig.model.nodes[node].name
end

---@param scope Scope
---@param nodes integer[]
---@return string[]
function joints.names(scope, nodes)
  local names = {}
  for i, node in ipairs(nodes) do
    names[i] = joints.name(scope, node)
  end
  return names
end

--- Where a node is at rest, in model space.
---@param scope Scope
---@param node integer
---@return animd.Vec3
function joints.at_rest(scope, node)
  return scope.rig:rest(node, scope.scale).position
end

--- The nodes from `root`, or else from the top, down to `tip`. Nil if the root is not above it.
---@param scope Scope
---@param root? integer
---@param tip integer
---@return integer[]?
function joints.path(scope, root, tip)
  local upward, path = { tip }, {}
  while upward[#upward] ~= root do
    local parent = scope.rig.model.nodes[upward[#upward]].parent
    if not parent then
      break
    end
    table.insert(upward, parent)
  end
  for i, node in ipairs(upward) do
    path[#upward + 1 - i] = node
  end
  return (not root or path[1] == root) and path or nil
end

--- The lowest node that all of these are at or below, if there is one.
---@param scope Scope
---@param nodes integer[]
---@return integer?
function joints.common_ancestor(scope, nodes)
  local shared = joints.path(scope, nil, nodes[1]) --[[@as integer[] ]]
  for _, node in ipairs(nodes) do
    while #shared > 0 and not joints.path(scope, shared[#shared], node) do
      table.remove(shared)
    end
  end
  return shared[#shared]
end

--- A part's name, written bare or as `anim.part "name"`.
---@type Checker
function joints.part_name(value)
  return check.text(declare.is(value, "part") and value.name or value)
end

--- The line that `root` and `tip` name. Either may be left to `part`, which also has a middle.
---@param scope Scope
---@param place Declaration
---@param fields table
---@return integer[] nodes, integer? middle
function joints.line(scope, place, fields)
  local part = fields.part and scope.rig:part(place, fields.part) or {}
  local ends = {}
  for _, key in ipairs { "root", "tip" } do
    ends[key] = fields[key] and scope.rig:joint(place, fields[key]) or part[key]
    if not ends[key] then
      check.fail(place, nil, "needs `root` and `tip`, or a `part`")
    end
  end
  local nodes = joints.path(scope, ends.root, ends.tip)
  if not nodes then
    local root, tip = joints.name(scope, ends.root), joints.name(scope, ends.tip)
    check.fail(place, tip, "its tip '%s' is not below its root '%s'", tip, root)
  end
  ---@cast nodes -nil
  return nodes, part.middle
end

--- Where a node is in a list, if it is.
---@param nodes integer[]
---@param node? integer
---@return integer?
function joints.index(nodes, node)
  for i, each in ipairs(nodes) do
    if each == node then
      return i
    end
  end
end

return joints
