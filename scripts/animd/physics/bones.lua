-- Particles on a model's joints.
local ParticleGraph = require "animd.physics.particle_graph"
local check = require "animd.common.check"
local native = require "animd.common.native"

local bones = {}

--- A bone this much shorter than the longest of its part counts as having no length.
local NEGLIGIBLE = 0.02

--- The names that `written` stands for: itself, or if it holds `*`, those that fit, with "hair2"
--- before "hair10".
---@param written string
---@param names string[]
---@return string[]
function bones.matching(written, names)
  local pattern = "^" .. written:gsub("%p", "%%%0"):gsub("%%%*", ".*") .. "$"
  local found, keys = {}, {}
  for _, name in ipairs(names) do
    if name == written then
      return { name }
    elseif name:find(pattern) then
      table.insert(found, name)
      keys[name] = name:gsub("%d+", function(digits)
        return ("0"):rep(20 - #digits) .. digits
      end)
    end
  end
  table.sort(found, function(a, b)
    return keys[a] < keys[b]
  end)
  return found
end

--- Of the joints that a pattern fits, those that are not below another.
---@param scope Scope
---@param place Declaration
---@param written string|string[]
---@return integer[]
local function find_roots(scope, place, written)
  local nodes, names, roots = scope.rig.model.nodes, {}, {}
  for index, node in ipairs(nodes) do
    names[index] = node.name
  end
  for _, pattern in ipairs(check.table(written) or { written }) do
    local matches = bones.matching(check.that(place, "root", pattern, check.text), names)
    local found, fits = {}, {}
    for i, name in ipairs(#matches > 0 and matches or { pattern }) do
      found[i] = scope.rig:joint(place, name)
      fits[found[i]] = true
    end
    for _, node in ipairs(found) do
      local above = nodes[node].parent
      while above and not fits[above] do
        above = nodes[above].parent
      end
      if not above then
        table.insert(roots, node)
      end
    end
  end
  if #roots == 0 then
    check.fail(place, "root", "needs at least one root")
  end
  return roots
end

--- The nodes below `root` that swing: those that lead to a skin joint, or if none does, all.
---@param scope Scope
---@param root integer
---@return integer[]
local function swinging_nodes(scope, root)
  local nodes, below, needed = scope.rig.model.nodes, scope.rig:descendants(root), {}
  for i = #below, 1, -1 do
    local node = below[i]
    if nodes[node].is_skin_joint or needed[node] then
      needed[node], needed[nodes[node].parent] = true, true
    end
  end
  local chosen = {}
  for _, node in ipairs(below) do
    if needed[node] or not needed[root] then
      table.insert(chosen, node)
    end
  end
  return chosen
end

--- A number goes straight on from the bone above.
---@param node ModelNode
---@param tip number|number[]
---@return animd.Vector
local function tip_offset(node, tip)
  if type(tip) == "table" then
    return tip
  end
  local onward = (node.rotation:inverse() * node.position):normalized()
  return (onward:length() > 0 and onward or native.vec3(0, 1, 0)) * tip
end

---@param scope Scope
---@param place Declaration
---@param graph ParticleGraph
---@param root integer
---@return Particle[] leaves
local function add_tree(scope, place, graph, root)
  local nodes, made, is_parent = scope.rig.model.nodes, {}, {}
  local members = { root, table.unpack(place.below or swinging_nodes(scope, root)) }
  for _, node in ipairs(members) do
    local name, parent = nodes[node].name, nodes[node].parent
    if scope.swung[node] then
      check.fail(place, "root", "joint '%s' is already in '%s'", name, scope.swung[node])
    end
    scope.swung[node] = place.name
    scope.rig:keep_node(node)
    made[node] = graph:add {
      kind = "bone",
      name = name,
      joint = name,
      frame = node - 1,
      above = made[parent],
      pinned = node == root,
    }
    is_parent[parent or 0] = true
  end
  local leaves = {}
  for _, node in ipairs(members) do
    if not is_parent[node] then
      table.insert(leaves, made[node])
    end
  end
  return leaves
end

--- A bone without length has no direction to pull along, so its two joints move as one particle.
---@param scope Scope
---@param graph ParticleGraph
local function merge_coincident(scope, graph)
  local at, lengths, longest = {}, {}, 0
  for _, particle in ipairs(graph.particles) do
    at[particle] = scope.rig:rest(particle.frame + 1, 1).position
    if particle.kind == "bone" and particle.above then
      lengths[particle] = (at[particle] - at[particle.above]):length()
      longest = math.max(longest, lengths[particle])
    end
  end
  for _, particle in ipairs(graph.particles) do
    if lengths[particle] and lengths[particle] <= NEGLIGIBLE * longest then
      particle.carrier = ParticleGraph.simulated(particle.above)
    end
  end
end

---@param leaf Particle
---@return Particle[]
local function path_to(leaf)
  local path = leaf.above and path_to(leaf.above) or {}
  table.insert(path, leaf)
  return path
end

--- A particle graph with a strand from its root to each tip. Also returns each root's first strand.
---@param scope Scope
---@param place Declaration
---@param fields table
---@return ParticleGraph, Particle[][] columns
function bones.build(scope, place, fields)
  local graph, columns = ParticleGraph.new(), {}
  for column, root in ipairs(find_roots(scope, place, fields.root)) do
    for _, leaf in ipairs(add_tree(scope, place, graph, root)) do
      if fields.tip then
        local offset = tip_offset(scope.rig.model.nodes[leaf.frame + 1], fields.tip)
        leaf = graph:add {
          kind = "tip",
          name = leaf.name .. ".tip",
          frame = leaf.frame,
          offset = offset,
          above = leaf,
        }
      elseif leaf.pinned then
        local advice = "joint '%s' has nothing below it to swing; give it a `tip`"
        check.fail(place, "root", advice, leaf.name)
      end
      table.insert(graph.strands, path_to(leaf))
      columns[column] = columns[column] or graph.strands[#graph.strands]
    end
  end
  merge_coincident(scope, graph)
  return graph, columns
end

return bones
