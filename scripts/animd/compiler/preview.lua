-- The script that a bare model file stands for: one actor, with a state for each clip and
-- a param for each expression.
local anim = require "animd"
local native = require "animd.common.native"

---@param text? string
---@param fallback string
---@return string
local function usable_name(text, fallback)
  return text and #text > 0 and #text < 240 and utf8.len(text) and text:gsub("/", "_") or fallback
end

---@param model ModelInfo
---@return table<string, animd.Param> params, animd.Part[] parts
local function expressions_of(model)
  local params, parts = {}, {}
  for _, expression in ipairs(model.expressions) do
    local name = expression.name
    if usable_name(name, "") == name and name ~= "" then
      params[name] = anim.float { min = 0, max = 1 }
      table.insert(parts, anim.expression(name) { weight = name })
    end
  end
  return params, parts
end

---@param path string
return function(path)
  local file = path:match("[^/]*$")
  local model, problem = native.open_model(file)
  if not model then
    error(problem, 0)
  end
  local states, taken = {}, {}
  for index, clip in ipairs(model.clips) do
    local name = usable_name(clip.name, "clip" .. index)
    while taken[name] do
      name = name .. "#" .. index
    end
    -- By name where that is sure to find it, since `actor.explain` shows what is written here.
    local play = anim.clip(name == clip.name and name or index)
    states[index], taken[name] = anim.state(name) { play = play }, true
  end
  local name = usable_name(file:match("^(.*)%."), "model")
  local params, parts = expressions_of(model)
  parts[#parts + 1] = #states > 0 and anim.layer "base" { states } or nil
  anim.character(name) { model = file, params = params, parts }
  anim.world {
    on_start = function(world)
      world:spawn(name, { name = name })
    end,
  }
end
