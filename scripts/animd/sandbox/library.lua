-- The standard library as scripts get it: nothing that reaches outside, and nothing whose result
-- differs between runs. `pairs`, `next` and `math` are made so in C.

---@type table<string, any>
local library = {}

---@param from table
---@return table
local function copy(from)
  local to = {}
  for key, value in pairs(from) do
    to[key] = value
  end
  return to
end

---@param a any
---@param b any
---@return boolean
local function less(a, b)
  return a < b
end

--- A merge sort, which keeps ties in order. Lua's own picks its pivots by the clock.
---@param list any[]
---@param before? fun(a: any, b: any): boolean
local function stable_sort(list, before)
  before = before or less
  local count = #list
  local from, to, width = table.move(list, 1, count, 1, {}), {}, 1
  while width < count do
    for start = 1, count, 2 * width do
      local middle = math.min(start + width, count + 1)
      local stop = math.min(middle + width, count + 1)
      local left, right = start, middle
      for i = start, stop - 1 do
        if right < stop and (left >= middle or before(from[right], from[left])) then
          to[i], right = from[right], right + 1
        else
          to[i], left = from[left], left + 1
        end
      end
    end
    from, to, width = to, from, 2 * width
  end
  table.move(from, 1, count, 1, list)
end

local HAS_ADDRESS = { table = true, ["function"] = true, userdata = true }

--- As tostring, without the address.
---@param value any
---@return string
local function to_text(value)
  local kind, meta = type(value), debug.getmetatable(value)
  if HAS_ADDRESS[kind] and not (meta and meta.__tostring) then
    return meta and type(meta.__name) == "string" and meta.__name or kind
  end
  return value ~= value and "nan" or tostring(value)
end

local plain_format = string.format

---@param pattern string
---@param ... any
---@return string
local function format(pattern, ...)
  if type(pattern) == "string" and pattern:gsub("%%%%", ""):find("%%[-%d]*p") then
    error("%p would show an address, which differs from run to run", 2)
  end
  local values = table.pack(...)
  for i = 1, values.n do
    if HAS_ADDRESS[type(values[i])] then
      values[i] = to_text(values[i])
    end
  end
  local formatted, result = pcall(plain_format, pattern, table.unpack(values, 1, values.n))
  return formatted and result or error(result, 2)
end

-- The compiler sorts with this too, and strings find their methods in this very table.
rawset(table, "sort", stable_sort)
rawset(string, "format", format)
rawset(string, "dump", nil)
debug.getmetatable("").__metatable = "string"

for _, name in ipairs {
  "_VERSION", "assert", "error", "getmetatable", "ipairs", "next", "pairs", "pcall", "rawequal",
  "rawget", "rawlen", "select", "tonumber", "type", "xpcall",
} do
  library[name] = _G[name]
end
library.math, library.string = copy(math), copy(string)
library.table, library.utf8 = copy(table), copy(utf8)
library.tostring = to_text

---@param ... any
function library.print(...)
  local texts = table.pack(...)
  for i = 1, texts.n do
    texts[i] = to_text(texts[i])
  end
  print(table.concat(texts, " "))
end

---@param object table
---@param meta? table
---@return table
function library.setmetatable(object, meta)
  if type(meta) == "table" and (rawget(meta, "__gc") or rawget(meta, "__mode")) then
    error("__gc and __mode depend on when garbage is collected, so scripts cannot use them", 2)
  end
  local done, problem = pcall(setmetatable, object, meta)
  return done and object or error(problem, 2)
end

---@param object table
---@param key any
---@param value any
---@return table
function library.rawset(object, key, value)
  if type(getmetatable(object)) == "string" then
    error(("rawset cannot be used on %s"):format(getmetatable(object)), 2)
  end
  return rawset(object, key, value)
end

return library
