-- Which brackets and blocks are open where.
local nesting = {}

--- For the token that opens each, the one that closes it.
nesting.CLOSER = {
  ["{"] = "}",
  ["("] = ")",
  ["["] = "]",
  ["function"] = "end",
  ["if"] = "end",
  ["do"] = "end",
  ["repeat"] = "until",
}

local IS_CLOSER = {}
for _, closer in pairs(nesting.CLOSER) do
  IS_CLOSER[closer] = true
end

--- These begin a line without being indented in what is open.
local CONTINUES = { ["else"] = true, ["elseif"] = true, ["then"] = true }

--- For each token, the one that opened what it is in, or what it closes.
---@param tokens Token[]
---@return table<integer, Token>
function nesting.openers(tokens)
  local open, openers = {}, {}
  for i, token in ipairs(tokens) do
    openers[i] = open[#open]
    if nesting.CLOSER[token.text] then
      table.insert(open, token)
    elseif IS_CLOSER[token.text] then
      table.remove(open)
    end
  end
  return openers
end

--- For each closer, how many more of it are wanted than there are.
---@param tokens Token[]
---@return table<string, integer>
local function missing_closers(tokens)
  local lacking = {}
  for _, token in ipairs(tokens) do
    local closer = nesting.CLOSER[token.text] or IS_CLOSER[token.text] and token.text
    if closer then
      lacking[closer] = (lacking[closer] or 0) + (closer == token.text and -1 or 1)
    end
  end
  return lacking
end

---@param opener Token
---@return string
local function unclosed(opener)
  local closer = nesting.CLOSER[opener.text]
  return ("the '%s' on line %d seems to lack its '%s'"):format(opener.text, opener.line, closer)
end

--- Lua notices a bracket too few or too many only far below. The indentation shows where it is.
---@param tokens Token[]
---@return string? advice
function nesting.find_fault(tokens)
  local lacking, openers = missing_closers(tokens), nesting.openers(tokens)
  for i, token in ipairs(tokens) do
    local opener, closes = openers[i], IS_CLOSER[token.text]
    local wanted = opener and nesting.CLOSER[opener.text]
    local depth = opener and token.is_first and token.indent - opener.indent or nil
    local has_left = depth and depth < ((closes or CONTINUES[token.text]) and 0 or 1)
    local mismatched = closes and token.text ~= wanted
    if opener and lacking[wanted] > 0 and (has_left or mismatched) then
      return unclosed(opener)
    elseif closes and lacking[token.text] < 0 and (mismatched or depth and depth > 0) then
      return ("there is one '%s' too many, on line %d or just above"):format(token.text, token.line)
    end
  end
  local last = openers[#tokens]
  return last and lacking[nesting.CLOSER[last.text]] > 0 and unclosed(last) or nil
end

return nesting
