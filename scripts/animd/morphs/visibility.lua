-- `anim.mesh`: nodes of the model that a live switch shows and hides.
local check = require "animd.common.check"
local live = require "animd.common.live_values"
local stages = require "animd.rigging.stages"

---@param rig Rig
---@param place Declaration
---@return integer node
local function find_node(rig, place)
  local names, found, leads_to_mesh = {}, nil, {}
  for i = #rig.model.depth_first, 1, -1 do
    local index = rig.model.depth_first[i]
    local node = rig.model.nodes[index]
    if node.has_mesh or leads_to_mesh[index] then
      table.insert(names, node.name)
      found, leads_to_mesh[node.parent or 0] = node.name == place.name and index or found, true
    end
  end
  if not found then
    check.unknown(place, "node with a mesh", place.name, names)
  end
  ---@cast found -nil
  return found
end

--- Comes after the stages that precede physics.
---@param scope Scope
---@param character table
---@param declarations Declaration[]
---@return table[]? descriptions
return function(scope, character, declarations)
  local first, inputs, descriptions = #scope.rig.curves, {}, {}
  for i, name in ipairs(check.unique_names(declarations)) do
    local place, curve = declarations[i], "hidden:" .. name
    local fields = check.fields(place, { visible = check.any })
    descriptions[i] = { name = name, node = find_node(scope.rig, place) - 1, curve = curve }
    if scope.rig:curve(curve) < first then
      check.fail(place, nil, "a clip has a curve named '%s'; rename that", curve)
    end
    local visible = check.required(place, fields, "visible")
    inputs[i] = live.flag(scope, place, { key = "visible", default = 1 }, visible)
  end
  if inputs[1] then
    stages.add(character, { kind = "visibility", name = "meshes", first_curve = first }, inputs)
    return descriptions
  end
end
