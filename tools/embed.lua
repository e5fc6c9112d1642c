-- Writes the C file that carries scripts/ inside the binary, without comments or spare spaces.
-- Usage: lua5.4 tools/embed.lua OUT.c scripts/FILE.lua...
local tokens_of = dofile "scripts/animd/diagnostics/tokens.lua"

---@param path string
---@return string
local function read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

---@param before Token
---@param after Token
---@return boolean
local function would_merge(before, after)
  local pair = before.text:sub(-1) .. after.text:sub(1, 1)
  return (pair:find("^[%w_][%w_]") or pair:find("^%.[%d.]")) ~= nil or pair == "--" or pair == "[["
    or pair == ">=" or (before.kind == "number" and pair:sub(2) == ".")
end

--- Every token stays on its line, so errors name the same places.
---@param text string
---@return string
local function minify(text)
  local parts, line, before = {}, 1, nil
  for _, token in ipairs(tokens_of(text)) do
    local gap = ("\n"):rep(token.line - line)
    parts[#parts + 1] = gap == "" and before and would_merge(before, token) and " " or gap
    parts[#parts + 1] = token.text
    line, before = token.line + select(2, token.text:gsub("\n", "")), token
  end
  local short = table.concat(parts)
  local compiled = string.dump(assert(load(text, "=")))
  assert(not before or string.dump(assert(load(short, "="))) == compiled, "the code has changed")
  return short
end

local out <close> = assert(io.open(arg[1], "w"))
out:write('#include "script/embedded.h"\n\nconst EmbeddedModule embedded_modules[] = {\n')
for i = 2, #arg do
  local module = arg[i]:gsub("^scripts/", ""):gsub("%.lua$", ""):gsub("/", ".")
  local bytes = minify(read(arg[i])):gsub(".", function(char)
    return char:byte() .. (char == "\n" and ",\n" or ",")
  end)
  out:write(('{"%s", (const unsigned char[]){%s0}},\n'):format(module, bytes))
end
out:write("{0, 0}};\n")
