-- A character's physics: its bodies in two sets, each with the colliders that it uses.
local check = require "animd.compiler.check"
local compile_body = require "animd.physics.body"
local compile_collider = require "animd.physics.colliders"

---@param ... Declaration[]
---@return Declaration[]
local function joined(...)
  local all = {}
  for _, list in ipairs { ... } do
    table.move(list, 1, #list, #all + 1, all)
  end
  return all
end

---@param set table
---@param body table
---@param colliders table[]
local function add_to_set(set, body, colliders)
  for i, index in ipairs(body.colliders) do
    if not set.place_of[index] then
      set.place_of[index] = #set.colliders
      table.insert(set.colliders, colliders[index + 1])
    end
    body.colliders[i] = set.place_of[index]
  end
  table.insert(set.bodies, body)
end

--- Adds `physics` and `cosmetic` to the character, and returns the descriptions of the parts.
---@param scope Scope
---@param character table
---@param parts table<string, Declaration[]>
---@param world_colliders Declaration[]
---@return table[]
return function(scope, character, parts, world_colliders)
  local descriptions, colliders = check.list {}, {}
  local declared = joined(parts.collider, world_colliders)
  local collider_names = check.unique_names(declared)
  for i, place in ipairs(declared) do
    colliders[i], descriptions[i] = compile_collider(scope, place, i > #parts.collider)
  end
  character.physics = { bodies = {}, colliders = {}, place_of = {} }
  character.cosmetic = { bodies = {}, colliders = {}, place_of = {} }
  local bodies = joined(parts.chain, parts.cloth)
  check.unique_names(bodies)
  for _, place in ipairs(bodies) do
    local body, description = compile_body(scope, place, collider_names)
    add_to_set(body.cosmetic and character.cosmetic or character.physics, body, colliders)
    table.insert(descriptions, description)
  end
  return descriptions
end
