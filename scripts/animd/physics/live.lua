-- The values of physics settings, any of which may change while running.
local check = require "animd.compiler.check"
local functions = require "animd.compiler.functions"

local live = {}

--- Frames that are not joints.
live.ACTOR, live.WORLD = -1, -2

---@class Setting
---@field key string
---@field default? number
---@field least? number
---@field most? number

--- The node that a joint's name stands for, from 0; or the actor, for none.
---@param scope Scope
---@param place Declaration
---@param joint? string
---@return integer
function live.frame(scope, place, joint)
  return joint and scope.rig:joint(place, joint) - 1 or live.ACTOR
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
function live.gradient(scope, place, setting, written)
  if not check.table(written) then
    local value = live.number(scope, place, setting, written)
    return value, value
  end
  local ends = check.fields(place, { root = check.any, tip = check.any }, false, written)
  local at_root = live.number(scope, place, setting, check.required(place, ends, "root"))
  return at_root, live.number(scope, place, setting, check.required(place, ends, "tip"))
end

--- A function for each component. They are called in order, so the first calls `fn` for all.
---@param place Declaration
---@param key string
---@param fn function
---@return function[]
local function components_of(place, key, fn)
  local vector = { 0, 0, 0 }
  local function first(actor)
    vector = { 0, 0, 0 }
    vector = check.that(place, "the result of " .. key, fn(actor), check.vector)
    return vector[1]
  end
  local function later(i)
    return function()
      return vector[i]
    end
  end
  table.insert(functions.kept, fn)
  return { first, later(2), later(3) }
end

--- Three values, from a vector, the name of a vector param, or a function. Nil is zero.
---@param scope Scope
---@param place Declaration
---@param key string
---@param written any
---@param least? number
---@return CompiledValue[]
function live.vector(scope, place, key, written, least)
  local parts
  if type(written) == "function" then
    parts = components_of(place, key, written)
  elseif type(written) == "string" then
    if scope.params:find(place, written).kind ~= "vec3" then
      check.fail(place, written, "%s needs a vector, which param '%s' is not", key, written)
    end
    parts = { written .. ".x", written .. ".y", written .. ".z" }
  else
    parts = check.that(place, key, written or { 0, 0, 0 }, check.vector)
  end
  local values = {}
  for i = 1, 3 do
    values[i] = live.number(scope, place, { key = key, least = least }, parts[i])
  end
  return values
end

return live
