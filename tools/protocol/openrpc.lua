-- Reads protocol/openrpc.json, the one description of the methods, for the generators beside this
-- file. It has its own JSON reader because `make` needs only plain Lua.
local openrpc = {}

local ESCAPES = { b = "\b", f = "\f", n = "\n", r = "\r", t = "\t" }
local WORDS = { ["true"] = true, ["false"] = false, null = {} }

---@type table<table, string[]>
local keys_in_order = {}

---@param text string
---@param at integer
---@return any value
---@return integer after
local function parse(text, at)
  local first, after = text:match("^%s*(.)()", at)
  if first == '"' then
    local value = ""
    while true do
      local plain, stop, next_at = text:match('^([^"\\]*)(.)()', after)
      if stop == '"' then return value .. plain, next_at end
      local escaped = text:sub(next_at, next_at)
      assert(escaped ~= "u", "write the character itself, not \\u")
      value, after = value .. plain .. (ESCAPES[escaped] or escaped), next_at + 1
    end
  elseif first == "[" or first == "{" then
    local value, keys = {}, {}
    keys_in_order[value] = keys
    while not text:match("^%s*[]}]", after) do
      local item
      item, after = parse(text, text:match("^%s*,()", after) or after)
      if first == "[" then
        value[#value + 1] = item
      else
        keys[#keys + 1] = item
        value[item], after = parse(text, assert(text:match("^%s*:()", after), "no ':' after a key"))
      end
    end
    return value, text:match("^%s*.()", after)
  end
  local word, next_at = text:match("^%s*([%w.+-]*)()", at)
  local value = tonumber(word) or WORDS[word]
  assert(value ~= nil, "no JSON value at byte " .. at)
  return value, next_at
end

local file <close> = assert(io.open("protocol/openrpc.json"))
openrpc.document = parse(file:read("a"), 1)

--- An object's keys, in the document's order.
---@param object table?
---@return string[]
function openrpc.keys(object)
  return keys_in_order[object] or {}
end

--- What a `$ref` refers to, and its name. Any other value is returned as it is.
---@param value table
---@return table
---@return string?
function openrpc.resolve(value)
  if not value["$ref"] then return value end
  local kind, name = value["$ref"]:match("^#/components/(%w+)/(%w+)$")
  return assert(openrpc.document.components[kind][name], value["$ref"]), name
end

--- Whether a method has the shared param `name`, such as "world" or "tick".
---@param method table
---@param name string
---@return boolean
function openrpc.takes_shared(method, name)
  for _, param in ipairs(method.params) do
    if select(2, openrpc.resolve(param)) == name then return true end
  end
  return false
end

return openrpc
