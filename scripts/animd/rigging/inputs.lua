-- The live numbers that a stage latches, in the order that its kind in src/rig/ lists them.
local check = require "animd.compiler.check"
local functions = require "animd.compiler.functions"
local live = require "animd.physics.live"

---@class Inputs
---@field list CompiledValue[]
---@field scope Scope
---@field place Declaration
local Inputs = {}
Inputs.__index = Inputs

---@param scope Scope
---@param place Declaration
---@return Inputs
function Inputs.new(scope, place)
  return setmetatable({ list = {}, scope = scope, place = place }, Inputs)
end

---@param setting Setting
---@param written any
function Inputs:number(setting, written)
  table.insert(self.list, live.number(self.scope, self.place, setting, written))
end

--- A number that may also be written as a boolean, or come from a function that gives one.
---@param key string
---@param written any
---@param default boolean
function Inputs:flag(key, written, default)
  local function as_number(value)
    return value == true and 1 or value or 0
  end
  if type(written) == "function" then
    table.insert(functions.kept, written)
    self:number({ key = key }, function(actor)
      return as_number(written(actor))
    end)
  else
    local setting = { key = key, least = 0, most = 1 }
    self:number(setting, as_number(written == nil and default or written))
  end
end

--- Whether it is a list of `count` entries, any of which may be live.
---@param written any
---@param count integer
---@return boolean
local function is_list_of(written, count)
  return check.tuple(count, check.any, "")(written) ~= nil
end

--- A vector, a vector param, a function, or a list of three live numbers.
---@param setting Setting
---@param written any
function Inputs:vector(setting, written)
  if written == nil or is_list_of(written, 3) then
    for i = 1, 3 do
      self:number(setting, written and written[i] or setting.default or 0)
    end
    return
  elseif written == false then
    check.that(self.place, setting.key, written, check.vector)
  end
  local values = live.vector(self.scope, self.place, setting.key, written, setting.least)
  table.move(values, 1, 3, #self.list + 1, self.list)
end

--- Three factors, from one live number or from a vector. Returns whether it was one.
---@param setting Setting
---@param written any
---@return boolean is_even
function Inputs:factors(setting, written)
  local param = self.scope.params.by_name[written]
  if check.table(written) or check.vector(written) or param and param.kind == "vec3" then
    self:vector(setting, written)
    return false
  end
  self:number(setting, written)
  table.move({ self.list[#self.list], self.list[#self.list] }, 1, 2, #self.list + 1, self.list)
  return true
end

--- A function for each component. They are called in order, so the first calls `fn` for all.
---@param place Declaration
---@param key string
---@param fn function
---@return function[]
local function components_of(place, key, fn)
  local components, latest = {}, nil
  for i, name in ipairs { "x", "y", "z", "w" } do
    components[i] = function(actor)
      if i == 1 then
        latest = nil
        latest = check.that(place, "the result of " .. key, fn(actor), check.rotation)
      end
      return latest and latest[name] or 0
    end
  end
  table.insert(functions.kept, fn)
  return components
end

--- A quaternion, a function that gives one, or a list of four live numbers. Nil is no turn.
---@param key string
---@param written any
function Inputs:rotation(key, written)
  local parts = written or { 0, 0, 0, 1 }
  if type(written) == "function" then
    parts = components_of(self.place, key, written)
  elseif not is_list_of(parts, 4) or check.tuple(4, check.number, "")(parts) then
    local q = check.that(self.place, key, parts, check.rotation)
    parts = { q.x, q.y, q.z, q.w }
  end
  for i = 1, 4 do
    self:number({ key = key }, parts[i])
  end
end

return Inputs
