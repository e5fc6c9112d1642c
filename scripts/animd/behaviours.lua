-- Ready-made states and layers for what most characters do. Each is plain use of the `animd`
-- module, so one that does not fit can be written out by hand.
local anim = require "animd"
local check = require "animd.common.check"
local declare = require "animd.common.declare"

local behaviours = {}

---@alias animd.Playable string|animd.Node A clip's name, or any node.

--- A clip gets those of `defaults` that it has no setting for. Other nodes stay as they are.
---@param playable any
---@param defaults animd.ClipSettings
---@return animd.Node
local function node_of(playable, defaults)
  local node = type(playable) == "string" and anim.clip(playable) or playable
  return declare.is(node, "clip") and declare.with_defaults(node, defaults) or node
end

---@class animd.LocomotionSettings
---@field by? animd.Value The speed over the ground; the param "speed".
---@field overspeed? boolean Play the last gait faster beyond its own speed; true.
---@field [integer] [number, animd.Playable] Speeds and their gaits.

--- A node that blends gaits by speed. Beyond the fastest, that one plays faster so that the feet
--- keep up with the ground.
---@param settings animd.LocomotionSettings
---@return animd.Node
function behaviours.locomotion(settings)
  local fields, entries = check.fields(declare.here("locomotion", settings), {
    by = check.any,
    overspeed = check.boolean,
  }, true)
  local by, top = fields.by or "speed", 0
  for _, entry in ipairs(entries) do
    top = type(entry) == "table" and math.max(top, tonumber(entry[1]) or 0) or top
  end
  local blend = { by = by }
  for i, entry in ipairs(entries) do
    blend[i] = entry
    if type(entry) == "table" then
      local fastest = entry[1] == top and top > 0 and fields.overspeed ~= false
      local speed = fastest and declare.beyond(by, top) or nil
      blend[i] = { entry[1], node_of(entry[2], { speed = speed }) }
    end
  end
  return anim.blend1d(blend)
end

---@class animd.ActionSettings
---@field fade_in? number Seconds; 0.1.
---@field fade_out? number Seconds; 0.2.
---@field mask? string|table
---@field weight? animd.Value

---@class animd.SlotSettings: animd.ActionSettings
---@field actions table<string, animd.Playable> By the trigger that plays each.

---@class animd.ComboSettings: animd.ActionSettings
---@field on string The trigger for every step.
---@field window? number[] The phases of a step in which the next may start; { 0.5, 1 }.
---@field [integer] animd.Playable

--- Checks a layer's settings, and starts the layer with its resting state.
---@param place Declaration
---@param own table<string, Checker>
---@param has_entries? boolean
---@return table fields, any[] entries, table layer
local function action_layer(place, own, has_entries)
  own.fade_in, own.fade_out = check.seconds, check.seconds
  own.mask, own.weight = check.any, check.any
  local fields, entries = check.fields(place, own, has_entries)
  fields.fade_in, fields.fade_out = fields.fade_in or 0.1, fields.fade_out or 0.2
  return fields, entries, { mask = fields.mask, weight = fields.weight }
end

---@param name string
---@param playable animd.Playable
---@param fade_out number
---@param onward? animd.Entry
---@return animd.Entry
local function one_shot(name, playable, fade_out, onward)
  return anim.state(name) {
    play = node_of(playable, { loop = false }),
    { onward },
    anim.to "free" { at_end = fade_out, fade = fade_out },
  }
end

--- A layer that lets the layers below show through until a trigger plays its one-shot action. Any
--- action interrupts any other. The triggers are declared for the character if it lacks them.
---@param name string
---@return fun(settings: animd.SlotSettings): animd.Part
function behaviours.slot(name)
  declare.require_loading "behaviours.slot"
  return function(settings)
    local place = declare.here("slot", settings, name)
    local fields, _, layer = action_layer(place, { actions = check.table })
    layer[1] = anim.state "free"
    local triggers = {}
    for action, playable in pairs(check.required(place, fields, "actions")) do
      triggers[action] = anim.trigger {}
      table.insert(layer, one_shot(action, playable, fields.fade_out))
      table.insert(layer, anim.to(action) { on = action, fade = fields.fade_in, restart = true })
    end
    return declare.needing(triggers, anim.layer(name)(layer))
  end
end

--- A layer in which one trigger plays a series of one-shots, `step1`, `step2` and so on, as long
--- as it is fired again in time. The trigger is declared, with a buffer, if the character lacks it.
---@param name string
---@return fun(settings: animd.ComboSettings): animd.Part
function behaviours.combo(name)
  declare.require_loading "behaviours.combo"
  return function(settings)
    local place = declare.here("combo", settings, name)
    local fields, steps, layer = action_layer(place, { on = check.name, window = check.any }, true)
    local on, fade = check.required(place, fields, "on"), fields.fade_in
    if #steps == 0 then
      check.fail(place, nil, "needs at least one step")
    end
    layer[1] = anim.state "free" { anim.to "step1" { on = on, fade = fade } }
    for i, step in ipairs(steps) do
      local onward = steps[i + 1]
        and anim.to("step" .. i + 1) { on = on, fade = fade, window = fields.window or { 0.5, 1 } }
      table.insert(layer, one_shot("step" .. i, step, fields.fade_out, onward))
    end
    return declare.needing({ [on] = anim.trigger { buffer = 0.3 } }, anim.layer(name)(layer))
  end
end

return declare.seal("behaviours", behaviours)
