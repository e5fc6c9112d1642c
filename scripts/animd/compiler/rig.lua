-- A character's model: the joints, clips and curves that its script names.
local avatars = require "animd.compiler.avatar"
local check = require "animd.common.check"
local native = require "animd.common.native"

--- A clip as it will be baked.
---@class ClipVariant
---@field animation integer
---@field curves { curve: integer, times: number[], values: number[] }[]
---@field in_place boolean Its root motion is taken out.
---@field rises? boolean And its height with it.
---@field additive? boolean
---@field model_space? boolean
---@field reference? integer A variant, or -1 for the rest pose.
---@field reference_time? number

---@class Rig
---@field model ModelInfo
---@field path? string As the script gives it; nil if the character has no model.
---@field named_nodes integer[] From 0.
---@field loose_joints string[] Made for the points of cloth.
---@field curves string[]
---@field variants ClipVariant[]
---@field place Declaration The character.
---@field avatar_entries AvatarEntry[]
---@field private mapped? Avatar
---@field private rests table<number, table<ModelNode, animd.Transform>> By scale.
---@field private variant_index table<string, integer>
---@field private node_index table<string, integer>
local Rig = {}
Rig.__index = Rig

---@param place Declaration
---@param path? string
---@param avatar? table
---@return Rig
function Rig.open(place, path, avatar)
  local model, problem = native.open_model(path)
  if not model then
    check.fail(place, "model", "%s", problem)
  end
  ---@cast model -nil
  local self = { model = model, named_nodes = {}, loose_joints = {}, curves = {}, variants = {} }
  self.path, self.variant_index, self.node_index = path, {}, {}
  self.rests = {}
  for index, node in ipairs(model.nodes) do
    self.node_index[node.name] = index
  end
  self.place, self.avatar_entries = place, avatars.entries(place, avatar)
  self.mapped = avatar and avatars.read(place, model, self.avatar_entries)
  return setmetatable(self, Rig)
end

---@return Avatar
function Rig:avatar()
  self.mapped = self.mapped or avatars.read(self.place, self.model, {})
  return self.mapped
end

Rig.part = avatars.part

--- Makes a node part of the skeleton.
---@param node integer
function Rig:keep_node(node)
  if not self.model.nodes[node].is_socket then
    table.insert(self.named_nodes, node - 1)
  end
end

--- Adds a socket after the model's own nodes. It is not among any node's descendants.
---@param place Declaration
---@param socket ModelNode
---@return integer node
function Rig:add_node(place, socket)
  if self.node_index[socket.name] then
    check.fail(place, nil, "the model has a node of that name; rename the socket")
  end
  table.insert(self.model.nodes, socket)
  self.node_index[socket.name] = #self.model.nodes
  return #self.model.nodes
end

---@param name any
---@return boolean
function Rig:has_node(name)
  return self.node_index[name] ~= nil
end

---@param place Declaration
---@param name any
---@param what? string What the script takes it for, if not a joint.
---@return integer node
function Rig:joint(place, name, what)
  local node = self.node_index[name]
  if not node and not self.path and not next(self.node_index) then
    check.fail(place, name, "no %s '%s', since the character has no `model`", what or "joint", name)
  elseif not node then
    check.unknown(place, what or "joint", name, check.keys_of(self.node_index))
  end
  self:keep_node(node)
  return node
end

--- Adds a joint that the model does not have.
---@param place Declaration
---@param name string
function Rig:add_loose_joint(place, name)
  if self.node_index[name] then
    check.fail(place, nil, "its point '%s' is named like a node of the model; rename it", name)
  end
  table.insert(self.loose_joints, name)
end

--- A node's transform at rest in model space, with the size of its scale. Node 0 is that space.
---@param node? integer
---@param scale number The character's.
---@return animd.Transform
function Rig:rest(node, scale)
  local own = self.model.nodes[node]
  if not own then
    local origin, all_ways = native.vec3(), native.vec3(scale, scale, scale)
    return { position = origin, rotation = native.quat(), scale = all_ways }
  end
  self.rests[scale] = self.rests[scale] or {}
  local known = self.rests[scale]
  if known[own] then
    return known[own]
  end
  local above = self:rest(own.parent, scale)
  local function scaled(v)
    return native.vec3(v.x * above.scale.x, v.y * above.scale.y, v.z * above.scale.z)
  end
  local size = scaled(own.scale)
  known[own] = {
    position = above.position + above.rotation * scaled(own.position),
    rotation = above.rotation * own.rotation,
    scale = native.vec3(math.abs(size.x), math.abs(size.y), math.abs(size.z)),
  }
  return known[own]
end

--- Every node below `root`.
---@param root integer
---@return integer[]
function Rig:descendants(root)
  local inside, found = { [root] = true }, {}
  for _, node in ipairs(self.model.depth_first) do
    if inside[self.model.nodes[node].parent] then
      inside[node] = true
      table.insert(found, node)
    end
  end
  return found
end

--- The index of a curve, from 0, which is added if it is new.
---@param name string
---@return integer
function Rig:curve(name)
  for index, known in ipairs(self.curves) do
    if known == name then
      return index - 1
    end
  end
  table.insert(self.curves, name)
  return #self.curves - 1
end

--- The index of a baked clip, from 0. Equal ones are baked once.
---@param variant ClipVariant
---@return integer
function Rig:variant(variant)
  local key = native.pack(variant)
  if not self.variant_index[key] then
    self.variant_index[key] = #self.variants
    table.insert(self.variants, variant)
  end
  return self.variant_index[key]
end

return Rig
