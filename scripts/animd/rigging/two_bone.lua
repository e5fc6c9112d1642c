-- A two-bone limb among any number of joints: which of them bend, and which share its twist.
local check = require "animd.common.check"
local joints = require "animd.rigging.joints"

--- How far from a bone's line, as a part of its length, a joint is still taken for a twist bone.
local IN_LINE = 0.05

--- The joint that is nearest to half way along.
---@param scope Scope
---@param nodes integer[]
---@param last integer
---@return integer index
local function half_way(scope, nodes, last)
  local along, best = { 0 }, 2
  for i = 2, #nodes do
    local bone = joints.at_rest(scope, nodes[i]) - joints.at_rest(scope, nodes[i - 1])
    along[i] = along[i - 1] + bone:length()
  end
  local half = along[#nodes] / 2
  for i = 3, last do
    best = math.abs(along[i] - half) < math.abs(along[best] - half) and i or best
  end
  return best
end

---@param scope Scope
---@param place Declaration
---@param nodes integer[]
---@param written any
---@param middle? integer
---@return integer[] indexes
local function find_elbows(scope, place, nodes, written, middle)
  local last = #nodes - (scope.rig.model.nodes[nodes[#nodes]].is_socket and #nodes > 3 and 2 or 1)
  if last < 2 then
    check.fail(place, "tip", "two_bone needs a joint between its root and its tip")
  elseif not written then
    local index = joints.index(nodes, middle)
    return { index and index > 1 and index <= last and index or half_way(scope, nodes, last) }
  end
  local elbows = {}
  for i, node in ipairs(joints.list(scope, place, "middle", written)) do
    elbows[i] = joints.index(nodes, node) or 0
    if elbows[i] < 2 or elbows[i] > last then
      local name = joints.name(scope, node)
      check.fail(place, name, "its middle '%s' is not between its root and its tip", name)
    end
  end
  table.sort(elbows)
  return elbows
end

--- How far along a bone a node is, from 0 to 1, and how far from its line.
---@param scope Scope
---@param bone { from: integer, to: integer }
---@param node integer
---@return number along, number aside
local function place_on(scope, bone, node)
  local start = joints.at_rest(scope, bone.from)
  local way, offset = joints.at_rest(scope, bone.to) - start, joints.at_rest(scope, node) - start
  local length = math.max(way:length(), 1e-9)
  local along = offset:dot(way) / length ^ 2
  return math.max(0, math.min(along, 1)), (offset - way * along):length() / length
end

--- A bone's twist joints. The upper one already rolls as a whole, so its joints roll back towards
--- the shoulder; the lower one does not, so its joints roll on towards the hand.
---@param scope Scope
---@param line integer[] From the bone's start to its end.
---@param beside integer[] Twist joints that are not in the line.
---@param is_upper boolean
---@param twists table[]
local function add_twists(scope, line, beside, is_upper, twists)
  local bone, rolled = { from = line[1], to = line[#line] }, {}
  local function add(node, held, inherited)
    rolled[node] = place_on(scope, bone, node) - (is_upper and 1 or 0)
    local share = rolled[node] - inherited
    table.insert(twists, { node = node, held = held, is_upper = is_upper, share = share })
  end
  for i = 2, #line - 1 do
    if select(2, place_on(scope, bone, line[i])) <= IN_LINE then
      add(line[i], line[i + 1], 0)
    end
  end
  if is_upper and rolled[line[2]] then
    add(line[1], line[2], 0)
  end
  for _, node in ipairs(beside) do
    add(node, nil, rolled[scope.rig.model.nodes[node].parent] or 0)
  end
end

--- Sorts the joints of `twist` by the bone that they hang from, the higher ones first.
---@param scope Scope
---@param place Declaration
---@param lines integer[][] The upper bone's, and the lower one's.
---@param written any
---@return integer[][]
local function twists_beside(scope, place, lines, written)
  local beside = { {}, {} }
  for _, node in ipairs(written and joints.list(scope, place, "twist", written) or {}) do
    local path, owner = joints.path(scope, nil, node) --[[@as integer[] ]], nil
    for bone, line in ipairs(lines) do
      owner = joints.index(path, line[1]) and not joints.index(path, line[#line]) and bone or owner
    end
    if not owner then
      local name = joints.name(scope, node)
      check.fail(place, name, "the twist joint '%s' is on neither of its bones", name)
    elseif not joints.index(lines[owner], node) then
      table.insert(beside[owner], node)
    end
  end
  for _, nodes in ipairs(beside) do
    table.sort(nodes, function(a, b)
      return #joints.path(scope, nil, a) < #joints.path(scope, nil, b)
    end)
  end
  return beside
end

--- Adds `elbows` and `twists` to a chain.
---@param scope Scope
---@param place Declaration
---@param chain table
---@param fields table
---@param middle? integer The avatar's.
return function(scope, place, chain, fields, middle)
  local nodes = chain.nodes
  local elbows = find_elbows(scope, place, nodes, fields.middle, middle)
  local wrist = #nodes - (chain.ends_in_socket and 1 or 0)
  local upper = table.move(nodes, 1, elbows[1], 1, {})
  local lower = table.move(nodes, elbows[#elbows], wrist, 1, {})
  chain.elbows, chain.twists = {}, {}
  for i, index in ipairs(elbows) do
    chain.elbows[i] = index - 1
  end
  if fields.twist ~= false then
    local beside = twists_beside(scope, place, { upper, lower }, fields.twist)
    add_twists(scope, upper, beside[1], true, chain.twists)
    add_twists(scope, lower, beside[2], false, chain.twists)
  end
end
