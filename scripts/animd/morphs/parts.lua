-- A character's morphs, expressions and visemes, as the last stages of its pose.
local Expressions = require "animd.morphs.expressions"
local check = require "animd.common.check"
local drivers = require "animd.morphs.drivers"
local stages = require "animd.rigging.stages"

local morphs = {}

--- Comes before the layers.
---@param scope Scope
---@param character table
---@param parts table<string, Declaration[]>
function morphs.derive(scope, character, parts)
  character.sculpts = drivers.derive(scope, parts.morph)
end

---@param list { name: string }[]
---@return string[]? # nil if there are none.
local function names_of(list)
  local names = {}
  for i, each in ipairs(list) do
    names[i] = each.name
  end
  return names[1] and names or nil
end

--- Two drivers may share a morph, if only the first replaces its weight.
---@param scope Scope
---@param declarations Declaration[]
---@return table[] drivers, CompiledValue[] weights
local function compile_drivers(scope, declarations)
  local list, weights, written_at = {}, {}, {}
  for i, place in ipairs(declarations) do
    list[i], weights[i] = drivers.compile(scope, place)
    for _, morph in ipairs(list[i].writes and list[i].morphs or {}) do
      local earlier = written_at[morph]
      if earlier and not list[i].additive then
        local advice = 'it would undo the one at %s:%d; give it mode = "additive"'
        check.fail(place, nil, advice, earlier.file, earlier.line)
      end
      written_at[morph] = place
    end
  end
  return list, weights
end

--- Comes after every other stage, and adds to the character's description.
---@param scope Scope
---@param character table
---@param parts table<string, Declaration[]>
---@param description table
function morphs.add(scope, character, parts, description)
  local expressions = Expressions.new(scope)
  check.unique_names(parts.expression)
  for _, place in ipairs(parts.expression) do
    expressions:declare(place)
  end
  expressions:add_animated()
  if parts.visemes[2] then
    check.fail(parts.visemes[2], nil, "a character has one set of visemes")
  elseif parts.visemes[1] then
    local stage, inputs = expressions:visemes(parts.visemes[1])
    stages.add(character, stage, inputs)
    description.visemes = names_of(stage.visemes)
  end
  local list, weights = compile_drivers(scope, parts.morph)
  table.move(expressions.weights, 1, #expressions.list, #weights + 1, weights)
  if #weights > 0 then
    local stage = { kind = "morphs", name = "morphs", drivers = list }
    stage.expressions = expressions.list
    stages.add(character, stage, weights)
  end
  description.expressions = names_of(expressions.list)
  description.sculpts = names_of(character.sculpts)
end

return morphs
