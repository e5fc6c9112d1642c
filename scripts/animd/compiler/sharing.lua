-- The world's `share`: which of the script's Lua files clients may have.
local check = require "animd.common.check"
local declare = require "animd.common.declare"
local environment = require "animd.sandbox.environment"
local native = require "animd.common.native"
local source = require "animd.common.source"

local sharing = {}

---@type Checker
function sharing.is_setting(value)
  local is_valid = type(value) == "boolean" or type(value) == "table" and not declare.is(value)
  for key, name in pairs(is_valid and type(value) == "table" and value or {}) do
    is_valid = is_valid and math.type(key) == "integer" and type(name) == "string"
  end
  return value, not is_valid and "true, or a list of modules' names" or nil
end

--- Shares the script itself, and the modules that are listed.
---@param place Declaration
---@param modules true|string[]
function sharing.share(place, modules)
  native.share(declare.main_file:match "[^/]*$", source.texts[declare.main_file])
  for _, name in ipairs(modules == true and {} or modules --[[@as string[] ]]) do
    local path = environment.module_paths[name]
    if not path then
      check.unknown(place, "required module", name, check.keys_of(environment.module_paths))
    end
    native.share(name:gsub("%.", "/"):gsub("^/+", "") .. ".lua", source.texts[path])
  end
end

return sharing
