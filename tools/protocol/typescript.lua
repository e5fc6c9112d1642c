-- Prints clients/js/src/protocol.ts.
-- Usage: lua5.4 tools/protocol/typescript.lua
local openrpc = require "tools.protocol.openrpc"
local document = openrpc.document

-- An array of a fixed length is a tuple up to this one, which is a quaternion's.
local MAX_TUPLE = 4

---@type fun(schema: table, indent: string): string
local type_of

---@param text string?
---@param indent string
---@return string
local function comment(text, indent)
  return text and ("%s/** %s */\n"):format(indent, text) or ""
end

--- Members are shaped like OpenRPC's params: `name`, `summary`, `required` and `schema`.
---@param members table[]
---@param indent string
---@return string
local function object_of(members, indent)
  if #members == 0 then return "Record<string, never>" end
  local lines, inner = {}, indent .. "  "
  for _, each in ipairs(members) do
    local member = openrpc.resolve(each)
    lines[#lines + 1] = ("%s%s%s%s: %s;\n"):format(
      comment(member.summary or member.schema.description, inner), inner, member.name,
      member.required and "" or "?", type_of(member.schema, inner))
  end
  return "{\n" .. table.concat(lines) .. indent .. "}"
end

---@param schema table
---@param indent string
---@return string
local function object_type(schema, indent)
  if not schema.properties then
    return ("Record<string, %s>"):format(type_of(schema.additionalProperties or {}, indent))
  end
  local members, required = {}, {}
  for _, name in ipairs(schema.required or {}) do required[name] = true end
  for i, name in ipairs(openrpc.keys(schema.properties)) do
    members[i] = { name = name, required = required[name], schema = schema.properties[name] }
  end
  return object_of(members, indent)
end

---@param schema table
---@param indent string
---@return string
local function array_type(schema, indent)
  local item, length = type_of(schema.items, indent), schema.maxItems
  if length and length == schema.minItems and length <= MAX_TUPLE then
    return "[" .. item:rep(length, ", ") .. "]"
  end
  return item:gsub("%b{}", ""):find("|") and "(" .. item .. ")[]" or item .. "[]"
end

function type_of(schema, indent)
  local _, name = openrpc.resolve(schema)
  if name then return name end
  local choices = schema.enum or schema.oneOf or type(schema.type) == "table" and schema.type
  if choices then
    local types = {}
    for i, choice in ipairs(choices) do
      types[i] = schema.enum and ("%q"):format(choice)
        or type_of(schema.oneOf and choice or { type = choice }, indent)
    end
    return table.concat(types, " | ")
  end
  if schema.type == "object" then return object_type(schema, indent) end
  if schema.type == "array" then return array_type(schema, indent) end
  return schema.type == "integer" and "number" or schema.type or "Json"
end

print([[
// Generated from protocol/openrpc.json by `make protocol`. Do not edit.

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
]])
for _, name in ipairs(openrpc.keys(document.components.schemas)) do
  local schema = document.components.schemas[name]
  print(("%sexport type %s = %s;\n"):format(comment(schema.description, ""), name,
    type_of(schema, "")))
end

print("/** Each is `[params, result]`. */\nexport interface Methods {")
for _, method in ipairs(document.methods) do
  print(('%s  "%s": [%s, %s];'):format(comment(method.summary, "  "), method.name,
    object_of(method.params, "  "), type_of(method.result.schema, "  ")))
end

print("}\n\n/** The params of each. */\nexport interface Notifications {")
for _, each in ipairs(document["x-notifications"]) do
  print(('%s  "%s": %s;'):format(comment(each.summary, "  "), each.name,
    type_of(each.params, "  ")))
end

print("}\n\n/** Those that need no control token. */\nexport const WATCHING_METHODS = new Set([")
for _, method in ipairs(document.methods) do
  if method["x-role"] ~= "control" then print(('  "%s",'):format(method.name)) end
end
print("]);")
