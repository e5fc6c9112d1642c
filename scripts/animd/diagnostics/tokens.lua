-- Splits Lua into tokens. It takes any text, since it is mostly given broken code.

---@class Token
---@field kind "name"|"keyword"|"number"|"string"|"sign"
---@field text string
---@field at integer Its first byte.
---@field line integer
---@field indent integer Of its line.
---@field is_first boolean On its line.

--- Bytes. A longer file is generated data, whose tokens might not fit in memory.
local LONGEST = 1 << 20

local KEYWORDS = {}
for word in ([[and break do else elseif end false for function goto if in local nil not or repeat
  return then true until while]]):gmatch("%a+") do
  KEYWORDS[word] = true
end

local PATTERNS = {
  { "name", "^[%a_][%w_]*" },
  { "number", "^%.?%d[%w.]*[eEpP][-+]%d+" },
  { "number", "^%.?%d[%w.]*" },
  { "sign", "^[=~<>]=" },
  { "sign", "^%.%.%.?" },
  { "sign", "^::" },
  { "sign", "^." },
}

--- The last byte of the [[ ]] or [=[ ]=] that starts at `at`, if one does.
---@param text string
---@param at integer
---@return integer?
local function long_bracket_end(text, at)
  local level = text:match("^%[(=*)%[", at)
  return level and (select(2, text:find("]" .. level .. "]", at, true)) or #text)
end

---@param text string
---@param at integer
---@return integer
local function quote_end(text, at)
  local stops, last = "[\\\n" .. text:sub(at, at) .. "]", at - 1
  repeat
    last = text:find(stops, last + 2) or #text
  until text:sub(last, last) ~= "\\" or last >= #text - 1
  return last
end

--- What starts at `at`, and its last byte. A comment has no kind.
---@param text string
---@param at integer
---@return string? kind, integer last
local function scan(text, at)
  if text:find("^%-%-", at) then
    return nil, long_bracket_end(text, at + 2) or select(2, text:find("^[^\n]*", at))
  end
  local last = text:find("^[\"']", at) and quote_end(text, at) or long_bracket_end(text, at)
  if last then
    return "string", last
  end
  for _, pattern in ipairs(PATTERNS) do
    last = select(2, text:find(pattern[2], at))
    if last then
      return KEYWORDS[text:sub(at, last)] and "keyword" or pattern[1], last
    end
  end
  return nil, at
end

---@param text string Whose lines end in \n.
---@return Token[] # None for a very long text.
return function(text)
  local tokens, line, line_start, indent = {}, 1, 1, 0
  local at, line_end = #text <= LONGEST and text:find("%S") or nil, text:find("\n", 1, true)
  while at do
    while line_end and line_end < at do
      line, line_start, line_end = line + 1, line_end + 1, text:find("\n", line_end + 1, true)
    end
    local kind, last = scan(text, at)
    if kind then
      local token = { kind = kind, text = text:sub(at, last), at = at, line = line }
      token.is_first = #tokens == 0 or tokens[#tokens].line < line
      indent = token.is_first and at - line_start or indent
      token.indent, tokens[#tokens + 1] = indent, token
    end
    at = text:find("%S", last + 1)
  end
  return tokens
end
