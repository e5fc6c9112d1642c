-- Writes the C file that carries scripts/ inside the binary.
-- Usage: lua5.4 tools/embed.lua OUT.c scripts/FILE.lua...

---@param path string
---@return string
local function read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

local out <close> = assert(io.open(arg[1], "w"))
out:write('#include "script/embedded.h"\n\nconst EmbeddedModule embedded_modules[] = {\n')
for i = 2, #arg do
  local module = arg[i]:gsub("^scripts/", ""):gsub("%.lua$", ""):gsub("/", ".")
  local bytes = read(arg[i]):gsub(".", function(char)
    return char:byte() .. (char == "\n" and ",\n" or ",")
  end)
  out:write(('{"%s", (const unsigned char[]){%s0}},\n'):format(module, bytes))
end
out:write("{0, 0}};\n")
