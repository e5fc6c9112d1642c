-- Warnings of mistakes in a script's text that would show only when the code ran, or never.
local bytecode = require "animd.diagnostics.bytecode"
local check = require "animd.common.check"
local globals = require "animd.sandbox.globals"
local native = require "animd.common.native"
local nesting = require "animd.diagnostics.nesting"
local source = require "animd.common.source"
local tokenize = require "animd.diagnostics.tokens"

---@alias Complain fun(line: integer, message: string)

--- The names that any character has. A state goes by its path, or the end of that.
---@alias Vocabulary table<string, table<string, boolean>>

---@param characters table[]
---@return Vocabulary
local function known_names(characters)
  local words = { param = {}, state = {}, sequence = {}, tag = {} }
  for _, character in ipairs(characters) do
    for _, param in ipairs(character.params) do
      words.param[param.name] = true
    end
    for _, sequence in ipairs(character.sequences) do
      words.sequence[sequence.name] = true
    end
    for _, layer in ipairs(character.layers) do
      for _, state in ipairs(layer.states) do
        for _, tag in ipairs(state.tags) do
          words.tag[tag] = true
        end
        for start in ("/" .. state.path):gmatch("()/") do
          words.state[state.path:sub(start)] = true
        end
      end
    end
  end
  return words
end

--- A library may ask whether there is a global, since it is written for other hosts too.
---@param chunk function
---@param path string
---@param report Complain
local function find_globals(chunk, path, report)
  bytecode.walk(bytecode.read(chunk), function(prototype)
    for _, use in ipairs(bytecode.globals(prototype)) do
      local is_question = globals.libraries[path] and globals.is_asked_for(use.name, path, use.line)
      if use.is_assigned and not globals.defined[use.name] then
        report(use.line, globals.assigned(use.name))
      elseif not (globals.is_known(use.name) or is_question) then
        report(use.line, globals.undefined(use.name))
      end
    end
  end)
end

--- Lua keeps the last, and says nothing.
---@param tokens Token[]
---@param report Complain
local function find_repeated_keys(tokens, report)
  local openers, lines = nesting.openers(tokens), {}
  for i = 2, #tokens - 1 do
    local key, opener = tokens[i], openers[i]
    if key.kind == "name" and tokens[i + 1].text == "=" and opener and opener.text == "{" then
      local id = opener.at .. key.text
      if lines[id] then
        report(key.line, ("this `%s` replaces the one on line %d"):format(key.text, lines[id]))
      end
      lines[id] = key.line
    end
  end
end

--- What follows the names that callbacks usually give their first argument.
---@param tokens Token[]
---@param words Vocabulary
---@param report Complain
local function find_name_mistakes(tokens, words, report)
  for i, token in ipairs(tokens) do
    local owner, following = token.text, {}
    for j = i + 1, (owner == "actor" or owner == "world") and math.min(i + 5, #tokens) or 0 do
      table.insert(following, tokens[j].text)
    end
    local code = table.concat(following, " ") .. " "
    local method, first = code:match("^%. (%S+) %( (%S+)")
    method = first ~= owner and method or code:match("^%. (%S+) [\"'{]")
    if method and native.is_method(owner, method) then
      report(token.line, ("write %s:%s, with a colon"):format(owner, method))
    end
    for what, name in pairs {
      param = code:match("^%. params %. (%S+)"),
      state = code:match("^: go %(? ?[\"']([^\"'\\]*)[\"'] [^.]"),
      sequence = code:match("^: start %(? ?[\"']([^\"'\\]*)[\"'] [^.]"),
      tag = code:match("^: has_tag %(? ?[\"']([^\"'\\]*)[\"'] [^.]"),
    } do
      if not words[what][name] then
        report(token.line, native.report_name(check.keys_of(words[what]), what, name))
      end
    end
  end
end

---@param characters table[]
return function(characters)
  local words = known_names(characters)
  for path, text in pairs(source.texts) do
    local said, chunk, tokens = {}, load(text, "=", "t"), tokenize(text)
    local function report(line, message)
      if not said[message] then
        said[message] = true
        native.warn(("%s:%d: %s"):format(path, line, message))
      end
    end
    -- A script can do without a module that is not valid Lua, by pcall.
    if chunk then
      find_globals(chunk, path, report)
      find_repeated_keys(tokens, report)
      find_name_mistakes(tokens, words, report)
    end
  end
end
