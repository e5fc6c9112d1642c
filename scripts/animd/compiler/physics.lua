-- A character's chains and colliders.
local check = require "animd.compiler.check"

local physics = {}

--- In the order of the solver's settings.
local SETTINGS = {
  { key = "stiffness", default = 2, least = 0 },
  { key = "damping", default = 4, least = 0 },
  { key = "gravity", default = 1 },
  { key = "radius", default = 0, least = 0 },
}

local CHAIN_KEYS = { root = check.text, colliders = check.table, settle = check.range(0, 60) }
for _, setting in ipairs(SETTINGS) do
  CHAIN_KEYS[setting.key] = check.any
end

---@param scope Scope
---@param place Declaration
---@param setting { key: string, default?: number, least?: number }
---@param written any
---@return CompiledValue
local function live_value(scope, place, setting, written)
  local value = scope.params:value(place, setting.key, written, setting.default)
  if value.fn then
    table.insert(scope.live_values, value)
  elseif setting.least and (value.constant or 0) < setting.least then
    check.fail(place, setting.key, "%s cannot be negative", setting.key)
  end
  return value
end

---@param scope Scope
---@param place Declaration
---@return table collider, table description
function physics.collider(scope, place)
  local fields = check.fields(place, { joint = check.text, offset = check.vector, radius = check.any })
  local radius = check.required(place, fields, "radius")
  local collider = {
    name = place.name,
    node = fields.joint and scope.rig:joint(place, fields.joint) - 1 or -1,
    offset = fields.offset or { 0, 0, 0 },
    radius = live_value(scope, place, { key = "radius", least = 0 }, radius),
  }
  local description = { kind = "collider", name = place.name, shape = "sphere", joint = fields.joint }
  description.offset, description.radius = collider.offset, type(radius) ~= "function" and radius or nil
  return collider, description
end

--- Claims the joints that swing. Under a root without any, plain nodes serve.
---@param scope Scope
---@param place Declaration
---@param root integer
local function claim_joints(scope, place, root)
  local nodes, below = scope.rig.model.nodes, scope.rig:descendants(root)
  local has_joints = false
  for _, node in ipairs(below) do
    has_joints = has_joints or nodes[node].is_joint
  end
  if #below == 0 then
    check.fail(place, "root", "joint '%s' has nothing below it to swing", nodes[root].name)
  end
  for i = 0, #below do
    local node = below[i] or root
    if scope.swung[node] then
      check.fail(place, "root", "joint '%s' is in chain '%s' too", nodes[node].name, scope.swung[node])
    elseif not has_joints then
      scope.rig:keep_node(node)
    end
    scope.swung[node] = place.name
  end
end

---@param place Declaration
---@param written table
---@param known string[]
---@return integer[]
local function find_colliders(place, written, known)
  local index_of, found = {}, {}
  for index, name in ipairs(known) do
    index_of[name] = index - 1
  end
  for i, name in ipairs((select(2, check.fields(place, {}, true, written)))) do
    found[i] = index_of[name] or check.unknown(place, "collider", name, known)
  end
  return found
end

---@param scope Scope
---@param place Declaration
---@param collider_names string[]
---@return table chain, table description
function physics.chain(scope, place, collider_names)
  local fields = check.fields(place, CHAIN_KEYS)
  local root = scope.rig:joint(place, check.required(place, fields, "root"))
  claim_joints(scope, place, root)
  local chain = { name = place.name, node = root - 1, settle = fields.settle, at_root = {}, at_tip = {} }
  chain.colliders = find_colliders(place, fields.colliders or {}, collider_names)
  for i, setting in ipairs(SETTINGS) do
    local written = fields[setting.key]
    if check.table(written) then
      local ends = check.fields(place, { root = check.any, tip = check.any }, false, written)
      chain.at_root[i] = live_value(scope, place, setting, check.required(place, ends, "root"))
      chain.at_tip[i] = live_value(scope, place, setting, check.required(place, ends, "tip"))
    else
      chain.at_root[i] = live_value(scope, place, setting, written)
      chain.at_tip[i] = chain.at_root[i]
    end
  end
  local colliders = check.list { table.unpack(fields.colliders or {}) }
  return chain, { kind = "chain", name = place.name, root = fields.root, colliders = colliders }
end

return physics
