-- Warnings of what a script declares and never uses.
local bytecode = require "animd.diagnostics.bytecode"
local check = require "animd.common.check"
local declare = require "animd.common.declare"
local functions = require "animd.common.functions"
local native = require "animd.common.native"

--- The strings in every function that the script gave. A state or param that one of them mentions
--- counts as used, as do those in the helpers that they call.
---@return table<string, boolean>
local function mentioned_words()
  local words, seen = {}, {}
  local function note(prototype)
    for _, text in pairs(prototype.texts) do
      words[text] = true
    end
  end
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
      bytecode.walk(bytecode.read(value), note)
      for i = 1, debug.getinfo(value, "u").nups do
        visit((select(2, debug.getupvalue(value, i))))
      end
    end
  end
  visit(functions.kept)
  return words
end

---@param layer table
---@param mentioned table<string, boolean>
---@return table<integer, boolean>
local function reachable_states(layer, mentioned)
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
    if state.is_played or mentioned[state.path] or mentioned[state.place.name] then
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
  for _, part in ipairs(declare.script.parts) do
    if not part.is_read and part.file == declare.main_file then
      native.warn(check.message(part, nil, "it is in no character; list it inside one's { }"))
    end
  end
  local mentioned = mentioned_words()
  for _, character in ipairs(characters) do
    for _, layer in ipairs(character.layers) do
      local reached = reachable_states(layer, mentioned)
      for _, state in ipairs(layer.states) do
        if not reached[state.index] and (not state.above or reached[state.parent]) then
          native.warn(check.message(state.place, nil, "nothing reaches it; only actor.go can"))
        end
      end
    end
    for _, param in ipairs(character.params) do
      if not param.read and not mentioned[param.name] then
        local name = param.name
        native.warn(check.message(character.place, name, "nothing reads param '%s'", name))
      end
    end
  end
end
