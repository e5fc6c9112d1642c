-- Finds state that callbacks keep in upvalues or module tables, which no hash, snapshot or reload
-- knows of. Plain assignments show in the compiled code; the rest show when a value has changed.
local bytecode = require "animd.sandbox.bytecode"
local globals = require "animd.sandbox.globals"
local library = require "animd.sandbox.library"
local native = require "animd.common.native"

local hidden_state = {}

local MAX_WATCHED = 20000
local WARNING = "%s: '%s' holds state between ticks; it is lost on a reload and left out of the "
  .. "hash, so keep it in actor.vars or world.vars"

---@class Watched
---@field name string
---@field where string
---@field changed fun(): boolean

local warned = {}

---@param watched { name: string, where: string }
local function warn(watched)
  local message = WARNING:format(watched.where, watched.name)
  if not warned[message] then
    warned[message] = true
    native.warn(message)
  end
end

---@param a any
---@param b any
---@return boolean
local function differ(a, b)
  return not rawequal(a, b) and (a == a or b == b)
end

---@param object table
---@return fun(): boolean
local function table_watcher(object)
  local before, size = {}, 0
  for key, value in native.raw_next, object do
    before[key], size = value, size + 1
  end
  return function()
    local now = 0
    for key, value in native.raw_next, object do
      now = differ(before[key], value) and -math.huge or now + 1
    end
    return now ~= size
  end
end

--- Warns at once of what the code of `callbacks` shows. The function returned warns of changes.
---@param callbacks function[]
---@return fun()
function hidden_state.watch(callbacks)
  local watched, seen = {}, {} ---@type Watched[], table<any, boolean>
  local visit

  local function visit_function(fn, info)
    local where = ("%s:%d"):format(info.source:sub(2), info.linedefined)
    local assigned = bytecode.assigned_upvalues(bytecode.read(fn))
    for i = 1, info.nups do
      local name, value = debug.getupvalue(fn, i)
      local upvalue = { name = name, where = where }
      function upvalue.changed()
        return differ(value, (select(2, debug.getupvalue(fn, i))))
      end
      if assigned[i] and name ~= "_ENV" then
        warn(upvalue)
      end
      table.insert(watched, upvalue)
      visit(value, name, where)
    end
  end

  function visit(value, name, where)
    local kind = type(value)
    if kind ~= "function" and kind ~= "table" or seen[value] or #watched > MAX_WATCHED then
      return
    end
    seen[value] = true
    local info = kind == "function" and debug.getinfo(value, "Su")
    if info and info.source:sub(1, 1) == "@" then
      visit_function(value, info)
    elseif kind == "table" and type(getmetatable(value)) ~= "string" then
      table.insert(watched, { name = name, where = where, changed = table_watcher(value) })
      for _, item in native.raw_next, value do
        visit(item, name, where)
      end
    end
  end

  for _, callback in ipairs(callbacks) do
    visit(callback)
  end
  for name, where in pairs(globals.defined) do
    visit(rawget(library, name), name, where)
  end
  return function()
    for _, item in ipairs(watched) do
      if item.changed() then
        warn(item)
      end
    end
  end
end

return hidden_state
