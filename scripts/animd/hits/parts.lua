-- Hitboxes and weapons. Their shapes are written as those of colliders are.
local check = require "animd.common.check"
local compile_collider = require "animd.physics.colliders"
local activations = require "animd.hits.activations"
local choose = require "animd.physics.choose"
local live = require "animd.common.live_values"

local DEFAULT_MAX_TARGETS = 32

local hits = {}

local SHAPE_KEYS = { "joint", "offset", "radius", "to", "to_offset", "size", "rotation" }

--- Names, where an empty list could only be a mistake.
---@type Checker
local function some_names(value)
  return check.names(check.table(value) and next(value) == nil and "" or value)
end

local HITBOX_KEYS = {
  tags = check.names,
  enabled = check.any,
  states = some_names,
  during = some_names,
  except_states = check.names,
  except_during = check.names,
}

local WEAPON_KEYS = {
  during = some_names,
  against = some_names,
  enabled = check.any,
  friendly_fire = check.any,
  max_targets = check.count(1, 1024),
  levels = check.names,
}

--- Compiles the keys that make the shape, and checks the others.
---@param scope Scope
---@param place Declaration
---@param own_keys table<string, Checker>
---@param ... string More keys of the shape.
---@return table part, table fields, table description
local function compile_shape(scope, place, own_keys, ...)
  local keys, shape = {}, {}
  for _, key in ipairs(table.move(SHAPE_KEYS, 1, #SHAPE_KEYS, select("#", ...) + 1, { ... })) do
    keys[key] = check.any
  end
  for key, checker in pairs(own_keys) do
    keys[key] = checker
  end
  local fields = check.fields(place, keys)
  for key, value in pairs(fields) do
    shape[key] = not own_keys[key] and value or nil
  end
  local only_shape = { kind = place.kind, name = place.name, body = shape }
  only_shape.file, only_shape.line = place.file, place.line
  local part, description = compile_collider(scope, only_shape)
  description.kind = place.kind
  for key in pairs(own_keys) do
    if type(fields[key]) ~= "function" then
      description[key] = fields[key]
    end
  end
  return part, fields, description
end

---@param scope Scope
---@param place Declaration
---@param layers table[]
---@return table hitbox, table description
local function compile_hitbox(scope, place, layers)
  local hitbox, fields, description = compile_shape(scope, place, HITBOX_KEYS, "normal", "friction")
  hitbox.enabled = live.flag(scope, place, { key = "enabled", default = 1 }, fields.enabled)
  hitbox.tags = fields.tags
  hitbox.states = activations.add_states({}, place, layers, fields.states)
  hitbox.during = activations.add_events({}, place, layers, fields.during)
  hitbox.except = activations.add_states({}, place, layers, fields.except_states)
  activations.add_events(hitbox.except, place, layers, fields.except_during)
  return hitbox, description
end

--- The levels that block a weapon, from 0, in the order of the script.
---@param scope Scope
---@param place Declaration
---@param written? string[]
---@return integer[]
local function levels_of(scope, place, written)
  local names, is_chosen, chosen = {}, {}, {}
  for i, level in ipairs(scope.levels) do
    names[i] = level.name
  end
  for _, index in ipairs(choose.indexes(place, "level", written or {}, names)) do
    is_chosen[index] = true
  end
  for index = 0, #names - 1 do
    chosen[#chosen + 1] = (not written or is_chosen[index]) and index or nil
  end
  return chosen
end

---@param scope Scope
---@param place Declaration
---@param layers table[]
---@return table weapon, table description
local function compile_weapon(scope, place, layers)
  local weapon, fields, description = compile_shape(scope, place, WEAPON_KEYS)
  weapon.place, weapon.events, weapon.holder_events = place, {}, {}
  local own_events = activations.ranged_events(layers)
  for _, name in ipairs(check.required(place, fields, "during")) do
    table.insert(own_events[name] and weapon.events or weapon.holder_events, name)
  end
  weapon.enabled = live.flag(scope, place, { key = "enabled", default = 1 }, fields.enabled)
  weapon.friendly_fire =
    live.flag(scope, place, { key = "friendly_fire", default = 0 }, fields.friendly_fire)
  weapon.during = activations.add_events({}, place, layers, weapon.events)
  weapon.against, weapon.max_targets = fields.against, fields.max_targets or DEFAULT_MAX_TARGETS
  weapon.levels = levels_of(scope, place, fields.levels)
  return weapon, description
end

--- Adds `hitboxes` and `weapons` to a character whose layers are compiled.
---@param scope Scope
---@param character table
---@param parts table<string, Declaration[]>
---@return table[] descriptions
function hits.add(scope, character, parts)
  local descriptions = {}
  character.hitboxes, character.weapons = {}, {}
  check.unique_names(parts.hitbox)
  check.unique_names(parts.weapon)
  for i, place in ipairs(parts.hitbox) do
    character.hitboxes[i], descriptions[i] = compile_hitbox(scope, place, character.layers)
  end
  for i, place in ipairs(parts.weapon) do
    local at = #descriptions + 1
    character.weapons[i], descriptions[at] = compile_weapon(scope, place, character.layers)
  end
  return descriptions
end

--- The cosmetic part that moves a node, or one above it.
---@param scope Scope
---@param cosmetic table<string, boolean>
---@param node? integer
---@return string?
local function cosmetic_part_over(scope, cosmetic, node)
  while node and scope.rig.model.nodes[node] do
    if cosmetic[scope.swung[node]] then
      return scope.swung[node]
    end
    node = scope.rig.model.nodes[node].parent
  end
end

--- Once physics is compiled. Cosmetic parts move only while watched, which must decide nothing.
---@param scope Scope
---@param character table
---@param parts table<string, Declaration[]>
function hits.check_joints(scope, character, parts)
  local cosmetic = {}
  for _, body in ipairs(character.cosmetic.bodies) do
    cosmetic[body.name] = true
  end
  for kind, compiled in pairs { hitbox = character.hitboxes, weapon = character.weapons } do
    for i, shape in ipairs(compiled) do
      local part = cosmetic_part_over(scope, cosmetic, shape.at.frame + 1)
        or cosmetic_part_over(scope, cosmetic, shape.to.frame + 1)
      if part then
        local problem = "its joint is moved by '%s', which is cosmetic and runs only while watched"
        check.fail(parts[kind][i], "joint", problem, part)
      end
    end
  end
end

--- Follows the compiling of all the characters, since any may hold a weapon, or be its target.
---@param characters table[]
function hits.check_weapons(characters)
  local known, layers, events = {}, {}, nil
  for _, character in ipairs(characters) do
    table.move(character.layers, 1, #character.layers, #layers + 1, layers)
    for _, hitbox in ipairs(character.hitboxes) do
      for _, tag in ipairs(hitbox.tags or {}) do
        known[tag] = true
      end
    end
  end
  for _, character in ipairs(characters) do
    for _, weapon in ipairs(character.weapons) do
      for _, name in ipairs(weapon.holder_events) do
        events = events or activations.ranged_events(layers)
        activations.require_event(weapon.place, events, name)
      end
      for _, tag in ipairs(weapon.against or {}) do
        if not known[tag] then
          check.unknown(weapon.place, "hitbox with the tag", tag, check.keys_of(known))
        end
      end
    end
  end
end

return hits
