-- A script's globals. None can be assigned, so one that is not there is a mistake. The exception is
-- a library, which is a module that makes no mention of animd: it loads as it would in any Lua.
local declare = require "animd.common.declare"
local library = require "animd.sandbox.library"
local source = require "animd.common.source"

local globals = {}

--- The paths of the libraries.
---@type table<string, boolean>
globals.libraries = {}

--- Those that libraries have assigned.
---@type table<string, boolean>
globals.defined = {}

--- Other Luas have these, and portable code asks whether they are there.
local LEFT_OUT = {}
for name in ([[arg bit bit32 collectgarbage coroutine debug dofile ffi getfenv io jit load loadfile
  loadstring module newproxy os package setfenv unpack warn]]):gmatch("%w+") do
  LEFT_OUT[name] = true
end

local REQUIRE = 'begin the file with: local anim = require "animd"'
local IN_CALLBACK = "it is an argument of a callback, as in function(%s) ... end"

local ADVICE = {
  anim = REQUIRE,
  animd = REQUIRE,
  actor = IN_CALLBACK:format "actor",
  dt = IN_CALLBACK:format "actor, dt",
  world = IN_CALLBACK:format "world" .. ", and an actor has actor.world",
  self = "a callback's first argument is its actor",
  this = "a callback's first argument is its actor",
  True = "write true",
  False = "write false",
  None = "write nil",
  null = "write nil",
  Vector3 = "write { x, y, z } or anim.vec3(x, y, z)",
  Quaternion = "write anim.turn(degrees, axis) or anim.quat(x, y, z, w)",
  Time = "on_tick is given dt, and the world has `time`",
}

---@param name any
---@return boolean
function globals.is_known(name)
  return rawget(library, name) ~= nil or LEFT_OUT[name] == true
end

---@param name any
---@return string
function globals.undefined(name)
  local advice = ADVICE[name]
    or rawget(require "animd", name)
      and ("write anim.%s, or put it in quotes if it is a name"):format(name)
    or "put it in quotes if it is a name, or else declare it above with `local`; "
      .. "what must last goes in actor.vars or world.vars"
  return ("there is no local or global '%s'; %s"):format(name, advice)
end

---@param name any
---@return string
function globals.assigned(name)
  local advice = "make it local, or keep what must last in actor.vars or world.vars"
  return ("cannot assign the global '%s'; %s"):format(name, advice)
end

--- Many libraries are written for Lua 5.1, so the first brings what later versions have renamed.
---@param path string
function globals.add_library(path)
  globals.libraries[path] = true
  rawset(library, "unpack", rawget(library, "unpack") or table.unpack)
  library.math.atan2 = library.math.atan2 or math.atan
  library.math.pow = library.math.pow or function(x, y)
    return x ^ y
  end
  library.math.log10 = library.math.log10 or function(x)
    return math.log(x, 10)
  end
end

---@param code { source: string }
---@return boolean
local function is_loading_library(code)
  return declare.script.open and globals.libraries[code.source:sub(2)] == true
end

---@param index any
---@return table
local function unassignable(index)
  return setmetatable({}, {
    __index = index,
    __metatable = "globals",
    __newindex = function(_, name, value)
      if not is_loading_library(debug.getinfo(2, "S")) then
        error(globals.assigned(name), 2)
      end
      rawset(library, name, value)
      globals.defined[name] = true
    end,
  })
end

--- The ways to ask whether there is a global, with @ for its name.
local QUESTIONS = {
  "@%s+or%f[^%w_]",
  "@%s+and%f[^%w_]",
  "@%s*[=~]=%s*nil",
  "@%s*[=~]=%s*false",
  "if%s+@%s+then",
  "not%s+@",
  "type%s*%(%s*@%s*%)",
}

--- Whether the code that reads a global allows for its absence, as in `level or 1`.
---@param name any
---@param path string
---@param line_number integer
---@return boolean
function globals.is_asked_for(name, path, line_number)
  local line = source.line(path, line_number) .. " "
  local word = "%f[%w_]" .. tostring(name):gsub("%p", "%%%0") .. "%f[^%w_]"
  for _, question in ipairs(QUESTIONS) do
    if line:find((question:gsub("@", { ["@"] = word }))) then
      return true
    end
  end
  return false
end

-- `loop = False` and `on = jump` would otherwise be settings that were never given.
setmetatable(library, {
  __index = function(_, name)
    local reader = declare.script.open and not LEFT_OUT[name] and debug.getinfo(2, "Sl")
    if not reader or is_loading_library(reader) and not ADVICE[name] then
      return nil
    elseif not globals.is_asked_for(name, reader.source:sub(2), reader.currentline) then
      error(globals.undefined(name), 2)
    end
  end,
})

globals.environment = unassignable(library)

-- By this, a script can ask whether there is a global.
library._G = unassignable(function(_, name)
  return rawget(library, name)
end)

return globals
