-- A VRM's spring bones and colliders, declared as if the script had written them.
local bones = require "animd.physics.bones"
local check = require "animd.common.check"
local declare = require "animd.common.declare"
local native = require "animd.common.native"
local spring_settings = require "animd.physics.spring_settings"

---@class VrmJoint
---@field node integer
---@field stiffness number
---@field drag number
---@field gravity animd.Vec3
---@field radius number

---@class VrmSpring
---@field joints VrmJoint[]
---@field colliders integer[]
---@field center? integer

---@class VrmCollider
---@field node integer
---@field offset animd.Vec3
---@field radius number
---@field inside boolean
---@field tail? animd.Vec3
---@field normal? animd.Vec3

--- What `native.read_springs` gives.
---@class VrmSprings
---@field springs VrmSpring[]
---@field colliders VrmCollider[]
---@field whole_trees boolean It is VRM 0.x, where all below a spring's one joint swings.

--- The joints of one chain.
---@class SpringTree
---@field spring VrmSpring
---@field root integer
---@field below integer[] Parents first.

--- What VRM 0.x adds beyond each last joint, in metres.
local OLD_TIP = 0.07
local SHORTEST = 1e-5
local MAX_COLLIDERS = 64

--- Gives each part a name that no other has.
---@param parts table<string, Declaration[]>
---@param world_colliders Declaration[]
---@return fun(wanted: string): string
local function namer(parts, world_colliders)
  local taken = {}
  local function take(list)
    for _, place in ipairs(list) do
      if place.name then
        taken[place.name] = true
      end
    end
  end
  take(world_colliders)
  for kind, list in pairs(parts) do
    take(kind == "layer" and {} or list)
  end
  return function(wanted)
    local name = #wanted < 240 and wanted or "spring"
    for number = 2, math.maxinteger do
      if not taken[name] then
        break
      end
      name = ("%s#%d"):format(name:match "^(.*)#%d+$" or name, number)
    end
    taken[name] = true
    return name
  end
end

---@param scope Scope
---@param collider VrmCollider
---@return table
local function collider_fields(scope, collider)
  local size = scope.rig:rest(collider.node, scope.scale).scale
  local function scaled(v)
    return v and { v.x * size.x, v.y * size.y, v.z * size.z }
  end
  local joint = scope.rig.model.nodes[collider.node].name
  local fields = { joint = joint, offset = scaled(collider.offset), friction = 0 }
  if collider.normal then
    fields.normal = collider.normal:length() > 0 and collider.normal or { 0, 0, 1 }
  else
    fields.radius = collider.radius * math.max(size.x, size.y, size.z)
    fields.to_offset, fields.inside = scaled(collider.tail), collider.inside or nil
  end
  return fields
end

--- The nodes that the script's own chains and cloth may swing.
---@param scope Scope
---@param parts table<string, Declaration[]>
---@return table<integer, boolean>
local function claimed_by_script(scope, parts)
  local nodes, names, is_root, claimed = scope.rig.model.nodes, {}, {}, {}
  for index, node in ipairs(nodes) do
    names[index] = node.name
  end
  for index = 1, #parts.chain + #parts.cloth do
    local place = parts.chain[index] or parts.cloth[index - #parts.chain]
    local root = (check.table(place.body) or {}).root
    for _, pattern in ipairs(check.table(root) or { root }) do
      for _, name in ipairs(check.text(pattern) and bones.matching(pattern, names) or {}) do
        is_root[name] = true
      end
    end
  end
  for _, node in ipairs(scope.rig.model.depth_first) do
    claimed[node] = is_root[names[node]] or claimed[nodes[node].parent]
  end
  return claimed
end

--- For each node that swings, the spring that says so first, and whether its parent swings it.
---@param model ModelInfo
---@param vrm VrmSprings
---@return table<integer, VrmSpring> owners, table<integer, boolean> is_bone
local function assign_nodes(model, vrm)
  local owners, is_bone = {}, {}
  for _, spring in ipairs(vrm.springs) do
    local root, node = spring.joints[1].node, spring.joints[#spring.joints].node
    while node ~= root do
      owners[node], is_bone[node] = owners[node] or spring, true
      node = assert(model.nodes[node].parent)
    end
    owners[root] = owners[root] or spring
  end
  for _, node in ipairs(vrm.whole_trees and model.depth_first or {}) do
    local above = owners[model.nodes[node].parent]
    owners[node], is_bone[node] = above or owners[node], above ~= nil
  end
  return owners, is_bone
end

--- Springs that share a joint become one tree, since a joint can be in only one part.
---@param model ModelInfo
---@param vrm VrmSprings
---@param claimed table<integer, boolean>
---@return SpringTree[]
local function grow_trees(model, vrm, claimed)
  local owners, is_bone = assign_nodes(model, vrm)
  local trees, tree_of = {}, {}
  for _, node in ipairs(model.depth_first) do
    if is_bone[node] and not claimed[node] then
      tree_of[node] = tree_of[model.nodes[node].parent]
      table.insert(tree_of[node].below, node)
    elseif owners[node] and not claimed[node] then
      tree_of[node] = { spring = owners[node], root = node, below = {} }
      table.insert(trees, tree_of[node])
    end
  end
  return trees
end

---@param scope Scope
---@param tree SpringTree
---@return number length, integer bones Of its longest strand, in the file's metres.
local function measure(scope, tree)
  local at = { [tree.root] = scope.rig:rest(tree.root, 1).position }
  local lengths, counts, furthest = { [tree.root] = 0 }, { [tree.root] = 0 }, tree.root
  for _, node in ipairs(tree.below) do
    local parent = assert(scope.rig.model.nodes[node].parent)
    at[node] = scope.rig:rest(node, 1).position
    lengths[node] = lengths[parent] + (at[node] - at[parent]):length()
    counts[node] = counts[parent] + 1
    furthest = lengths[node] > lengths[furthest] and node or furthest
  end
  return lengths[furthest], counts[furthest]
end

--- Of more than a chain can have, those on the nearest joints.
---@param scope Scope
---@param tree SpringTree
---@param vrm VrmSprings
---@param names string[]
---@return string[]
local function choose_colliders(scope, tree, vrm, names)
  local root, distances, chosen = scope.rig:rest(tree.root, 1).position, {}, {}
  for _, index in ipairs(tree.spring.colliders) do
    if not distances[names[index]] then
      local at = scope.rig:rest(vrm.colliders[index].node, 1).position
      distances[names[index]] = (at - root):length()
      table.insert(chosen, names[index])
    end
  end
  if #chosen > MAX_COLLIDERS then
    table.sort(chosen, function(a, b)
      return distances[a] < distances[b]
    end)
  end
  return table.move(chosen, 1, math.min(#chosen, MAX_COLLIDERS), 1, {})
end

---@param scope Scope
---@param tree SpringTree
---@param vrm VrmSprings
---@return table? fields Nil if it has no length to swing.
local function chain_fields(scope, tree, vrm)
  local length, count = measure(scope, tree)
  if vrm.whole_trees then
    length, count = length + OLD_TIP, count + 1
  elseif length < SHORTEST then
    return nil
  end
  local joints = tree.spring.joints
  local last = joints[#joints - 1] or joints[1]
  local fields = spring_settings(joints[1], last, length, count, scope.scale)
  fields.root = scope.rig.model.nodes[tree.root].name
  fields.tip = vrm.whole_trees and math.max(OLD_TIP * scope.scale, 1e-6) or nil
  if tree.spring.center then
    fields.center, fields.inertia = scope.rig.model.nodes[tree.spring.center].name, 0
  end
  return fields
end

local change_checker = check.where("false, or a table of a chain's settings", function(value)
  return value == false or check.table(value)
end)

--- Applies the script's `springs`. The longer of two patterns that fit a chain wins.
---@param place Declaration
---@param chains table<string, Declaration>
---@param changes table
---@return table<string, boolean> dropped
local function apply_changes(place, chains, changes)
  local patterns, dropped = check.keys_of(changes), {}
  for _, pattern in ipairs(patterns) do
    check.that(place, "a key of springs", pattern, check.text)
    check.that(place, pattern, changes[pattern], change_checker)
  end
  table.sort(patterns, function(a, b)
    return #a < #b
  end)
  for _, pattern in ipairs(patterns) do
    local names = bones.matching(pattern, check.keys_of(chains))
    if #names == 0 and pattern ~= "*" then
      check.unknown(place, "spring", pattern, check.keys_of(chains))
    end
    for _, name in ipairs(names) do
      dropped[name] = not changes[pattern]
      for key, value in pairs(changes[pattern] or {}) do
        if key == "root" then
          check.fail(place, key, "a spring keeps its root; declare a chain to replace it")
        end
        chains[name].body[key] = value
      end
    end
  end
  return dropped
end

--- Adds to the character's chains and colliders.
---@param scope Scope
---@param place Declaration The character.
---@param written? boolean|table Its `springs`.
---@param parts table<string, Declaration[]>
---@param world_colliders Declaration[]
return function(scope, place, written, parts, world_colliders)
  local vrm = written ~= false and native.read_springs(scope.rig.model.handle)
  if not vrm or #vrm.springs + #vrm.colliders == 0 and not written then
    return
  end
  local name_for = namer(parts, world_colliders)
  local function declared(kind, wanted, fields)
    local part = declare.here(kind, fields, name_for(wanted))
    part.file, part.line = place.file, place.line
    return part
  end
  local names, counts = {}, {}
  for index, collider in ipairs(vrm.colliders) do
    local fields = collider_fields(scope, collider)
    counts[fields.joint] = (counts[fields.joint] or 0) + 1
    local part = declared("collider", ("%s.%d"):format(fields.joint, counts[fields.joint]), fields)
    names[index], parts.collider[#parts.collider + 1] = part.name, part
  end
  local chains, by_name = {}, {}
  for _, tree in ipairs(grow_trees(scope.rig.model, vrm, claimed_by_script(scope, parts))) do
    local fields = chain_fields(scope, tree, vrm)
    if fields then
      fields.colliders = choose_colliders(scope, tree, vrm, names)
      local chain = declared("chain", fields.root, fields)
      chain.below, chains[#chains + 1], by_name[chain.name] = tree.below, chain, chain
    end
  end
  local dropped = apply_changes(place, by_name, check.table(written) or {})
  for _, chain in ipairs(chains) do
    parts.chain[#parts.chain + 1] = not dropped[chain.name] and chain or nil
  end
end
