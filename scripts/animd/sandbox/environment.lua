-- Runs a user's script, and the modules that it requires.
local check = require "animd.common.check"
local declare = require "animd.common.declare"
local functions = require "animd.common.functions"
local globals = require "animd.sandbox.globals"
local library = require "animd.sandbox.library"
local native = require "animd.common.native"
local source = require "animd.common.source"

local environment = {}

--- The file of each module that the script has required.
---@type table<string, string>
environment.module_paths = {}

local PUBLIC_MODULES = { ["animd"] = true, ["animd.behaviours"] = true }
local LOADING = {}

--- The file that Lua could not read, and the message that was raised for it.
---@type { path: string, problem: string, raised: string }?
local unreadable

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
  local chunk, problem = load(text, "@" .. path, "t")
  if not chunk then
    ---@cast problem -nil
    local raised = path .. (problem:match("^.-(:%d+:.*)$") or (":1: " .. problem))
    unreadable = { path = path, problem = problem, raised = raised }
    error(raised, 0)
  end
  return (native.add_barriers(chunk, text, globals.environment)(...))
end

---@param name string Of a module that has no file.
---@return string?
local function advise_on_module(name)
  if name:lower():find("^animd?%f[.\0]") then
    return native.report_name(check.keys_of(PUBLIC_MODULES), "module", name)
  end
  if name == "coroutine" then
    return "coroutines are left out on purpose, since one cannot be saved or rolled back"
  end
  return name:find("%.lua$") and ("no module '%s'; leave out the .lua"):format(name) or nil
end

local modules = { animd = require "animd" }

--- A module that fails can be required again.
local Attempt = {}
function Attempt:__close()
  if modules[self.name] == LOADING then
    modules[self.name] = nil
  end
end

---@param name string
---@return any
function library.require(name)
  if modules[name] == LOADING then
    error(("module '%s' requires itself, directly or through others"):format(name), 2)
  elseif modules[name] ~= nil then
    return modules[name]
  elseif not check.text(name) then
    error("require needs a module's name", 2)
  elseif not declare.script.open then
    error(("require '%s' at the top of the script, not in a callback"):format(name), 2)
  elseif PUBLIC_MODULES[name] then
    modules[name] = require(name)
    return modules[name]
  end
  local text, path = native.read_module(name)
  if not text and declare.script.predicting then
    return nil -- it is one of the server's own
  elseif not text then
    error(advise_on_module(name) or path, 2)
  end
  if not text:find("animd", 1, true) then
    globals.add_library(path)
  end
  modules[name] = LOADING
  environment.module_paths[name] = path
  local _ <close> = setmetatable({ name = name }, Attempt)
  local module = run(text, path, name, path)
  modules[name] = module == nil or module
  return modules[name]
end

---@param path string
---@param explain fun(path: string, text: string, problem: string): string Rewords a syntax error.
function environment.run_script(path, explain)
  local text, problem = native.read_script(path)
  if not text then
    error(problem, 0)
  end
  local ran, failure = pcall(native.call_watched, run, text, path)
  -- Working out the advice is no part of the script's own time.
  if unreadable and failure == unreadable.raised then
    failure = explain(unreadable.path, source.texts[unreadable.path], unreadable.problem)
  end
  if not ran then
    error(failure, 0)
  end
end

--- Notes what callbacks can reach, so that whatever they change there can be saved and undone.
function environment.record_baseline()
  local callbacks, vector = {}, native.vec3()
  for _, fn in ipairs(functions.kept) do
    callbacks[fn] = debug.getinfo(fn, "S").source:sub(1, 1) == "@" or nil
  end
  native.record_baseline {
    callbacks = callbacks,
    modules = modules,
    globals = globals.environment,
    -- A callback can come by these without their being in any table.
    declaration = declare.here("baseline"),
    string = string,
    iterators = { (ipairs {}), (utf8.codes ""), (utf8.codes("", true)) },
    vector = { vector.length, vector.normalized, vector.dot, vector.cross },
    quaternion = { native.quat().inverse },
  }
end

return environment
