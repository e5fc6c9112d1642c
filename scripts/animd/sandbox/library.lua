-- The standard library as scripts get it: nothing that reaches outside, and nothing whose result
-- differs between runs. `pairs`, `next` and `math` are made so in C.
local native = require "animd.common.native"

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
  return tostring(value)
end

local plain_format, plain_pack = string.format, string.pack

--- The sign of 0 / 0 depends on the processor.
local NAN = math.abs(0 / 0)

--- Calls one of Lua's own functions with values that are the same on every run and machine.
---@param fn function
---@param pattern string
---@param ... any
---@return boolean, string
local function call_normalized(fn, pattern, ...)
  local values = table.pack(...)
  for i = 1, values.n do
    if HAS_ADDRESS[type(values[i])] then
      values[i] = fn == plain_format and to_text(values[i]) or values[i]
    elseif values[i] ~= values[i] then
      values[i] = NAN
    end
  end
  return pcall(fn, pattern, table.unpack(values, 1, values.n))
end

---@param pattern string
---@param ... any
---@return string
local function format(pattern, ...)
  if type(pattern) == "string" and pattern:gsub("%%%%", ""):find("%%[-%d]*p") then
    error("%p would show an address, which differs from run to run", 2)
  end
  local formatted, result = call_normalized(plain_format, pattern, ...)
  return formatted and result or error(result, 2)
end

--- C's long and size_t have four bytes on some machines.
local FIXED_WIDTH = { l = "i8", L = "I8", T = "I8", s = "s8" }

---@param pattern string Of string.pack.
---@return string
local function fix_widths(pattern)
  return type(pattern) == "string" and pattern:gsub("[lLTs]%d*", FIXED_WIDTH) or pattern
end

---@param pattern string
---@param ... any
---@return string
local function pack(pattern, ...)
  local packed, result = call_normalized(plain_pack, fix_widths(pattern), ...)
  return packed and result or error(result, 2)
end

---@param done boolean
---@param ... any
---@return any ...
local function results_or_raise(done, ...)
  if not done then
    error((...), 2)
  end
  return ...
end

for _, name in ipairs { "unpack", "packsize" } do
  local plain = string[name]
  rawset(string, name, function(pattern, ...)
    return results_or_raise(pcall(plain, fix_widths(pattern), ...))
  end)
end

-- The compiler sorts with this too, and strings find their methods in this very table.
rawset(table, "sort", stable_sort)
rawset(string, "format", format)
rawset(string, "pack", pack)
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

-- What a script adds to `string` becomes a method, but cannot replace one that the compiler uses.
setmetatable(string, { __index = library.string })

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
  if type(meta) == "table" and rawget(meta, "__gc") ~= nil then
    error("__gc depends on when garbage is collected, so scripts cannot use it", 2)
  end
  native.before_write(object)
  -- Lua writes to a `__newindex` table where no barrier sees it.
  native.before_write(type(meta) == "table" and rawget(meta, "__newindex"))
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
  native.before_write(object)
  native.before_write(key == "__newindex" and value)
  return rawset(object, key, value)
end

return library
