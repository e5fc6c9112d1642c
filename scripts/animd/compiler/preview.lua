-- The script that a bare model file stands for: one actor, with a state for each clip.
local anim = require "animd"
local native = require "animd.compiler.native"

---@param text? string
---@param fallback string
---@return string
local function usable_name(text, fallback)
  return text and #text > 0 and #text < 240 and utf8.len(text) and text:gsub("/", "_") or fallback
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
  anim.character(name) { model = file, { #states > 0 and anim.layer "base" { states } or nil } }
  anim.world {
    on_start = function(world)
      world:spawn(name, { name = name })
    end,
  }
end
