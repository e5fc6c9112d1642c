-- A layer: its states, flattened with parents first, and its mask.
local check = require "animd.common.check"
local compile_mask = require "animd.compiler.mask"
local compile_transition = require "animd.compiler.transitions"
local compile_tree = require "animd.compiler.tree"
local declare = require "animd.common.declare"
local functions = require "animd.common.functions"

local MAX_DEPTH = 64

---@class CompiledState
---@field place Declaration
---@field index integer
---@field path string
---@field above? CompiledState
---@field parent integer
---@field first_child integer
---@field depth integer
---@field written Declaration[] Its `to` entries.
---@field transitions? table[]
---@field description table
---@field tags string[] Its own and its ancestors'.
---@field entry_values { source: CompiledValue, cell: integer }[]
---@field is_played? boolean A sequence enters it.

local CALLBACKS = { on_enter = "OnEnter", on_stay = "OnStay", on_leave = "OnLeave" }
local STATE_KEYS =
  { play = check.any, speed = check.any, resume = check.boolean, tags = check.names }
for name, other_spelling in pairs(CALLBACKS) do
  STATE_KEYS[name], STATE_KEYS[other_spelling] = check.callback, check.callback
end

local LAYER_KEYS = {
  mask = check.where("a list of joints and parts", function(value)
    return check.table(value) or check.text(value) or declare.is(value, "part")
  end),
  weight = check.any,
  mode = check.one_of("override", "additive"),
  space = check.one_of("local", "model"),
}

---@param state CompiledState|table
---@param fields table
local function add_callbacks(state, fields)
  for name, other_spelling in pairs(CALLBACKS) do
    if fields[name] and fields[other_spelling] then
      check.fail(state.place, other_spelling, "has both %s and %s", name, other_spelling)
    end
    state[name] = functions.keep(fields[name] or fields[other_spelling])
  end
end

---@param place Declaration
---@param fields table
---@param children Declaration[]
---@param depth integer
local function check_nesting(place, fields, children, depth)
  if place.name:find("/", 1, true) then
    check.fail(place, nil, "a state's name cannot hold '/', which separates a path")
  elseif #children > 0 and fields.play then
    check.fail(place, "play", "a state with child states plays them; move `play` into one")
  elseif #children == 0 and fields.resume then
    check.fail(place, "resume", "`resume` is for a state with child states")
  elseif depth >= MAX_DEPTH then
    check.fail(place, nil, "states can be nested %d deep", MAX_DEPTH)
  end
end

---@param above? CompiledState
---@param own? string[]
---@return string[]
local function all_tags(above, own)
  local tags, seen = {}, {}
  for _, list in ipairs { above and above.tags or {}, own } do
    for _, tag in ipairs(list) do
      tags[#tags + 1], seen[tag] = not seen[tag] and tag or nil, true
    end
  end
  return tags
end

---@param scope Scope
---@param layer table
---@param declarations Declaration[]
---@param above? CompiledState
local function add_states(scope, layer, declarations, above)
  check.unique_names(declarations)
  for _, place in ipairs(declarations) do
    local fields, entries = check.fields(place, STATE_KEYS, true)
    local inside = check.sort_entries(place, entries, { "state", "to" })
    local state = { place = place, above = above, index = #layer.states, written = inside.to }
    state.path = above and above.path .. "/" .. place.name or place.name
    state.parent, state.depth = above and above.index or -1, above and above.depth + 1 or 0
    check_nesting(place, fields, inside.state, state.depth)
    state.first_child = #inside.state > 0 and state.index + 1 or -1
    state.tags, state.entry_values = all_tags(above, fields.tags), {}
    scope.params.entry_values = state.entry_values
    state.resume, state.speed = fields.resume, scope.params:value(place, "speed", fields.speed, 1)
    state.description = { path = state.path, parent = above and above.path, tags = fields.tags }
    state.tree, state.description.play = compile_tree(scope, place, fields.play, layer.context)
    scope.params.entry_values = nil
    add_callbacks(state, fields)
    table.insert(layer.states, state)
    layer.by_path[state.path] = state
    add_states(scope, layer, inside.state, state)
  end
end

---@param scope Scope
---@param layer table
---@param declarations Declaration[]
---@param owner? CompiledState
---@return table[] transitions, table[] descriptions
local function compile_transitions(scope, layer, declarations, owner)
  local transitions, descriptions = {}, check.list {}
  for i, place in ipairs(declarations) do
    transitions[i], descriptions[i] = compile_transition(scope, place, owner, layer.by_path)
  end
  return transitions, descriptions
end

---@param scope Scope
---@param place Declaration
---@return table layer, table description
return function(scope, place)
  local fields, entries = check.fields(place, LAYER_KEYS, true)
  local inside = check.sort_entries(place, entries, { "state", "to" })
  if #inside.state == 0 then
    check.fail(place, nil, "needs at least one state")
  end
  local layer = { name = place.name, states = {}, by_path = {} }
  layer.additive, layer.model_space = fields.mode == "additive", fields.space == "model"
  layer.weight = scope.params:value(place, "weight", fields.weight, 1)
  layer.context = {
    additive = layer.additive,
    model_space = layer.additive and layer.model_space,
    travels = not fields.mask,
  }
  scope.animated = {}
  add_states(scope, layer, inside.state)
  layer.mask = fields.mask and compile_mask(scope, place, fields.mask)

  local description = { name = place.name, mode = fields.mode or "override", states = {} }
  description.masked = fields.mask ~= nil
  layer.transitions, description.transitions = compile_transitions(scope, layer, inside.to)
  for i, state in ipairs(layer.states) do
    description.states[i] = state.description
    state.transitions, state.description.transitions =
      compile_transitions(scope, layer, state.written, state)
  end
  return layer, description
end
