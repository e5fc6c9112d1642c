-- The settings of parts that may change while running: numbers, switches, vectors and rotations.
local check = require "animd.common.check"
local declare = require "animd.common.declare"
local functions = require "animd.common.functions"

local live = {}

--- Frames that are not joints.
live.ACTOR, live.WORLD = -1, -2

---@class Setting
---@field key string
---@field default? number
---@field least? number
---@field most? number
---@field single? boolean It cannot vary from root to tip.

--- The node that a joint's name stands for, from 0; or the actor, for none.
---@param scope Scope
---@param place Declaration
---@param joint? string
---@return integer
function live.frame(scope, place, joint)
  return joint and scope.rig:joint(place, joint) - 1 or live.ACTOR
end

--- The same scope, for functions that are called when they are needed, and not in every tick.
---@param scope Scope
---@return Scope
function live.on_demand(scope)
  return setmetatable({ live_values = {} }, { __index = scope })
end

---@param scope Scope
---@param place Declaration
---@param setting Setting
---@param written any
---@return CompiledValue
function live.number(scope, place, setting, written)
  local value = scope.params:value(place, setting.key, written, setting.default)
  if value.fn then
    table.insert(scope.live_values, value)
  elseif value.constant and setting.least then
    local wanted = not setting.most and ("%g or more"):format(setting.least) or nil
    local range = check.range(setting.least, setting.most or 1e15, wanted)
    check.that(place, setting.key, value.constant, range)
  end
  return value
end

--- One value for the root and one for the tip, from `{ root = a, tip = b }` or a single value.
---@param scope Scope
---@param place Declaration
---@param setting Setting
---@param written any
---@return CompiledValue at_root, CompiledValue at_tip
local function gradient(scope, place, setting, written)
  if setting.single or not check.table(written) then
    local value = live.number(scope, place, setting, written)
    return value, value
  end
  local ends = check.fields(place, { root = check.any, tip = check.any }, false, written)
  local at_root = live.number(scope, place, setting, check.required(place, ends, "root"))
  return at_root, live.number(scope, place, setting, check.required(place, ends, "tip"))
end

--- A number that may also be written as a boolean, or come from a function that gives anything.
---@param scope Scope
---@param place Declaration
---@param setting Setting
---@param written any
---@return CompiledValue
function live.flag(scope, place, setting, written)
  local function as_number(value)
    return type(value) == "number" and value or value and 1 or 0
  end
  if type(written) == "function" then
    table.insert(functions.kept, written)
    return live.number(scope, place, setting, function(actor)
      return as_number(written(actor))
    end)
  end
  local number = type(written) == "boolean" and as_number(written) or written
  return live.number(scope, place, setting, number)
end

--- A function for each component. They are called in order, so the first calls `fn` for all.
---@param place Declaration
---@param key string
---@param fn function
---@param count integer
---@return function[]
local function components_of(place, key, fn, count)
  local checker = count == 3 and check.vector or check.rotation
  local components, what, latest = {}, "the result of " .. key, nil
  for i = 1, count do
    components[i] = function(actor)
      if i == 1 then
        latest = nil
        latest = check.that(place, what, fn(actor), checker)
      end
      return latest and latest[i] or 0
    end
  end
  table.insert(functions.kept, fn)
  return components
end

--- Whether it is a list of `count` entries, any of which may be live.
---@param written any
---@param count integer
---@return boolean
local function is_list_of(written, count)
  return check.tuple(count, check.any, "")(written) ~= nil
end

--- Whether a place is written as `{ joint = ... }`, and not as a vector.
---@param written any
---@return boolean
function live.is_anchor(written)
  return check.table(written) ~= nil and written[1] == nil and written.x == nil
end

---@param scope Scope
---@param place Declaration
---@param setting Setting
---@param parts any[]
---@return CompiledValue[]
local function numbers(scope, place, setting, parts)
  local values = {}
  for i = 1, #parts do
    values[i] = live.number(scope, place, setting, parts[i])
  end
  return values
end

--- Three values, from a vector, a vector param, a function, or a list of three live numbers.
---@param scope Scope
---@param place Declaration
---@param setting Setting Its default is that of each component, and otherwise 0.
---@param written any
---@return CompiledValue[]
function live.vector(scope, place, setting, written)
  local key, parts = setting.key, written
  if written == nil then
    local default = setting.default or 0
    parts = { default, default, default }
  elseif declare.is(written, "once") then
    local values = live.vector(live.on_demand(scope), place, setting, written.body[1])
    for i, value in ipairs(values) do
      values[i] = scope.params:once(written, value)
    end
    return values
  elseif type(written) == "function" then
    parts = components_of(place, key, written, 3)
  elseif type(written) == "string" then
    if scope.params:find(place, written).kind ~= "vec3" then
      check.fail(place, written, "%s needs a vector, which param '%s' is not", key, written)
    end
    parts = { written .. ".x", written .. ".y", written .. ".z" }
  elseif not is_list_of(written, 3) then
    parts = check.that(place, key, written, check.vector)
  end
  return numbers(scope, place, setting, parts)
end

--- Four values, from a quaternion, a function, or a list of four live numbers. Nil is the identity.
---@param scope Scope
---@param place Declaration
---@param key string
---@param written any
---@return CompiledValue[]
function live.rotation(scope, place, key, written)
  local parts = written or { 0, 0, 0, 1 }
  if type(written) == "function" then
    parts = components_of(place, key, written, 4)
  elseif not is_list_of(parts, 4) or check.tuple(4, check.number, "")(parts) then
    parts = check.that(place, key, parts, check.rotation)
  end
  return numbers(scope, place, { key = key }, parts)
end

--- The values at the root and at the tip of each of a part's settings, in their order.
---@param scope Scope
---@param place Declaration
---@param settings Setting[]
---@param fields table
---@return CompiledValue[] at_root, CompiledValue[] at_tip
function live.along(scope, place, settings, fields)
  local at_root, at_tip = {}, {}
  for i, setting in ipairs(settings) do
    at_root[i], at_tip[i] = gradient(scope, place, setting, fields[setting.key])
  end
  return at_root, at_tip
end

--- Puts settings in the order of C's list of their keys. The two must have the same keys.
---@generic T: Setting
---@param keys string[]
---@param settings T[]
---@return T[]
function live.in_order(keys, settings)
  local by_key, ordered = {}, {}
  for _, setting in ipairs(settings) do
    by_key[setting.key] = setting
  end
  for i, key in ipairs(keys) do
    ordered[i] = by_key[key] or error(("the compiler lacks the setting '%s'"):format(key))
  end
  assert(#ordered == #settings, "the compiler has a setting that the solver lacks")
  return ordered
end

return live
