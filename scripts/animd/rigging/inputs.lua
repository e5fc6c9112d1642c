-- The live numbers that a stage latches, in the order that its kind in src/rig/ lists them.
local check = require "animd.common.check"
local live = require "animd.common.live_values"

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

---@param values CompiledValue[]
function Inputs:add(values)
  table.move(values, 1, #values, #self.list + 1, self.list)
end

---@param key string
---@param written any
---@param default boolean
function Inputs:flag(key, written, default)
  local setting = { key = key, default = default and 1 or 0, least = 0, most = 1 }
  table.insert(self.list, live.flag(self.scope, self.place, setting, written))
end

---@param setting Setting
---@param written any
function Inputs:vector(setting, written)
  self:add(live.vector(self.scope, self.place, setting, written))
end

---@param key string
---@param written any
function Inputs:rotation(key, written)
  self:add(live.rotation(self.scope, self.place, key, written))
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
  self:add { self.list[#self.list], self.list[#self.list] }
  return true
end

return Inputs
