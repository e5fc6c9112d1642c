-- The text of the user's files. Lua knows only the line on which a declaration starts, so that of a
-- mistake inside it is found by reading.
local source = {}

--- By path, with every line ending in \n.
---@type table<string, string>
local texts = {}
source.texts = texts

---@param path string
---@param text string
function source.remember(path, text)
  texts[path] = text:gsub("\r\n?", "\n") .. "\n"
end

---@param path string
---@param number integer
---@return string # Empty if there is no such.
function source.line(path, number)
  for line in (texts[path] or ""):gmatch("([^\n]*)\n") do
    number = number - 1
    if number == 0 then
      return line
    end
  end
  return ""
end

--- How many more braces `code` opens than it closes.
---@param code string
---@return integer
local function opened_by(code)
  return select(2, code:gsub("{", "")) - select(2, code:gsub("}", ""))
end

--- The line on which `word` is least deeply nested within the declaration, or else its first.
---@param place Declaration
---@param word any
---@return integer
function source.line_of(place, word)
  if type(word) ~= "string" or not texts[place.file] then
    return place.line
  end
  local pattern = "[^%w_.]" .. word:gsub("%p", "%%%0") .. "[^%w_]"
  local found, found_depth, depth, number = place.line, math.huge, 0, 0
  for line in texts[place.file]:gmatch("([^\n]*)\n") do
    number = number + 1
    if number >= place.line then
      local code = " " .. line:gsub("%-%-.*", "") .. " "
      if number > place.line and depth <= 0 and not code:find("^%s*{") then
        break
      end
      local at = code:find(pattern)
      if at and depth + opened_by(code:sub(1, at)) < found_depth then
        found, found_depth = number, depth + opened_by(code:sub(1, at))
      end
      depth = depth + opened_by(code)
    end
  end
  return found
end

return source
