-- A sequence: its steps, flattened with parents first.
local check = require "animd.common.check"
local declare = require "animd.common.declare"
local functions = require "animd.common.functions"
local live = require "animd.common.live_values"
local native = require "animd.common.native"

local MAX_STEPS, MAX_DEPTH = 4096, 64
local DEFAULT_FADE = 0.2

---@class SequenceScope
---@field scope Scope
---@field character table
---@field steps table[]
---@field taken table<string, integer> How many steps have had each path.
---@field depth integer

--- Fills in a step of one kind. Gives the label that ends its path, its settings and its children.
---@alias StepCompiler fun(to: SequenceScope, step: table, place: Declaration): string, table, any

local steps_or_step = check.where("a step, or a list of steps", function(value)
  return type(value) == "table" or type(value) == "function"
end)

--- The keys of a step that can give up.
---@param keys table<string, Checker>
---@return table<string, Checker>
local function with_timeout(keys)
  keys.timeout, keys.otherwise = check.seconds, steps_or_step
  return keys
end

local WAIT_KEYS = with_timeout {
  seconds = check.where("seconds (0 or more), a param's name or a function", function(value)
    return check.seconds(value) or check.text(value) or check.callback(value)
  end),
  event = check.name,
  when = check.condition,
  state = check.text,
  layer = check.text,
  at_end = check.seconds,
}

local PLAY_KEYS = with_timeout {
  layer = check.text,
  fade = check.seconds,
  curve = check.one_of("linear", "inertial"),
  time = check.seconds,
  at_end = check.seconds,
}

local WALK_KEYS = with_timeout {
  to = check.any,
  face = check.any,
  speed = check.any,
  within = check.range(0, 1e9, "a number of metres"),
  acceleration = check.range(1e-3, 1e9, "a positive number of m/s²"),
  turn_rate = check.range(1e-3, 1e9, "a positive number of degrees a second"),
  sets = check.name,
}

---@param within SequenceScope
---@param step table
---@param place Declaration
---@param when? table|function
local function add_condition(within, step, place, when)
  step.fn, step.tests = functions.keep(check.callback(when)), {}
  for name, wanted in pairs(check.table(when) or {}) do
    table.insert(step.tests, within.scope.params:test(place, name, wanted))
  end
end

--- As `go` does: in the first layer that has it, by its path or an unambiguous end of that.
---@param place Declaration
---@param layers table[]
---@param name string
---@param layer_name? string
---@return integer layer, CompiledState
local function find_state(place, layers, name, layer_name)
  local known, layer_names = {}, {}
  for index, layer in ipairs(layers) do
    local found = {}
    for _, state in ipairs((layer_name or layer.name) == layer.name and layer.states or {}) do
      table.insert(known, name:find("/", 1, true) and state.path or state.place.name)
      found[#found + 1] = state.path:sub(-#name - 1) == "/" .. name and state or nil
    end
    local whole = (layer_name or layer.name) == layer.name and layer.by_path[name]
    if found[2] and not whole then
      check.fail(place, name, "'%s' may be '%s' or '%s'", name, found[1].path, found[2].path)
    elseif whole or found[1] then
      return index, whole or found[1]
    end
    layer_names[index] = layer.name
  end
  if layer_name and not known[1] then
    check.unknown(place, "layer", layer_name, layer_names)
  end
  error(check.message(place, name, "%s", native.report_name(known, "state", name)), 0)
end

---@param within SequenceScope
---@param step table
---@param place Declaration
---@param name string
---@param fields table
local function add_state(within, step, place, name, fields)
  local layer, state = find_state(place, within.character.layers, name, fields.layer)
  step.layer, step.state, step.lead = layer - 1, state.index, fields.at_end
  state.is_played = state.is_played or step.kind == "play"
end

---@param place Declaration
---@param scope Scope
---@param name? string
---@param kinds table<string, boolean>
---@param wanted string
---@return integer index Or -1, for no name.
local function param_to_set(place, scope, name, kinds, wanted)
  local param = name and scope.params:find(place, name)
  if param and not kinds[param.kind] then
    check.fail(place, name, "param '%s' must be %s", name, wanted)
  end
  return param and param.index or -1
end

---@type table<string, StepCompiler>
local compilers = {}

function compilers.wait(within, step, place)
  local fields, count = check.fields(place, WAIT_KEYS), 0
  for _, key in ipairs { "seconds", "event", "when", "state" } do
    count = count + (fields[key] and 1 or 0)
  end
  if count ~= 1 then
    check.fail(place, nil, "takes one of `seconds`, `event`, `when` and `state`")
  elseif (fields.layer or fields.at_end) and not fields.state then
    check.fail(place, nil, "`layer` and `at_end` go with `state`")
  elseif fields.timeout and fields.seconds then
    check.fail(place, "timeout", "takes `seconds` or `timeout`, not both")
  elseif fields.seconds then
    step.kind, step.seconds = "delay", within.scope.params:value(place, "seconds", fields.seconds)
    return step.seconds.constant and "wait" or "wait for a value", fields
  elseif fields.event then
    step.kind, step.event = "event", fields.event
    return ("wait for '%s'"):format(fields.event), fields
  elseif fields.state then
    step.kind = "state"
    add_state(within, step, place, fields.state, fields)
    return ("wait for the end of '%s'"):format(fields.state), fields
  end
  step.kind = "condition"
  add_condition(within, step, place, fields.when)
  return "wait for a condition", fields
end

function compilers.play(within, step, place)
  local fields = check.fields(place, PLAY_KEYS)
  add_state(within, step, place, place.name, fields)
  step.fade, step.time = fields.fade or DEFAULT_FADE, fields.time
  step.inertial = fields.curve == "inertial"
  return ("play '%s'"):format(place.name), fields
end

function compilers.walk(within, step, place)
  local fields = check.fields(place, WALK_KEYS)
  local scope = live.on_demand(within.scope)
  step.to = live.vector(scope, place, { key = "to" }, check.required(place, fields, "to"))
  step.face = fields.face and live.vector(scope, place, { key = "face" }, fields.face)
  step.speed = live.number(scope, place, { key = "speed", default = 1.4, least = 0 }, fields.speed)
  step.within, step.acceleration = fields.within, fields.acceleration or 8
  step.turn_rate, step.forward = fields.turn_rate or 540, scope.rig:avatar().forward
  local kinds = { vec3 = true, float = true }
  local sets = fields.sets or within.character.mover and within.character.mover.velocity_param
  step.velocity_param = param_to_set(place, scope, sets, kinds, "a vector or a float")
  return "walk", fields
end

function compilers.branch(within, step, place)
  local keys = { when = check.condition, otherwise = steps_or_step }
  local fields, entries = check.fields(place, keys, true)
  add_condition(within, step, place, check.required(place, fields, "when"))
  return "branch", fields, { entries }
end

function compilers.loop(within, step, place)
  local keys = { times = check.count(0, 1000000000), when = check.condition }
  local fields, entries = check.fields(place, keys, true)
  add_condition(within, step, place, fields.when)
  step.rounds = fields.times or -1
  return "loop", fields, { entries }
end

function compilers.parallel(_, _, place)
  return place.kind, {}, check.entries(place)
end

compilers.race = compilers.parallel

---@param within SequenceScope
---@param step table
---@param place Declaration
---@param written any
---@return string label, table fields, any[]? children
local function compile_step(within, step, place, written)
  if type(written) == "function" then
    step.kind, step.fn = "call", functions.keep(written)
    return "function", {}
  elseif check.table(written) then
    step.kind = "list"
    return "steps", {}, check.entries(place, written)
  elseif not (declare.is(written) and compilers[written.kind]) then
    local advice = "a step is a function, a list of steps, or anim.wait, play, walk, branch, loop, "
      .. "parallel or race, not %s"
    check.fail(check.at(place, written), written, advice, check.show(written))
  end
  step.kind = written.kind
  return compilers[written.kind](within, step, written)
end

--- A step's path is its parent's, its label, and which of those so labelled it is. So most edits
--- leave the paths of other steps as they are.
---@param within SequenceScope
---@param place Declaration That of the step around it.
---@param written any
---@param above string
local function add_step(within, place, written, above)
  place = declare.is(written) and compilers[written.kind] and written or place
  if #within.steps >= MAX_STEPS or within.depth >= MAX_DEPTH then
    check.fail(place, nil, "a sequence can have %d steps, nested %d deep", MAX_STEPS, MAX_DEPTH)
  end
  local step = { line = place.line, otherwise = -1 }
  table.insert(within.steps, step)
  local label, fields, children = compile_step(within, step, place, written)
  local path = above .. label
  within.taken[path] = (within.taken[path] or 0) + 1
  step.path = #within.steps == 1 and "" or ("%s #%d"):format(path, within.taken[path])
  step.timeout, within.depth = fields.timeout or math.huge, within.depth + 1
  for _, child in ipairs(children or {}) do
    add_step(within, place, child, #step.path > 0 and step.path .. "/" or "")
  end
  if fields.otherwise and not (fields.timeout or step.kind == "branch" or step.kind == "walk") then
    check.fail(place, "otherwise", "`otherwise` needs a `timeout`")
  elseif fields.otherwise then
    step.otherwise = #within.steps
    add_step(within, place, fields.otherwise, step.path .. "/otherwise/")
  end
  step.after, within.depth = #within.steps, within.depth - 1
end

--- Follows the compiling of the layers.
---@param scope Scope
---@param character table
---@param place Declaration
---@return table
return function(scope, character, place)
  local fields, entries = check.fields(place, { done = check.name }, true)
  local within = { scope = scope, character = character, steps = {}, taken = {}, depth = 0 }
  add_step(within, place, entries, "")
  local kinds = { bool = true, trigger = true }
  local done = param_to_set(place, scope, fields.done, kinds, "a trigger or a boolean")
  return { name = place.name, steps = within.steps, done_param = done }
end
