-- Prints the C table of methods that src/rpc/method.h declares.
-- Usage: lua5.4 tools/protocol/method_table.lua
local openrpc = require "tools.protocol.openrpc"

local ARG_TYPES = {
  string = "ARG_TEXT", boolean = "ARG_BOOL", number = "ARG_NUMBER", integer = "ARG_INTEGER",
  object = "ARG_OBJECT", ["3 number"] = "ARG_VECTOR", ["4 number"] = "ARG_QUATERNION",
  ["any string"] = "ARG_TEXTS", ["any object"] = "ARG_OBJECTS",
}

---@param param table
---@return string
local function arg_type(param)
  local schema = openrpc.resolve(param.schema)
  local name = schema.type
  if name == "array" then
    local length = schema.minItems == schema.maxItems and schema.minItems or "any"
    name = length .. " " .. openrpc.resolve(schema.items).type
  end
  return not name and "ARG_ANY" or assert(ARG_TYPES[name], "no ArgType fits " .. param.name)
end

---@param method table
---@return string
local function kind(method)
  if openrpc.takes_shared(method, "tick") then return "CHANGES_WORLD" end
  if method["x-compiles-script"] then return "NEEDS_RECOMPILE" end
  return openrpc.takes_shared(method, "world") and "NEEDS_WORLD" or "NEEDS_NOTHING"
end

print('#include "rpc/method.h"\n')
local rows = {}
for _, method in ipairs(openrpc.document.methods) do
  local id = method.name:gsub("%.", "_")
  local role = assert(method["x-role"], method.name .. " has no x-role")
  print(("static const Arg %s_args[] = {"):format(id))
  for _, each in ipairs(method.params) do
    local param = openrpc.resolve(each)
    print(('    {"%s", %s, %s},'):format(param.name, arg_type(param), param.required == true))
  end
  print("    {0}};")
  local row = ('.name = "%s", .needs = %s, .role = ACCESS_%s, .args = %s_args'):format(
    method.name, kind(method), role:upper(), id)
  if method["x-fleet-only"] then
    print(("const Method method_%s = {%s};"):format(id, row))
  elseif openrpc.takes_shared(method, "tick") then
    rows[#rows + 1] = ("    {%s, .input = INPUT_%s},\n"):format(row, id:upper())
  else
    print(("MethodHandler handle_%s;"):format(id))
    rows[#rows + 1] = ("    {%s, .handle = handle_%s},\n"):format(row, id)
  end
end
print(("\nconst Method method_table[] = {\n%s    {0}};"):format(table.concat(rows)))
