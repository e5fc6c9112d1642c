-- Named mixes of morphs: `anim.expression`, a VRM's own, and the visemes that pick among them.
local check = require "animd.common.check"
local live = require "animd.common.live_values"
local targets = require "animd.morphs.targets"

--- The expressions that a character uses. A VRM's others cost nothing.
---@class Expressions
---@field list table[]
---@field weights CompiledValue[]
---@field private scope Scope
---@field private by_name table<string, table>
local Expressions = {}
Expressions.__index = Expressions

local PRESETS = {
  blink = { "blink", "blinkLeft", "blinkRight" },
  look_at = { "lookUp", "lookDown", "lookLeft", "lookRight" },
  mouth = { "aa", "ih", "ou", "ee", "oh" },
}

local GROUP_OF = {}
for group, names in pairs(PRESETS) do
  for _, name in ipairs(names) do
    GROUP_OF[name] = group
  end
end

local override = check.one_of("none", "block", "blend")
local OVERRIDE_KEYS = { blink = override, look_at = override, mouth = override }
local KEYS = {
  morphs = check.table,
  weight = check.any,
  binary = check.boolean,
  group = check.one_of("blink", "look_at", "mouth", "none"),
  overrides = check.table,
}
local VISEMES_KEYS = { by = check.any, weight = check.any, fade = check.any }
local DEFAULT_FADE = 0.08

---@param scope Scope
---@return Expressions
function Expressions.new(scope)
  return setmetatable({ scope = scope, list = {}, weights = {}, by_name = {} }, Expressions)
end

---@param name string
---@return ModelExpression?
function Expressions:of_model(name)
  for _, expression in ipairs(self.scope.rig.model.expressions) do
    if expression.name == name then
      return expression
    end
  end
end

--- Adds one as the model has it, or else empty.
---@param name string
---@return table
function Expressions:add(name)
  local given = self:of_model(name) or { binds = {} }
  local expression = {
    name = name,
    curve = self.scope.rig:curve(name),
    binds = given.binds,
    binary = given.binary,
    group = GROUP_OF[name] or "none",
  }
  for group in pairs(PRESETS) do
    expression[group] = given[group] or "none"
  end
  self.by_name[name] = expression
  table.insert(self.list, expression)
  table.insert(self.weights, { cell = -1, constant = 0 })
  return expression
end

---@param place Declaration
---@param morphs table<any, any>
---@return table[]
function Expressions:binds(place, morphs)
  local binds = {}
  for key, value in pairs(morphs) do
    local listed = math.type(key) == "integer"
    local name = check.that(place, "a morph's name", listed and value or key, check.name)
    local weight = listed and 1 or check.that(place, name, value, check.range(-1e6, 1e6))
    for _, morph in ipairs(targets.find(self.scope.rig.model, place, name)) do
      table.insert(binds, { morph = morph, weight = weight })
    end
  end
  return binds
end

--- The binds of an expression that lists none: the model's, or else the morph of its name.
---@param place Declaration
---@param name string
---@return table[]
function Expressions:implied_binds(place, name)
  local given, model, known = self:of_model(name), self.scope.rig.model, check.keys_of(self.by_name)
  if given then
    return given.binds
  end
  for _, expression in ipairs(model.expressions) do
    if expression.file_name == name then
      check.fail(place, name, "'%s' goes by its VRM 1.0 name, '%s'", name, expression.name)
    end
    table.insert(known, expression.name)
  end
  for _, morph in ipairs(model.morphs) do
    if morph.name == name then
      return self:binds(place, { name })
    end
    table.insert(known, morph.name)
  end
  check.unknown(place, "expression or morph", name, known)
  return {}
end

---@param place Declaration
function Expressions:declare(place)
  local fields, name = check.fields(place, KEYS), place.name --[[@as string]]
  local binds = fields.morphs and self:binds(place, fields.morphs)
    or self:implied_binds(place, name)
  local expression = self:add(name)
  expression.binds, expression.group = binds, fields.group or expression.group
  if fields.binary ~= nil then
    expression.binary = fields.binary
  end
  for group, how in pairs((check.fields(place, OVERRIDE_KEYS, false, fields.overrides or {}))) do
    expression[group] = how
  end
  self.weights[#self.list] =
    live.number(self.scope, place, { key = "weight", default = 0 }, fields.weight)
end

--- Adds those of the model's that clips animate, by a curve of the same name.
function Expressions:add_animated()
  for _, name in ipairs(self.scope.rig.curves) do
    if not self.by_name[name] and self:of_model(name) then
      self:add(name)
    end
  end
end

---@param place Declaration
---@return table stage, CompiledValue[] inputs
function Expressions:visemes(place)
  local fields, names = check.fields(place, VISEMES_KEYS, true)
  local visemes = {}
  for i, name in ipairs(#names > 0 and names or PRESETS.mouth) do
    check.that(place, "a viseme", name, check.name)
    if not self.by_name[name] then
      local binds = self:implied_binds(place, name)
      self:add(name).binds = binds
    end
    visemes[i] = self.by_name[name]
    visemes[i].group = "mouth"
  end
  local scope = self.scope
  return { kind = "visemes", name = "visemes", visemes = visemes }, {
    live.number(scope, place, { key = "by" }, check.required(place, fields, "by")),
    live.number(scope, place, { key = "weight", default = 1 }, fields.weight),
    live.number(scope, place, { key = "fade", default = DEFAULT_FADE, least = 0 }, fields.fade),
  }
end

return Expressions
