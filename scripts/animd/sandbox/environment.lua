-- The globals that a user's script sees, and its `require`.
local check = require "animd.compiler.check"
local declare = require "animd.compiler.declare"
local library = require "animd.sandbox.library"
local native = require "animd.compiler.native"
local source = require "animd.compiler.source"

local environment = {}

local PUBLIC_MODULES = { ["animd"] = true, ["animd.behaviours"] = true }
local LOADING = {}

local globals = setmetatable({}, {
  __index = library,
  __metatable = "globals",
  __newindex = function(_, name)
    local advice = "make it local, or keep what must last in actor.vars or world.vars"
    error(("cannot assign the global '%s'; %s"):format(name, advice), 2)
  end,
})

---@param path string
---@param problem string Lua's message, which may have cut the path short.
---@return string
local function syntax_error(path, problem)
  local message = path .. (problem:match("^.-(:%d+:.*)$") or (":1: " .. problem))
  if problem:find("near '<\\%d+>'$") then
    return message .. "; a special character, such as a curly quote or a no-break space, "
      .. "can only be in a string or a comment"
  end
  return message
end

---@param text string
---@param path string
---@param ... any
---@return any
local function run(text, path, ...)
  if text:sub(1, 4):find("\0", 1, true) then
    error(path .. ":1: this is not a Lua script in UTF-8; if it is UTF-16, save it as UTF-8", 0)
  end
  -- Editors add a byte-order mark, and people a #! line. Neither may shift the line numbers.
  text = text:gsub("^\239\187\191", ""):gsub("^#[^\r\n]*", "")
  source.remember(path, text)
  local chunk, problem = load(text, "@" .. path, "t", globals)
  if not chunk then
    ---@cast problem -nil
    error(syntax_error(path, problem), 0)
  end
  return (chunk(...))
end

local modules = {}

---@param name string
---@return any
function library.require(name)
  if PUBLIC_MODULES[name] then
    return (require(name))
  elseif modules[name] == LOADING then
    error(("module '%s' requires itself, directly or through others"):format(name), 2)
  elseif modules[name] ~= nil then
    return modules[name]
  elseif not check.text(name) then
    error("require needs a module's name", 2)
  elseif not declare.script.open then
    error(("require '%s' at the top of the script, not in a callback"):format(name), 2)
  end
  local text, path = native.read_module(name)
  if not text then
    error(path, 2)
  end
  modules[name] = LOADING
  local module = run(text, path, name, path)
  modules[name] = module == nil or module
  return modules[name]
end

library._G = globals

---@param path string
function environment.run_script(path)
  local text, problem = native.read_script(path)
  if not text then
    error(problem, 0)
  end
  native.call_watched(run, text, path)
end

return environment
