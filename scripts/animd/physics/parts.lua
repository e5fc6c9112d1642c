-- A character's physics: its bodies in two sets, each with the colliders that it uses.
local check = require "animd.common.check"
local compile_body = require "animd.physics.body"
local compile_collider = require "animd.physics.colliders"
local compile_hair = require "animd.physics.hair"
local declare = require "animd.common.declare"

---@param ... Declaration[]
---@return Declaration[]
local function joined(...)
  local all = {}
  for _, list in ipairs { ... } do
    table.move(list, 1, #list, #all + 1, all)
  end
  return all
end

--- Its frame moves as the level does, and it shares a plane's other settings.
---@param scope Scope
---@param level table
---@param index integer
---@return table
local function level_collider(scope, level, index)
  local place = declare.here("collider", { normal = { 0, 1, 0 }, friction = level.friction })
  local collider = compile_collider(scope, place, true)
  collider.name, collider.shape, collider.level = level.name, "level", index - 1
  return collider
end

---@param set table
---@param body table
---@param colliders table[]
---@param is_hair boolean It lists its levels apart.
local function add_colliders(set, body, colliders, is_hair)
  local chosen = body.colliders
  body.colliders, body.levels = {}, {}
  for _, index in ipairs(chosen) do
    if not set.place_of[index] then
      set.place_of[index] = #set.colliders
      table.insert(set.colliders, colliders[index + 1])
    end
    local is_apart = is_hair and colliders[index + 1].level
    table.insert(is_apart and body.levels or body.colliders, set.place_of[index])
  end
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
  -- A hitbox or a level serves too, unless its name is taken.
  local is_taken = {}
  for _, name in ipairs(collider_names) do
    is_taken[name] = true
  end
  for _, hitbox in ipairs(character.hitboxes) do
    if not is_taken[hitbox.name] then
      table.insert(collider_names, hitbox.name)
      table.insert(colliders, hitbox)
      is_taken[hitbox.name] = true
    end
  end
  for index, level in ipairs(scope.levels) do
    if not is_taken[level.name] then
      table.insert(collider_names, level.name)
      table.insert(colliders, level_collider(scope, level, index))
    end
  end
  character.physics = { bodies = {}, hairs = {}, colliders = {}, place_of = {} }
  character.cosmetic = { bodies = {}, hairs = {}, colliders = {}, place_of = {} }
  local bodies = joined(parts.chain, parts.cloth, parts.hair)
  check.unique_names(bodies)
  for _, place in ipairs(bodies) do
    local is_hair = place.kind == "hair"
    local compile = is_hair and compile_hair or compile_body
    local body, description = compile(scope, place, collider_names)
    local set = body.cosmetic and character.cosmetic or character.physics
    add_colliders(set, body, colliders, is_hair)
    table.insert(is_hair and set.hairs or set.bodies, body)
    table.insert(descriptions, description)
  end
  return descriptions
end
