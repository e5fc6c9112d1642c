-- Warnings of what is legal but probably not meant.
local check = require "animd.compiler.check"
local declare = require "animd.compiler.declare"
local functions = require "animd.compiler.functions"
local native = require "animd.compiler.native"

--- The text of every function that the script gave. A state or param that one of them mentions is
--- given the benefit of the doubt, as are those in the helpers that they call.
---@return string
local function text_of_functions()
  local texts, seen = {}, {}
  local function visit(value)
    if seen[value] or type(value) ~= "function" and type(value) ~= "table" then
      return
    end
    seen[value] = true
    if type(value) == "table" then
      for _, item in native.raw_next, value do
        visit(item)
      end
    elseif debug.getinfo(value, "S").source:sub(1, 1) == "@" then
      table.insert(texts, native.dump(value, true))
      for i = 1, debug.getinfo(value, "u").nups do
        visit((select(2, debug.getupvalue(value, i))))
      end
    end
  end
  visit(functions.kept)
  return table.concat(texts)
end

--- Compiled Lua holds a short string as its length plus 129, and then its bytes.
---@param code string
---@param word string
---@return boolean
local function mentions(code, word)
  local length = #word < 126 and string.char(#word + 129) or ""
  return code:find(length .. word, 1, true) ~= nil
end

---@param layer table
---@param code string
---@return table<integer, boolean>
local function reachable_states(layer, code)
  local reached, entered = {}, {}
  local enter
  local function reach(state)
    if state and not reached[state.index] then
      reached[state.index] = true
      reach(state.above)
      for _, transition in ipairs(state.transitions) do
        enter(transition.target)
      end
    end
  end
  function enter(index)
    if index >= 0 and not entered[index] then
      entered[index] = true
      reach(layer.states[index + 1])
      enter(layer.states[index + 1].first_child)
    end
  end
  enter(0)
  for _, transition in ipairs(layer.transitions) do
    enter(transition.target)
  end
  for _, state in ipairs(layer.states) do
    if mentions(code, state.path) or mentions(code, state.place.name) then
      enter(state.index)
    end
  end
  return reached
end

---@param characters table[]
return function(characters)
  if #characters == 0 and not declare.script.world then
    native.warn(declare.main_file .. ":1: the script declares no character and no world")
  end
  local code = text_of_functions()
  for _, character in ipairs(characters) do
    for _, layer in ipairs(character.layers) do
      local reached = reachable_states(layer, code)
      for _, state in ipairs(layer.states) do
        if not reached[state.index] and (not state.above or reached[state.parent]) then
          native.warn(check.message(state.place, nil, "nothing reaches it; only actor.go can"))
        end
      end
    end
    for _, param in ipairs(character.params) do
      if not param.read and not mentions(code, param.name) then
        local name = param.name
        native.warn(check.message(character.place, name, "nothing reads param '%s'", name))
      end
    end
  end
end
