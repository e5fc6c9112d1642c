-- A layer's `to` entries.
local check = require "animd.common.check"
local functions = require "animd.common.functions"
local native = require "animd.common.native"

local DEFAULT_FADE = 0.2
--- A longer fade was most likely given in milliseconds.
local LONGEST_LIKELY_FADE = 30

local bezier = check.tuple(4, check.number, "")

local KEYS = {
  on = check.where("one trigger's name", check.name),
  when = check.condition,
  at_end = check.where("true or a number of seconds", function(value)
    return type(value) == "boolean" or check.seconds(value)
  end),
  window = check.tuple(2, check.range(0, 1), "two phases from 0 to 1, as in { 0.5, 0.9 }"),
  fade = check.where("seconds (0 or more), a param's name or a function", function(value)
    return check.seconds(value) or check.text(value) or check.callback(value)
  end),
  curve = check.where('"linear", "inertial" or { x1, y1, x2, y2 } with x from 0 to 1', function(v)
    local unit = check.range(0, 1)
    return v == "linear" or v == "inertial" or bezier(v) and unit(v[1]) and unit(v[3])
  end),
  freeze = check.boolean,
  sync = check.boolean,
  time = check.seconds,
  restart = check.boolean,
  interruptible = check.boolean,
}

--- Looks among the owner's siblings, then outward, and last among its own children.
---@param place Declaration
---@param owner? CompiledState
---@param by_path table<string, CompiledState>
---@return CompiledState
local function find_target(place, owner, by_path)
  local around = owner and owner.above
  while around and not by_path[around.path .. "/" .. place.name] do
    around = around.above
  end
  local target = around and by_path[around.path .. "/" .. place.name]
    or by_path[place.name]
    or owner and by_path[owner.path .. "/" .. place.name]
  if not target then
    check.unknown(place, "state", place.name, check.keys_of(by_path))
  end
  return target
end

---@param scope Scope
---@param place Declaration
---@param fields table
---@param transition table
---@return string[] conditions As character.describe shows them.
local function add_conditions(scope, place, fields, transition)
  local shown = check.list {}
  if fields.on then
    local param = scope.params:find(place, fields.on)
    if param.kind ~= "trigger" then
      local problem = "'%s' is a %s, not a trigger; use `when`, or declare it as anim.trigger {}"
      check.fail(place, fields.on, problem, param.name, param.kind)
    end
    transition.trigger = param.index
    table.insert(shown, "on " .. fields.on)
  end
  if type(fields.when) == "function" then
    transition.when = functions.keep(fields.when)
    table.insert(shown, "when function")
  end
  for name, wanted in pairs(check.table(fields.when) or {}) do
    table.insert(transition.tests, scope.params:test(place, name, wanted))
    table.insert(shown, transition.tests[#transition.tests].text)
  end
  if fields.at_end then
    transition.at_end, transition.lead = true, tonumber(fields.at_end)
    table.insert(shown, transition.lead and ("%g s before end"):format(transition.lead) or "at end")
  end
  if fields.window then
    if fields.window[1] == fields.window[2] then
      check.fail(place, "window", "the window is empty")
    end
    transition.window = fields.window
    table.insert(shown, ("window %g to %g"):format(fields.window[1], fields.window[2]))
  end
  return shown
end

---@param scope Scope
---@param place Declaration
---@param owner? CompiledState Nil for a layer's own.
---@param by_path table<string, CompiledState>
---@return table transition, table description
return function(scope, place, owner, by_path)
  local fields = check.fields(place, KEYS)
  local target = find_target(place, owner, by_path)
  if fields.sync and fields.time then
    check.fail(place, "time", "takes `sync` or `time`, not both")
  elseif type(fields.fade) == "number" and fields.fade > LONGEST_LIKELY_FADE then
    native.warn(check.message(place, "fade", "it fades for %g s; times are seconds", fields.fade))
  end
  local transition = {
    target = target.index,
    restart = fields.restart,
    freeze = fields.freeze,
    sync = fields.sync,
    offset = fields.time,
    fade = scope.params:value(place, "fade", fields.fade, DEFAULT_FADE),
    curve = type(fields.curve) == "table" and "bezier" or fields.curve or "linear",
    bezier = check.table(fields.curve),
    locked = fields.interruptible == false,
    trigger = -1,
    tests = {},
    where = ("%s:%d"):format(place.file, place.line),
  }
  local conditions = add_conditions(scope, place, fields, transition)
  return transition, { to = target.path, fade = transition.fade.constant, conditions = conditions }
end
