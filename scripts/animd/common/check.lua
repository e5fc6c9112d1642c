-- Checks on what a script wrote. Each failure names the file and line, and ends the load.
local declare = require "animd.common.declare"
local native = require "animd.common.native"
local source = require "animd.common.source"

local check = {}

--- Gives the value, normalised; or nil, and what it should have been.
---@alias Checker fun(value: any): any, string?

local LARGEST = 1e15

---@param place Declaration
---@param word any What the message is about, as it is spelt in the script.
---@param format string
---@param ... any
---@return string
function check.message(place, word, format, ...)
  local subject = place.name and ("%s '%s'"):format(place.kind, place.name) or place.kind
  return ("%s:%d: %s: " .. format):format(place.file, source.line_of(place, word), subject, ...)
end

---@param place Declaration
---@param word any
---@param format string
---@param ... any
function check.fail(place, word, format, ...)
  error(check.message(place, word, format, ...), 0)
end

--- The same declaration, but at the line of `entry`, if that knows its own.
---@param place Declaration
---@param entry any
---@return Declaration
function check.at(place, entry)
  local own = declare.is(entry) and entry or place
  return { kind = place.kind, name = place.name, file = own.file, line = own.line }
end

---@param place Declaration
---@param what string
---@param name any
---@param known string[]
function check.unknown(place, what, name, known)
  check.fail(place, name, "%s", native.report_name(known, what, tostring(name)))
end

local LONGEST_SHOWN = 4

--- A short list is shown in full, since the mistake is often in its length.
---@param value any
---@param is_inner? boolean
---@return string
function check.show(value, is_inner)
  if declare.is(value) then
    return value.name and ("%s '%s'"):format(value.kind, value.name) or value.kind
  elseif type(value) == "string" then
    return ('"%s"'):format(value)
  elseif type(value) == "table" and not is_inner and rawlen(value) > 0 then
    local items = {}
    for i = 1, math.min(rawlen(value), LONGEST_SHOWN + 1) do
      items[i] = i > LONGEST_SHOWN and "..." or check.show(rawget(value, i), true)
    end
    return ("{ %s }"):format(table.concat(items, ", "))
  elseif type(value) == "table" or type(value) == "function" then
    return "a " .. type(value)
  end
  return tostring(value)
end

---@param map table
---@return any[]
function check.keys_of(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  return keys
end

--- Runs one checker.
---@param place Declaration
---@param what string
---@param value any
---@param checker Checker
---@return any
function check.that(place, what, value, checker)
  local tidy, wanted = checker(value)
  if wanted then
    check.fail(place, what, "%s must be %s, not %s", what, wanted, check.show(value))
  end
  return tidy
end

---@param value any
---@return boolean
local function is_plain_table(value)
  return type(value) == "table" and not declare.is(value)
end

--- Checks a declaration's settings, or those of `body` if given.
---@param place Declaration
---@param checkers table<string, Checker>
---@param has_entries? boolean Whether it may have list entries too.
---@param body? any
---@return table<string, any> fields, any[] entries
function check.fields(place, checkers, has_entries, body)
  body, place.is_read = body == nil and place.body or body, true
  if body ~= nil and not is_plain_table(body) then
    check.fail(place, nil, "expected a table in { }, not %s", check.show(body))
  end
  local fields, entries = {}, {}
  for key, value in pairs(body or {}) do
    if math.type(key) ~= "integer" then
      if not next(checkers) and has_entries then
        local advice = "a list here has `%s` in it; is there a comma too many before its {?"
        check.fail(place, key, advice, key)
      elseif not checkers[key] then
        check.fail(place, key, "%s", declare.report(place.kind, "key", key, checkers))
      end
      fields[key] = check.that(place, key, value, checkers[key])
    elseif not has_entries then
      local advice = type(value) == "table" and "is a comma or a } missing above it?"
        or "write key = value"
      check.fail(place, value, "%s is out of place; %s", check.show(value), advice)
    elseif key ~= #entries + 1 then
      check.fail(place, nil, "entry %d is nil; is a name misspelt?", #entries + 1)
    else
      entries[key] = value
    end
  end
  return fields, entries
end

--- The entries of a table that may have nothing else.
---@param place Declaration
---@param list any
---@return any[]
function check.entries(place, list)
  return (select(2, check.fields(place, {}, true, list)))
end

---@param place Declaration
---@param fields table<string, any>
---@param key string
---@return any
function check.required(place, fields, key)
  if fields[key] == nil then
    check.fail(place, nil, "needs `%s`", key)
  end
  return fields[key]
end

---@param value any
---@return boolean
local function is_tree(value)
  return declare.is(value, "clip") or declare.is(value) and value.kind:find("^blend") ~= nil
end

---@param words string[]
---@param conjunction string
---@return string
local function listed(words, conjunction)
  local others = table.concat(words, ", ", 1, #words - 1)
  return #words > 1 and ("%s %s %s"):format(others, conjunction, words[#words]) or words[1]
end

--- Sorts entries by their kind. Lists of them are spliced in, so that a function can make several.
---@param place Declaration
---@param entries any[]
---@param kinds string[]
---@return table<string, Declaration[]>
function check.sort_entries(place, entries, kinds)
  local sorted = {}
  for _, kind in ipairs(kinds) do
    sorted[kind] = {}
  end
  local function add(list)
    for _, entry in ipairs(list) do
      if is_plain_table(entry) then
        add(check.entries(place, entry))
      elseif declare.is(entry) and sorted[entry.kind] then
        table.insert(sorted[entry.kind], entry)
      else
        local at = check.at(place, entry)
        local advice = place.kind == "state" and is_tree(entry) and "; write play = before it"
          or declare.is(entry, "state") and "; put it in an anim.layer"
          or ""
        local allowed = listed(kinds, "and")
        check.fail(at, nil, "holds %s entries, not %s%s", allowed, check.show(entry), advice)
      end
    end
  end
  add(entries)
  return sorted
end

--- Checks the names of declarations that share one scope, and lists them.
---@param declarations Declaration[]
---@return string[]
function check.unique_names(declarations)
  local names, seen = {}, {}
  for i, declaration in ipairs(declarations) do
    local name = check.that(declaration, "its name", declaration.name, check.name)
    if seen[name] then
      check.fail(declaration, nil, "the name is taken at %s:%d", seen[name].file, seen[name].line)
    end
    names[i], seen[name] = name, declaration
  end
  return names
end

---@param wanted string
---@param accepts fun(value: any): any
---@return Checker
function check.where(wanted, accepts)
  return function(value)
    if accepts(value) then
      return value
    end
    return nil, wanted
  end
end

---@param low number
---@param high number
---@param wanted? string
---@return Checker
function check.range(low, high, wanted)
  return check.where(wanted or ("a number from %g to %g"):format(low, high), function(value)
    return type(value) == "number" and value >= low and value <= high
  end)
end

---@param ... string
---@return Checker
function check.one_of(...)
  local choices, quoted = { ... }, {}
  for i, choice in ipairs(choices) do
    quoted[i] = check.show(choice)
  end
  return check.where(listed(quoted, "or"), function(value)
    for _, choice in ipairs(choices) do
      if value == choice then
        return true
      end
    end
  end)
end

--- A list of just `count` values that each pass `checker`.
---@param count integer
---@param checker Checker
---@param wanted string
---@return Checker
function check.tuple(count, checker, wanted)
  return check.where(wanted, function(value)
    local fits = is_plain_table(value) and #check.keys_of(value) == count
    for i = 1, count do
      fits = fits and value[i] ~= nil and not select(2, checker(value[i]))
    end
    return fits
  end)
end

check.any = check.where("something", function(value)
  return value ~= nil
end)
check.boolean = check.where("true or false", function(value)
  return type(value) == "boolean"
end)
check.callback = check.where("a function", function(value)
  return type(value) == "function"
end)
check.table = check.where("a table", is_plain_table)
check.text = check.where("a string", function(value)
  return type(value) == "string" and not value:find("\0", 1, true)
end)
check.name = check.where("a name of 1 to 255 bytes of UTF-8", function(value)
  return check.text(value) and #value >= 1 and #value <= 255 and utf8.len(value)
end)
check.number = check.range(-LARGEST, LARGEST, "a finite number")
check.whole = check.where("a whole number", function(value)
  return check.number(value) and value % 1 == 0
end)
check.seconds = check.range(0, 1e9, "a number of seconds, 0 or more")
check.condition = check.where(
  "like { grounded = true, speed = anim.above(2) }, or a function",
  function(value)
    return check.table(value) and value[1] == nil or check.callback(value)
  end
)

---@param low integer
---@param high integer
---@return Checker
function check.count(low, high)
  return check.where(("a whole number from %d to %d"):format(low, high), function(value)
    return check.whole(value) and value >= low and value <= high
  end)
end

--- A name, or a list of them. Gives a list.
---@type Checker
function check.names(value)
  local list = check.table(value) or { value }
  local _, wanted = check.tuple(#list, check.name, "a name, or a list of names")(list)
  if wanted then
    return nil, wanted
  end
  return check.list(table.move(list, 1, #list, 1, {})), nil
end

local three_numbers = check.tuple(3, check.number, "a vector { x, y, z }")

---@type Checker
function check.vector(value)
  local named = native.is_vec3(value) or is_plain_table(value) and value.x ~= nil
  return three_numbers(named and { value.x, value.y, value.z } or value)
end

local four_numbers = check.tuple(4, check.number, "")

--- Gives a quaternion of unit length.
---@type Checker
function check.rotation(value)
  local read, q = pcall(native.quat, value)
  local finite = read and four_numbers { q.x, q.y, q.z, q.w }
  local length = finite and math.sqrt(q.x ^ 2 + q.y ^ 2 + q.z ^ 2 + q.w ^ 2)
  if not length or length == 0 then
    return nil, "a quaternion, such as anim.turn(45)"
  end
  return native.quat(q.x / length, q.y / length, q.z / length, q.w / length)
end

--- Packs a declaration's `vars`.
---@param place Declaration
---@param vars? table
---@return string
function check.vars(place, vars)
  local packed, result = pcall(native.pack, vars or {})
  if not packed then
    check.fail(place, "vars", "%s", result)
  end
  return result
end

--- Marks a list, so that it is one in JSON even when it is empty.
---@generic T: table
---@param list T
---@return T
function check.list(list)
  return setmetatable(list, { __list = true })
end

return check
