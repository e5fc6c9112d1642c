-- The states and ranged events that switch hitboxes and weapons, found in the compiled layers.
local check = require "animd.common.check"

local activations = {}

--- A state being current, and unless `slot` is -1, one of its events being open. All are from 0.
---@class Activation
---@field layer integer
---@field state integer
---@field slot integer

--- Whether the state or one around it goes by `name`: a tag, its path after its layer, or the
--- end of that.
---@param layer table
---@param state? CompiledState
---@param name string
---@return boolean
local function is_within(layer, state, name)
  if not state then
    return false
  end
  for _, tag in ipairs(state.tags) do
    if tag == name then
      return true
    end
  end
  local whole = ("/%s/%s"):format(layer.name, state.path)
  return whole:sub(-#name - 1) == "/" .. name or is_within(layer, state.above, name)
end

--- Adds an activation for each state that lies within one of `names`.
---@param found Activation[]
---@param place Declaration
---@param layers table[]
---@param names? string[]
---@return Activation[] found
function activations.add_states(found, place, layers, names)
  for _, name in ipairs(names or {}) do
    local count, known = #found, {}
    for index, layer in ipairs(layers) do
      for _, state in ipairs(layer.states) do
        table.insert(known, name:find("/", 1, true) and state.path or state.place.name)
        if is_within(layer, state, name) then
          table.insert(found, { layer = index - 1, state = state.index, slot = -1 })
        end
      end
    end
    if #found == count then
      check.unknown(place, "state", name, known)
    end
  end
  return found
end

---@param layers table[]
---@return table<string, Activation[]>
function activations.ranged_events(layers)
  local events = {}
  for index, layer in ipairs(layers) do
    for _, state in ipairs(layer.states) do
      for i, slot in ipairs(state.tree and state.tree.slots or {}) do
        if slot.end_name then
          events[slot.name] = events[slot.name] or {}
          table.insert(events[slot.name], { layer = index - 1, state = state.index, slot = i - 1 })
        end
      end
    end
  end
  return events
end

---@param place Declaration
---@param events table<string, Activation[]>
---@param name string
function activations.require_event(place, events, name)
  if not next(events) then
    local advice = "no ranged event '%s'; give a clip events = { { \"%s\", from = A, to = B } }"
    check.fail(place, name, advice, name, name)
  elseif not events[name] then
    check.unknown(place, "ranged event", name, check.keys_of(events))
  end
end

--- Adds an activation for each place where one of the ranged events occurs.
---@param found Activation[]
---@param place Declaration
---@param layers table[]
---@param names? string[]
---@return Activation[] found
function activations.add_events(found, place, layers, names)
  local events = names and activations.ranged_events(layers) or {}
  for _, name in ipairs(names or {}) do
    activations.require_event(place, events, name)
    table.move(events[name], 1, #events[name], #found + 1, found)
  end
  return found
end

return activations
