-- A layer's mask: a weight for each node, which holds for all below it until another is given.
local avatars = require "animd.compiler.avatar"
local check = require "animd.common.check"
local declare = require "animd.common.declare"

--- The weights of the parts, which those given to joints are then laid over.
---@param rig Rig
---@param place Declaration
---@param parts { part: Declaration, weight: number }[]
---@return table<integer, number>
local function part_weights(rig, place, parts)
  local given = {}
  for _, entry in ipairs(parts) do
    local starts, stops = avatars.mask_bounds(rig, place, entry.part)
    for _, node in ipairs(starts) do
      given[node] = entry.weight
    end
    for _, node in ipairs(stops) do
      given[node] = given[node] or false
    end
  end
  return given
end

--- `anim.part "head" { weight = 0.5 }`, or without the settings.
---@param part Declaration
---@return { part: Declaration, weight: number }
local function read_part(part)
  return { part = part, weight = check.fields(part, { weight = check.range(0, 1) }).weight or 1 }
end

--- Morphs and curves belong to no joint, so the layer takes those that its clips animate.
---@param scope Scope
---@param place Declaration
---@param written table|string
---@return table
return function(scope, place, written)
  local of_joints, parts = {}, {}
  for key, value in pairs(check.table(written) or { written }) do
    local listed = math.type(key) == "integer"
    if listed and declare.is(value, "part") then
      table.insert(parts, read_part(value))
    else
      local name = check.that(place, "mask", listed and value or key, check.name)
      if not scope.rig:has_node(name) and scope.rig:avatar().chains[name] then
        check.fail(place, name, "no joint '%s'; write anim.part \"%s\"", name, name)
      end
      local weight = listed and 1 or value
      of_joints[scope.rig:joint(place, name)] = check.that(place, name, weight, check.range(0, 1))
    end
  end
  local of_parts, nodes, inherited = part_weights(scope.rig, place, parts), {}, {}
  for _, node in ipairs(scope.rig.model.depth_first) do
    local parent = scope.rig.model.nodes[node].parent
    inherited[node] = of_joints[node] or inherited[parent]
    local where_torso_ends = of_parts[node] == false and (inherited[node] or 0)
    nodes[node] = of_joints[node] or of_parts[node] or where_torso_ends or nodes[parent] or 0
  end
  return { nodes = nodes, scalars = check.keys_of(scope.animated) }
end
