-- Prints docs/protocol.md, with its table of methods written anew.
-- Usage: lua5.4 tools/protocol/manual.lua
local openrpc = require "tools.protocol.openrpc"

local HEADING = "| Method | Role | Params | |\n|---|---|---|---|\n"

local rows = {}
for i, method in ipairs(openrpc.document.methods) do
  local params = {}
  for _, each in ipairs(method.params) do
    local param, shared = openrpc.resolve(each)
    if shared ~= "world" then
      params[#params + 1] = (param.required and "**`%s`**" or "`%s`"):format(param.name)
    end
  end
  rows[i] = ("| `%s` | %s | %s | %s |\n"):format(method.name, method["x-role"],
    table.concat(params, ", "), method.summary)
end

local file <close> = assert(io.open("docs/protocol.md"))
local page = file:read("a")
local start = assert(page:find(HEADING, 1, true), "the page has no table of methods")
local _, finish = assert(page:find("\n\n", start, true))
io.write(page:sub(1, start - 1), HEADING, table.concat(rows), page:sub(finish))
