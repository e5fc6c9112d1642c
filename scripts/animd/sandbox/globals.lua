-- A script's globals. None can be assigned, so one that is not there is a mistake. The exception is
-- a library, which is a module that makes no mention of animd: it loads as it would in any Lua.
local declare = require "animd.compiler.declare"
local library = require "animd.sandbox.library"
local source = require "animd.compiler.source"

local globals = {}

--- The paths of the libraries.
---@type table<string, boolean>
globals.libraries = {}

--- Those that libraries have assigned, with the place of each.
---@type table<string, string>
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
    or rawget(require "animd", name) and ("write anim.%s"):format(name)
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
      local writer = debug.getinfo(2, "Sl")
      if not is_loading_library(writer) then
        error(globals.assigned(name), 2)
      end
      rawset(library, name, value)
      globals.defined[name] = ("%s:%d"):format(writer.source:sub(2), writer.currentline)
    end,
  })
end

--- The ways to ask whether there is a global, with @ for its name.
local QUESTIONS = {
  "@%s+or%f[^%w_]",
  "@%s+and%f[^%w_]",
  "@%s*[=~]=%s*nil",
  "if%s+@%s+then",
  "not%s+@",
  "type%s*%(%s*@%s*%)",
}

--- Whether the code that reads a global allows for its absence, as in `level or 1`.
---@param name any
---@param reader { source: string, currentline: integer }
---@return boolean
local function is_asked_for(name, reader)
  local line = source.line(reader.source:sub(2), reader.currentline) .. " "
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
    local is_needed = reader and (ADVICE[name] or not is_loading_library(reader))
    if reader and is_needed and not is_asked_for(name, reader) then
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
