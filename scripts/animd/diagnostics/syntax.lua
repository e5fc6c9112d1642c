-- Suggests a fix for a syntax error. Lua says only what it expected.
local nesting = require "animd.diagnostics.nesting"
local tokenize = require "animd.diagnostics.tokens"

local MAX_TRIES = 40

--- By Lua's message.
local CAUSES = {
  {
    "near '<\\%d+>'$",
    "a special character, such as a curly quote or a no-break space, "
      .. "can only be in a string or a comment",
  },
  { "^invalid escape", "write / between folders, and \\\\ for a backslash" },
  { "^unfinished string", "the closing quote is missing" },
  { "^malformed number", "a number has no unit or suffix, and one decimal point" },
}

--- The syntax of other languages, by the tokens of the line, with a space around each.
local HABITS = {
  { " ! = ", "write ~= for !=" },
  { " & & ", "write `and` for &&" },
  { " | | ", "write `or` for ||" },
  { " ! ", "write `not` for !" },
  { " [-+*/] = ", "Lua has no += or the like; write x = x + 1" },
  { " %+ %+ ", "Lua has no ++; write x = x + 1" },
  { " = > ", "write a function as function(actor) ... end" },
  { " function [%w_ ]*%b() { ", "a function's body has no braces, and closes with `end`" },
  { "^ / / ", "a comment starts with --" },
  { " [,{}] / / ", "a comment starts with --" },
  { " / %* ", "a comment starts with --, or is within --[[ and ]]" },
  { " [=,(] %[ [^=]*$", "a list is written in { }" },
  { " = %[ ", "a list is written in { }" },
  { " = %( [^()]* , ", "a list or a vector is written in { }" },
  { ' "" [:=] ', "write a setting as key = value, with no quotes on the key" },
  { " [%w_]+ : [^%a_]", "write a setting as key = value" },
  { " [%w_]+ : [%w_]+ [,}]", "write a setting as key = value" },
  { "if [^=]* = [^=]*then ", "write == to compare" },
  { "^ anim %. [%w_]+ [%w_]+ { ", "put the name in quotes" },
}

---@param rules string[][]
---@param text string
---@return string?
local function look_up(rules, text)
  for _, rule in ipairs(rules) do
    if text:find(rule[1]) then
      return rule[2]
    end
  end
end

--- A line's tokens, with its strings emptied.
---@param tokens Token[]
---@param line integer
---@return string
local function spell_out(tokens, line)
  local words = {}
  for _, token in ipairs(tokens) do
    if token.line == line then
      table.insert(words, token.kind == "string" and '""' or token.text)
    end
  end
  return " " .. table.concat(words, " ") .. " "
end

---@param problem string
---@return integer line, string cause
local function split(problem)
  local line, cause = problem:match("^.-:(%d+): (.*)$")
  return math.tointeger(line) or 1, cause or problem
end

--- Tries a comma in each gap up to the end of the line that Lua blames, from the last gap back.
--- One that fixes the file is taken, or else the one with which Lua reads furthest.
---@param text string
---@param tokens Token[]
---@param line integer
---@return string?
local function find_missing_comma(text, tokens, line)
  local last, best, furthest = #tokens, nil, line
  while last > 0 and tokens[last].line > line do
    last = last - 1
  end
  for i = last, math.max(last - MAX_TRIES, 2), -1 do
    local at = tokens[i].at
    local mended, problem = load(text:sub(1, at - 1) .. "," .. text:sub(at), "=", "t")
    local reached = mended and math.huge or split(problem or "")
    if reached > furthest then
      best, furthest = tokens[i - 1], reached
    end
  end
  return best and ("a comma is missing after %.40s on line %d"):format(best.text, best.line)
end

--- The whole message.
---@param path string
---@param text string Whose lines end in \n.
---@param problem string Lua's message, which may have cut the path short.
---@return string
return function(path, text, problem)
  local line, cause = split(problem)
  local tokens = tokenize(text)
  local advice = look_up(CAUSES, cause)
    or look_up(HABITS, spell_out(tokens, line))
    or nesting.find_fault(tokens)
    or find_missing_comma(text, tokens, line)
  return ("%s:%d: %s%s"):format(path, line, cause, advice and "; " .. advice or "")
end
