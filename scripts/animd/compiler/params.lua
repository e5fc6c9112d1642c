-- A character's params, and the values and conditions that read them.
local check = require "animd.common.check"
local declare = require "animd.common.declare"
local functions = require "animd.common.functions"

---@class CompiledParam
---@field name string
---@field kind "float"|"int"|"bool"|"vec3"|"trigger"
---@field index integer
---@field cell integer
---@field initial number[]
---@field min number
---@field max number
---@field smooth? number
---@field buffer? number
---@field read? boolean

---@class CompiledValue
---@field cell integer -1 for a constant.
---@field fn? integer
---@field constant? number
---@field beyond? number

---@class Params
---@field list CompiledParam[]
---@field by_name table<string, CompiledParam>
---@field cells number[] What each cell starts as.
---@field entry_values? table[] Those of the state that is being compiled.
local Params = {}
Params.__index = Params

local CELLS = { float = 2, int = 1, bool = 1, vec3 = 3, trigger = 3 }
local AXES = { x = 0, y = 1, z = 2 }

---@param place Declaration
---@return table
local function ranged_param(place)
  local number = place.kind == "int" and check.whole or check.number
  local checkers = { default = number, min = number, max = number }
  checkers.smooth = place.kind == "float" and check.seconds or nil
  local fields, entries = check.fields(place, checkers, true)
  if #entries > (fields.default and 0 or 1) then
    check.fail(place, nil, "takes one default value")
  end
  local min, max = fields.min or -math.huge, fields.max or math.huge
  local default = fields.default or entries[1] or math.max(min, math.min(0, max))
  if check.that(place, "default", default, number) < min or default > max then
    check.fail(place, nil, "needs min <= default <= max")
  end
  return { kind = place.kind, initial = { default }, min = min, max = max, smooth = fields.smooth }
end

---@param place Declaration The character.
---@param name string
---@param written any
---@return table
local function compile_param(place, name, written)
  if declare.is(written, "float") or declare.is(written, "int") then
    return ranged_param(written)
  elseif declare.is(written, "trigger") then
    local fields = check.fields(written, { buffer = check.seconds })
    return { kind = "trigger", initial = { 0 }, buffer = fields.buffer }
  elseif type(written) == "boolean" then
    return { kind = "bool", initial = { written and 1 or 0 } }
  elseif type(written) == "number" then
    return { kind = "float", initial = { check.that(place, name, written, check.number) } }
  elseif not check.vector(written) then
    local kinds = "a number, a boolean, a vector, anim.int, anim.float or anim.trigger {}"
    check.fail(place, name, "param '%s' must be %s, not %s", name, kinds, check.show(written))
  end
  return { kind = "vec3", initial = check.vector(written) }
end

---@param place Declaration The character.
---@param written table<string, any>
---@return Params
function Params.new(place, written)
  local self = setmetatable({ list = {}, by_name = {}, cells = {} }, Params)
  for name, value in pairs(written) do
    if math.type(name) == "integer" then
      local advice = "a param is written name = default, as in { speed = 0 }, not as %s"
      check.fail(place, "params", advice, check.show(value))
    end
    check.that(place, "a key of params", name, check.name)
    local param = compile_param(place, name, value)
    param.name, param.index, param.cell = name, #self.list, #self.cells
    param.min, param.max = param.min or -math.huge, param.max or math.huge
    for _ = 1, CELLS[param.kind] do
      table.insert(self.cells, 0)
    end
    table.insert(self.list, param)
    self.by_name[name] = param
  end
  return self
end

---@param place Declaration
---@param name any
---@return CompiledParam
function Params:find(place, name)
  local param = self.by_name[name]
  if not param and tonumber(name) then
    check.fail(place, name, "no param '%s'; write a number without quotes", name)
  elseif not param and not self.list[1] then
    check.fail(place, name, "no param '%s'; declare it in the character's `params`", name)
  elseif not param then
    check.unknown(place, "param", name, check.keys_of(self.by_name))
  end
  param.read = true
  return param
end

--- Finds a param that is one number, or a component such as "aim.y".
---@param place Declaration
---@param name any
---@return CompiledParam, integer cell
function Params:find_number(place, name)
  local vector, axis = tostring(name):match("^(.*)%.([xyz])$")
  if not self.by_name[name] and self.by_name[vector] and self.by_name[vector].kind == "vec3" then
    return self:find(place, vector), self.by_name[vector].cell + AXES[axis]
  end
  local param = self:find(place, name)
  if param.kind == "vec3" then
    check.fail(place, name, "param '%s' is a vector; name a component, as in '%s.x'", name, name)
  end
  return param, param.cell
end

---@param fn function
---@param fallback number What it gives until it has once succeeded.
---@return CompiledValue
function Params:function_value(fn, fallback)
  table.insert(self.cells, fallback)
  return { cell = #self.cells - 1, fn = functions.keep(fn) }
end

--- A value that holds what `source` was when the state at hand was entered.
---@param place Declaration
---@param source CompiledValue
---@return CompiledValue
function Params:once(place, source)
  if not self.entry_values then
    check.fail(place, nil, "anim.once is for a state's `speed`, and for values in what it plays")
  elseif place.body[1] == nil then
    check.fail(place, nil, "anim.once was given nil; is a name misspelt?")
  elseif source.constant then
    return source
  end
  table.insert(self.cells, self.cells[source.cell + 1])
  table.insert(self.entry_values, { source = source, cell = #self.cells - 1 })
  return { cell = #self.cells - 1 }
end

--- Compiles a number that may be live: a constant, a param's name or a function.
---@param place Declaration
---@param key string
---@param written any
---@param default? number
---@return CompiledValue
function Params:value(place, key, written, default)
  if declare.is(written, "beyond") then
    local value = self:value(place, key, written.body.value)
    if value.constant then
      return { cell = -1, constant = math.max(1, value.constant / written.body.limit) }
    end
    value.beyond = written.body.limit
    return value
  elseif declare.is(written, "once") then
    return self:once(written, self:value(place, key, written.body[1], default))
  elseif type(written) == "string" then
    return { cell = select(2, self:find_number(place, written)) }
  elseif type(written) == "function" then
    return self:function_value(written, default or 0)
  end
  local constant = written == nil and default or written
  if not check.number(constant) then
    local kinds = "a finite number, a param's name or a function"
    check.fail(place, key, "%s must be %s, not %s", key, kinds, check.show(written))
  end
  return { cell = -1, constant = constant }
end

--- Compiles one entry of a `when` table.
---@param place Declaration
---@param name any
---@param wanted any
---@return table
function Params:test(place, name, wanted)
  local param, cell = self:find_number(place, name)
  local test = { kind = "equal", param = param.index, cell = cell }
  if param.kind == "bool" or param.kind == "trigger" then
    test.a = check.that(place, name, wanted, check.boolean) and 1 or 0
    test.text = ("%s = %s"):format(name, wanted)
  elseif declare.is(wanted, "above") or declare.is(wanted, "below") then
    test.kind, test.a = wanted.kind, check.that(wanted, "its limit", wanted.body[1], check.number)
    test.text = ("%s %s %g"):format(name, wanted.kind == "above" and ">" or "<", test.a)
  elseif declare.is(wanted, "between") then
    test.kind, test.a = "between", check.that(wanted, "low", wanted.body[1], check.number)
    test.b = check.that(wanted, "high", wanted.body[2], check.range(test.a, 1e15))
    test.text = ("%g <= %s <= %g"):format(test.a, name, test.b)
  elseif type(wanted) == "string" then
    local advice = "%s must be a number, anim.above(x), anim.below(x) or anim.between(a, b), not %s"
    check.fail(place, name, advice, name, check.show(wanted))
  else
    test.a = check.that(place, name, wanted, param.kind == "int" and check.whole or check.number)
    test.text = ("%s = %g"):format(name, test.a)
  end
  return test
end

return Params
