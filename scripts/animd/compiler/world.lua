-- Loads a script, and compiles all that it declared.
local check = require "animd.common.check"
local compile_character = require "animd.compiler.character"
local compile_levels = require "animd.compiler.levels"
local declare = require "animd.common.declare"
local environment = require "animd.sandbox.environment"
local functions = require "animd.common.functions"
local hits = require "animd.hits.parts"
local sharing = require "animd.compiler.sharing"
local targets = require "animd.rigging.targets"

local MAX_HISTORY_TICKS = 10000

local KEYS = {
  tick_rate = check.range(0.1, 10000),
  physics_rate = check.range(1, 10000),
  history = check.range(0, 60, "a number of seconds from 0 to 60"),
  gravity = check.vector,
  wind = check.vector,
  gusts = check.range(0, 10),
  gust_period = check.range(0.01, 1e6),
  rollback = check.range(0, 10),
  seed = check.whole,
  share = sharing.is_setting,
  vars = check.table,
  on_start = check.callback,
  on_tick = check.callback,
  on_reload = check.callback,
}

---@param place Declaration
---@return table
local function compile_settings(place)
  local fields, entries = check.fields(place, KEYS, true)
  if (fields.history or 1) * (fields.tick_rate or 60) > MAX_HISTORY_TICKS then
    check.fail(place, "history", "history can span at most %d ticks", MAX_HISTORY_TICKS)
  end
  local parts = check.sort_entries(place, entries, { "collider", "level" })
  check.unique_names(parts.level)
  if declare.script.predicting then
    fields.on_start, fields.on_tick, fields.on_reload, fields.rollback = nil, nil, nil, 0
  elseif fields.share then
    sharing.share(place, fields.share)
  end
  return {
    predicting = declare.script.predicting,
    tick_rate = fields.tick_rate or 60,
    physics_rate = fields.physics_rate or 120,
    history = fields.history or 1,
    gravity = fields.gravity or { 0, -9.81, 0 },
    wind = fields.wind,
    gusts = fields.gusts,
    gust_period = fields.gust_period or 2,
    colliders = parts.collider,
    levels = compile_levels(parts.level),
    rollback = fields.rollback or 1,
    seed = fields.seed,
    vars = check.vars(place, fields.vars),
    on_start = functions.keep(fields.on_start),
    on_tick = functions.keep(fields.on_tick),
    on_reload = functions.keep(fields.on_reload),
    characters = {},
  }
end

---@param path string
---@param is_model boolean
---@param lint boolean
---@param predicting boolean
---@return table
return function(path, is_model, lint, predicting)
  declare.main_file = path
  declare.script.predicting = predicting
  require("animd").predicting = predicting
  if is_model then
    require "animd.compiler.preview"(path)
  else
    environment.run_script(path, function(...)
      return require "animd.diagnostics.syntax"(...)
    end)
  end
  local script = declare.script
  script.open = false

  local world = compile_settings(script.world or declare.here("world", {}))
  check.unique_names(script.characters)
  for i, place in ipairs(script.characters) do
    world.characters[i] = compile_character(place, world.colliders, world.levels)
  end
  targets.resolve(world.characters)
  if not predicting then -- a client may lack the characters that have them
    hits.check_weapons(world.characters)
  end
  if lint and not is_model then
    require "animd.diagnostics.lint"(world.characters)
    require "animd.diagnostics.unused"(world.characters)
  end
  environment.record_baseline()
  return world
end
